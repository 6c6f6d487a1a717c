// Starting and stopping the ranks.
#include "library/backend.h"
#include "library/failure.h"

#include <mpi.h>

static int rank, world_size;

#ifdef __SANITIZE_ADDRESS__
// Open MPI leaks from plug-ins that it has unloaded by the exit, so no suppression can name them.
int __lsan_is_turned_off(void) { return 1; }
#endif

void rt_start(void) {
  const char *problem = backend_problem();
  if (problem) runtime_fail("%s", problem);
  CHECK_MPI(MPI_Init(NULL, NULL));
  CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
  CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &world_size));
  backend_start();
}

void rt_stop(void) {
  backend_stop();
  CHECK_MPI(MPI_Finalize());
}

int rt_rank(void) { return rank; }

int rt_world_size(void) { return world_size; }

void rt_barrier(void) {
  backend_synchronize();
  CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
}
