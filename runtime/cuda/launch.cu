#include "cuda/launch.h"

constexpr int THREADS_PER_BLOCK = 128;

// All threads take the same case of kernel_element's switch, so no warp diverges on it.
static __global__ void run_elements(Kernel kernel) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kernel.count) kernel_element(&kernel, i);
}

cudaError_t launch_kernel(const Kernel *kernel, cudaStream_t stream) {
  if (kernel->count < 1) return cudaSuccess; // CUDA refuses an empty grid
  int blocks = (kernel->count - 1) / THREADS_PER_BLOCK + 1;
  run_elements<<<blocks, THREADS_PER_BLOCK, 0, stream>>>(*kernel);
  return cudaGetLastError();
}
