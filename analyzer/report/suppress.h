// Ignore comments: `# ranklint: ignore[rule, ...] reason` and `# ranklint: ignore-file[rule, ...] reason`.
// The first covers the statement that it stands in, or the next one if it has a line to itself. Of a compound
// statement it covers only the header.
#pragma once

#include "base/map.h"
#include "report/finding.h"

// Remembers the comments of each source. Set `arena`, and leave the rest zero.
typedef struct {
  Arena *arena;
  Map by_source;
} Suppressions;

// Whether a comment covers the finding's place or one of its notes.
bool suppressions_cover(Suppressions *suppressions, const Finding *finding);
