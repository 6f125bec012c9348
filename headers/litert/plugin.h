/* nnffi declarations, format 1 */
typedef unsigned long size_t; //@
typedef void (*TfLitePluginReportError)(const char *message);
void *tflite_plugin_create_delegate(char **keys, char **values, size_t count, TfLitePluginReportError report_error);
void tflite_plugin_destroy_delegate(void *delegate);
