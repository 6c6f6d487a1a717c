// The one piece of the CUDA back end that nvcc compiles.
#pragma once

#include "library/kernels.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

// Queues the kernel on the stream, with one thread per element.
cudaError_t launch_kernel(const Kernel *kernel, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
