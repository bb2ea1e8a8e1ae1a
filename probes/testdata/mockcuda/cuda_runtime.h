// A stand-in for CUDA's run time, which lets the harness's choice of device and
// its error paths be tested with no GPU. It runs kernels on the CPU.
//
//   MOCK_CUDA_GPUS       their capabilities; by default "86 90"
//   MOCK_CUDA_DRIVER     the driver's version, or 0 for none; below 12000 it is too old
//   MOCK_CUDA_FAIL       a call that fails
//   MOCK_CUDA_FULL       a call that runs out of memory
//   MOCK_CUDA_TAKEN      the indices of the GPUs that another program has to itself
//   MOCK_CUDA_EXCLUSIVE  a file, whose lock admits one process at a time
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#define __global__
#define MOCK_MAY_FAIL                                                             \
  if (strcmp(mock("MOCK_CUDA_FAIL", ""), __func__) == 0) return cudaErrorUnknown; \
  if (strcmp(mock("MOCK_CUDA_FULL", ""), __func__) == 0) return cudaErrorMemoryAllocation

static const char *mock(const char *name, const char *otherwise) { return getenv(name) ? getenv(name) : otherwise; }

static int mockDriver() { return atoi(mock("MOCK_CUDA_DRIVER", "12040")); }

static int mockCapability(int index) {
  char *rest = (char *)mock("MOCK_CUDA_GPUS", "86 90");
  while (index-- > 0) strtol(rest, &rest, 10);
  return atoi(rest);
}

enum cudaError_t { cudaSuccess, cudaErrorUnknown, cudaErrorMemoryAllocation, cudaErrorDevicesUnavailable, cudaErrorInsufficientDriver, cudaErrorNoDevice };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
struct cudaDeviceProp { char name[256]; int major, minor; };
struct cudaFuncAttributes {};
struct dim3 {
  unsigned x, y;
  dim3(unsigned x = 1, unsigned y = 1) : x(x), y(y) {}
};
static dim3 blockIdx, blockDim, threadIdx;

static const char *const mockErrors[][2] = {
  {"cudaSuccess", "no error"}, {"cudaErrorUnknown", "unknown error"},
  {"cudaErrorMemoryAllocation", "out of memory"}, {"cudaErrorDevicesUnavailable", "busy or unavailable"},
  {"cudaErrorInsufficientDriver", "the driver is too old"}, {"cudaErrorNoDevice", "no device"},
};

static const char *cudaGetErrorName(cudaError_t error) { return mockErrors[error][0]; }
static const char *cudaGetErrorString(cudaError_t error) { return mockErrors[error][1]; }
static cudaError_t cudaDriverGetVersion(int *version) { MOCK_MAY_FAIL; *version = mockDriver(); return cudaSuccess; }
static cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, const void *) { MOCK_MAY_FAIL; return cudaSuccess; }
static cudaError_t cudaDeviceSynchronize() { MOCK_MAY_FAIL; return cudaSuccess; }
static cudaError_t cudaMalloc(void **memory, size_t size) { MOCK_MAY_FAIL; *memory = malloc(size); return cudaSuccess; }
static cudaError_t cudaMemset(void *to, int byte, size_t size) { MOCK_MAY_FAIL; memset(to, byte, size); return cudaSuccess; }

static cudaError_t cudaGetDeviceCount(int *count) {
  MOCK_MAY_FAIL;
  if (mockDriver() < 12000) return cudaErrorInsufficientDriver;
  for (*count = 0; mockCapability(*count) > 0;) ++*count;
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

static cudaError_t cudaSetDevice(int index) {
  MOCK_MAY_FAIL;
  if (strchr(mock("MOCK_CUDA_TAKEN", ""), '0' + index)) return cudaErrorDevicesUnavailable;
  const char *lock = getenv("MOCK_CUDA_EXCLUSIVE");
  return lock && flock(open(lock, O_RDONLY), LOCK_EX | LOCK_NB) != 0 ? cudaErrorDevicesUnavailable : cudaSuccess;
}

static cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind) {
  MOCK_MAY_FAIL;
  memcpy(to, from, size);
  return cudaSuccess;
}

static cudaError_t cudaGetDeviceProperties(cudaDeviceProp *device, int index) {
  MOCK_MAY_FAIL;
  snprintf(device->name, sizeof device->name, "Mock GPU %d", index);
  device->major = mockCapability(index) / 10;
  device->minor = mockCapability(index) % 10;
  return cudaSuccess;
}

static cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t, void *) {
  MOCK_MAY_FAIL;
  blockDim = block;
  for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
    for (threadIdx.x = 0; threadIdx.x < block.x; threadIdx.x++) ((void (*)(void *))kernel)(*(void **)arguments[0]);
  return cudaSuccess;
}
