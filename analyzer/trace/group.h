// Groups of ranks: which tests part the members of one.
#pragma once

#include "trace/trace.h"

// The axis of the world along which the group lies, by its name, as "tensor"; or NULL.
const char *group_axis(const Thing *group);
// Whether its members are known to have different data.
bool group_has_replicas(const Thing *group);
// The group that takes part in a collective, or in a backward pass that a wrapper reduces; NULL for the job.
const Thing *group_of_call(Trace *trace, const Event *call);
// The paths of the group's members that a test of their rank keeps from `guard`; GUARD_NEVER where none does.
Guard group_left_out(Trace *trace, const Thing *group, Guard guard);
// BY_DATA or BY_CLOCK, where that keeps some of its members from `guard`; else 0.
unsigned group_parting_reason(Trace *trace, const Thing *group, Guard guard);
