// Starting and ending MPI. The CPU back end always does; the CUDA back end only where it is built with MPI.
#pragma once

#include "library/backend.h"

#include <mpi.h>

#define CHECK_MPI(call) session_check(call, #call)
void session_check(int result, const char *call);

Placement session_start(void);
bool session_is_running(void);
void session_stop(void);
// Ends every rank if MPI is running, and otherwise returns.
void session_abort(int exit_code);
