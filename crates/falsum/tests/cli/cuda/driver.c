// NVIDIA's driver, cuBLAS and cuRAND, for a card that holds numbers and finds kernels but computes nothing.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_MEMORY = 2, NO_DEVICE = 100, NO_COMPILER = 221, NOT_FOUND = 500, LOST = 719 };
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

#ifndef CUDA
#define CUDA 13000
#endif
#ifndef CAPABILITY
#define CAPABILITY 86
#endif
// These three are statuses.
#ifndef STARTING
#define STARTING 0
#endif
#ifndef COMPILING
#define COMPILING 0
#endif
#ifndef FINISHING
#define FINISHING 0
#endif
// The bytes of the largest allocation.
#ifndef MEMORY
#define MEMORY (1 << 30)
#endif

#define SUCCEEDS(name) int name() { return 0; }
#define GIVES_HANDLE(name) int name(void **handle) { *handle = handle; return 0; }
#define COPIES(name) int name(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return 0; }

int cuDriverGetVersion(int *version) { *version = CUDA; return 0; }
int cuInit(unsigned flags) { return STARTING; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strncpy(name, "Mock 100", room); return 0; }
int cuGetErrorName(int status, const char **name) { *name = "CUDA_ERROR_NO_DEVICE"; return status != NO_DEVICE; }
int cuGetErrorString(int status, const char **text) { *text = "as the mock was told"; return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == CAPABILITY_MAJOR ? CAPABILITY / 10 : attribute == CAPABILITY_MINOR ? CAPABILITY % 10 : 1;
    return 0;
}

int cuMemAlloc_v2(void **start, size_t bytes) {
    *start = bytes > MEMORY ? NULL : calloc(bytes, 1);
    return *start ? 0 : OUT_OF_MEMORY;
}
int cuMemAllocAsync(void **start, size_t bytes) { return cuMemAlloc_v2(start, bytes); }
int cuMemFree_v2(void *start) { free(start); return 0; }
int cuMemFreeAsync(void *start) { return cuMemFree_v2(start); }
COPIES(cuMemcpyHtoDAsync_v2) COPIES(cuMemcpyDtoHAsync_v2) COPIES(cuMemcpyDtoDAsync_v2)

// PTX for 7.5 is what every later card can run.
int cuModuleLoadData(char **module, const char *ptx) {
    *module = strdup(ptx);
    return strstr(ptx, ".target sm_75\n") ? COMPILING : NOT_FOUND;
}
int cuModuleGetFunction(void **function, const char *module, const char *name) {
    char entry[256];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    *function = strstr(module, entry);
    return *function ? 0 : NOT_FOUND;
}

GIVES_HANDLE(cuDevicePrimaryCtxRetain) GIVES_HANDLE(cuCtxGetCurrent) GIVES_HANDLE(cuStreamCreate)
GIVES_HANDLE(cuEventCreate)
SUCCEEDS(cuCtxDestroy_v2) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuCtxSynchronize) SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventRecord) SUCCEEDS(cuLaunchKernel) SUCCEEDS(cuMemcpyPeerAsync)
SUCCEEDS(cuMemsetD8Async) SUCCEEDS(cuModuleLoad) SUCCEEDS(cuModuleUnload) SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamIsCapturing) SUCCEEDS(cuStreamWaitEvent)
int cuStreamSynchronize() { return FINISHING; }

#ifndef ONLY_DRIVER
// Their statuses for a failed launch.
int cublasDestroy_v2() { return FINISHING ? 13 : 0; }
int curandDestroyGenerator() { return FINISHING ? 201 : 0; }
GIVES_HANDLE(cublasCreate_v2) GIVES_HANDLE(curandCreateGenerator)
SUCCEEDS(cublasSetStream_v2) SUCCEEDS(cublasGemmStridedBatchedEx)
SUCCEEDS(cublasDgemmStridedBatched)
SUCCEEDS(curandSetPseudoRandomGeneratorSeed) SUCCEEDS(curandSetStream)
#endif
