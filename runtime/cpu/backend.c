// Kernels as loops, and collectives by MPI.
#include "library/failure.h"
#include "mpi/session.h"

#include <stdlib.h>
#include <string.h>

struct Communicator {
  MPI_Comm handle;
  int rank, size;
};

struct RtRequest {
  MPI_Request pending;
  float *buffer;
  int count, ranks;
  RtReduction reduction;
};

const char *backend_name(void) { return "cpu"; }

const char *backend_problem(void) { return NULL; }

Placement backend_join(void) { return session_start(); }

Communicator *backend_start(Placement placement) {
  // A copy, so that the program's own use of MPI never meets ours.
  return communicator_split(&(Communicator){MPI_COMM_WORLD, placement.rank, placement.size}, 0);
}

void backend_stop(void) { session_stop(); }

void backend_abort(int exit_code) {
  session_abort(exit_code);
  exit(exit_code);
}

const char *backend_device(void) { return "CPU with MPI"; }

void *backend_alloc(size_t size) { return runtime_alloc(size); }

void backend_free(void *memory) { free(memory); }

void backend_upload(void *device, const void *host, size_t size) { memcpy(device, host, size); }

void backend_download(void *host, const void *device, size_t size) { memcpy(host, device, size); }

void backend_run(Kernel kernel) {
  for (int i = 0; i < kernel.count; i++) kernel_element(&kernel, i);
}

void backend_synchronize(void) {}

Communicator *communicator_split(Communicator *parent, int color) {
  Communicator *part = runtime_alloc(sizeof(Communicator));
  CHECK_MPI(MPI_Comm_split(parent->handle, color, parent->rank, &part->handle));
  CHECK_MPI(MPI_Comm_rank(part->handle, &part->rank));
  CHECK_MPI(MPI_Comm_size(part->handle, &part->size));
  return part;
}

void communicator_free(Communicator *communicator) {
  CHECK_MPI(MPI_Comm_free(&communicator->handle));
  free(communicator);
}

int communicator_rank(const Communicator *communicator) { return communicator->rank; }

int communicator_size(const Communicator *communicator) { return communicator->size; }

// MPI has no average of its own.
static void finish_sum(float *buffer, int count, RtReduction reduction, int ranks) {
  if (reduction == RT_AVERAGE) rt_scale(buffer, count, 1 / (float)ranks);
}

void communicator_all_reduce(Communicator *communicator, float *buffer, int count, RtReduction reduction) {
  CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, buffer, count, MPI_FLOAT, MPI_SUM, communicator->handle));
  finish_sum(buffer, count, reduction, communicator->size);
}

RtRequest *communicator_all_reduce_start(Communicator *communicator, float *buffer, int count, RtReduction reduction) {
  RtRequest *request = runtime_alloc(sizeof(RtRequest));
  *request = (RtRequest){.buffer = buffer, .count = count, .ranks = communicator->size, .reduction = reduction};
  CHECK_MPI(MPI_Iallreduce(MPI_IN_PLACE, buffer, count, MPI_FLOAT, MPI_SUM, communicator->handle, &request->pending));
  return request;
}

void rt_wait(RtRequest *request) {
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): communicator_all_reduce_start made the request
  CHECK_MPI(MPI_Wait(&request->pending, MPI_STATUS_IGNORE));
  finish_sum(request->buffer, request->count, request->reduction, request->ranks);
  free(request);
}

void communicator_broadcast(Communicator *communicator, float *buffer, int count, int root) {
  CHECK_MPI(MPI_Bcast(buffer, count, MPI_FLOAT, root, communicator->handle));
}

void communicator_gather(Communicator *communicator, const void *own, void *all, size_t size) {
  CHECK_MPI(MPI_Allgather(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, communicator->handle));
}
