// Coverage: how much of a training program the analysis saw, and where it lost sight of the rest.
#pragma once

#include "base/text.h"
#include "trace/summary.h"

// A program is seen whole if all the parts before PART_SCALE are.
typedef enum { PART_MODEL, PART_DATA, PART_BACKWARD, PART_SYNC, PART_STEP, PART_SCALE, PART_COUNT } Part;

// A place that kept some rules from judging.
typedef struct {
  Place place;
  const char *reason;
  const char *help; // what the user can do
  unsigned hides;   // a bit for each part that it keeps out of sight
  bool is_limit;    // we saw the code, and left some of it unchecked
  Strings rules;    // those that asked about it. The rules that need a hidden part are silent as well.
} Loss;

// What the events say of an entry point's purpose, the weakest first.
typedef enum {
  PURPOSE_NONE,
  PURPOSE_PREPARES, // it makes or steps an optimizer, differentiates in a loop, or tells an unseen trainer to train
  PURPOSE_TRAINS,   // it has a backward pass and an optimizer
} Purpose;

typedef struct {
  Purpose purpose;
  bool is_at_top; // the script itself shows that purpose, and not only a function that nothing calls
  bool seen[PART_COUNT];
  bool is_whole;
  VECTOR(Loss) losses;              // worst first
  VECTOR(const Source *) trains_in; // the files through which it comes to a forward or backward pass of training
} Coverage;

// Call it after the rules have run. The result lives in `arena`, and points into no trace.
Coverage trace_coverage(Trace *trace, const Source *entry, Arena *arena);
// That of a file which was not run.
Coverage coverage_of_nothing(const Source *entry, Arena *arena);

// "model", "data" and so on.
const char *part_name(Part part);
// The parts that keep it from being whole, as in "the backward pass or the optimizer's step".
const char *coverage_missing_text(const Coverage *coverage, Arena *arena);
