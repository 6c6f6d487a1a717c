// Groups of ranks: which tests of a rank part the members of one.
#pragma once

#include "trace/trace.h"

// The axis of the world along which the group lies, by its name, as "tensor"; or NULL.
const char *group_axis(const Thing *group);
// The paths of the group's members that a test of their rank keeps from `guard`; GUARD_NEVER where none does.
Guard group_left_out(Trace *trace, const Thing *group, Guard guard);
