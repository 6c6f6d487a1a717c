// The outcome of one run, in an order that never depends on threads.
#pragma once

#include "base/map.h"
#include "report/finding.h"
#include "trace/coverage.h"

typedef struct {
  const char *path, *reason;
  bool partly; // the rest of it was checked
} Skipped;

typedef struct {
  const Source *source;
  Coverage coverage; // each loss names all the rules that it silenced; one that is not whole has a loss
  bool must_be_whole;
  const struct Recipe *recipe; // NULL unless it was asked for
} TrainingProgram;

// A file that was not named, and how many findings of the checked programs lie in it.
typedef struct {
  const char *path;
  unsigned count;
} Elsewhere;

typedef VECTOR(Elsewhere) Elsewheres;

// Set `arena` and `working_folder`, fill the rest in any order, and call report_settle.
typedef struct Report {
  Arena *arena;
  const char *working_folder;
  VECTOR(const Finding *) findings;
  VECTOR(Skipped) skipped;
  VECTOR(Place) training_places;
  VECTOR(Note) lost_calls;
  VECTOR(Note) assumptions; // what the names that nothing binds were taken for
  VECTOR(TrainingProgram) programs;
  struct Report *elsewhere; // holds the findings that lie outside the checked files; may be NULL
  unsigned file_count;      // those that were checked, at least in part
  unsigned known_count;     // findings that were left out because they are not new
  Map fingerprints;
  bool fails_only_on_errors, has_trouble, has_color; // for the formats
} Report;

// Drops the findings that a comment silences, sorts every list, and keeps one of each. Of findings with the same rule
// and place it keeps the most severe.
void report_settle(Report *report);

// It stays the same when other findings are taken out of the settled report.
const char *report_fingerprint(const Report *report, const Finding *finding);
// Whether the finding is severe enough to fail the run.
bool report_fails_on(const Report *report, const Finding *finding);

bool program_fails(const TrainingProgram *program);

Elsewheres report_elsewhere(const Report *report);
unsigned report_count(const Report *report, Severity severity);

// A path as users see it: relative to the working folder.
const char *report_path(const Report *report, const char *path);
// "train.py:12:5", or "train.ipynb:cell 3:12:5".
const char *report_place(const Report *report, Place place);
// The same without the column.
const char *report_line(const Report *report, Place place);
// "not checked: REASON", or "partly checked: REASON".
const char *skipped_text(const Report *report, const Skipped *skipped);
