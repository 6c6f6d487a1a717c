// Memory and kernels on a GPU. CI has none, so only `make gpu-test` runs this on the real thing.
#include "cuda/job.h"
#include "cuda/launch.h"
#include "cuda/parts.h"
#include "library/failure.h"

#include <sched.h>
#include <stdio.h>

cudaStream_t compute_stream, overlap_stream;
static struct cudaDeviceProp device_properties;

void check_cuda(cudaError_t result, const char *call) {
  if (result != cudaSuccess) runtime_fail("rank %d: %s: %s", rt_rank(), call, cudaGetErrorString(result));
}

const char *backend_name(void) { return "cuda"; }

const char *backend_problem(void) {
  static char problem[256];
  int devices = 0, driver = 0;
  cudaError_t result = cudaGetDeviceCount(&devices);
  if (result == cudaSuccess && devices > 0) return NULL;
  // With no driver at all, CUDA's own words are that it is too old.
  bool has_driver = cudaDriverGetVersion(&driver) != cudaSuccess || driver > 0;
  snprintf(problem, sizeof problem, "no usable GPU (%s)",
           has_driver ? cudaGetErrorString(result == cudaSuccess ? cudaErrorNoDevice : result)
                      : "NVIDIA's driver is not installed");
  return problem;
}

Placement backend_join(void) { return job_join(); }

Communicator *backend_start(Placement placement) {
  int devices;
  CHECK_CUDA(cudaGetDeviceCount(&devices));
  CHECK_CUDA(cudaSetDevice(placement.local_rank % devices));
  CHECK_CUDA(cudaGetDeviceProperties(&device_properties, placement.local_rank % devices));
  CHECK_CUDA(cudaStreamCreateWithFlags(&compute_stream, cudaStreamNonBlocking));
  CHECK_CUDA(cudaStreamCreateWithFlags(&overlap_stream, cudaStreamNonBlocking));
  return collectives_start(placement, placement.local_size > devices);
}

void backend_stop(void) {
  collectives_stop();
  CHECK_CUDA(cudaStreamDestroy(overlap_stream));
  CHECK_CUDA(cudaStreamDestroy(compute_stream));
  job_leave();
}

void backend_abort(int exit_code) { job_abort(exit_code); }

const char *backend_device(void) { return device_properties.name; }

// A collective whose peer has died never ends, so cudaStreamSynchronize would wait for ever.
void stream_finish(cudaStream_t stream) {
  cudaError_t result;
  while ((result = cudaStreamQuery(stream)) == cudaErrorNotReady) {
    cudaGetLastError(); // or the next launch might report this answer as its own error
    collectives_check();
    sched_yield();
  }
  check_cuda(result, "a queued kernel");
  collectives_check();
}

void backend_synchronize(void) { stream_finish(compute_stream); }

void *backend_alloc(size_t size) {
  void *memory;
  CHECK_CUDA(cudaMalloc(&memory, size));
  CHECK_CUDA(cudaMemsetAsync(memory, 0, size, compute_stream));
  return memory;
}

void backend_free(void *memory) {
  backend_synchronize();
  CHECK_CUDA(cudaFree(memory));
}

static void copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind) {
  backend_synchronize(); // a copy of pageable memory would wait for the stream itself, and miss a failure
  CHECK_CUDA(cudaMemcpyAsync(to, from, size, kind, compute_stream));
  backend_synchronize();
}

void backend_upload(void *device, const void *host, size_t size) { copy(device, host, size, cudaMemcpyHostToDevice); }

void backend_download(void *host, const void *device, size_t size) { copy(host, device, size, cudaMemcpyDeviceToHost); }

void backend_run(Kernel kernel) { CHECK_CUDA(launch_kernel(&kernel, compute_stream)); }
