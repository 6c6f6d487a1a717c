// What comes of running one entry point. It points into sources, but into no trace; if it is kept, into no
// front end either.
#pragma once

#include "base/map.h"
#include "driver/selection.h"
#include "interp/interpret.h"
#include "report/report.h"

typedef VECTOR(Note) Hints;

// Only the job that makes it writes to it.
typedef struct {
  Arena *arena;
  const Source *entry; // NULL if it did not need to run
  Findings findings;
  VECTOR(Place) training_places;
  VECTOR(Note) lost_calls;
  VECTOR(Note) assumptions;   // about the names that nothing binds
  VECTOR(Skipped) own_gaps;   // of the entry point's file, which count only if that is among the checked ones
  VECTOR(Skipped) other_gaps; // of the C files that it uses
  Coverage coverage;
  Hints hints;
  Map used_files; // a set of interned paths
  Map imported;   // a set of modules; empty if the outcome is kept
  const char *incomplete;
} Outcome;

Outcome *outcome_new(void);
void outcome_free(Outcome *outcome);

// Interprets `entry` and applies the rules. `for_editor` also fills in the hints.
void outcome_run(Outcome *outcome, const Module *entry, InterpretOptions options, Selection selection, bool for_editor);
// The part of that which asks the rules.
void outcome_apply_rules(Trace *trace, Selection selection, Findings *findings);
void outcome_note_use(Outcome *outcome, const Source *source);
bool outcome_uses(const Outcome *outcome, const char *path);
