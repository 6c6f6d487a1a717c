// What the two halves of the CUDA back end share: backend.c has the device, and collectives.c has NCCL.
#pragma once

#include "library/backend.h"

#include <cuda_runtime_api.h>

#define CHECK_CUDA(call) check_cuda(call, #call)
void check_cuda(cudaError_t result, const char *call);

// Only an all-reduce that is started and awaited apart uses the second stream, so that kernels can overlap its work.
extern cudaStream_t compute_stream, overlap_stream;
void stream_finish(cudaStream_t stream);

// Returns the communicator of all ranks.
Communicator *collectives_start(Placement placement, bool shares_gpus);
void collectives_stop(void);
// Fails if a collective has failed since it was queued.
void collectives_check(void);
