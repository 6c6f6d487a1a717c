// As much of the CUDA runtime as nearly every program uses. Any other name is declared when it is found missing.
#pragma once

#include <stddef.h>

#define CUDART_VERSION 12000
#define CUDA_VERSION 12000
#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaEventDisableTiming 2

typedef int cudaError_t, cudaError, cudaDataType_t, cudaDataType;
enum { cudaSuccess };
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;

#define __VECTORS(type, name)                                                                                          \
  typedef struct { type x, y; } name##2;                                                                               \
  typedef struct { type x, y, z; } name##3;                                                                            \
  typedef struct { type x, y, z, w; } name##4;
__VECTORS(int, int)
__VECTORS(unsigned, uint)
__VECTORS(float, float)
__VECTORS(double, double)

#ifdef __cplusplus
struct cudaDeviceProp : __any {
#else
struct cudaDeviceProp {
#endif
  char name[256];
  size_t totalGlobalMem, sharedMemPerBlock;
  int major, minor, warpSize, multiProcessorCount, maxThreadsPerBlock, maxThreadsPerMultiProcessor;
  int pciBusID, pciDeviceID, pciDomainID;
};

const char *cudaGetErrorString(cudaError_t);

#ifdef __cplusplus
#define __STATUS(name) template <class... A> int name(A...);

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned = 1, unsigned = 1, unsigned = 1);
};

#define __SHORT_REAL(name)                                                                                             \
  struct name {                                                                                                        \
    unsigned short bits;                                                                                               \
    name() = default;                                                                                                  \
    name(double);                                                                                                      \
    operator float() const;                                                                                            \
    name &operator+=(float), &operator-=(float), &operator*=(float), &operator/=(float);                               \
  };
__SHORT_REAL(__half)
__SHORT_REAL(__nv_bfloat16)
typedef __half half;
typedef __nv_bfloat16 nv_bfloat16;
typedef struct { __half x, y; } __half2, half2;
typedef struct { __nv_bfloat16 x, y; } __nv_bfloat162, nv_bfloat162;
__half __float2half(float);
float __half2float(__half);
__nv_bfloat16 __float2bfloat16(float), __float2bfloat16_rn(float);
float __bfloat162float(__nv_bfloat16);
#else
#define __STATUS(name) int name();
#endif

// clang-format off
__STATUS(cudaMalloc) __STATUS(cudaMallocManaged) __STATUS(cudaMallocHost) __STATUS(cudaFree) __STATUS(cudaFreeHost)
__STATUS(cudaMemcpy) __STATUS(cudaMemcpyAsync) __STATUS(cudaMemset) __STATUS(cudaMemsetAsync)
__STATUS(cudaSetDevice) __STATUS(cudaGetDevice) __STATUS(cudaGetDeviceCount) __STATUS(cudaGetDeviceProperties)
__STATUS(cudaDeviceSynchronize) __STATUS(cudaGetLastError) __STATUS(cudaPeekAtLastError)
__STATUS(cudaStreamCreate) __STATUS(cudaStreamCreateWithFlags) __STATUS(cudaStreamDestroy)
__STATUS(cudaStreamSynchronize) __STATUS(cudaStreamWaitEvent)
__STATUS(cudaEventCreate) __STATUS(cudaEventCreateWithFlags) __STATUS(cudaEventDestroy) __STATUS(cudaEventRecord)
__STATUS(cudaEventSynchronize) __STATUS(cudaEventElapsedTime)
