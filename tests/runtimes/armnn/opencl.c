/* A stand-in for an OpenCL library, compiled against the real header. Its first platform has no
 * device. The second has two, and the name of the last is $DEVICE. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

static char first, second;

static cl_int answer(const void *value, size_t size, size_t capacity, void *out) {
    if (out && capacity < size) return CL_INVALID_VALUE;
    if (out) memcpy(out, value, size);
    return CL_SUCCESS;
}

static cl_int pair(cl_uint capacity, void *out, cl_uint *count) {
    const void *both[] = {&first, &second};
    if (count) *count = 2;
    return answer(both, sizeof both, capacity * sizeof *both, out);
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    return pair(capacity, platforms, count);
}

cl_int clGetDeviceIDs(
    cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *devices,
    cl_uint *count) {
    if ((char *)platform == &first || !(type & CL_DEVICE_TYPE_GPU)) return CL_DEVICE_NOT_FOUND;
    return pair(capacity, devices, count);
}

cl_int clGetDeviceInfo(
    cl_device_id device, cl_device_info what, size_t capacity, void *value, size_t *size) {
    const char *name = (char *)device == &first ? "Another GPU" : getenv("DEVICE");
    if (what != CL_DEVICE_NAME) return CL_INVALID_VALUE;
    if (size) *size = strlen(name) + 1;
    return answer(name, strlen(name) + 1, capacity, value);
}
