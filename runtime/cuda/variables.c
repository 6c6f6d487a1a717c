#include "cuda/variables.h"

#include "library/failure.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Less than the time that `ranklint verify` gives a run to start, so that the rank's own message is seen.
enum { PATIENCE_SECONDS = 100, JOB_NAMES = 2 };

// The names of a launcher's variables. `local_size` may be NULL; `job` tells this job from others on the machine.
typedef struct {
  const char *rank, *local_rank, *size, *local_size, *job[JOB_NAMES];
  bool is_mpi;
} Launcher;

// One launcher may start another, as srun starts torchrun, so the innermost comes first. SLURM_NTASKS would be wrong:
// a batch script has it too, and is one process.
static const Launcher LAUNCHERS[] = {
    {"RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", .job = {"MASTER_PORT", "TORCHELASTIC_RUN_ID"}},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
     .job = {"PMIX_NAMESPACE"}, .is_mpi = true},
    {"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE", "MPI_LOCALNRANKS", .is_mpi = true},
    {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS", .job = {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};
static const Launcher *const TORCHRUN = &LAUNCHERS[0];

// NULL for a variable that is empty, too.
static const char *variable(const char *name) {
  const char *value = name ? getenv(name) : NULL;
  return value && *value ? value : NULL;
}

static int number_in(const char *name, int least, int most) {
  const char *text = variable(name);
  if (!text) runtime_fail("%s is not set; a rank needs RANK, LOCAL_RANK and WORLD_SIZE", name);
  char *end;
  long value = strtol(text, &end, 10);
  if (*end || value < least || value > most)
    runtime_fail("%s must be a whole number from %d to %d, not \"%s\"", name, least, most, text);
  return (int)value;
}

static const Launcher *find_launcher(void) {
  for (const Launcher *each = LAUNCHERS; each < LAUNCHERS + sizeof LAUNCHERS / sizeof *LAUNCHERS; each++)
    if (variable(each->rank) && variable(each->local_rank) && variable(each->size)) return each;
  return NULL;
}

// srun --mpi gives its ranks a process manager, and so does an mpirun whose other variables we do not know.
static bool has_process_manager(void) { return variable("PMIX_RANK") || variable("PMI_RANK"); }

static bool has_torchrun_variable(void) { return variable(TORCHRUN->rank) || variable(TORCHRUN->size); }

bool launch_allows_mpi(void) {
  const Launcher *launcher = find_launcher();
  if (launcher == TORCHRUN) return false;
  if (has_process_manager()) return true;
  return launcher ? launcher->is_mpi : !has_torchrun_variable();
}

static Placement read_placement(const Launcher *launcher) {
  Placement placement = {.size = number_in(launcher->size, 1, INT_MAX)};
  placement.rank = number_in(launcher->rank, 0, placement.size - 1);
  placement.local_rank = number_in(launcher->local_rank, 0, placement.size - 1);
  if (variable(launcher->local_size)) {
    placement.local_size = number_in(launcher->local_size, placement.local_rank + 1, placement.size);
  } else {
    int machines = variable("SLURM_STEP_NUM_NODES") ? number_in("SLURM_STEP_NUM_NODES", 1, INT_MAX) : 1;
    placement.local_size = (placement.size - 1) / machines + 1;
    if (machines == 1 && placement.local_rank != placement.rank)
      runtime_fail("%s is %d and %s is %d, as on a second machine; a job on several needs LOCAL_WORLD_SIZE",
                   launcher->rank, placement.rank, launcher->local_rank, placement.local_rank);
  }
  return placement;
}

static void name_id_file(const Launcher *launcher, Launch *launch) {
  const char *chosen = variable("RANKLINT_ID_FILE"), *folder = variable("TMPDIR");
  if (!chosen && launch->placement.local_size < launch->placement.size)
    runtime_fail("a job on several machines needs RANKLINT_ID_FILE, a path in a folder that they all see");
  const char *first = variable(launcher->job[0]), *second = variable(launcher->job[1]);
  char job[128];
  if (first)
    snprintf(job, sizeof job, "%s-%s", first, second ? second : "");
  else
    snprintf(job, sizeof job, "children-of-%ld", (long)getppid());
  for (char *at = job; *at; at++)
    if (!isalnum((unsigned char)*at)) *at = '-';

  size_t room = sizeof launch->id_file;
  int length =
      chosen ? snprintf(launch->id_file, room, "%s", chosen)
             : snprintf(launch->id_file, room, "%s/ranklint-%ld-%s.id", folder ? folder : "/tmp", (long)getuid(), job);
  if ((size_t)length >= room) runtime_fail("%s is too long", chosen ? "RANKLINT_ID_FILE" : "TMPDIR");
}

Launch launch_read(void) {
  Launch launch = {.placement = {.size = 1, .local_size = 1}, .patience = PATIENCE_SECONDS};
  const Launcher *launcher = find_launcher();
  if (!launcher && has_torchrun_variable()) launcher = TORCHRUN; // to name the one that is missing
  if (!launcher && has_process_manager())
    runtime_fail("this launcher's variables are unknown; set RANK, LOCAL_RANK and WORLD_SIZE, or build with MPI");
  if (!launcher) return launch;
  launch.placement = read_placement(launcher);
  name_id_file(launcher, &launch);
  if (variable("RANKLINT_START_TIMEOUT")) launch.patience = number_in("RANKLINT_START_TIMEOUT", 1, INT_MAX);
  return launch;
}
