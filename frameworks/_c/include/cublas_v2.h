// The common part of cuBLAS.
#pragma once

#include <cuda_runtime.h>

typedef int cublasStatus_t, cublasOperation_t, cublasComputeType_t;
typedef struct __blas *cublasHandle_t;
enum { CUBLAS_STATUS_SUCCESS, CUBLAS_OP_N = 0, CUBLAS_OP_T };

// clang-format off
__STATUS(cublasCreate) __STATUS(cublasDestroy) __STATUS(cublasSetStream)
__STATUS(cublasSaxpy) __STATUS(cublasSscal) __STATUS(cublasSgemm) __STATUS(cublasSgemv)
