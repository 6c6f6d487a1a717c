// Where fixes are tried: an analysis that has checked the files, none of which has changed since.
#pragma once

#include "driver/analysis.h"
#include "fix/revision.h"

typedef VECTOR(const Finding *) FindingList;

// Set the first three.
typedef struct {
  Analysis *analysis;
  Arena *arena;            // for the results
  const atomic_bool *stop; // may be NULL
  Map entries;             // by the interned path of an edited file: the entry points that may use it
  Map users;               // likewise, for every file: the Python entry points that the check saw use it
} Stage;
