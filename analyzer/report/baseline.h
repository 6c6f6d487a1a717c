// Findings that are already known, from a baseline file or from an older commit.
#pragma once

#include "report/report.h"

// It has no line, so it stays true when code moves. Its texts are all well-formed UTF-8.
typedef struct {
  const char *path; // absolute
  const char *rule;
  const char *hash;    // of the code at the place, without its layout
  const char *scope;   // the classes and functions around it, as in "Trainer.fit"; it tells equal code apart
  const char *code;    // the place's first line, for people
  bool may_have_moved; // its file is gone, and it stands for the same finding in any other
} KnownFinding;

typedef VECTOR(KnownFinding) Baseline;

// Keeps no pointer into the finding's source.
KnownFinding known_finding(Arena *arena, const Finding *finding);

// Takes the known findings out of a settled report; each entry stands for one. Returns the entries that are left over.
Baseline baseline_apply(const Baseline *baseline, Report *report);

// The file holds paths from its own folder. Both return the problem, without the file's name; or NULL.
const char *baseline_read(Arena *arena, const char *path, Baseline *baseline);
// Sorts the entries, so that the file changes only where they do.
const char *baseline_write(Arena *arena, const char *path, Baseline *baseline);
