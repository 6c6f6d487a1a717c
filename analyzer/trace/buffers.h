// DDP broadcasts its buffers in the first forward pass after a training pass, and in no later one. So a rank that
// evaluates alone makes the broadcast early, and the others answer it in their next forward pass. That goes wrong only
// if they enter another collective first, as in `if rank == 0: evaluate(model)` with a `barrier()` after it.
#pragma once

#include "trace/trace.h"

// Takes away each HOW_BUFFERS collective that is not made, or that the other ranks answer in time.
void trace_settle_buffers(Trace *trace);
