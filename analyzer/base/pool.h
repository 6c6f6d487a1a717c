// Running independent jobs on all cores.
#pragma once

#include <stddef.h>

typedef void (*Job)(void *context, unsigned index);

// Calls `job` once with each index below `count`, starting them in order, and returns when all have ended.
// Each runs on a thread with `stack_size` bytes of stack, or the system's usual amount for 0.
// There is one thread for each core, unless the variable RANKLINT_THREADS gives their number; and fewer where
// the address space is limited.
void pool_run(unsigned count, size_t stack_size, Job job, void *context);
