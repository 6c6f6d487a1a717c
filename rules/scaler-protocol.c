#include "rules/scaler-protocol.h"

#include "rules/fixes.h"
#include "trace/cycle.h"

static bool is_call(const Event *event, How how) { return event->kind == EVENT_LOSS_SCALE && event->how == how; }

static Guard both(Trace *trace, const Event *a, const Event *b) {
  return guard_and(trace->guards, scaler_works(trace, a), b->guard);
}

// The scaler's call that leads to the step; or NULL.
static const Event *stepping_call(const Trace *trace, const Event *step) {
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (is_call(call, HOW_STEP) && call->statement == step->statement &&
        guard_meets(trace->guards, call->guard, step->guard))
      return call;
  }
  return NULL;
}

static bool is_ever_unscaled(Trace *trace, const Event *backward, const Event *step) {
  const Thing *optimizer = step->subject;
  // The step for the passes that a loop leaves over has no share in what the loop's own steps do.
  bool is_for_the_rest = backward->pass && backward->pass->outer == step->pass;
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    bool is_in_the_loop =
        call->pass && backward->pass && place_same(call->pass->loop->place, backward->pass->loop->place);
    if (is_for_the_rest && is_in_the_loop && guard_period(trace, call->guard)) continue;
    // An optimizer that wraps others steps them.
    if (is_call(call, HOW_STEP) && event_is_called_through(step, call->place)) return true;
    if (call->other && (thing_related(call->other, optimizer) || !call->other->constructed)) return true;
  }
  return false;
}

static void check_plain_step(Trace *trace, Findings *out, const Cycle *cycle, const Event *backward) {
  const Event *scale = backward_scaling(trace, backward);
  // An engine that scales the loss also drives its optimizers.
  if (!scale || scale->other || !(scale->subject->constructed || cycle->models.count)) return;
  if (is_ever_unscaled(trace, backward, cycle->step) || trace->of_kind[EVENT_SCALE].count) return;
  // A closure may throw them away, and make its own.
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *clear = cycle->events.items[i];
    if (clear->kind == EVENT_CLEAR && clear->index > backward->index &&
        guard_implies(trace->guards, cycle->step->guard, clear->guard))
      return;
  }
  Claim claim = claim_on(both(trace, scale, cycle->step));
  claim_lacks(trace, &claim, (Question){EFFECT_DRIVE, scale->subject, .before = cycle->step});
  claim_lacks(trace, &claim,
              (Question){EFFECT_SCALE, cycle->step->subject, cycle->models, .after = backward, .before = cycle->step});
  Finding *finding = claim_report(trace, out, &claim, cycle->step->place,
                                  "the step applies gradients that are multiplied by the loss scale, 65,536 at first");
  if (!finding) return;
  finding->label = "this step goes around the scaler";
  finding->help = "call `scaler.step(optimizer)` and `scaler.update()`";
  findings_note(out, finding, backward->place, "the loss is scaled here");
  fix_plain_step((Repair){trace, out, finding}, scale, cycle->step);
}

static void check_plain_backward(Trace *trace, Findings *out, const Cycle *cycle, const Event *backward,
                                 const Event *call) {
  if (backward_scaling(trace, backward)) return;
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *other = cycle->events.items[i];
    // Which of two branches runs may be linked to the step's own test.
    if (other->kind == EVENT_BACKWARD && backward_scaling(trace, other) &&
        !guard_meets(trace->guards, other->guard, backward->guard))
      return;
    if (other->index > backward->index && (other->kind == EVENT_CLEAR || is_call(other, HOW_SCALE))) return;
  }
  EACH_EVENT(scale, trace, EVENT_LOSS_SCALE) {
    // We may have lost the thread from the scaled loss to its backward pass.
    if (is_call(scale, HOW_SCALE) && scale->pass == backward->pass && scale->index < backward->index &&
        scale->used_in_training == GUARD_NEVER)
      return;
  }
  Claim claim = claim_on(both(trace, call, backward));
  claim_lacks(trace, &claim, (Question){EFFECT_DRIVE, call->subject, .before = call});
  Finding *finding = claim_report(trace, out, &claim, backward->place,
                                  "the scaler divides these gradients by a loss scale that never multiplied them");
  if (!finding) return;
  finding->label = "this loss is not scaled";
  finding->help = "call `scaler.scale(loss).backward()`";
  findings_note(out, finding, call->place, "the scaler steps here");
  fix_plain_backward((Repair){trace, out, finding}, call, backward);
}

static bool stand_in_one_function(const Event *a, const Event *b) {
  return a->statement && b->statement && a->statement->scope == b->statement->scope;
}

// As where `scaler.step(optimizer)` has been added, and the old `optimizer.step()` is still there.
static void check_stepped_twice(Trace *trace, Findings *out, const Cycle *cycle, const Event *call) {
  const Event *step = cycle->step;
  for (unsigned i = cycle->events.count; i--;) {
    const Event *first = cycle->events.items[i];
    if (first->kind == EVENT_BACKWARD || first->kind == EVENT_CLEAR) return;
    if (first->kind != EVENT_STEP || first->pass != step->pass || !stand_in_one_function(first, step) ||
        !stepping_call(trace, first) == !call ||
        !(guard_implies(trace->guards, first->guard, step->guard) ||
          guard_implies(trace->guards, step->guard, first->guard)))
      continue;
    Claim claim = {.paths = guard_and(trace->guards, first->guard, step->guard), .at_most = SEVERITY_WARNING};
    claim_lacks(trace, &claim, (Question){EFFECT_FILL, step->subject, cycle->models, .after = first, .before = step});
    Finding *finding =
        claim_report(trace, out, &claim, (call ? first : step)->place,
                     call ? "each gradient is applied twice, and first while the loss scale multiplies it"
                          : "each gradient is applied twice, and even where it has overflowed");
    if (!finding) return;
    finding->label = "this step goes around the scaler";
    finding->help = "remove it";
    findings_note(out, finding, (call ? step : first)->place, "the scaler steps here");
    return;
  }
}

static bool computes_in_float16(const Trace *trace) {
  bool found = false;
  EACH_EVENT(autocast, trace, EVENT_AUTOCAST) {
    if (autocast->when == GUARD_NEVER) continue;
    if (autocast->how != HOW_FLOAT16) return false;
    found = true;
  }
  return found;
}

// Other than for a clip, as to replace what is not finite.
static bool goes_through_parameters(const Trace *trace, const Event *from, const Event *to) {
  int uses = 0;
  for (unsigned i = from->index; i < to->index; i++)
    uses += (trace->events.items[i]->kind == EVENT_PARAMETERS) - (trace->events.items[i]->kind == EVENT_CLIP);
  return uses > 0;
}

// The scale grows until a gradient overflows, and only the scaler's own step leaves that one out.
static void check_unchecked_step(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *step = cycle->step, *unscale = NULL;
  for (unsigned i = 0; i < cycle->events.count; i++)
    if (is_call(cycle->events.items[i], HOW_UNSCALE)) unscale = cycle->events.items[i];
  if (!unscale || unscale->pass != step->pass || !unscale->subject->constructed || !computes_in_float16(trace) ||
      !guard_implies(trace->guards, unscale->guard, step->guard) || trace->of_kind[EVENT_SCALE].count ||
      goes_through_parameters(trace, unscale, step))
    return;
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (is_call(call, HOW_STEP) && (call->other == step->subject || call->other == unscale->other)) return;
  }
  Claim claim = {.paths = both(trace, unscale, step), .at_most = SEVERITY_WARNING};
  claim_lacks(trace, &claim, (Question){EFFECT_SCALE, step->subject, cycle->models, .after = unscale, .before = step});
  Finding *finding = claim_report(trace, out, &claim, step->place,
                                  "the first gradient that overflows is applied, and makes the weights NaN");
  if (!finding) return;
  finding->label = "this step goes around the scaler";
  finding->help = "call `scaler.step(optimizer)`, which skips such a step";
  findings_note(out, finding, unscale->place, "the gradients are unscaled here");
}

// As where two optimizers share a backward pass, and each step has an update after it.
static void check_early_update(Trace *trace, Findings *out, const Cycle *cycle, const Event *call) {
  const Event *update = NULL;
  for (unsigned i = cycle->events.count; i--;) {
    const Event *event = cycle->events.items[i];
    if (!guard_meets(trace->guards, event->guard, call->guard)) continue;
    if (event->kind == EVENT_CLEAR || event->kind == EVENT_STEP) return;
    if (is_call(event, HOW_UPDATE) && event->subject == call->subject && event->pass == call->pass &&
        guard_implies(trace->guards, call->guard, event->guard))
      update = event;
    if (event->kind != EVENT_BACKWARD) continue;
    if (!update || !backward_scaling(trace, event)) return;
    Claim claim = {.paths = both(trace, call, event), .at_most = SEVERITY_WARNING};
    if (!claim_lacks(trace, &claim,
                     (Question){EFFECT_FILL, call->other, cycle->models, .after = update, .before = call}))
      return;
    Finding *finding = claim_report(trace, out, &claim, update->place,
                                    "whenever the loss scale changes, the next optimizer's gradients are off by 2");
    if (!finding) return;
    finding->label = "between the backward pass and a step";
    finding->help = "call `scaler.update()` once all the optimizers have stepped";
    findings_note(out, finding, call->place, "this divides by the new scale");
    return;
  }
}

static void check_cycle(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *call = stepping_call(trace, cycle->step);
  check_stepped_twice(trace, out, cycle, call);
  if (call)
    check_early_update(trace, out, cycle, call);
  else
    check_unchecked_step(trace, out, cycle);
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *backward = cycle->events.items[i];
    if (backward->kind != EVENT_BACKWARD || backward->how != HOW_ACCUMULATES) continue;
    if (call)
      check_plain_backward(trace, out, cycle, backward, call);
    else
      check_plain_step(trace, out, cycle, backward);
  }
}

// Whether an update may stand between the two calls on every path that has both.
static bool is_updated_between(Trace *trace, const Event *first, const Event *again) {
  EACH_EVENT(update, trace, EVENT_LOSS_SCALE) {
    if (is_call(update, HOW_UPDATE) && update->index > first->index && update->index < again->index &&
        (!guard_period(trace, update->guard) || guard_period(trace, first->guard)))
      return true;
  }
  return false;
}

// An endless loop that the update follows tries one batch again, as after running out of memory.
static bool is_a_retry(const Trace *trace, const Event *first, const Event *again) {
  const Pass *pass = again->pass;
  while (pass && !pass_within(first->pass, pass->outer)) pass = pass->outer;
  if (!pass || !pass->outer || pass->loop->test != GUARD_ALWAYS) return false;
  EACH_EVENT(update, trace, EVENT_LOSS_SCALE) {
    if (is_call(update, HOW_UPDATE) && update->index > again->index && update->pass == pass->outer) return true;
  }
  return false;
}

// What a loop of its own has made stands for all that this loop makes.
static bool stands_for_several(const Trace *trace, const Event *call) {
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    if (optimize->subject == call->other && optimize->pass && !pass_within(call->pass, optimize->pass)) return true;
  }
  return false;
}

// Returns whether the second call is one that the scaler refuses after the first.
static bool check_repeat(Trace *trace, Findings *out, const Event *first, const Event *again) {
  if (first->subject != again->subject || first->other != again->other || first->run != again->run ||
      (is_call(first, HOW_UNSCALE) && is_call(again, HOW_STEP)) ||
      (!event_same_site(first, again) && !guard_implies(trace->guards, again->guard, first->guard)) ||
      is_updated_between(trace, first, again))
    return false;
  if (event_same_site(first, again) && is_a_retry(trace, first, again)) return false;
  // One statement runs twice in a pass where a loop over several optimizers is unrolled.
  if (first->pass == again->pass && (event_same_site(first, again) || stands_for_several(trace, first))) return false;
  Claim claim = claim_on(both(trace, first, again));
  claim_lacks(trace, &claim, (Question){EFFECT_DRIVE, first->subject, .after = first, .before = again});
  const Event *step = NULL;
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (!step && is_call(call, HOW_STEP) && call->other == first->other && call->index >= first->index) step = call;
  }
  bool lacks_update = step && step->index < again->index && first->pass != again->pass &&
                      (!guard_period(trace, step->guard) || guard_period(trace, first->guard));
  Finding *finding = claim_report(trace, out, &claim, (lacks_update ? step : again)->place,
                                  lacks_update ? "the second step fails: the scaler is never updated"
                                               : "the gradients are unscaled twice for one step, which fails");
  if (!finding) return false;
  finding->help = lacks_update ? "call `scaler.update()` once all the optimizers have stepped"
                               : "unscale once, right before the step";
  if (lacks_update)
    fix_missing_update((Repair){trace, out, finding}, step);
  else if (event_same_site(first, again))
    finding->label = "this runs for every pass that is accumulated";
  findings_note(out, finding, (lacks_update || !event_same_site(first, again) || !step ? first : step)->place,
                lacks_update || !event_same_site(first, again) ? "they are unscaled here" : "the step");
  return true;
}

// A step that is left out for NaN after `unscale_` needs its update all the same.
static void check_skipped_update(Trace *trace, Findings *out, const Event *unscale) {
  Guards *guards = trace->guards;
  Guard updated = GUARD_NEVER;
  const Event *last = NULL;
  EACH_EVENT(update, trace, EVENT_LOSS_SCALE) {
    if (!is_call(update, HOW_UPDATE) || update->index < unscale->index || update->pass != unscale->pass) continue;
    updated = guard_or(guards, updated, update->guard);
    last = update;
  }
  Guard finite =
      last ? guard_keep(guards, guard_simplify(guards, updated, unscale->guard), DEPENDS_FINITE) : GUARD_ALWAYS;
  EACH_EVENT(again, trace, EVENT_LOSS_SCALE) {
    if (finite == GUARD_ALWAYS || again->index < last->index || !event_same_site(again, unscale) ||
        again->subject != unscale->subject)
      continue;
    Claim claim = {.paths = guard_without(guards, both(trace, unscale, again), finite), .at_most = SEVERITY_WARNING};
    claim.cause = trace_test_before(trace, last, DEPENDS_FINITE);
    claim_lacks(trace, &claim, (Question){EFFECT_DRIVE, unscale->subject, .after = unscale, .before = again});
    Finding *finding =
        claim_report(trace, out, &claim, claim.cause,
                     "the step after an overflow fails: the scaler was not updated when this one was skipped");
    if (!finding) return;
    finding->label = "this skips `scaler.update()` as well";
    finding->help = "call `scaler.update()` where the step is skipped too";
    findings_note(out, finding, unscale->place, "they are unscaled here");
    return;
  }
}

static void check_made_anew(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *call = stepping_call(trace, cycle->step);
  const Event *earlier = cycle->previous ? stepping_call(trace, cycle->previous) : NULL;
  if (!call || !earlier || !call->subject || !earlier->subject || !call->pass || !earlier->pass ||
      call->pass->loop != earlier->pass->loop || call->subject->id <= call->pass->things ||
      !call->subject->constructed || !place_same(call->subject->made_at, earlier->subject->made_at))
    return;
  Claim claim = {.paths = both(trace, call, earlier), .at_most = SEVERITY_WARNING, .cause = call->subject->made_at};
  Finding *finding =
      claim_report(trace, out, &claim, call->subject->made_at,
                   "the loss scale never adapts, so every step is skipped once its first value is too large");
  if (!finding) return;
  finding->label = "a new scaler for each step";
  finding->help = "make the scaler once, before the loop";
}

// Nothing overflows in bfloat16.
static bool may_overflow(const Trace *trace) {
  EACH_EVENT(autocast, trace, EVENT_AUTOCAST) {
    if (autocast->how != HOW_BFLOAT16 && autocast->when != GUARD_NEVER) return true;
  }
  return !trace->of_kind[EVENT_AUTOCAST].count;
}

static void check_own_shards(Trace *trace, Findings *out, const Event *step) {
  if (!may_overflow(trace)) return;
  Things models = trace_optimizer_models(trace, step->other);
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how != HOW_SHARDED || !things_related(models, wrap->subject)) continue;
    Guard paths = guard_and(trace->guards, guard_and(trace->guards, step->guard, step->when), wrap->guard);
    Claim claim = {.paths = paths, .at_most = SEVERITY_WARNING, .cause = step->subject->made_at};
    Finding *finding =
        claim_report(trace, out, &claim, step->subject->made_at,
                     "only the ranks whose shard overflows skip a step, and their loss scales then differ");
    if (!finding) continue;
    finding->label = "this looks at one rank's gradients alone";
    finding->help = "use FSDP's `ShardedGradScaler`";
    findings_note(out, finding, wrap->place, "the gradients are sharded here");
    return;
  }
}

static void check(Trace *trace, Findings *out) {
  scaler_check_missing(trace, out);
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (hazard->how == HOW_FLAT && hazard->subject) check_own_shards(trace, out, hazard);
  }
  if (!trace->of_kind[EVENT_LOSS_SCALE].count) return;
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (is_call(call, HOW_UNSCALE) && call->pass && !pass_is_later(call->pass)) check_skipped_update(trace, out, call);
  }
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) {
    check_cycle(trace, out, &cycles->list.items[i]);
    check_made_anew(trace, out, &cycles->list.items[i]);
  }
  EACH_EVENT(again, trace, EVENT_LOSS_SCALE) {
    EACH_EVENT(first, trace, EVENT_LOSS_SCALE) {
      if (first == again || !again->other || is_call(again, HOW_SCALE)) break;
      if (!is_call(first, HOW_SCALE) && check_repeat(trace, out, first, again)) return;
    }
  }
}

const Rule scaler_protocol = {
    .name = "scaler-protocol",
    .family = "precision",
    .summary = "A loss scaler's calls are missing or out of order",
    .severity = SEVERITY_ERROR,
    .check = check,
};
