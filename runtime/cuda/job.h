// How the ranks of the CUDA back end meet before NCCL joins them: by MPI if it is built in and the launcher speaks it,
// and otherwise by the launcher's variables and a file.
#pragma once

#include "library/backend.h"

Placement job_join(void);
// Copies rank 0's bytes to the other ranks. From here until job_has_met, a rank that waits too long fails.
void job_share_id(void *id, size_t size);
// Says that every rank has the id.
void job_has_met(void);
void job_leave(void);
_Noreturn void job_abort(int exit_code);
