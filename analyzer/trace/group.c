#include "trace/group.h"

#include "trace/convention.h"
#include "trace/parting.h"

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

bool group_has_replicas(const Thing *group) {
  if (group->spread) return group->spread->axes & group->spread->mesh->data;
  return thing_named(group, NAMES_DATA_AXIS) && group_axis(group);
}

const Thing *group_of_call(Trace *trace, const Event *call) {
  if (call->kind != EVENT_BACKWARD) return call->kind == EVENT_COLLECTIVE ? call->subject : NULL;
  const Thing *group = NULL;
  EACH_EVENT(reduce, trace, EVENT_REDUCE) {
    if (reduce->how != HOW_WRAPPER || reduce->run != call->run ||
        !guard_meets(trace->guards, reduce->guard, call->guard))
      continue;
    const Thing *own = reduce->other;
    if (!own || (own->spread ? own->spread->axes == own->spread->mesh->all : !group_axis(own))) return NULL;
    group = own;
  }
  return group;
}

// What a value of a rank says about the members of a group.
typedef enum {
  PICKS_WHOLE_GROUPS, // or we cannot tell
  PICKS_ONE,          // at most one member has it, but other groups may have none
  PICKS_ONE_OF_EACH,  // some member of each group has it, and some other has not
} Picking;

// One rank of the job is never a whole group. The first rank of each machine, or of each other group, may well be.
static Picking picking_of(const Thing *rank, const Thing *group) {
  if (!rank->group) return rank->extent == EXTENT_JOB ? PICKS_ONE : PICKS_WHOLE_GROUPS;
  if (rank->spread && group->spread && rank->spread->mesh == group->spread->mesh) {
    if (!(rank->spread->axes & group->spread->axes)) return PICKS_WHOLE_GROUPS;
    return rank->spread->axes & ~group->spread->axes ? PICKS_ONE : PICKS_ONE_OF_EACH;
  }
  bool is_its_own = rank->group == group || (group_axis(group) && group->label == rank->group->label);
  return is_its_own ? PICKS_ONE_OF_EACH : PICKS_WHOLE_GROUPS;
}

static Guard left_out_by(Trace *trace, const Thing *group, Guard guard, RankPick pick) {
  Guard picked = pick.holds;
  Picking picking = picking_of(pick.rank, group);
  if (picking == PICKS_WHOLE_GROUPS) return GUARD_NEVER;
  if (guard_implies(trace->guards, guard, picked)) return guard_not(picked);
  if (guard_meets(trace->guards, guard, picked)) return GUARD_NEVER;
  if (picking == PICKS_ONE_OF_EACH) return picked;
  // A group may be made of all ranks but one. On a mesh, that one has its group too.
  return group->spread && ranks_left_out(trace, guard, BY_RANK) == picked ? picked : GUARD_NEVER;
}

// A test for the second rank, or the last, comes first: it also says that the rank is not the first.
static RankPick pick_at(const Trace *trace, unsigned index) {
  if (index < trace->rank_picks.count) return trace->rank_picks.items[index];
  RankTest test = trace->rank_tests.items[index - trace->rank_picks.count];
  return (RankPick){test.rank, guard_not(test.is_not_first)};
}

static unsigned pick_count(const Trace *trace) { return trace->rank_picks.count + trace->rank_tests.count; }

static Guard left_out_by_any(Trace *trace, const Thing *group, Guard guard) {
  Guard others = GUARD_NEVER;
  for (unsigned i = 0; i < pick_count(trace) && others == GUARD_NEVER && guard != GUARD_NEVER; i++)
    others = left_out_by(trace, group, guard, pick_at(trace, i));
  return others;
}

Guard group_left_out(Trace *trace, const Thing *group, Guard guard) {
  Guard others = left_out_by_any(trace, group, guard);
  // `if stage == 0 or peer == 0` lets whole groups pass in the first stage, and parts those of the others.
  for (unsigned i = 0; group->spread && i < 2 * pick_count(trace) && others == GUARD_NEVER; i++) {
    RankPick across = pick_at(trace, i / 2);
    const Spread *spread = across.rank->spread;
    if (!spread || spread->mesh != group->spread->mesh || spread->axes & group->spread->axes) continue;
    Guard side = i % 2 ? across.holds : guard_not(across.holds);
    others = guard_and(trace->guards, side, left_out_by_any(trace, group, guard_and(trace->guards, guard, side)));
  }
  return others;
}

unsigned group_parting_reason(Trace *trace, const Thing *group, Guard guard) {
  if (group_has_replicas(group) && ranks_left_out(trace, guard, BY_DATA) != GUARD_NEVER) return BY_DATA;
  return (group->spread || group_axis(group)) && ranks_left_out(trace, guard, BY_CLOCK) != GUARD_NEVER ? BY_CLOCK : 0;
}
