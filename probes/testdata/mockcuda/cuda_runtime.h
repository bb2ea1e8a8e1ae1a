// A stand-in for CUDA's run time, which lets the harness's choice of device and
// its error paths be tested with no GPU. It has two devices, and runs kernels on
// the CPU. The call that MOCK_CUDA_FAIL names fails.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define __global__
#define MOCK_MAY_FAIL \
  if (getenv("MOCK_CUDA_FAIL") && strcmp(getenv("MOCK_CUDA_FAIL"), __func__) == 0) return cudaErrorUnknown

enum cudaError_t { cudaSuccess, cudaErrorUnknown };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
struct cudaDeviceProp { char name[256]; int major, minor; };
struct cudaFuncAttributes {};
struct dim3 {
  unsigned x, y;
  dim3(unsigned x = 1, unsigned y = 1) : x(x), y(y) {}
};
static dim3 blockIdx, blockDim, threadIdx;

static const char *cudaGetErrorName(cudaError_t) { return "cudaErrorUnknown"; }
static const char *cudaGetErrorString(cudaError_t) { return "unknown error"; }
static cudaError_t cudaGetDeviceCount(int *count) { MOCK_MAY_FAIL; *count = 2; return cudaSuccess; }
static cudaError_t cudaDriverGetVersion(int *version) { MOCK_MAY_FAIL; *version = 12040; return cudaSuccess; }
static cudaError_t cudaSetDevice(int) { MOCK_MAY_FAIL; return cudaSuccess; }
static cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, const void *) { MOCK_MAY_FAIL; return cudaSuccess; }
static cudaError_t cudaDeviceSynchronize() { MOCK_MAY_FAIL; return cudaSuccess; }
static cudaError_t cudaMalloc(void **memory, size_t size) { MOCK_MAY_FAIL; *memory = malloc(size); return cudaSuccess; }
static cudaError_t cudaMemset(void *to, int byte, size_t size) { MOCK_MAY_FAIL; memset(to, byte, size); return cudaSuccess; }

static cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind) {
  MOCK_MAY_FAIL;
  memcpy(to, from, size);
  return cudaSuccess;
}

static cudaError_t cudaGetDeviceProperties(cudaDeviceProp *device, int index) {
  MOCK_MAY_FAIL;
  snprintf(device->name, sizeof device->name, "Mock GPU %d", index);
  device->major = index == 0 ? 8 : 9;
  device->minor = index == 0 ? 6 : 0;
  return cudaSuccess;
}

static cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t, void *) {
  MOCK_MAY_FAIL;
  blockDim = block;
  for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
    for (threadIdx.x = 0; threadIdx.x < block.x; threadIdx.x++) ((void (*)(void *))kernel)(*(void **)arguments[0]);
  return cudaSuccess;
}
