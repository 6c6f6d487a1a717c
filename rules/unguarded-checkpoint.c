#include "rules/fixes.h"
#include "rules/rules.h"
#include "trace/query.h"

static bool may_be_own_file(const Trace *trace, const Event *save) {
  EACH_EVENT(other, trace, EVENT_SAVE) {
    if (event_same_site(other, save) &&
        (!other->amount || other->amount->depends & (DEPENDS_RANK | DEPENDS_UNSEEN | DEPENDS_ENTROPY)))
      return true;
  }
  return false;
}

// A test that we cannot read may ask for the rank, unless training itself stands under it.
static bool may_pick_a_rank(Trace *trace, const Event *save, Guard training) {
  Guards *guards = trace->guards;
  EACH_EVENT(other, trace, EVENT_SAVE) {
    if (event_same_site(other, save) && guard_depends(guards, other->guard) & DEPENDS_RANK) return true;
  }
  Guard guard = guard_forget(guards, save->guard, DEPENDS_DATA | DEPENDS_OUTPUT | DEPENDS_LOOP);
  return !guard_implies(guards, training, guard_keep(guards, guard, DEPENDS_UNSEEN)) ||
         !guard_implies(guards, training, guard_keep(guards, guard, DEPENDS_SWITCH));
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(save, trace, EVENT_SAVE) {
    Guard training = trace_trains_together(trace, save->run);
    Guard guard = guard_and(trace->guards, save->guard, training);
    if (guard == GUARD_NEVER || trace->of_kind[EVENT_WORLD].items[0]->index > save->index ||
        may_be_own_file(trace, save) || may_pick_a_rank(trace, save, training) || !trace_is_feasible(trace, guard))
      continue;
    Finding *finding = findings_add(out, save->place, "all ranks write this file at once, which can corrupt it");
    finding->severity = severity_on_several_ranks(trace);
    finding->label = "neither the path nor a test holds the rank";
    finding->help = "save on rank 0 only";
    fix_guarded_save((Repair){trace, out, finding}, save);
  }
}

const Rule unguarded_checkpoint = {
    .name = "unguarded-checkpoint",
    .summary = "Every rank writes the same file",
    .severity = SEVERITY_WARNING,
    .check = check,
};
