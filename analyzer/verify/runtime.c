#include "verify/runtime.h"

#include "base/system.h"
#include "verify/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Starting and ending MPI, CUDA and NCCL is slow on a large or busy machine, and is no part of a scenario.
enum { START_AND_END_SECONDS = 120 };

static const char LAUNCHER[] = "ranklint-mpirun";

const char *const backend_names[BACKEND_COUNT] = {"auto", "cuda", "cpu"};

static const char *trainer_name(Arena *arena, Backend backend) {
  return arena_format(arena, "ranklint-runtime-%s", backend_names[backend]);
}

static const char *path_in(Arena *arena, const char *folder, const char *name) {
  return arena_format(arena, "%s/%s", folder, name);
}

static void append_parts(Arena *arena, Strings *parts, const char *text, const char *separator) {
  for (size_t length; *(text += strspn(text, separator)); text += length) {
    length = strcspn(text, separator);
    PUSH(arena, *parts, arena_string(arena, text, length));
  }
}

static const char *chosen_folder(void) {
  const char *folder = getenv("RANKLINT_RUNTIME");
  return folder && *folder ? folder : NULL;
}

static Strings folders_to_search(Arena *arena) {
  Strings folders = {0};
  if (chosen_folder()) {
    PUSH(arena, folders, chosen_folder());
    return folders;
  }
  const char *self = system_program(arena), *slash = self ? strrchr(self, '/') : NULL;
  if (slash) PUSH(arena, folders, arena_string(arena, self, slash - self));
  const char *path = getenv("PATH");
  if (path) append_parts(arena, &folders, path, ":");
  return folders;
}

static const char *folder_with(Arena *arena, Backend backend) {
  Strings folders = folders_to_search(arena);
  for (unsigned i = 0; i < folders.count; i++)
    if (access(path_in(arena, folders.items[i], trainer_name(arena, backend)), X_OK) == 0 &&
        access(path_in(arena, folders.items[i], LAUNCHER), X_OK) == 0)
      return folders.items[i];
  return NULL;
}

static const char *not_installed(Arena *arena, Backend backend) {
  const char *place = chosen_folder() ? arena_format(arena, "in %s, which RANKLINT_RUNTIME names", chosen_folder())
                                      : "beside ranklint or on the PATH";
  return arena_format(arena,
                      "the reference runtime is not installed: %s and %s are not %s\n"
                      "To build them, run `make runtime` in ranklint's source; that needs MPI%s.\n"
                      "Then set RANKLINT_RUNTIME to the folder `build` there.",
                      trainer_name(arena, backend), LAUNCHER, place, backend == BACKEND_CUDA ? ", nvcc and NCCL" : "");
}

static double start_patience(const char *output, const void *context) {
  (void)output;
  (void)context;
  return START_AND_END_SECONDS;
}

static const char *open_backend(Arena *arena, Backend backend, Runtime *runtime) {
  *runtime = (Runtime){backend, folder_with(arena, backend)};
  if (!runtime->folder) return not_installed(arena, backend);
  Strings command = {0};
  PUSH(arena, command, path_in(arena, runtime->folder, trainer_name(arena, backend)));
  PUSH(arena, command, "--probe");
  ProcessResult probe = process_run(arena, command, start_patience, NULL);
  if (probe.problem || probe.exit_code == 0) return probe.problem;
  return arena_format(arena, "the %s back end cannot run here\n%s", backend_names[backend], probe.errors);
}

const char *runtime_find(Arena *arena, Backend wanted, Runtime *runtime) {
  if (wanted != BACKEND_AUTO) return open_backend(arena, wanted, runtime);
  return open_backend(arena, BACKEND_CUDA, runtime) ? open_backend(arena, BACKEND_CPU, runtime) : NULL;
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
  const char *trainer = trainer_name(arena, runtime->backend);
  Strings command = {0};
  PUSH(arena, command, path_in(arena, runtime->folder, LAUNCHER));
  PUSH(arena, command, arena_format(arena, "%d", ranks));
  PUSH(arena, command, path_in(arena, runtime->folder, trainer));
  append_parts(arena, &command, flags, " ");
  *run = (Run){.command = arena_format(arena, "./%s %d ./%s %s", LAUNCHER, ranks, trainer, flags)};

  ProcessResult process = process_run(arena, command, training_patience, &timeout);
  if (process.problem) return process.problem;
  const char *problem = run_read(arena, process.output, run);
  run->hung = process.was_stopped && run->backend && !run->final_state.count;
  if (!problem) problem = what_went_wrong(arena, &process, run, ranks);
  return problem ? arena_format(arena, "a run failed: %s\n%s\n%s", problem, run->command, process.errors) : NULL;
}
