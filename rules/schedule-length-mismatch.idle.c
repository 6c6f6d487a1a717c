#include "rules/schedule-length-mismatch.h"
#include "trace/parting.h"
#include "trace/schedule.h"

void schedule_check_advanced(Trace *trace, Findings *out, const Event *schedule, const Event *step) {
  // With no backward pass, the steps are there to plot or test a schedule.
  if (!trace->of_kind[EVENT_BACKWARD].count || schedule_may_advance_by_another_name(trace, schedule)) return;
  Claim claim = claim_on(guard_and(trace->guards, schedule->guard, step->guard));
  claim.is_presumed = schedule->run;
  claim_lacks(trace, &claim, (Question){EFFECT_ADVANCE, schedule->subject, .after = schedule});
  Finding *finding = claim_report(trace, out, &claim, schedule->place,
                                  "the schedule never advances, so the rate stays where it starts");
  if (!finding) return;
  finding->label = "nothing calls its `step()`";
  finding->help = "advance it after each step of the optimizer, or after each epoch";
  findings_note(out, finding, step->place, "the optimizer steps here");
}

// The first advance, if some ranks make none and nothing is sent to them afterwards; or NULL.
static const Event *advance_of_some_ranks(Trace *trace, const Event *schedule, Guard *others) {
  const Event *first = NULL;
  *others = GUARD_ALWAYS;
  EACH_EVENT(advance, trace, EVENT_ADVANCE) {
    if (!advance->subject || !place_same(advance->subject->made_at, schedule->subject->made_at)) continue;
    *others = guard_and(trace->guards, *others, ranks_left_out(trace, advance->guard, BY_RANK));
    if (*others == GUARD_NEVER) return NULL;
    if (!first && advance->subject == schedule->subject && advance->pass) first = advance;
  }
  return first && !event_precedes_a_broadcast(trace, first) ? first : NULL;
}

void schedule_check_every_rank(Trace *trace, Findings *out, const Event *schedule, const Event *step) {
  Guard others;
  const Event *advance = advance_of_some_ranks(trace, schedule, &others);
  if (!advance || ranks_left_out(trace, step->guard, BY_RANK) != GUARD_NEVER) return;
  Claim claim = claim_on(guard_and(trace->guards, advance->guard, trace_trains_together(trace, advance->run)));
  claim.left_out = others;
  claim.needs_several_ranks = true;
  claim.cause = advance->place;
  claim_lacks(trace, &claim, (Question){EFFECT_ADVANCE, schedule->subject, .after = schedule, .paths = others});
  Finding *finding =
      claim_report(trace, out, &claim, advance->place,
                   "only some ranks advance the schedule, so their rates differ and the replicas drift apart");
  if (!finding) return;
  finding->label = "under a test of the rank";
  finding->help = "advance it on every rank";
  findings_note(out, finding, trace_parting(trace, advance, others), "the ranks part ways here");
}

// Where this optimizer steps in the pass of the advance, or the one that steps has a schedule too.
static Guard paths_in_order(Trace *trace, const Event *schedule, const Event *advance, const Event *step) {
  Guard paths = GUARD_NEVER;
  EACH_EVENT(own, trace, EVENT_STEP) {
    if (own->subject != schedule->other || !pass_within(own->pass, advance->pass)) continue;
    // With a statement of its own, it is a second optimizer that some helper has called by the same name.
    if (!event_same_site(own, step)) return GUARD_ALWAYS;
    paths = guard_or(trace->guards, paths, guard_forget(trace->guards, own->guard, DEPENDS_DATA | DEPENDS_OUTPUT));
  }
  EACH_EVENT(other, trace, EVENT_SCHEDULE) {
    if (other->other == step->subject) paths = GUARD_ALWAYS;
  }
  return paths;
}

static bool has_replaced(const Thing *optimizer, const Event *schedule) {
  const Thing *old = schedule->other;
  return optimizer && optimizer->constructed && old->constructed && old->label && optimizer->label == old->label &&
         optimizer->id > schedule->subject->id && !thing_related(optimizer, old);
}

void schedule_check_optimizer(Trace *trace, Findings *out, const Event *schedule) {
  if (!schedule->other || !schedule->subject || schedule->how == HOW_CONSTANT) return;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (!step->pass || !has_replaced(step->subject, schedule)) continue;
    EACH_EVENT(advance, trace, EVENT_ADVANCE) {
      if (advance->subject != schedule->subject || !advance->pass || !pass_within(step->pass, advance->pass) ||
          advance->index < step->index)
        continue;
      Guard paths = guard_and(trace->guards, guard_and(trace->guards, schedule->guard, advance->guard), step->guard);
      Claim claim = claim_on(guard_without(trace->guards, paths, paths_in_order(trace, schedule, advance, step)));
      claim.cause = schedule->place;
      claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, schedule->subject, .after = schedule, .before = step});
      Finding *finding = claim_report(trace, out, &claim, schedule->place,
                                      "the rate stays where it starts: this schedule's optimizer has been replaced");
      if (!finding) continue;
      finding->label = "it goes on to set the rate of the old one";
      finding->help = "make a new schedule along with the new optimizer";
      findings_note(out, finding, step->subject->made_at, "this is the one that steps");
      return;
    }
  }
}

static const char *harm_of_position(Trace *trace, const Event *schedule, const Event *told) {
  const Thing *position = told->amount;
  if (position->role != ROLE_BATCH && trace_origins(trace, told->origins, EVENT_FORWARD, false).count)
    return "the rate stays near its start: the schedule takes this metric for its epoch";
  const Loop *loop = position->tick && position->tick->pass ? position->tick->pass->loop : NULL;
  return loop && schedule->amount && number_counts_steps(schedule->amount) && thing_named(loop->end, NAMES_EPOCHS)
             ? "the schedule counts steps but is told the epoch, so the rate stays in its first 1/N, for N steps in an "
               "epoch"
             : NULL;
}

// The call is then written for that one, and the others are settings that nobody may use.
static bool may_be_a_plateau(const Trace *trace, const Event *schedule) {
  EACH_EVENT(other, trace, EVENT_SCHEDULE) {
    if (other->other == schedule->other && other->how == HOW_PLATEAU) return true;
  }
  return false;
}

void schedule_check_position(Trace *trace, Findings *out, const Event *schedule) {
  if (may_be_a_plateau(trace, schedule)) return;
  EACH_EVENT(told, trace, EVENT_HAZARD) {
    if (told->how != HOW_SET || told->subject != schedule->subject || !told->amount) continue;
    const char *harm = harm_of_position(trace, schedule, told);
    Claim claim = claim_on(guard_and(trace->guards, schedule->guard, told->guard));
    claim.cause = told->place;
    // Where a setting picks the schedule, another test of it may well pick the call.
    if (!harm || !guard_implies(trace->guards, schedule->guard, guard_keep(trace->guards, told->guard, DEPENDS_CONFIG)))
      continue;
    Finding *finding = claim_report(trace, out, &claim, told->place, harm);
    if (!finding) continue;
    finding->label = "this argument sets its position";
    finding->help = "call `step()` with no argument";
    findings_note(out, finding, schedule->place, "the schedule");
  }
}
