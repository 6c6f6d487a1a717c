#include "library/failure.h"

#include "library/backend.h"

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
  backend_abort(EXIT_RUNTIME_TROUBLE);
}

void *runtime_alloc(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) runtime_fail("out of memory");
  return memory;
}
