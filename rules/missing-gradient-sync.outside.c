// A wrapper hooks only the parameters that its model has, and that take gradients, when it is made. Its hooks fire
// only in `backward()`.
#include "rules/missing-gradient-sync.h"

static bool touches(Trace *trace, const Event *freeze, const Thing *model) {
  return freeze->subject ? thing_related(freeze->subject, model)
                         : things_related(trace_models(trace, freeze->origins), model);
}

// The freeze that holds when the wrapper is made, if nothing later freezes or wraps the model again; or NULL.
static const Event *frozen_for_good(Trace *trace, const Event *wrap, const Event *thaw) {
  const Event *frozen = NULL;
  EACH_EVENT(freeze, trace, EVENT_FREEZE) {
    if (freeze->when == GUARD_NEVER || !touches(trace, freeze, wrap->subject)) continue;
    if (freeze->index > wrap->index) return NULL;
    Things models =
        freeze->subject ? (Things){(const Thing **)&freeze->subject, 1, 1} : trace_models(trace, freeze->origins);
    if (freeze->when == GUARD_ALWAYS && models.count && touches(trace, thaw, models.items[0])) frozen = freeze;
  }
  EACH_EVENT(again, trace, EVENT_WRAP) {
    if (again->index > thaw->index && again->how == HOW_DDP) return NULL;
  }
  return frozen;
}

static void check_thawed(Trace *trace, Findings *out, const Event *thaw) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how != HOW_DDP || !wrap->subject || !event_precedes(wrap, thaw) || !touches(trace, thaw, wrap->subject))
      continue;
    const Event *frozen = frozen_for_good(trace, wrap, thaw);
    if (!frozen || !trace_step_of(trace, wrap->subject, thaw) || sync_is_done_by_hand(trace, wrap->subject)) continue;
    Claim claim = {.paths = guard_and(trace->guards, guard_and(trace->guards, frozen->guard, wrap->guard), thaw->guard),
                   .at_most = SEVERITY_WARNING,
                   .needs_several_ranks = true,
                   .cause = thaw->place};
    Finding *finding =
        claim_report(trace, out, &claim, thaw->place,
                     "nothing reduces the gradients of what is unfrozen here, so the replicas drift apart");
    if (!finding) continue;
    finding->label = "after the wrapper was made";
    finding->help = "wrap the model again, or freeze these parameters only after wrapping it";
    findings_note(out, finding, frozen->place, "they are frozen here");
    findings_note(out, finding, wrap->place, "this reduces only what takes gradients now");
  }
}

// The wrapper that the network is in when it gets the part, if no other is made later; or NULL.
static const Event *wrapper_before(Trace *trace, const Event *addition) {
  const Event *found = NULL;
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->index > addition->index) {
      if (!wrap->subject || thing_related(wrap->subject, addition->other)) return NULL;
    } else if (wrap->how == HOW_DDP && wrap->subject && wrap->run == addition->run && wrap->pass == addition->pass &&
               thing_within(addition->subject, wrap->subject, true) &&
               guard_meets(trace->guards, wrap->guard, addition->guard)) {
      found = wrap;
    }
  }
  return found;
}

// A step of an optimizer that was given the part; or NULL.
static const Event *step_of_part(Trace *trace, const Event *addition) {
  EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
    if (made->index > addition->index && things_related(trace_models(trace, made->origins), addition->other))
      return trace_step_of(trace, addition->other, made);
  }
  return NULL;
}

static bool is_differentiated(const Trace *trace, const Thing *part) {
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->differentiated != GUARD_NEVER && thing_within(forward->subject, part, true)) return true;
  }
  return false;
}

static void check_added(Trace *trace, Findings *out, const Event *addition) {
  const Event *wrap = wrapper_before(trace, addition);
  const Event *step = wrap ? step_of_part(trace, addition) : NULL;
  if (!step || addition->other->id < wrap->other->id || !is_differentiated(trace, addition->other) ||
      sync_is_done_by_hand(trace, NULL))
    return;
  EACH_EVENT(freeze, trace, EVENT_FREEZE) {
    if (freeze->index > addition->index && touches(trace, freeze, addition->other)) return;
  }
  Claim claim = {.paths = guard_and(trace->guards, guard_and(trace->guards, wrap->guard, addition->guard), step->guard),
                 .at_most = SEVERITY_WARNING,
                 .needs_several_ranks = true,
                 .cause = addition->place};
  claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, addition->other, .after = addition, .before = step});
  Finding *finding = claim_report(trace, out, &claim, addition->place,
                                  "nothing reduces the gradients of this layer, so the replicas drift apart");
  if (!finding) return;
  finding->label = "it is put in after the wrapper was made";
  finding->help = "finish the model before wrapping it";
  findings_note(out, finding, wrap->place, "this reduces only the parameters that the model has now");
}

static bool is_in_a_network(const Thing *tensor, unsigned depth) {
  enum { DEEPEST_HOLDER = 3 };
  for (const Holder *holder = tensor->holders; holder && depth < DEEPEST_HOLDER; holder = holder->next)
    if (holder->thing->is_network || (!depth && holder->thing->depends & DEPENDS_UNSEEN) ||
        is_in_a_network(holder->thing, depth + 1))
      return true;
  return false;
}

static bool is_exchanged(Trace *trace, const Event *parameter) {
  EACH_EVENT(reduce, trace, EVENT_REDUCE) {
    if (reduce->how != HOW_WRAPPER && reduce->how != HOW_SKIPPED) return true;
  }
  EACH_EVENT(call, trace, EVENT_COLLECTIVE) {
    if (call->pass && origins_hold(trace, call->origins, parameter) &&
        !trace_origins(trace, call->origins, EVENT_FORWARD, false).count)
      return true;
  }
  return false;
}

// A backward pass that reaches the parameter and a wrapped model, and so is of this rank's own batch; or NULL.
static const Event *backward_to(Trace *trace, const Event *parameter) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (origins_hold(trace, backward->origins, parameter) && trace_backward_reduces(trace, backward)) return backward;
  }
  return NULL;
}

static const Event *step_after(Trace *trace, const Event *parameter, const Event *backward) {
  EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
    if (!origins_hold(trace, made->origins, parameter)) continue;
    EACH_EVENT(step, trace, EVENT_STEP) {
      if (step->subject == made->subject && event_precedes(backward, step) && step->pass) return step;
    }
  }
  return NULL;
}

static void check_bare(Trace *trace, Findings *out, const Event *parameter) {
  if (is_in_a_network(parameter->subject, 0) || is_exchanged(trace, parameter)) return;
  const Event *backward = backward_to(trace, parameter);
  const Event *step = backward ? step_after(trace, parameter, backward) : NULL;
  if (!step) return;
  Guard paths = guard_and(trace->guards, guard_and(trace->guards, parameter->guard, step->guard),
                          trace_trains_together(trace, step->run));
  Claim claim = {.paths = paths, .at_most = SEVERITY_WARNING, .needs_several_ranks = true, .cause = parameter->place};
  claim_lacks(trace, &claim, (Question){EFFECT_SYNC, step->subject, .after = backward, .before = step});
  claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, step->subject, .before = step});
  Finding *finding = claim_report(trace, out, &claim, parameter->place,
                                  "nothing reduces the gradient of this parameter, so each rank learns its own");
  if (!finding) return;
  finding->label = "it is in no wrapped model";
  finding->help = "make it a parameter of the model, before that is wrapped";
  findings_note(out, finding, step->place, "the step");
}

void sync_check_outside_wrappers(Trace *trace, Findings *out) {
  EACH_EVENT(thaw, trace, EVENT_FREEZE) {
    if (thaw->when == GUARD_NEVER && thaw->pass && guard_depends(trace->guards, thaw->guard) & DEPENDS_LOOP)
      check_thawed(trace, out, thaw);
  }
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (hazard->how == HOW_ADDED) check_added(trace, out, hazard);
    if (hazard->how == HOW_BARE && hazard->subject) check_bare(trace, out, hazard);
  }
}

void sync_check_asked(Trace *trace, Findings *out, const Window *window, const Event *asked) {
  const Event *step = window->step;
  for (unsigned i = 0; i < window->events.count; i++) {
    const Event *event = window->events.items[i].event;
    if (event->kind != EVENT_SCALE && event->how != (event->kind == EVENT_BACKWARD ? HOW_ASK : HOW_WRAPPER)) return;
  }
  bool is_assigned = false;
  for (unsigned i = asked->index; i < step->index; i++) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_COLLECTIVE || (event->kind == EVENT_BACKWARD && event != asked)) return;
    is_assigned |= event->kind == EVENT_CLEAR && event->how == HOW_ASSIGNED;
  }
  if (!is_assigned || !step->pass || !trace_backward_reduces(trace, asked) || sync_is_done_by_hand(trace, NULL)) return;
  Claim claim = {.paths = guard_and(trace->guards, window->guard, asked->guard), .at_most = SEVERITY_WARNING};
  claim.needs_several_ranks = true;
  claim.cause = step->place;
  claim_lacks(trace, &claim, (Question){EFFECT_SYNC, step->subject, window->models, .after = asked, .before = step});
  Finding *finding = claim_report(trace, out, &claim, asked->place, SYNC_DRIFTS_APART);
  if (!finding) return;
  finding->label = "the wrapper reduces only what `backward()` computes";
  finding->help = "average these gradients over the ranks before assigning them";
  findings_note(out, finding, step->place, "the step");
}
