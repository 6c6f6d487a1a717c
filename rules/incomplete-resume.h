// The parts of the rule: what a resumed run leaves behind, and what only some of its ranks restore.
#pragma once

#include "rules/claim.h"

// A run that goes on from a checkpoint.
typedef struct {
  const Event *load, *resume, *step;
  Guard paths;
} Resumption;

// Whether its state is taken for a checkpoint anywhere.
bool resume_is_saved(const Trace *trace, const Thing *state);

// Each reports what the run does not restore.
void resume_check_optimizers(Trace *trace, Findings *out, const Resumption *run);
// With `only_saved`, those that a checkpoint holds.
void resume_check_schedules(Trace *trace, Findings *out, const Resumption *run, bool only_saved);
// Schedules out of sight, moving averages, other networks, the loss scale and the place in the data.
void resume_check_the_rest(Trace *trace, Findings *out, const Resumption *run);

void resume_check_optimizer_on_all_ranks(Trace *trace, Findings *out, const Event *step);
void resume_check_step_on_all_ranks(Trace *trace, Findings *out, const Event *resume);
