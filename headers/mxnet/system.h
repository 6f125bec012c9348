/* nnffi declarations, format 1 */
int sigaction(int number, const void *action, void *previous);
int omp_get_max_threads(void);
int omp_pause_resource_all(int kind);
