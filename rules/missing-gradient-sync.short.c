// A program reduces in the last of every A passes, and also steps when its data ends in between.
#include "rules/missing-gradient-sync.h"
#include "trace/cycle.h"

// The last pass before the step that switches the reduction off, if nothing is reduced after it; or NULL.
static const Event *last_skip(Trace *trace, const Window *window) {
  const Event *skip = NULL;
  EACH_EVENT(reduce, trace, EVENT_REDUCE) {
    if (reduce->index > window->step->index) break;
    if (reduce->how == HOW_SKIPPED)
      skip = reduce;
    else if (skip && (reduce->pass != skip->pass || guard_meets(trace->guards, reduce->guard, skip->guard)))
      skip = NULL;
  }
  return skip && skip->pass && things_related(window->models, skip->subject) ? skip : NULL;
}

// The period that alone decides in which passes it is off; or NULL. `boundary` is where it is on.
static const Period *period_of(Trace *trace, const Event *skip, Guard *boundary) {
  Guards *guards = trace->guards;
  for (unsigned i = 0; i < trace->periods.count; i++) {
    const Period *period = &trace->periods.items[i];
    if (period->pass != skip->pass) continue;
    Guard within = guard_meets(guards, skip->guard, period->test) ? period->test : guard_not(period->test);
    Guard rest = guard_simplify(guards, skip->guard, guard_and(guards, within, skip->pass->path));
    *boundary = guard_not(within);
    if (guard_implies(guards, skip->guard, within) && !(guard_depends(guards, rest) & (DEPENDS_LOOP | DEPENDS_UNSEEN)))
      return period;
  }
  return NULL;
}

// As in `step % A == 0 or step == len(loader)`, where the test for `no_sync` has only the first half.
static bool has_a_further_reason(Trace *trace, const Event *step, const Event *skip, Guard boundary) {
  Guards *guards = trace->guards;
  Guard reason = guard_simplify(guards, step->guard, skip->guard);
  Guard at_boundary = guard_simplify(guards, step->guard, guard_and(guards, boundary, skip->pass->path));
  return (guard_depends(guards, reason) & (DEPENDS_LOOP | DEPENDS_UNSEEN)) == DEPENDS_LOOP &&
         !guard_period(trace, reason) && at_boundary != GUARD_NEVER &&
         !(guard_depends(guards, at_boundary) & DEPENDS_LOOP);
}

// The loop steps at each boundary by itself, so a step right after it is for what is left over.
static bool follows_the_loop(Trace *trace, const Event *step, const Event *skip, Guard boundary) {
  if (skip->pass->outer != step->pass) return false;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->index > skip->index && backward->index < step->index && backward->pass != skip->pass) return false;
  }
  EACH_EVENT(own, trace, EVENT_STEP) {
    if (own->pass == skip->pass && own->subject == step->subject && guard_implies(trace->guards, own->guard, boundary))
      return true;
  }
  return false;
}

void sync_check_short_step(Trace *trace, Findings *out, const Window *window) {
  const Event *step = window->step, *skip = pass_is_later(step->pass) ? NULL : last_skip(trace, window);
  Guard boundary = GUARD_NEVER;
  if (!skip || !period_of(trace, skip, &boundary) || sync_is_done_by_hand(trace, NULL)) return;
  if (!(skip->pass == step->pass ? has_a_further_reason : follows_the_loop)(trace, step, skip, boundary)) return;
  Claim claim = {.paths = guard_and(trace->guards, skip->guard, window->guard),
                 .at_most = SEVERITY_WARNING,
                 .needs_several_ranks = true,
                 .cause = step->place};
  claim_assume(trace, &claim, skip->pass->loop->place, "assuming that passes are left over at the end of this loop");
  claim_lacks(trace, &claim, (Question){EFFECT_SYNC, step->subject, window->models, .after = skip, .before = step});
  Finding *finding = claim_report(trace, out, &claim, step->place,
                                  "the passes that are left over are never reduced, so the replicas drift apart");
  if (!finding) return;
  finding->label = "this also steps before an accumulation is full";
  finding->help = "switch the reduction on for the last batch too";
  findings_note(out, finding, skip->place, "the reduction is off here, as by `no_sync`, until it is full");
}
