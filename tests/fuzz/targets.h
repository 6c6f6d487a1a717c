// The fuzz targets: each hands any bytes to one reader, and aborts if a promise of that reader's header is broken.
#pragma once

#include <stddef.h>

typedef struct {
  const char *name;
  void (*run)(const char *bytes, size_t size); // needs INTERPRET_STACK_SIZE of stack
} FuzzTarget;

// Ends with one that has no name.
extern const FuzzTarget fuzz_targets[];
