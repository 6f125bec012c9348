/* nnffi declarations, format 1 */
typedef unsigned long size_t; //@
extern void *stderr;
void *fmemopen(void *memory, size_t size, const char *mode);
int fflush(void *stream);
long ftell(void *stream);
void rewind(void *stream);
