#include "rules/claim.h"
#include "rules/fixes.h"

static bool may_be_own_file(const Trace *trace, const Event *save) {
  EACH_EVENT(other, trace, EVENT_SAVE) {
    if (event_same_site(other, save) &&
        (!other->amount || other->amount->depends & (DEPENDS_RANK | DEPENDS_UNSEEN | DEPENDS_ENTROPY)))
      return true;
  }
  return false;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(save, trace, EVENT_SAVE) {
    Guard training = trace_trains_together(trace, save->run);
    Guard guard = guard_and(trace->guards, save->guard, training);
    if (guard == GUARD_NEVER || trace->of_kind[EVENT_WORLD].items[0]->index > save->index ||
        may_be_own_file(trace, save))
      continue;
    Claim claim = claim_on(guard);
    claim.needs_several_ranks = true;
    if (!claim_lacks(trace, &claim, (Question){EFFECT_RANK_TEST, .before = save, .paths = training})) continue;
    Finding *finding =
        claim_report(trace, out, &claim, save->place, "all ranks write this file at once, which can corrupt it");
    if (!finding) continue;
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
