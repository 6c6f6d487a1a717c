#include "verify/builder.h"

#include "base/embedded.h"
#include "report/terminal.h"
#include "source/path.h"
#include "source/write.h"
#include "verify/process.h"
#include "verify/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

// cmake/Embed.cmake writes these. The paths start with "runtime/".
extern const EmbeddedFile runtime_source_files[];
extern const size_t runtime_source_file_count;
extern const char runtime_source_digest[];

enum { SILENT_SECONDS = 600 };

// Each version of the source has its own. NULL if the user has no cache.
static const char *cache_folder(Arena *arena) {
  const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (!cache || *cache != '/') cache = home && *home == '/' ? path_join(arena, home, ".cache") : NULL;
  return cache ? path_join(arena, cache, arena_format(arena, "ranklint/runtime-%.16s", runtime_source_digest)) : NULL;
}

static const char *store(Arena *arena, const char *path, const char *text, size_t length) {
  const char *problem = path_make_parents(arena, path)
                            ? file_store(arena, path, (FileContents){.data = (char *)text, .size = length})
                            : file_problem(arena, errno);
  return problem ? arena_format(arena, "Cannot write %s: %s", path, problem) : NULL;
}

static const char *write_source(Arena *arena, const char *cache) {
  const char *problem = NULL;
  for (size_t i = 0; i < runtime_source_file_count && !problem; i++) {
    const EmbeddedFile *file = &runtime_source_files[i];
    problem = store(arena, path_join(arena, cache, file->path), file->text, file->length);
  }
  return problem;
}

static double build_patience(const char *output, const void *context) {
  (void)output;
  (void)context;
  return SILENT_SECONDS;
}

// `words` ends with NULL.
static const char *run_tool(Arena *arena, Strings command, const char *const *words) {
  for (; *words; words++) PUSH(arena, command, *words);
  ProcessResult result = process_run(arena, command, build_patience, NULL);
  if (result.problem || result.exit_code == 0) return result.problem;
  return arena_format(arena, "CMake failed:\n%s%s", result.output, result.errors);
}

static Strings configure_command(Arena *arena, const char *cmake, const char *backend) {
  Strings command = {0};
  PUSH(arena, command, cmake);
  PUSH(arena, command, "--log-level=WARNING");
  PUSH(arena, command, arena_format(arena, "-DRANKLINT_BACKENDS=%s", backend));
  // ranklint-launch needs no MPI, and one that is half installed would only be in the way.
  if (starts_with(backend, "cuda")) PUSH(arena, command, "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON");
  const char *own = own_folder(arena), *python = own ? program_in(arena, own, "python3") : NULL;
  if (python) PUSH(arena, command, arena_format(arena, "-DRANKLINT_RUNTIME_PYTHON=%s", python));
  const char *ninja = program_find(arena, "make") ? NULL : program_find(arena, "ninja");
  if (ninja) {
    PUSH(arena, command, "-GNinja");
    PUSH(arena, command, arena_format(arena, "-DCMAKE_MAKE_PROGRAM=%s", ninja));
  }
  return command;
}

static const char *missing_tool(Arena *arena) {
  if (!program_find(arena, "cmake")) return "It needs CMake: pip install cmake";
  if (!program_find(arena, "make") && !program_find(arena, "ninja")) return "It needs make, or: pip install ninja";
  if (!getenv("CC") && !program_find(arena, "cc") && !program_find(arena, "gcc") && !program_find(arena, "clang"))
    return "It needs a C compiler. On Debian or Ubuntu: apt-get install build-essential";
  return NULL;
}

static const char *build(Arena *arena, BuildRequest request, const char *cache, const char *folder) {
  const char *problem = missing_tool(arena), *cmake = program_find(arena, "cmake");
  if (problem) return problem;
  if (!request.is_quiet) terminal_line(stderr, "Building the %s back end once, in %s", request.backend, folder);
  Strings plain = {0};
  PUSH(arena, plain, cmake);
  // What an earlier try found, or failed to find, may have changed since.
  problem = run_tool(arena, plain, (const char *[]){"-E", "rm", "-rf", folder, NULL});
  if (!problem) problem = write_source(arena, cache);
  if (problem) return problem;

  problem = run_tool(arena, configure_command(arena, cmake, request.backend),
                     (const char *[]){"-S", path_join(arena, cache, "runtime"), "-B", folder, NULL});
  if (problem) {
    FileContents missing = file_read(arena, path_join(arena, folder, "missing.txt"));
    return missing.data ? missing.data : problem;
  }
  const char *jobs = arena_format(arena, "%ld", sysconf(_SC_NPROCESSORS_ONLN));
  problem = run_tool(arena, plain, (const char *[]){"--build", folder, "--parallel", jobs, NULL});
  return problem ? problem : store(arena, path_join(arena, folder, "finished"), "", 0);
}

static const char *build_in_turn(Arena *arena, BuildRequest request, const char *cache, const char *folder) {
  const char *lock_path = path_join(arena, cache, "lock");
  int lock = path_make_parents(arena, lock_path) ? open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
  if (lock < 0)
    return arena_format(arena, "Cannot write in %s: %s. XDG_CACHE_HOME can name another cache.", cache,
                        file_problem(arena, errno));
  flock(lock, LOCK_EX); // where the file system has no locks, one build at a time still works
  bool is_built = !request.is_outdated && path_holds(arena, folder, "finished");
  const char *problem = is_built ? NULL : build(arena, request, cache, folder);
  close(lock);
  return problem;
}

const char *runtime_build(Arena *arena, BuildRequest request, const char **folder) {
  const char *cache = cache_folder(arena), *problem = "It needs a cache folder: set HOME or XDG_CACHE_HOME";
  if (cache) {
    *folder = path_join(arena, cache, request.backend);
    if (!request.is_outdated && path_holds(arena, *folder, "finished")) return NULL;
    problem = build_in_turn(arena, request, cache, *folder);
  }
  return problem ? arena_format(arena, "the %s back end is not installed, and cannot be built here\n%s",
                                request.backend, problem)
                 : NULL;
}
