// What the parts of the rule share.
#pragma once

#include "rules/claim.h"
#include "trace/update.h"

#define SYNC_DRIFTS_APART "each rank steps on its own gradients, so the replicas drift apart"

// Parameters that are averaged now and then, and hooks on the gradients, need no reduction in each step.
// `model` may be NULL for any.
bool sync_is_done_by_hand(Trace *trace, const Thing *model);
// Reports parameters that train beside a wrapper which knows nothing of them.
void sync_check_outside_wrappers(Trace *trace, Findings *out);
// Reports a step for the passes that are left over at the end of a loop, all of which ran with the reduction off.
void sync_check_short_step(Trace *trace, Findings *out, const Window *window);
// Reports a step whose gradients all come from `torch.autograd.grad`, the last time in `asked`, and are assigned.
void sync_check_asked(Trace *trace, Findings *out, const Window *window, const Event *asked);
