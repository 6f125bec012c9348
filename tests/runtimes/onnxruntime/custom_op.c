/* A custom-operator library: test.Double multiplies one float by two. */
#include <stddef.h>

#include "onnxruntime.h"

static const OrtApi *api;

static void *create(const OrtCustomOp *op, const OrtApi *a, const OrtKernelInfo *info) { return NULL; }
static void destroy(void *kernel) {}
static const char *name(const OrtCustomOp *op) { return "Double"; }
static const char *provider(const OrtCustomOp *op) { return NULL; }
static size_t one(const OrtCustomOp *op) { return 1; }

static ONNXTensorElementDataType floats(const OrtCustomOp *op, size_t index) {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
}

static OrtCustomOpInputOutputCharacteristic required(const OrtCustomOp *op, size_t index) {
    return INPUT_OUTPUT_REQUIRED;
}

static void compute(void *kernel, OrtKernelContext *context) {
    const OrtValue *input;
    OrtValue *output;
    int64_t shape[] = {1};
    float *x, *y;
    api->KernelContext_GetInput(context, 0, &input);
    if (api->KernelContext_GetOutput(context, 0, shape, 1, &output)) return;
    api->GetTensorMutableData((OrtValue *)input, (void **)&x);
    api->GetTensorMutableData(output, (void **)&y);
    *y = 2 * *x;
}

static OrtCustomOp op = {
    .version = 8, .CreateKernel = create, .KernelDestroy = destroy, .KernelCompute = compute,
    .GetName = name, .GetExecutionProviderType = provider, .GetInputType = floats,
    .GetOutputType = floats, .GetInputTypeCount = one, .GetOutputTypeCount = one,
    .GetInputCharacteristic = required, .GetOutputCharacteristic = required,
};

OrtStatus *RegisterCustomOps(OrtSessionOptions *options, const OrtApiBase *base) {
    OrtCustomOpDomain *domain;
    api = base->GetApi(8);
    api->CreateCustomOpDomain("test", &domain);
    api->CustomOpDomain_Add(domain, &op);
    return api->AddCustomOpDomain(options, domain);
}
