#include "rules/claim.h"
#include "trace/cycle.h"

static const char NEVER_LEARNS[] = "the model never learns: the optimizer updates parameters that have been replaced";

static bool is_bound_anew(const Trace *trace, const Event *made, const Event *swap) {
  EACH_EVENT(again, trace, EVENT_OPTIMIZE) {
    if (again->subject == made->subject && again->index > swap->index) return true;
  }
  EACH_EVENT(engine, trace, EVENT_PARTITION) {
    if (engine->subject == made->subject) return true;
  }
  return false;
}

static bool takes_parameters_from(Trace *trace, const Event *made, const Thing *model) {
  Things models = trace_models(trace, made->origins);
  for (unsigned i = 0; i < models.count; i++)
    if (thing_within(models.items[i], model, true) || thing_within(model, models.items[i], true)) return true;
  return false;
}

// The same launch also makes one in the right order, and steps it in the same place.
static bool is_there_to_compare(Trace *trace, const Event *swap, const Event *step) {
  EACH_EVENT(other, trace, EVENT_STEP) {
    if (other->subject == step->subject || !place_same(other->place, step->place) ||
        !guard_meets(trace->guards, other->guard, step->guard))
      continue;
    EACH_EVENT(twin, trace, swap->kind) {
      EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
        if (made->subject == other->subject && twin != swap && place_same(twin->place, swap->place) &&
            twin->index < made->index && takes_parameters_from(trace, made, twin->subject))
          return true;
      }
    }
  }
  return false;
}

static void check_swap(Trace *trace, Findings *out, const Event *swap, Guard guard) {
  EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
    if (made->index > swap->index) return;
    if (!takes_parameters_from(trace, made, swap->subject) || is_bound_anew(trace, made, swap)) continue;
    EACH_EVENT(step, trace, EVENT_STEP) {
      Guard paths = guard_and(trace->guards, guard_and(trace->guards, guard, made->guard), step->guard);
      if (step->subject != made->subject || !event_precedes(swap, step) || paths == GUARD_NEVER) continue;
      Claim claim = claim_on(paths);
      claim.cause = made->place;
      if (is_there_to_compare(trace, swap, step)) claim.at_most = SEVERITY_ADVICE;
      claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, made->subject, .after = swap, .before = step});
      Finding *finding = claim_report(trace, out, &claim, made->place, NEVER_LEARNS);
      if (!finding) break;
      finding->label = "it takes the parameters here";
      finding->help = "make the optimizer afterwards";
      findings_note(out, finding, swap->place, "this gives the model new ones");
      break;
    }
  }
}

static bool is_optimised(Trace *trace, const Event *forward, Guard paths) {
  EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
    Things models = trace_models(trace, made->origins);
    if (guard_meets(trace->guards, trace_possibly(trace, made->guard), paths) &&
        (!models.count || things_related(models, forward->subject)))
      return true;
  }
  return false;
}

// The one of these models whose place the network has taken: it is made later, and has its name; or NULL.
static const Thing *predecessor_of(const Thing *network, const Event *made, Things models) {
  for (unsigned i = 0; i < models.count; i++) {
    const Thing *old = models.items[i];
    if (old->constructed && old->label && old->label == network->label && network->id > made->subject->id &&
        !place_same(old->made_at, network->made_at))
      return old;
  }
  return NULL;
}

// Two helpers may each have called their own model by one name.
static bool still_has_a_name(Trace *trace, const Thing *model, const Event *step) {
  for (const Statement *around = step->statement; around; around = around->outer) {
    Naming naming = trace->find_name(trace, around, (Things){&model, 1, 1}, 0);
    if (naming.text && !naming.may_be_other) return true;
  }
  return false;
}

// Where the model runs after the optimizer has got it, or is part of what does.
static Guard paths_in_use(Trace *trace, const Thing *model, const Event *step) {
  Guard paths = GUARD_NEVER;
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->pass && forward->index < step->index && thing_related(forward->subject, model))
      paths = guard_or(trace->guards, paths, forward->differentiated);
  }
  return paths;
}

// As where a resumed run loads a new model into the variable.
static void check_other_model(Trace *trace, Findings *out, const Cycle *cycle, const Event *forward) {
  const Event *step = cycle->step;
  if (forward->outer || !forward->subject->constructed || things_related(cycle->models, forward->subject) ||
      !trace_origins(trace, forward->origins, EVENT_DRAW, false).count)
    return;
  EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
    const Thing *old = made->subject == step->subject ? predecessor_of(forward->subject, made, cycle->models) : NULL;
    if (!old || still_has_a_name(trace, old, step)) continue;
    Guard paths = guard_and(trace->guards, guard_and(trace->guards, made->guard, step->guard), forward->differentiated);
    paths = guard_without(trace->guards, paths, paths_in_use(trace, old, step));
    if (paths == GUARD_NEVER || is_optimised(trace, forward, paths)) return;
    Claim claim = claim_on(paths);
    claim.cause = made->place;
    claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, step->subject, .after = made, .before = step});
    claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, old, .after = made, .before = step});
    Finding *finding = claim_report(trace, out, &claim, made->place, NEVER_LEARNS);
    if (!finding) return;
    finding->label = "it takes the parameters here";
    finding->help = "make the optimizer afterwards, or load the weights into the model that it has";
    findings_note(out, finding, forward->subject->made_at, "another model takes the place of that one");
    return;
  }
}

static void check(Trace *trace, Findings *out) {
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    if (cycle->previous || !cycle->step->pass || !cycle->models.count) continue;
    EACH_EVENT(forward, trace, EVENT_FORWARD) {
      if (forward->index < cycle->step->index && pass_within(forward->pass, cycle->step->pass))
        check_other_model(trace, out, cycle, forward);
    }
  }
  EACH_EVENT(load, trace, EVENT_HAZARD) {
    // Such a load often stands in a helper's branch for one kind of engine.
    if (load->how == HOW_ASSIGNED && load->subject && !(guard_depends(trace->guards, load->guard) & DEPENDS_UNSEEN))
      check_swap(trace, out, load, load->guard);
  }
  EACH_EVENT(partition, trace, EVENT_PARTITION) {
    check_swap(trace, out, partition, guard_and(trace->guards, partition->guard, partition->when));
  }
  EACH_EVENT(cast, trace, EVENT_CAST) {
    if (cast->how == HOW_EMPTY) check_swap(trace, out, cast, cast->guard);
  }
}

const Rule optimizer_before_sharding = {
    .name = "optimizer-before-sharding",
    .family = "model",
    .summary = "The optimizer holds parameters that the model no longer has",
    .severity = SEVERITY_ERROR,
    .check = check,
};
