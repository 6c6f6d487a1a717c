// Makes CUDA plain C++, and declares what nvcc offers with no #include.
#pragma once

#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __CUDACC__
#define __CUDACC__ 1
#endif
#undef __global__
#undef __device__
#undef __host__
#undef __shared__
#undef __constant__
#undef __managed__
#undef __forceinline__
#undef __launch_bounds__
#undef __align__
#define __global__
#define __device__
#define __host__
#define __shared__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes)

const uint3 &__thread_index();
#define threadIdx __thread_index()
#define blockIdx __thread_index()
#define blockDim __thread_index()
#define gridDim __thread_index()
const int warpSize = 32;

template <class T, class U> T atomicAdd(T *, U);
template <class T> T __ldg(const T *);
template <class T> T __ldcs(const T *);
template <class T> T __ldcg(const T *);
template <class T, class U> void __stcs(T *, U);
template <class T, class U> void __stcg(T *, U);
template <class T, class U> T atomicInc(T *, U);
template <class T, class U> T atomicMax(T *, U);
template <class T> T __shfl_sync(unsigned, T, int, int = 32);
template <class T> T __shfl_down_sync(unsigned, T, int, int = 32);
template <class T> T __shfl_xor_sync(unsigned, T, int, int = 32);
template <class A, class B> auto min(A a, B b) -> decltype(a + b);
template <class A, class B> auto max(A a, B b) -> decltype(a + b);
template <class R, class... A> cudaError_t cudaFuncSetAttribute(R (*)(A...), int, int);
float rsqrtf(float);
unsigned __float_as_uint(float);
float __uint_as_float(unsigned);
void __syncthreads(), __threadfence(), __trap();
void __syncwarp(unsigned = ~0U);
