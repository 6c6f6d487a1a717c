// The recipe: what a training program will do when it runs with its defaults. A line is never a guess. What is unknown
// stays a symbol, or says so.
#pragma once

#include "base/text.h"
#include "source/datum.h"
#include "trace/coverage.h"

typedef enum {
  TOPIC_BATCH,
  TOPIC_DATA,
  TOPIC_GRADIENT,
  TOPIC_RATE,
  TOPIC_SCHEDULE,
  TOPIC_PRECISION,
  TOPIC_CHECKPOINT,
  TOPIC_VALIDATION,
  TOPIC_COUNT
} Topic;

// Where the numbers of a line come from. A later one overrules an earlier one.
typedef enum { BASIS_CODE, BASIS_DEFAULT, BASIS_LAUNCH, BASIS_OVERRIDE } Basis;

Basis basis_of(const Datum *value);

// A number of a line, for programs.
typedef struct {
  const char *name;
  double value;
} Figure;

typedef struct {
  const char *text;
  const char *brief; // its one main value, such as "1,024"; NULL where it has none
  bool is_known;     // it answers its question, be it in terms of the program's own settings
  Basis basis;
  Place place; // may have no source
  VECTOR(Figure) figures;
} RecipeLine;

typedef struct Recipe {
  const char *setup; // as in "PyTorch, DDP, 32 ranks"
  int ranks;         // 0 if unknown
  Place launch;      // of the command or the setting that gives that number; may have no source
  Place loop;        // of the training loop; likewise
  RecipeLine lines[TOPIC_COUNT];
  Strings notes; // what all the lines rest on
} Recipe;

// `ranks` is 0 to ask the launch scripts. Call it last, since it may spend the guards' budget. The result lives in
// `arena`, and points into no trace.
Recipe *trace_recipe(Trace *trace, const Coverage *coverage, int ranks, Arena *arena);
// A copy that points into no source either.
const Recipe *recipe_without_places(Arena *arena, const Recipe *recipe);

// "batch", "data" and so on.
const char *topic_name(Topic topic);
