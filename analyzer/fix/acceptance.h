// Whether a fix holds: the one rule by which both `--fix` and the server judge an edited program.
#pragma once

#include "base/name.h"
#include "report/report.h"

// All that matters here of a finding.
typedef struct {
  const char *rule;
  Name path;
  Severity severity;
} Mark;

// What is compared of two reports. It outlives them.
typedef struct {
  VECTOR(Mark) marks;
  unsigned skipped, training_places;
} Tally;

Mark mark_of(const Finding *finding);
Tally tally_of(Arena *arena, const Report *report);
// Why the program is no better for the fix of the finding `fixed`, or NULL.
const char *tally_objection(Arena *arena, const Tally *before, const Tally *after, Mark fixed);
