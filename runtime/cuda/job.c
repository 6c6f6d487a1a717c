#include "cuda/job.h"

#include "cuda/id_file.h"
#include "cuda/variables.h"
#include "library/failure.h"
#ifdef RANKLINT_HAS_MPI
#include "mpi/session.h"
#endif

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static Launch launch;
static bool is_watched;
static struct sigaction earlier_action;
static char lateness[sizeof launch.id_file + 256];

Placement job_join(void) {
#ifdef RANKLINT_HAS_MPI
  if (launch_allows_mpi()) return session_start();
#endif
  launch = launch_read();
  return launch.placement;
}

static void give_up(int signal_number) {
  (void)signal_number;
  id_file_remove();
  ssize_t written = write(STDERR_FILENO, lateness, strlen(lateness));
  (void)written; // there is nowhere else to say it
  _exit(EXIT_RUNTIME_TROUBLE);
}

// NCCL would wait for a missing rank for ever.
static void watch_the_time(void) {
  snprintf(lateness, sizeof lateness,
           "ranklint-runtime: rank %d: the %d ranks did not meet within %d s. Has each started, and can it read %s?\n",
           launch.placement.rank, launch.placement.size, launch.patience, launch.id_file);
  is_watched = sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, &earlier_action) == 0;
  if (is_watched) alarm(launch.patience);
}

void job_share_id(void *id, size_t size) {
#ifdef RANKLINT_HAS_MPI
  if (session_is_running()) {
    CHECK_MPI(MPI_Bcast(id, (int)size, MPI_BYTE, 0, MPI_COMM_WORLD));
    return;
  }
#endif
  if (launch.placement.size == 1) return;
  watch_the_time();
  if (launch.placement.rank == 0)
    id_file_write(launch.id_file, id, size);
  else
    id_file_read(launch.id_file, id, size);
}

void job_has_met(void) {
  if (is_watched) {
    alarm(0);
    sigaction(SIGALRM, &earlier_action, NULL);
  }
  id_file_remove();
}

void job_leave(void) {
#ifdef RANKLINT_HAS_MPI
  if (session_is_running()) session_stop();
#endif
}

void job_abort(int exit_code) {
  id_file_remove();
  fflush(NULL);
#ifdef RANKLINT_HAS_MPI
  session_abort(exit_code);
#endif
  _exit(exit_code); // CUDA's exit handler would wait for a collective that never ends
}
