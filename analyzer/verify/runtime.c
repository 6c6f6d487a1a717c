#include "verify/runtime.h"

#include "verify/builder.h"
#include "verify/process.h"
#include "verify/programs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Starting and ending MPI, CUDA and NCCL is slow on a large or busy machine, and is no part of a scenario.
enum { START_AND_END_SECONDS = 120 };
// What the loader exits with when a library is gone.
enum { EXIT_CANNOT_LOAD = 127 };

const char *const backend_names[BACKEND_COUNT] = {"auto", "cuda", "cpu"};

static const char *launcher_name(Backend backend) {
  return backend == BACKEND_CUDA ? "ranklint-launch" : "ranklint-mpirun";
}

static const char *trainer_name(Arena *arena, Backend backend) {
  return arena_format(arena, "ranklint-runtime-%s", backend_names[backend]);
}

static const char *path_in(Arena *arena, const char *folder, const char *name) {
  return arena_format(arena, "%s/%s", folder, name);
}

static const char *chosen_folder(void) {
  const char *folder = getenv("RANKLINT_RUNTIME");
  return folder && *folder ? folder : NULL;
}

static const char *installed_folder(Arena *arena, Backend backend) {
  Strings folders = {0};
  if (chosen_folder())
    PUSH(arena, folders, chosen_folder());
  else
    folders = program_folders(arena);
  for (unsigned i = 0; i < folders.count; i++)
    if (program_in(arena, folders.items[i], trainer_name(arena, backend)) &&
        program_in(arena, folders.items[i], launcher_name(backend)))
      return folders.items[i];
  return NULL;
}

static double start_patience(const char *output, const void *context) {
  (void)output;
  (void)context;
  return START_AND_END_SECONDS;
}

static const char *probe(Arena *arena, const Runtime *runtime, int *exit_code) {
  Strings command = {0};
  PUSH(arena, command, path_in(arena, runtime->folder, trainer_name(arena, runtime->backend)));
  PUSH(arena, command, "--probe");
  ProcessResult result = process_run(arena, command, start_patience, NULL);
  *exit_code = result.exit_code;
  if (result.problem || result.exit_code == 0) return result.problem;
  return arena_format(arena, "the %s back end cannot run here\n%s", backend_names[runtime->backend], result.errors);
}

static const char *open_backend(Arena *arena, Backend backend, bool is_quiet, Runtime *runtime) {
  int exit_code = 0;
  *runtime = (Runtime){backend, installed_folder(arena, backend)};
  if (runtime->folder) return probe(arena, runtime, &exit_code);
  if (chosen_folder())
    return arena_format(arena,
                        "the %s back end is not installed: %s and %s are not in %s, which RANKLINT_RUNTIME names\n"
                        "Unset that variable, and ranklint builds them itself.",
                        backend_names[backend], trainer_name(arena, backend), launcher_name(backend), chosen_folder());

  BuildRequest request = {backend_names[backend], .is_quiet = is_quiet};
  const char *problem = runtime_build(arena, request, &runtime->folder);
  if (!problem) problem = probe(arena, runtime, &exit_code);
  if (exit_code != EXIT_CANNOT_LOAD) return problem;
  // Such as after the environment that held NCCL was removed.
  request.is_outdated = true;
  problem = runtime_build(arena, request, &runtime->folder);
  return problem ? problem : probe(arena, runtime, &exit_code);
}

// Saves building the CUDA back end only to hear the same from it. The last device is WSL's.
static bool may_have_gpu(void) {
  return access("/proc/driver/nvidia", F_OK) == 0 || access("/dev/nvidiactl", F_OK) == 0 ||
         access("/dev/dxg", F_OK) == 0;
}

const char *runtime_find(Arena *arena, Backend wanted, bool is_quiet, Runtime *runtime) {
  if (wanted != BACKEND_AUTO) return open_backend(arena, wanted, is_quiet, runtime);
  const char *no_cuda = installed_folder(arena, BACKEND_CUDA) || may_have_gpu()
                            ? open_backend(arena, BACKEND_CUDA, is_quiet, runtime)
                            : "the cuda back end cannot run here: no GPU was found";
  if (!no_cuda) return NULL;
  const char *no_cpu = open_backend(arena, BACKEND_CPU, is_quiet, runtime);
  return no_cpu ? arena_format(arena, "neither back end of the reference runtime can run\n%s\n%s", no_cuda, no_cpu)
                : NULL;
}

static double training_patience(const char *output, const void *timeout) {
  bool is_training = strstr(output, "\"event\":\"start\"") && !strstr(output, "\"event\":\"end\"");
  return is_training ? *(const int *)timeout : START_AND_END_SECONDS;
}

static const char *what_went_wrong(Arena *arena, const ProcessResult *process, const Run *run, int ranks) {
  if (!run->hung) {
    if (process->was_stopped)
      return arena_format(arena, "it did not %s within %d seconds", run->backend ? "exit" : "start",
                          START_AND_END_SECONDS);
    if (process->exit_code) return arena_format(arena, "it ended with exit code %d", process->exit_code);
    if (!run->backend || !run->final_state.count) return "it ended without its results";
  }
  if (run->ranks == ranks) return NULL;
  return arena_format(arena, "its world size was %d, not %d; is mpirun of another MPI than the runtime's?", run->ranks,
                      ranks);
}

const char *runtime_train(Arena *arena, const Runtime *runtime, int ranks, const char *flags, int timeout, Run *run) {
  const char *trainer = trainer_name(arena, runtime->backend), *launcher = launcher_name(runtime->backend);
  Strings command = {0};
  PUSH(arena, command, path_in(arena, runtime->folder, launcher));
  PUSH(arena, command, arena_format(arena, "%d", ranks));
  PUSH(arena, command, path_in(arena, runtime->folder, trainer));
  append_parts(arena, &command, flags, " ");
  *run = (Run){.command = arena_format(arena, "./%s %d ./%s %s", launcher, ranks, trainer, flags)};

  ProcessResult process = process_run(arena, command, training_patience, &timeout);
  if (process.problem) return process.problem;
  const char *problem = run_read(arena, process.output, run);
  run->hung = process.was_stopped && run->backend && !run->final_state.count;
  if (!problem) problem = what_went_wrong(arena, &process, run, ranks);
  return problem ? arena_format(arena, "a run failed: %s\n%s\n%s", problem, run->command, process.errors) : NULL;
}
