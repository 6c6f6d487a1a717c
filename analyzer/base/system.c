#include "base/system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __APPLE__
#include <crt_externs.h>
#include <mach-o/dyld.h>
#endif

const char *system_program_to_start(Arena *arena) {
#ifdef __APPLE__
  uint32_t size = PATH_MAX;
  char *path = arena_alloc(arena, size);
  return _NSGetExecutablePath(path, &size) == 0 ? path : "ranklint";
#else
  (void)arena;
  return "/proc/self/exe";
#endif
}

const char *system_program(Arena *arena) {
  char path[PATH_MAX];
  return realpath(system_program_to_start(arena), path) ? arena_string(arena, path, strlen(path)) : NULL;
}

char **system_environment(void) {
#ifdef __APPLE__
  return *_NSGetEnviron();
#else
  return environ;
#endif
}

FILE *system_scratch_file(void) {
#ifdef MFD_CLOEXEC
  int descriptor = memfd_create("ranklint", MFD_CLOEXEC);
  if (descriptor >= 0) return fdopen(descriptor, "w+");
#endif
  FILE *file = tmpfile();
  if (file) fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
  return file;
}
