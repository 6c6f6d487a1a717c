// What the parts of the rule share.
#pragma once

#include "rules/claim.h"
#include "trace/update.h"

// Parameters that are averaged now and then, and hooks on the gradients, need no reduction in each step.
// `model` may be NULL for any.
bool sync_is_done_by_hand(Trace *trace, const Thing *model);
// Reports parameters that train beside a wrapper which knows nothing of them.
void sync_check_outside_wrappers(Trace *trace, Findings *out);
// Reports a step for the passes that are left over at the end of a loop, all of which ran with the reduction off.
void sync_check_short_step(Trace *trace, Findings *out, const Window *window);
