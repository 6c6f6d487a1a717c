#include "rules/incomplete-resume.h"
#include "trace/cycle.h"
#include "trace/parting.h"

// A wrapper broadcasts the weights, and knows nothing of the optimizer.
void resume_check_optimizer_on_all_ranks(Trace *trace, Findings *out, const Event *step) {
  const Thing *optimizer = step->subject;
  const Event *restore = trace_loaded_by_some_ranks(trace, EVENT_RESTORE, (Things){&optimizer, 1, 1}, step);
  if (!restore || !step->how) return;
  Claim claim = claim_on(guard_and(trace->guards, restore->guard, step->guard));
  claim.needs_several_ranks = true;
  claim.cause = restore->place;
  if (!claim_lacks(trace, &claim,
                   (Question){EFFECT_RESUME, optimizer, .after = restore, .before = step, .paths = GUARD_ALWAYS}))
    return;
  Finding *finding =
      claim_report(trace, out, &claim, restore->place,
                   "only some ranks restore the optimizer, so the replicas drift apart from the first step");
  if (!finding) return;
  finding->label = "under a test of the rank";
  finding->help = "load its state on every rank: a wrapper broadcasts the weights alone";
  findings_note(out, finding, step->place, "the others step with their moments at 0");
}

static const Loop *resumed_loop_of(const Event *step) {
  for (const Pass *pass = step->pass; pass; pass = pass->outer)
    if (pass->loop->counted && pass->loop->count && pass->loop->depends & DEPENDS_RESUMED) return pass->loop;
  return NULL;
}

// Whether one rank sends something to the others between the two.
static bool is_shared_between(const Trace *trace, const Event *resume, const Event *step) {
  for (unsigned i = resume->index; i < step->index; i++) {
    const Event *event = trace->events.items[i];
    bool sends =
        event->kind == EVENT_COLLECTIVE && event->how != HOW_BARRIER && event->how != HOW_UNLISTED && !event->pass;
    if (sends || event->kind == EVENT_UNSEEN_CALL) return true;
  }
  return false;
}

void resume_check_step_on_all_ranks(Trace *trace, Findings *out, const Event *resume) {
  if (!resume->statement || ranks_left_out(trace, resume->statement->path, BY_RANK) == GUARD_NEVER) return;
  Guard others = ranks_left_out(trace, resume->guard, BY_RANK);
  EACH_EVENT(other, trace, EVENT_RESUME) {
    if (guard_meets(trace->guards, other->guard, others)) return;
  }
  EACH_EVENT(step, trace, EVENT_STEP) {
    const Loop *loop = step->index > resume->index && step->run == resume->run ? resumed_loop_of(step) : NULL;
    if (!loop || !guard_meets(trace->guards, step->guard, others) || is_shared_between(trace, resume, step)) continue;
    Claim claim = claim_on(guard_and(trace->guards, resume->guard, trace_trains_together(trace, step->run)));
    claim.needs_several_ranks = true;
    claim.cause = loop->place;
    Finding *finding = claim_report(trace, out, &claim, resume->place,
                                    "only some ranks go on from the stored step, so the others outlast them and hang");
    if (!finding) return;
    finding->label = "under a test of the rank";
    finding->help = "read it on every rank, or broadcast it";
    findings_note(out, finding, loop->place, "training goes on from this point");
    return;
  }
}
