// A stand-in for the CUDA and NCCL calls of runtime/cuda. It proves nothing about a real GPU, but is strict where a CPU
// is forgiving. simulated_cuda.c has the device, and simulated_nccl.c the collectives.
//
// SIMULATED_GPUS=N   How many GPUs there are; 1 by default
// SIMULATED_FAULT=F  On the last rank, the 20th all-reduce is "refused" or the rank "dies" in it
// SIMULATED_LOG=1    Each rank prints its GPU and NCCL's settings as it joins
#pragma once

#include "cuda/launch.h"

#include <nccl.h>

typedef enum { ALL_REDUCE, BROADCAST, ALL_GATHER, MEETING } CollectiveKind;

typedef struct {
  CollectiveKind kind;
  ncclComm_t communicator;
  void *buffer;
  size_t size;  // of one rank's part, in bytes
  int argument; // the reduction, or the root
} Collective;

int simulated_device(void);
bool simulated_is_on_device(const void *pointer);
void simulated_enqueue(cudaStream_t stream, Collective collective);
// Returns false if a peer is gone. On a GPU the collective would then never end.
bool simulated_perform(const Collective *collective);
