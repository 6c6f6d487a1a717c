// What a back end provides: ranks, memory, kernels and collectives.
#pragma once

#include "library/kernels.h"

// "cpu" or "cuda".
const char *backend_name(void);
// Why this machine cannot run the back end, or NULL. It needs no rt_start.
const char *backend_problem(void);

// Where a rank stands in the job, and among the ranks of its machine.
typedef struct {
  int rank, size, local_rank, local_size;
} Placement;

// Some ranks, and a line between them. A call on it meets only the other ranks' calls on it.
typedef struct Communicator Communicator;

// In this order. backend_start returns the communicator of all ranks, which must be freed before backend_stop.
Placement backend_join(void);
Communicator *backend_start(Placement placement);
void backend_stop(void);
// Ends this rank whatever it is in the middle of. The launcher then ends the others.
_Noreturn void backend_abort(int exit_code);
// What this rank computes on, for people to read.
const char *backend_device(void);

// Returns zeroed memory on the device.
void *backend_alloc(size_t size);
void backend_free(void *memory);
// Both come after all earlier kernels, and are complete when they return.
void backend_upload(void *device, const void *host, size_t size);
void backend_download(void *host, const void *device, size_t size);

// Kernels run in order, but may be unfinished until backend_synchronize.
void backend_run(Kernel kernel);
void backend_synchronize(void);

// The ranks of `parent` that pass the same colour, in their order there. All of its ranks must call this.
Communicator *communicator_split(Communicator *parent, int color);
void communicator_free(Communicator *communicator);
int communicator_rank(const Communicator *communicator);
int communicator_size(const Communicator *communicator);

// These work on the device's memory, in order with the kernels. The back end also defines rt_wait.
void communicator_all_reduce(Communicator *communicator, float *buffer, int count, RtReduction reduction);
RtRequest *communicator_all_reduce_start(Communicator *communicator, float *buffer, int count, RtReduction reduction);
void communicator_broadcast(Communicator *communicator, float *buffer, int count, int root);
// Gives each rank the `size` bytes of every rank, in the host's memory, and is complete when it returns.
void communicator_gather(Communicator *communicator, const void *own, void *all, size_t size);
