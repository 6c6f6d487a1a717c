// What comes of running one entry point. It points into sources, but into no trace; if it is kept, into no
// front end either.
#pragma once

#include "base/map.h"
#include "driver/selection.h"
#include "interp/interpret.h"
#include "recipe/recipe.h"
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
  const Recipe *recipe; // NULL unless it was asked for
  Map overridden;       // by override: "" for each that met its setting, or why its value will not do
  Strings settings;     // the names that an override could have had
  Hints hints;
  Map used_files; // a set of interned paths
  Map imported;   // a set of modules; empty if the outcome is kept
  const char *incomplete;
} Outcome;

Outcome *outcome_new(void);
void outcome_free(Outcome *outcome);

// What is wanted of a run.
typedef struct {
  Selection selection;
  bool for_editor; // the hints, and the files that it used
  bool has_recipe;
  int ranks; // for the recipe; 0 to ask the launch scripts
} Wanted;

void outcome_run(Outcome *outcome, const Module *entry, InterpretOptions options, Wanted wanted);
// The part of that which asks the rules.
void outcome_apply_rules(Trace *trace, Selection selection, Findings *findings);
void outcome_note_use(Outcome *outcome, const Source *source);
bool outcome_uses(const Outcome *outcome, const char *path);
