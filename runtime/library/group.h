// What the library's own parts know of a group.
#pragma once

#include "library/backend.h"

// NCCL pairs a communicator's calls by their order alone, whatever their kind. So a barrier has its own, where it waits
// for a barrier, as in MPI, and is never taken for another rank's all-reduce.
struct RtGroup {
  Communicator *values, *barriers;
};

// Takes the communicator over. All of its ranks must call this.
RtGroup *group_new(Communicator *communicator);
