/* nnffi declarations, format 1 */
const char *nnffi_mindspore_version(void);
const char *nnffi_mindspore_errors(void);
void nnffi_mindspore_lend(void *tensor, const void *data);
_Bool nnffi_mindspore_forget_shapes(MSTensorHandleArray inputs, MSTensorHandleArray outputs, MSCallBackParamC kernel);
