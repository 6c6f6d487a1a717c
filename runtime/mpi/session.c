#include "mpi/session.h"

#include "library/failure.h"

#ifdef __SANITIZE_ADDRESS__
// Open MPI leaks from plug-ins that it has unloaded by the exit, so no suppression can name them.
int __lsan_is_turned_off(void) { return 1; }
#endif

void session_check(int result, const char *call) {
  if (result == MPI_SUCCESS) return;
  char cause[MPI_MAX_ERROR_STRING] = "unknown error";
  int length;
  MPI_Error_string(result, cause, &length);
  runtime_fail("rank %d: %s: %s", rt_rank(), call, cause);
}

Placement session_start(void) {
  Placement placement;
  MPI_Comm machine;
  CHECK_MPI(MPI_Init(NULL, NULL));
  CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &placement.rank));
  CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &placement.size));
  CHECK_MPI(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, placement.rank, MPI_INFO_NULL, &machine));
  CHECK_MPI(MPI_Comm_rank(machine, &placement.local_rank));
  CHECK_MPI(MPI_Comm_size(machine, &placement.local_size));
  CHECK_MPI(MPI_Comm_free(&machine));
  return placement;
}

bool session_is_running(void) {
  int has_started = 0, has_stopped = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_stopped);
  return has_started && !has_stopped;
}

void session_stop(void) { CHECK_MPI(MPI_Finalize()); }

void session_abort(int exit_code) {
  if (session_is_running()) MPI_Abort(MPI_COMM_WORLD, exit_code);
}
