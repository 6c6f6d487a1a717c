// Schedules of the learning rate: how often a run advances one, beside the length that it was made for.
#pragma once

#include "trace/query.h"

// A number as a constant times powers of symbols. A loader's length is written out where we know what it comes to.
typedef struct {
  bool known;
  double constant;
  Product symbols;
} Quantity;

// `number` may be NULL. What is added to it or taken from it, such as a warm-up, is left out.
Quantity quantity_of(const Thing *number);
// `a` times `b` to the power of `exponent`.
Quantity quantity_times(Quantity a, Quantity b, int exponent);
bool quantity_is_one(Quantity quantity);
// Whether it is a multiple of a loader's length.
bool number_counts_steps(const Thing *number);

// One way to count the advances of a whole run: by the lengths of the loops, or by a limit that ends them.
typedef struct {
  const Event *advance;
  Guard guard;
  Quantity advances;
} Course;

typedef VECTOR(Course) Courses;

// At least one for each statement that advances the schedule which this event makes.
Courses schedule_courses(Trace *trace, const Event *schedule);
// The same for the counter behind an EVENT_PROGRESS; none where the count is more than a counter and an offset.
Courses progress_courses(Trace *trace, const Event *progress);
// A step of the schedule's optimizer, within a loop; or NULL.
const Event *schedule_step(Trace *trace, const Event *schedule);
// Whether something that may be this schedule advances, although we could not follow its name to it.
bool schedule_may_advance_by_another_name(const Trace *trace, const Event *schedule);
