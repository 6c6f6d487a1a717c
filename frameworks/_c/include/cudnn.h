// The common part of cuDNN.
#pragma once

#include <cuda_runtime.h>

#define CUDNN_MAJOR 8
#define CUDNN_VERSION 8900

typedef int cudnnStatus_t;
typedef struct __dnn *cudnnHandle_t;
typedef struct __tensor *cudnnTensorDescriptor_t;
typedef struct __dropout *cudnnDropoutDescriptor_t;
enum { CUDNN_STATUS_SUCCESS };

const char *cudnnGetErrorString(cudnnStatus_t);
// clang-format off
__STATUS(cudnnCreate) __STATUS(cudnnDestroy) __STATUS(cudnnCreateTensorDescriptor) __STATUS(cudnnSetTensor4dDescriptor)
__STATUS(cudnnBatchNormalizationForwardTraining) __STATUS(cudnnBatchNormalizationForwardInference)
__STATUS(cudnnBatchNormalizationBackward) __STATUS(cudnnDropoutForward) __STATUS(cudnnDropoutBackward)
