// Finding the reference runtime, which is a separate program, and training with it.
#pragma once

#include "verify/run.h"

typedef enum { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU, BACKEND_COUNT } Backend;
extern const char *const backend_names[BACKEND_COUNT];

typedef struct {
  Backend backend; // never BACKEND_AUTO
  const char *folder;
} Runtime;

// Builds a back end that is not installed. BACKEND_AUTO takes CUDA if there is a GPU and that works. Both functions
// return the problem, or NULL; it may have several lines.
const char *runtime_find(Arena *arena, Backend wanted, bool is_quiet, Runtime *runtime);

// `flags` are separated by spaces. A run that finishes no step for `timeout` seconds is stopped: it hung, which is a
// result and no problem.
const char *runtime_train(Arena *arena, const Runtime *runtime, int ranks, const char *flags, int timeout, Run *run);
