/* nnffi declarations, format 1 */
struct nnfw_session;
struct nnfw_tensorinfo;
unsigned int _Z15nnfw_get_outputP12nnfw_sessionjP15nnfw_tensorinfoPPKv(struct nnfw_session *session, unsigned int index, struct nnfw_tensorinfo *tensor_info, const void **buffer);
unsigned int _Z28nnfw_load_circle_from_bufferP12nnfw_sessionPhm(struct nnfw_session *session, unsigned char *buffer, unsigned long size);
