#include "library/failure.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void runtime_fail(const char *format, ...) {
  char cause[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  fprintf(stderr, "ranklint-runtime: %s\n", cause); // one write, so that the ranks' lines do not mix

  int has_started = 0, has_stopped = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_stopped);
  if (has_started && !has_stopped) MPI_Abort(MPI_COMM_WORLD, EXIT_RUNTIME_TROUBLE);
  exit(EXIT_RUNTIME_TROUBLE);
}

void runtime_check_mpi(int result, const char *call) {
  if (result == MPI_SUCCESS) return;
  char cause[MPI_MAX_ERROR_STRING] = "unknown error";
  int length;
  MPI_Error_string(result, cause, &length);
  runtime_fail("%s: %s", call, cause);
}

void *runtime_alloc(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) runtime_fail("out of memory");
  return memory;
}
