// Ignore comments: `# ranklint: ignore[rule, ...] reason` and `# ranklint: ignore-file[rule, ...] reason`.
// The first covers the statement that it stands in, or the next one if it has a line to itself. Of a compound
// statement it covers only the header.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "report/finding.h"

typedef struct {
  Strings rules;
  bool *is_used; // for each rule, whether it has silenced a finding
  Span text;     // from the mark to the closing bracket
  Span comment;
  Span covers;
  bool whole_file;
} Ignore;

typedef VECTOR(Ignore) Ignores;

// Remembers the comments of each source. Set `arena`, and leave the rest zero.
typedef struct {
  Arena *arena;
  Map by_path;
} Suppressions;

Ignores *suppressions_of(Suppressions *suppressions, const Source *source);
// Whether a comment covers the finding's place or one of its notes. Each one that does is marked as used.
bool suppressions_cover(Suppressions *suppressions, const Finding *finding);
