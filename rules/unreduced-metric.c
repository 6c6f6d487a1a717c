#include "rules/claim.h"
#include "trace/parting.h"

static bool is_own(Trace *trace, const Event *steer) {
  return steer->amount && steer->amount->depends & DEPENDS_SHARD &&
         !trace_origins(trace, steer->origins, EVENT_COMBINE, false).count;
}

// One rank may decide, and tell the others.
static bool is_ever_agreed(Trace *trace, const Event *steer) {
  EACH_EVENT(other, trace, EVENT_STEER) {
    if (event_same_site(other, steer) && other->amount && !other->amount->is_constant && !is_own(trace, other))
      return true;
  }
  return guard_depends(trace->guards, steer->guard) & DEPENDS_RANK;
}

// The program may gather the outputs in a way that we do not follow.
static bool follows_an_exchange(Trace *trace, const Event *log) {
  Events draws = trace_origins(trace, log->origins, EVENT_DRAW, false);
  EACH_EVENT(call, trace, EVENT_COLLECTIVE) {
    if (draws.count && call->index > draws.items[0]->index && call->index < log->index &&
        (call->how == HOW_ALL_GATHER || call->how == HOW_ALL_REDUCE))
      return true;
  }
  return false;
}

static void check_logged(Trace *trace, Findings *out, const Event *log) {
  if (!is_own(trace, log) || follows_an_exchange(trace, log) || guard_depends(trace->guards, log->guard) & DEPENDS_RANK)
    return;
  Claim claim = {.paths = guard_and(trace->guards, log->guard, trace_trains_together(trace, log->run)),
                 .at_most = SEVERITY_ADVICE,
                 .needs_several_ranks = true,
                 .cause = {log->place.source, {0, 0}}};
  Finding *finding = claim_report(trace, out, &claim, log->place, "the logged metric is of 1/W of the validation data");
  if (!finding) return;
  finding->label = "this comes from one rank's shard";
  finding->help = "pass `sync_dist=True`";
}

static bool are_for_training(Events draws) { return draws.count && draws.items[0]->used_in_training != GUARD_NEVER; }

static const char *harm_of_steering(Findings *out, const Event *steer, Events draws) {
  if (steer->how != HOW_STOP && steer->how != HOW_BEST)
    return "each rank lowers its learning rate at its own time, so the replicas drift apart";
  return arena_format(out->arena, "%s by a metric of 1/W of the %s data",
                      steer->how == HOW_STOP ? "training stops" : "the best checkpoint is chosen",
                      are_for_training(draws) ? "training" : "validation");
}

static void check_schedule(Trace *trace, Findings *out, const Event *steer) {
  if (!is_own(trace, steer) || is_ever_agreed(trace, steer)) return;
  if (!steer->how && event_precedes_a_broadcast(trace, steer)) return;
  Claim claim = claim_on(guard_and(trace->guards, steer->guard, trace_trains_together(trace, steer->run)));
  claim.needs_several_ranks = true;
  Events draws = trace_origins(trace, steer->origins, EVENT_DRAW, false);
  // A training loss is that of one batch anyway, and the choice of a checkpoint makes no rank wait.
  if (steer->how == HOW_BEST && are_for_training(draws)) claim.at_most = SEVERITY_ADVICE;
  Finding *finding = claim_report(trace, out, &claim, steer->place, harm_of_steering(out, steer, draws));
  if (!finding) return;
  finding->label = "this metric comes from one rank's shard";
  finding->help = "average the metric over ranks first";
  findings_note(out, finding, steer->amount->made_at, "it is computed here");
  if (draws.count) findings_note(out, finding, draws.items[0]->place, "each rank has its own samples here");
}

// The validation pass that came last before the test; or NULL.
static const Event *validation_before(Trace *trace, const Branch *branch) {
  const Event *last = NULL;
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->index < branch->events) last = forward;
  }
  // An optional reduction is there to be switched on, and one to a single rank is for that rank's decisions.
  EACH_EVENT(combine, trace, EVENT_COMBINE) {
    if (last && combine->index > last->index && combine->index < branch->events &&
        (!guard_implies(trace->guards, branch->path, combine->guard) ||
         ranks_left_out(trace, combine->guard, BY_RANK) != GUARD_NEVER))
      return NULL;
  }
  return last && last->used_in_training == GUARD_NEVER && pass_within(last->pass, branch->pass) ? last : NULL;
}

static void check_stop(Trace *trace, Findings *out, const Branch *branch) {
  if ((guard_depends(trace->guards, branch->test) & (BY_DATA | DEPENDS_RANK)) != BY_DATA) return;
  // A count of steps owes that only to those that were skipped for NaN.
  enum { SKIPS = DEPENDS_LOOP | DEPENDS_FINITE };
  if ((guard_depends(trace->guards, branch->test) & SKIPS) == SKIPS) return;
  const Event *validation = validation_before(trace, branch);
  if (!validation || guard_depends(trace->guards, validation->guard) & DEPENDS_RANK) return;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (!pass_within(backward->pass, branch->pass)) continue;
    Guard together = trace_trains_together(trace, backward->run);
    Claim claim = claim_on(guard_and(trace->guards, together, branch->test));
    claim.needs_several_ranks = true;
    Finding *finding = claim_report(trace, out, &claim, branch->place,
                                    "each rank decides for itself when to stop, and the others hang");
    if (!finding) return;
    finding->label = "this comes from one rank's shard";
    finding->help = "average the metric over ranks first";
    findings_note(out, finding, validation->entered_at, "the validation");
    return;
  }
}

// A value also carries the conditions under which it was set, such as a test of the training loss. Those are
// older than the validation, and a newer atom has a higher number.
static bool asks_of_a_shard_since(Trace *trace, const Branch *branch, const Event *validation) {
  Guards *guards = trace->guards;
  return guard_cases(guards, guard_keep(guards, branch->test, BY_DATA)).atom >
         guard_cases(guards, validation->guard).atom;
}

static void check_best(Trace *trace, Findings *out, const Event *save) {
  if (ranks_left_out(trace, save->guard, BY_DATA) == GUARD_NEVER) return;
  for (unsigned i = trace->branches.count; i--;) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->events > save->index || !branch->pass ||
        (guard_depends(trace->guards, branch->test) & (BY_DATA | DEPENDS_FINITE)) != BY_DATA ||
        !guard_implies(trace->guards, save->guard, branch->test))
      continue;
    const Event *validation = validation_before(trace, branch);
    if (!validation || !asks_of_a_shard_since(trace, branch, validation)) return;
    Claim claim = claim_on(guard_and(trace->guards, save->guard, trace_trains_together(trace, save->run)));
    claim.needs_several_ranks = true;
    claim.cause = branch->place;
    Finding *finding = claim_report(trace, out, &claim, branch->place,
                                    "the best checkpoint is chosen by a metric of 1/W of the validation data");
    if (!finding) return;
    finding->label = "this comes from one rank's shard";
    finding->help = "average the metric over ranks first";
    findings_note(out, finding, validation->entered_at, "the validation");
    findings_note(out, finding, save->place, "the checkpoint");
    return;
  }
}

// As where a policy's divergence raises and lowers the rate.
static void check_rate(Trace *trace, Findings *out, const Event *rate) {
  Guard others = ranks_left_out(trace, rate->guard, BY_DATA);
  if (others == GUARD_NEVER || guard_depends(trace->guards, rate->guard) & (DEPENDS_RANK | DEPENDS_FINITE)) return;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->index < rate->index || step->subject != rate->subject) continue;
    if (guard_depends(trace->guards, step->guard) & DEPENDS_DIVERGES) return;
    Claim claim = claim_on(guard_and(trace->guards, rate->guard, trace_trains_together(trace, rate->run)));
    claim.needs_several_ranks = true;
    claim.cause = step->place;
    Finding *finding = claim_report(trace, out, &claim, step->place,
                                    "each rank's own numbers set its learning rate, so the replicas drift apart");
    if (!finding) return;
    finding->label = "the rate differs from rank to rank here";
    finding->help = "average the metric over ranks first";
    findings_note(out, finding, trace_parting(trace, rate, others), "this comes from one rank's shard");
    return;
  }
}

// The draw behind this total, if its loader deals out the data set whose length it is divided by; or NULL.
static const Event *draw_from_a_part(Trace *trace, const Event *share) {
  Events draws = trace_origins(trace, share->origins, EVENT_DRAW, false);
  const Event *found = NULL;
  for (unsigned i = 0; i < draws.count && !share->other->tracked; i++)
    for (const Holder *holder = share->other->holders; holder; holder = holder->next)
      if (holder->sure && holder->thing == draws.items[i]->subject) found = draws.items[i];
  EACH_EVENT(shard, trace, EVENT_SHARD) {
    if (found && thing_within(shard->subject, found->subject, true) &&
        !thing_within(shard->subject, share->other, false) && guard_meets(trace->guards, shard->guard, share->guard))
      return found;
  }
  return NULL;
}

// The ranks' totals may add up in a way that we do not follow, before the division or after it. Or one is
// multiplied by W.
static bool may_be_added_up(Trace *trace, const Event *share, const Event *draw) {
  for (unsigned i = draw->index; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (i > share->index && event->kind == EVENT_DRAW && !pass_within(event->pass, draw->pass)) break;
    if (event->kind == EVENT_HAZARD && event->how == HOW_SUM) return true;
    if (event->kind == EVENT_FORWARD && thing_named(event->subject, NAMES_REDUCTION)) return true;
    if (event->kind == EVENT_COMBINE || (event->kind == EVENT_COLLECTIVE && event->how != HOW_BARRIER &&
                                         event->how != HOW_BACKWARD && event->how != HOW_BROADCAST))
      return true;
  }
  EACH_EVENT(combine, trace, EVENT_COMBINE) {
    if (origins_hold(trace, combine->origins, share)) return true;
  }
  return false;
}

static void check_share(Trace *trace, Findings *out, const Event *share) {
  const Event *draw = share->differentiated == GUARD_NEVER ? draw_from_a_part(trace, share) : NULL;
  if (!draw || pass_within(share->pass, draw->pass) || may_be_added_up(trace, share, draw)) return;
  Claim claim = claim_on(guard_and(trace->guards, share->guard, trace_trains_together(trace, share->run)));
  claim.needs_several_ranks = true;
  claim.cause = draw->place;
  Finding *finding = claim_report(trace, out, &claim, share->place, "this metric is only 1/W of its size, for W ranks");
  if (!finding) return;
  finding->label = "one rank's total is divided by the length of the whole data set";
  finding->help = "add up the totals of all ranks first";
  findings_note(out, finding, draw->place, "each rank has its own samples here");
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(share, trace, EVENT_HAZARD) {
    if (share->how == HOW_SHARE) check_share(trace, out, share);
  }
  unsigned earlier = out->list.count;
  EACH_EVENT(steer, trace, EVENT_STEER) {
    if (steer->how != HOW_OUTPUT) check_schedule(trace, out, steer);
  }
  EACH_EVENT(rate, trace, EVENT_RATE) {
    if (guard_depends(trace->guards, rate->guard) & DEPENDS_DIVERGES) check_rate(trace, out, rate);
  }
  // A metric that steers training is the more pressing, and has the same repair.
  bool steers = out->list.count != earlier;
  EACH_EVENT(log, trace, EVENT_STEER) {
    if (log->how == HOW_OUTPUT && !steers) check_logged(trace, out, log);
  }
  earlier = out->list.count;
  EACH_EVENT(save, trace, EVENT_SAVE) check_best(trace, out, save);
  // An engine may write the file, or the state may be kept for later.
  EACH_EVENT(store, trace, EVENT_STORE) {
    if (out->list.count == earlier) check_best(trace, out, store);
  }
  for (unsigned i = 0; i < trace->branches.count; i++)
    if (trace->branches.items[i].leaves_loop && trace->branches.items[i].pass)
      check_stop(trace, out, &trace->branches.items[i]);
}

const Rule unreduced_metric = {
    .name = "unreduced-metric",
    .family = "collective",
    .summary = "A metric from one rank's shard steers training",
    .severity = SEVERITY_WARNING,
    .check = check,
};
