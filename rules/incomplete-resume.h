// The parts of the rule: what a resumed run leaves behind, and what only some of its ranks restore.
#pragma once

#include "rules/claim.h"

// A run that goes on from a checkpoint. Where its weights are not seen to be loaded, `load` is the same as `resume`.
typedef struct {
  const Event *load, *resume, *step;
  Guard paths;
} Resumption;

// Whether its state is taken for a checkpoint anywhere.
bool resume_is_saved(const Trace *trace, const Thing *state);

// The event that makes an optimizer or a schedule; or NULL.
const Event *resume_making_of(const Trace *trace, const Thing *state);
// Whether a stored step or epoch decides how long the loops around this step run.
bool resume_steers(const Trace *trace, const Event *step);

// Each reports what the run does not restore.
void resume_check_optimizers(Trace *trace, Findings *out, const Resumption *run);
// With `only_saved`, those that a checkpoint holds.
void resume_check_schedules(Trace *trace, Findings *out, const Resumption *run, bool only_saved);
void resume_check_unseen_schedules(Trace *trace, Findings *out, const Resumption *run, bool only_saved);
// Moving averages, other networks, the loss scale and the place in the data.
void resume_check_the_rest(Trace *trace, Findings *out, const Resumption *run);
// What the program saves and never reads back, although it reads back other state of the same training.
void resume_check_saved_state(Trace *trace, Findings *out);

void resume_check_optimizer_on_all_ranks(Trace *trace, Findings *out, const Event *step);
void resume_check_step_on_all_ranks(Trace *trace, Findings *out, const Event *resume);
