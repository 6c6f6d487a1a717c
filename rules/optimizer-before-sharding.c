#include "rules/claim.h"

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
      Finding *finding =
          claim_report(trace, out, &claim, made->place,
                       "the model never learns: the optimizer updates parameters that have been replaced");
      if (!finding) break;
      finding->label = "it takes the parameters here";
      finding->help = "make the optimizer afterwards";
      findings_note(out, finding, swap->place, "this gives the model new ones");
      break;
    }
  }
}

static void check(Trace *trace, Findings *out) {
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
