// The part of the rule about schedules that do not follow the optimizer's steps at all.
#pragma once

#include "rules/claim.h"

// Reports a schedule that has no advance. `step` is one of its optimizer.
void schedule_check_advanced(Trace *trace, Findings *out, const Event *schedule, const Event *step);
// Reports a schedule that only some ranks advance.
void schedule_check_every_rank(Trace *trace, Findings *out, const Event *schedule, const Event *step);
// Reports a schedule that advances after another optimizer has taken the place of its own.
void schedule_check_optimizer(Trace *trace, Findings *out, const Event *schedule);
// Reports a schedule whose `step` is given a metric, or an epoch where it counts steps.
void schedule_check_position(Trace *trace, Findings *out, const Event *schedule);
