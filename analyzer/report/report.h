// The outcome of one run, in an order that never depends on threads.
#pragma once

#include "report/finding.h"

typedef struct {
  const char *path, *reason;
  bool partly; // the rest of it was checked
} Skipped;

// Set `arena` and `working_folder`, fill the rest in any order, and call report_settle.
typedef struct {
  Arena *arena;
  const char *working_folder;
  VECTOR(const Finding *) findings;
  VECTOR(Skipped) skipped;
  VECTOR(Place) training_places;
  VECTOR(Note) lost_calls;
  unsigned file_count; // those that were checked, at least in part
} Report;

// Drops the findings that a comment silences, sorts every list, and keeps one of each. Of findings with the same rule
// and place it keeps the most severe.
void report_settle(Report *report);

unsigned report_count(const Report *report, Severity severity);

// A path as users see it: relative to the working folder.
const char *report_path(const Report *report, const char *path);
