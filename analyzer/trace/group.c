#include "trace/group.h"

#include "trace/convention.h"

const char *group_axis(const Thing *group) {
  static const struct {
    Conventions names;
    const char *axis;
  } axes[] = {{NAMES_DATA_AXIS, "data"},
              {NAMES_TENSOR_AXIS, "tensor"},
              {NAMES_CONTEXT_AXIS, "context"},
              {NAMES_PIPELINE_AXIS, "pipeline"},
              {NAMES_EXPERT_AXIS, "expert"}};
  const char *found = NULL;
  for (unsigned i = 0; i < COUNT_OF(axes); i++) {
    if (!thing_named(group, axes[i].names)) continue;
    if (found) return NULL;
    found = axes[i].axis;
  }
  return found;
}

// One rank of the job is never a whole group. The first rank of each machine, or of each other group, may well be.
static bool splits(const Thing *rank, const Thing *group) {
  if (!rank->group) return rank->extent == EXTENT_JOB;
  return rank->group == group || (group_axis(group) && group->label == rank->group->label);
}

Guard group_left_out(Trace *trace, const Thing *group, Guard guard) {
  for (unsigned i = 0; i < trace->rank_tests.count; i++) {
    RankTest test = trace->rank_tests.items[i];
    if (!splits(test.rank, group)) continue;
    if (guard_implies(trace->guards, guard, guard_not(test.is_not_first))) return test.is_not_first;
    // A group may be made of all ranks but the job's first.
    if (test.rank->group && guard_implies(trace->guards, guard, test.is_not_first)) return guard_not(test.is_not_first);
  }
  return GUARD_NEVER;
}
