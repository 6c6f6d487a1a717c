// Kernels as loops, and collectives by MPI.
#include "library/backend.h"

#include "library/failure.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

struct RtRequest {
  MPI_Request pending;
  float *buffer;
  int count;
  RtReduction reduction;
};

const char *backend_name(void) { return "cpu"; }

const char *backend_problem(void) { return NULL; }

void backend_start(void) {}

void backend_stop(void) {}

const char *backend_device(void) { return "CPU with MPI"; }

void *backend_alloc(size_t size) { return runtime_alloc(size); }

void backend_free(void *memory) { free(memory); }

void backend_upload(void *device, const void *host, size_t size) { memcpy(device, host, size); }

void backend_download(void *host, const void *device, size_t size) { memcpy(host, device, size); }

void backend_run(Kernel kernel) {
  for (int i = 0; i < kernel.count; i++) kernel_element(&kernel, i);
}

void backend_synchronize(void) {}

// MPI has no average of its own.
static void finish_sum(float *buffer, int count, RtReduction reduction) {
  if (reduction == RT_AVERAGE) rt_scale(buffer, count, 1 / (float)rt_world_size());
}

void rt_all_reduce(float *buffer, int count, RtReduction reduction) {
  CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, buffer, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD));
  finish_sum(buffer, count, reduction);
}

RtRequest *rt_all_reduce_start(float *buffer, int count, RtReduction reduction) {
  RtRequest *request = runtime_alloc(sizeof(RtRequest));
  *request = (RtRequest){.buffer = buffer, .count = count, .reduction = reduction};
  CHECK_MPI(MPI_Iallreduce(MPI_IN_PLACE, buffer, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &request->pending));
  return request;
}

void rt_wait(RtRequest *request) {
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): rt_all_reduce_start made the request
  CHECK_MPI(MPI_Wait(&request->pending, MPI_STATUS_IGNORE));
  finish_sum(request->buffer, request->count, request->reduction);
  free(request);
}

void rt_broadcast(float *buffer, int count, int root) {
  CHECK_MPI(MPI_Bcast(buffer, count, MPI_FLOAT, root, MPI_COMM_WORLD));
}
