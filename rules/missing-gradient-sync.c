#include "rules/missing-gradient-sync.h"

#include "rules/fixes.h"
#include "trace/cycle.h"
#include "trace/parting.h"
#include "trace/replica.h"
#include "trace/update.h"

typedef struct {
  Guard synchronised; // widened as it grows, since the paths themselves may be many
  const Event *last_backward;
  const Event *skipped, *too_early, *partial; // reductions that do not cover the step
  const Event *expected;                      // the framework's word that the replicas are meant to agree
} Syncing;

// The wrappers that surely hold the model, which may be NULL.
static Events wrappers_of(Trace *trace, const Thing *model) {
  Events wrappers = {0};
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_DDP && thing_within(model, wrap->subject, true)) PUSH(trace->arena, wrappers, wrap);
  }
  return wrappers;
}

// One wrapper reduces its own model alone. Two objects that were made apart are two models.
static bool is_for_another(const Event *reduce, const Thing *model, Events wrappers) {
  // A head beside a wrapped model has no wrapper at all.
  bool is_wrappers = reduce->kind == EVENT_FORWARD || reduce->how == HOW_WRAPPER;
  if (model && model->constructed && !wrappers.count && is_wrappers && reduce->subject)
    return !thing_related(reduce->subject, model);
  if (!wrappers.count || !reduce->subject || !reduce->subject->constructed || thing_related(reduce->subject, model))
    return false;
  for (unsigned i = 0; i < wrappers.count; i++) {
    const Thing *wrapped = wrappers.items[i]->subject;
    if (!thing_related(wrapped, reduce->subject))
      return wrapped->constructed && !place_same(wrapped->made_at, reduce->subject->made_at);
  }
  return false;
}

// `model` may be NULL for any.
static Syncing syncing_of(Trace *trace, const Window *window, const Thing *model) {
  Syncing syncing = {0};
  Events wrappers = wrappers_of(trace, model);
  for (unsigned i = window->events.count; i--;) {
    const Event *event = window->events.items[i].event;
    if (event->kind == EVENT_BACKWARD && !syncing.last_backward) syncing.last_backward = event;
    if (event->kind != EVENT_REDUCE || is_for_another(event, model, wrappers)) continue;
    if (event->how == HOW_EXPECTED) {
      syncing.expected = event;
    } else if (event->how == HOW_SKIPPED) {
      syncing.skipped = event;
    } else if (syncing.last_backward && event->how != HOW_WRAPPER && place_same(event->place, window->step->place)) {
      syncing.too_early = event;
    } else {
      syncing.partial = event;
      syncing.synchronised = guard_or(trace->guards, syncing.synchronised, trace_possibly(trace, event->guard));
    }
  }
  return syncing;
}

bool sync_is_done_by_hand(Trace *trace, const Thing *model) {
  EACH_EVENT(reduce, trace, EVENT_REDUCE) {
    if (reduce->how != HOW_OTHER) continue;
    if (!model) return true;
    Things models = trace_models(trace, reduce->origins);
    if (reduce->subject ? thing_related(reduce->subject, model) : !models.count || things_related(models, model))
      return true;
  }
  return false;
}

static bool runs_on_shards(Trace *trace, const Event *forward, Guard guard) {
  Events draws = trace_origins(trace, forward->origins, EVENT_DRAW, false);
  EACH_EVENT(shard, trace, EVENT_SHARD) {
    for (unsigned i = 0; i < draws.count; i++)
      if (thing_within(shard->subject, draws.items[i]->subject, false) &&
          guard_meets(trace->guards, shard->guard, guard))
        return true;
  }
  return false;
}

static void report_wrapped(Trace *trace, Findings *out, const Window *window, const Syncing *syncing, Claim claim,
                           const Event *forward, const Event *wrap) {
  // A call of the model itself has a fix of its own.
  if (syncing->skipped || forward->subject != wrap->subject || forward->how == HOW_METHOD)
    claim.cause = window->step->place;
  // Nothing shows how the users of a library's trainer launch it, and other back ends than DDP reduce all the same.
  if (forward->run && place_same(wrap->place, window->step->place) && !wrap->subject->constructed)
    claim.at_most = SEVERITY_ADVICE;
  Finding *finding = claim_report(trace, out, &claim, forward->entered_at, SYNC_DRIFTS_APART);
  if (!finding) return;
  if (syncing->skipped) {
    finding->label = "the reduction is switched off, as by `no_sync`, in every pass of this step";
    finding->help = "switch it on for the last forward pass before the step";
    findings_note(out, finding, window->step->place, "the step");
    return;
  }
  finding->label = "this forward pass goes around the wrapper";
  finding->help = "call the wrapper itself, and let the model's `forward` pick the method";
  fix_bypass((Repair){trace, out, finding}, forward, wrap);
  findings_note(out, finding, wrap->place, "gradients are reduced only after a call of this wrapper");
  findings_note(out, finding, window->step->place, "the step");
}

static void report_unwrapped(Trace *trace, Findings *out, const Window *window, const Syncing *syncing,
                             const Claim *claim, const Thing *model) {
  Finding *finding = claim_report(trace, out, claim, window->step->place, SYNC_DRIFTS_APART);
  if (!finding) return;
  if (syncing->too_early) {
    finding->label = "this reduces the gradients before the closure has computed them";
    finding->help = "call `xm.reduce_gradients(optimizer)` at the end of the closure, and step with `optimizer.step`";
    findings_note(out, finding, syncing->last_backward->place, "the backward pass");
    return;
  }
  finding->label = "nothing has reduced the gradients over ranks";
  finding->help = trace_is_on_xla(trace) ? "step with `xm.optimizer_step(optimizer)`"
                  : trace_has_world(trace, HOW_HOROVOD)
                      ? "step with the optimizer that `hvd.DistributedOptimizer` returns"
                      : "wrap the model in `DistributedDataParallel`";
  if (trace_is_on_xla(trace) && !syncing->partial) fix_xla_step((Repair){trace, out, finding}, window->step);
  if (syncing->partial)
    findings_note(out, finding, syncing->partial->place, "this reduction runs on other paths only");
  else
    findings_note(out, finding, model->made_at, "this model is never wrapped");
}

static void check_expected(Trace *trace, Findings *out, const Window *window, const Syncing *syncing) {
  // A first step with no reduction is a way to make the optimizer's variables.
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->windows.count; i++)
    if (place_same(updates->windows.items[i]->step->place, window->step->place) &&
        syncing_of(trace, updates->windows.items[i], NULL).partial)
      return;
  if (sync_is_done_by_hand(trace, NULL)) return;
  Claim claim = claim_on(guard_and(trace->guards, window->guard, syncing->expected->guard));
  claim_lacks(trace, &claim, (Question){EFFECT_SYNC, .after = syncing->last_backward});
  claim_lacks(trace, &claim,
              (Question){EFFECT_DRIVE, window->step->subject, .after = syncing->last_backward, .before = window->step});
  Finding *finding = claim_report(trace, out, &claim, window->step->place, SYNC_DRIFTS_APART);
  if (!finding) return;
  finding->label = "nothing has reduced the gradients over ranks";
  finding->help = trace_has_world(trace, HOW_HOROVOD)
                      ? "take the gradients from Horovod's `DistributedOptimizer` or `DistributedGradientTape`"
                      : "average them with `jax.lax.pmean` first";
  findings_note(out, finding, syncing->last_backward->place, "they are computed here");
}

static void check_forward(Trace *trace, Findings *out, const Window *window, const Syncing *syncing,
                          const Event *forward, Guard guard) {
  Guards *guards = trace->guards;
  const Thing *model = forward->subject;
  if (sync_is_done_by_hand(trace, model)) return;
  const Event *bypassed = NULL;
  bool wrapped = false;
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_LOCAL ||
        (wrap->subject && !thing_related(wrap->subject, model) && !thing_related(wrap->subject, window->step->subject)))
      continue;
    wrapped = true;
    if (wrap->how == HOW_RELEASED && !event_precedes(wrap, forward)) continue;
    if (!guard_meets(guards, wrap->guard, guard)) continue;
    // FSDP's hooks are in the layers, so no call goes around it; but it can be switched off.
    bool can_fail = wrap->how == HOW_DDP || (wrap->how == HOW_SHARDED && syncing->skipped && !syncing->partial);
    if (!can_fail || !thing_within(model, wrap->subject, true)) return;
    if (event_precedes(wrap, forward)) bypassed = wrap;
  }
  Claim claim = claim_on(guard);
  Question synchronised = question_about(window, EFFECT_SYNC);
  synchronised.paths = guard;
  // Earlier code would have to run the wrapper itself.
  Reply earlier = bypassed && !syncing->skipped ? trace_ask(trace, synchronised) : (Reply){0};
  if (earlier.happened == HAPPENED_UNKNOWN && guard_implies(guards, guard, earlier.unknown_on)) {
    synchronised.after = forward;
    claim_assume(trace, &claim, earlier.place, "assuming that this call does not run the wrapper");
  }
  claim_lacks(trace, &claim, synchronised);
  // One step by hand, outside every loop, is someone looking for another bug.
  if (bypassed && (forward->pass || forward->run))
    report_wrapped(trace, out, window, syncing, claim, forward, bypassed);
  if (wrapped) return;
  claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, model, .before = window->step, .paths = window->step->guard});
  claim_lacks(trace, &claim,
              (Question){EFFECT_REBUILD, window->step->subject, .before = window->step, .paths = window->step->guard});
  // A reduction elsewhere shows that the replicas are meant to agree.
  bool meant_to_agree = syncing->too_early || (syncing->partial && trace_is_on_xla(trace));
  if (meant_to_agree ||
      (!syncing->partial && (model->constructed || trace_is_on_xla(trace)) && runs_on_shards(trace, forward, guard)))
    report_unwrapped(trace, out, window, syncing, &claim, model);
}

// An engine's wrapper also announces a reduction where the program only reads an attribute of it.
static bool runs_at(const Trace *trace, const Event *announcement) {
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->statement == announcement->statement && forward->differentiated != GUARD_NEVER) return true;
  }
  return false;
}

// The test that leads to the step is the very one that switches the reduction off.
static bool check_last_pass(Trace *trace, Findings *out, const Window *window, const Syncing *syncing,
                            const Event *forward) {
  const Event *step = window->step;
  if (!syncing->skipped || !syncing->partial || forward->pass != step->pass || !guard_period(trace, step->guard))
    return false;
  Guard skipped = GUARD_NEVER;
  for (unsigned i = 0; i < window->events.count; i++) {
    const Event *event = window->events.items[i].event;
    if (event->kind != EVENT_REDUCE || event->pass != step->pass) continue;
    if (event->how == HOW_WRAPPER && event->index < forward->index && !event_same_site(event, forward) &&
        !runs_at(trace, event))
      continue;
    if (event->how != HOW_SKIPPED) return false;
    skipped = guard_or(trace->guards, skipped, event->guard);
  }
  Claim claim = claim_on(guard_and(trace->guards, guard_and(trace->guards, skipped, window->guard), forward->guard));
  claim.cause = step->place;
  claim_lacks(trace, &claim, (Question){EFFECT_SYNC, step->subject, window->models, .after = forward, .before = step});
  Finding *finding = claim_report(trace, out, &claim, forward->entered_at,
                                  "the last pass of each step is never reduced, so the replicas drift apart");
  if (!finding) return false;
  finding->label = "the reduction is switched off, as by `no_sync`, just when a step follows";
  finding->help = "turn the condition round";
  findings_note(out, finding, step->place, "the step");
  return true;
}

// A forward pass from before the previous step has had its reduction announced outside the window.
static Syncing syncing_with_announced(Trace *trace, const Window *window, const Thing *model, Events forwards) {
  Syncing syncing = syncing_of(trace, window, model);
  Events wrappers = wrappers_of(trace, model);
  for (unsigned i = 0; i < forwards.count; i++)
    if (things_related(window->models, forwards.items[i]->subject) &&
        !is_for_another(forwards.items[i], model, wrappers))
      syncing.synchronised = guard_or(trace->guards, syncing.synchronised,
                                      trace_possibly(trace, trace_announced(trace, forwards.items[i])));
  return syncing;
}

static void check_window(Trace *trace, Findings *out, const Window *window) {
  Guards *guards = trace->guards;
  Syncing syncing = syncing_of(trace, window, NULL);
  if (!syncing.last_backward || event_is_rare(trace, window->step, syncing.last_backward->guard)) return;
  if (syncing.last_backward->how == HOW_ASK) sync_check_asked(trace, out, window, syncing.last_backward);
  if (syncing.expected) {
    check_expected(trace, out, window, &syncing);
    return;
  }
  Events forwards = trace_origins(trace, syncing.last_backward->origins, EVENT_FORWARD, true);
  Map by_model = {0}; // of Syncing
  for (unsigned i = 0; i < forwards.count; i++) {
    const Event *forward = forwards.items[i];
    if (forward->outer || (window->models.count && !things_related(window->models, forward->subject))) continue;
    Syncing *known = map_get(&by_model, forward->subject);
    if (!known) {
      known = NEW(trace->arena, Syncing);
      *known = syncing_with_announced(trace, window, forward->subject, forwards);
      map_put(trace->arena, &by_model, forward->subject, known);
    }
    Syncing own = *known;
    if (check_last_pass(trace, out, window, &own, forward)) return;
    if (!window->models.count) continue;
    Guard guard = guard_without(guards, guard_and(guards, window->guard, own.last_backward->guard), own.synchronised);
    if (guard == GUARD_NEVER) continue;
    guard = guard_and(guards, guard_and(guards, guard, forward->guard), forward->when);
    guard = guard_and(guards, guard, trace_optimised(trace, forward).partly);
    if (guard != GUARD_NEVER) check_forward(trace, out, window, &own, forward, guard);
  }
}

static void check_every_replica(Trace *trace, Findings *out, const Event *event, const char *deed) {
  unsigned by = 0;
  Guard others = replicas_without(trace, event, &by);
  // A rank's own data may decide on a clearing that goes with a skipped step, which is the thing to report.
  if (others == GUARD_NEVER || (by != BY_RANK && event->kind != EVENT_STEP) || by == BY_CHANCE) return;
  Claim claim = {.paths = event->guard, .at_most = SEVERITY_WARNING, .left_out = others, .needs_several_ranks = true};
  claim.cause = trace_parting(trace, event, others);
  Finding *finding = claim_report(trace, out, &claim, event->place,
                                  arena_format(out->arena, "only some ranks %s, so the replicas drift apart", deed));
  if (!finding) return;
  finding->label = "all have the same gradients here";
  finding->help = by == BY_RANK ? "do it on every rank" : "reduce the value over ranks before testing it";
  findings_note(out, finding, claim.cause,
                by == BY_RANK ? "the ranks part ways here" : "this differs from rank to rank");
}

// A search over settings, which makes an optimizer in each pass, does not count.
static bool is_set_by_the_loop(const Event *rate) {
  return !rate->how && rate->amount && rate->amount->depends & DEPENDS_LOOP && rate->subject &&
         rate->amount->id > rate->subject->id;
}

static void check(Trace *trace, Findings *out) {
  sync_check_outside_wrappers(trace, out);
  EACH_EVENT(step, trace, EVENT_STEP) check_every_replica(trace, out, step, "take this step");
  EACH_EVENT(clip, trace, EVENT_CLIP) check_every_replica(trace, out, clip, "clip their gradients");
  EACH_EVENT(clear, trace, EVENT_CLEAR) check_every_replica(trace, out, clear, "clear their gradients");
  EACH_EVENT(rate, trace, EVENT_RATE) {
    if (is_set_by_the_loop(rate)) check_every_replica(trace, out, rate, "step at the rate that the loop sets");
  }
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->windows.count; i++) check_window(trace, out, updates->windows.items[i]);
  for (unsigned i = 0; i < updates->windows.count; i++) sync_check_short_step(trace, out, updates->windows.items[i]);
}

const Rule missing_gradient_sync = {
    .name = "missing-gradient-sync",
    .family = "gradient",
    .summary = "Ranks step on their own gradients",
    .severity = SEVERITY_ERROR,
    .check = check,
};
