// Compares what one entry point does before and after some fixes. "The finding is gone" is not enough, since the rule
// that says so is no wiser than the draft: the edit must do what it was meant to, and nothing else.
#pragma once

#include "fix/revision.h"
#include "trace/probe.h"

// One version of the program, run.
typedef struct {
  Trace *trace;
  Probe probe; // of the changes
  Findings findings;
} Performance;

typedef enum {
  GRADE_HOLDS,
  GRADE_UNSURE, // we cannot see enough to tell, so the fix is unsafe
  GRADE_WRONG,
} Grade;

typedef struct {
  Grade grade;
  const char *reason; // completes "not fixed: "
} Objection;

// What the comparison says of one fix.
typedef struct {
  Objection objection; // the gravest
  bool is_run, removes_finding;
  // The entry point has the finding, or calls the edited code. Running just that code on unknown arguments is no call.
  bool has_a_say;
} Review;

// Keeps the graver of the two, or else the earlier.
void objection_raise(Objection *objection, Grade grade, const char *reason);

// `findings` and `reviews` have one item for each of the revision's fixes. The reasons live in `arena`.
// Where there are several fixes, a difference that is in no change is blamed on the change that ran last before it.
void compare_performances(Arena *arena, const Revision *revision, const Finding *const *findings,
                          Performance performances[VERSION_COUNT], Review *reviews);
