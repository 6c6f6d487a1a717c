// What IPython adds to Python: `%magic`, `%%magic`, `!command` and `name?`.
#pragma once

#include "source/source.h"

typedef struct {
  bool hides_code;  // the cell is not run as Python
  const char *file; // that it is written to, or NULL
  bool appends;
  uint32_t body; // the offset after the magic's line
} CellMagic;

// `code` starts as a copy of the cell's `text`, and ends as Python of the same length, with all code where it was.
// Returns what the cell's `%%magic` says; all zeroes where it has none.
CellMagic magics_blank(Arena *arena, const char *text, char *code);
