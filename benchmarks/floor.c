/* ONNX Runtime's own cost for a run: a C loop over RunWithBinding.
 * Usage: floor LIBRARY MODEL COLUMNS_IN COLUMNS_OUT. Reads a count a line; prints its seconds. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "onnxruntime.h"

static const OrtApi *api;

static void check(OrtStatus *status) {
    if (status) {
        fprintf(stderr, "%s\n", api->GetErrorMessage(status));
        exit(1);
    }
}

static OrtValue *row(const OrtMemoryInfo *cpu, int64_t columns) {
    int64_t shape[] = {1, columns};
    OrtValue *value;
    check(api->CreateTensorWithDataAsOrtValue(cpu, calloc(columns, 4), 4 * columns, shape, 2,
                                              ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &value));
    return value;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
    void *library = argc == 5 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library) return 2;
    const OrtApiBase *(*base)(void) = dlsym(library, "OrtGetApiBase");
    api = base()->GetApi(ORT_API_VERSION);

    OrtEnv *env;
    OrtSessionOptions *options;
    OrtSession *session;
    OrtMemoryInfo *cpu;
    OrtRunOptions *run;
    OrtIoBinding *binding;
    check(api->CreateEnv(ORT_LOGGING_LEVEL_WARNING, "floor", &env));
    check(api->CreateSessionOptions(&options));
    check(api->SetIntraOpNumThreads(options, 1));
    check(api->DisableMemPattern(options));
    check(api->CreateSession(env, argv[2], options, &session));
    check(api->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &cpu));
    check(api->CreateRunOptions(&run));
    check(api->CreateIoBinding(session, &binding));
    check(api->BindInput(binding, "x", row(cpu, atol(argv[3]))));
    check(api->BindOutput(binding, "y", row(cpu, atol(argv[4]))));

    for (long count; scanf("%ld", &count) == 1; fflush(stdout)) {
        double start = now();
        while (count--) check(api->RunWithBinding(session, run, binding));
        printf("%.9f\n", now() - start);
    }
    return 0;
}
