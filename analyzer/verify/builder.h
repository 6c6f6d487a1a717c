// Building the reference runtime on first use, from the source that ranklint carries, in the user's cache.
#pragma once

#include "base/text.h"

typedef struct {
  const char *backend; // "cpu" or "cuda"
  bool is_quiet;
  bool is_outdated; // an earlier build no longer starts, and must be replaced
} BuildRequest;

// Sets `*folder` to where the back end's programs are, and builds them unless an earlier call did. Returns the problem,
// which names what is missing and may have several lines, or NULL.
const char *runtime_build(Arena *arena, BuildRequest request, const char **folder);
