#include "rules/claim.h"

static bool is_narrow(const Event *cast) { return cast->how == HOW_BFLOAT16 || cast->how == HOW_FLOAT16; }

static const char *resolution_of(const Event *cast) { return cast->how == HOW_BFLOAT16 ? "512" : "4,096"; }

// Any later cast may be that of the weights which train, and an engine may keep master weights.
static bool may_be_widened(Trace *trace, const Event *cast, const Event *step) {
  for (unsigned i = cast->index + 1; i < step->index; i++) {
    const Event *event = trace->events.items[i];
    bool changes = (event->kind == EVENT_CAST && !is_narrow(event) && event->how != HOW_COPIED &&
                    event->how != HOW_EMPTY && event->how != HOW_FILLED) ||
                   (event->kind == EVENT_WRAP && event->how == HOW_ENGINE);
    if (changes && (!event->subject || thing_related(event->subject, cast->subject)) &&
        guard_meets(trace->guards, event->guard, cast->guard))
      return true;
  }
  return false;
}

// Beside a frozen part, the rest trains.
static bool is_frozen(const Trace *trace, const Event *cast) {
  EACH_EVENT(freeze, trace, EVENT_FREEZE) {
    if (!freeze->subject || thing_within(cast->subject, freeze->subject, true)) return true;
  }
  return false;
}

static void check_average(Trace *trace, Findings *out, const Event *cast) {
  EACH_EVENT(use, trace, EVENT_PARAMETERS) {
    if (use->subject != cast->subject || use->index < cast->index || !use->pass) continue;
    EACH_EVENT(step, trace, EVENT_STEP) {
      if (step->pass != use->pass || may_be_widened(trace, cast, use)) continue;
      Claim claim = claim_on(guard_and(trace->guards, cast->guard, use->guard));
      claim.cause = cast->place;
      Finding *finding = claim_report(
          trace, out, &claim, cast->place,
          arena_format(out->arena, "in %s, a moving average stands still once it takes less than 1/%s of new weights",
                       event_word(cast), resolution_of(cast)));
      if (!finding) return;
      finding->label = "each update is rounded to this type";
      finding->help = "keep the average in float32";
      findings_note(out, finding, use->place, "the update");
      return;
    }
  }
}

// A copy has the type of its original.
static void check_copy(Trace *trace, Findings *out, const Event *copy) {
  EACH_EVENT(cast, trace, EVENT_CAST) {
    if (cast->index > copy->index || cast->subject != copy->other || !is_narrow(cast) ||
        may_be_widened(trace, cast, copy))
      continue;
    Event inherited = *copy;
    inherited.how = cast->how;
    inherited.word = cast->word;
    inherited.guard = guard_and(trace->guards, cast->guard, copy->guard);
    check_average(trace, out, &inherited);
  }
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(cast, trace, EVENT_CAST) {
    if (cast->how == HOW_COPIED && thing_named(cast->subject, NAMES_AVERAGE)) check_copy(trace, out, cast);
    if (is_narrow(cast) && thing_named(cast->subject, NAMES_AVERAGE)) check_average(trace, out, cast);
    const Event *step = cast->subject && is_narrow(cast) ? trace_step_of(trace, cast->subject, cast) : NULL;
    if (!step || (step->how != HOW_SGD && step->how != HOW_ADAPTIVE) || is_frozen(trace, cast) ||
        may_be_widened(trace, cast, step))
      continue;
    Claim claim = claim_on(guard_and(trace->guards, cast->guard, step->guard));
    claim.cause = cast->place;
    claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, cast->subject, .after = cast, .before = step});
    Finding *finding =
        claim_report(trace, out, &claim, cast->place,
                     arena_format(out->arena, "in %s, an update of less than 1/%s of its weight is rounded away",
                                  event_word(cast), resolution_of(cast)));
    if (!finding) continue;
    finding->label = "these are the only weights that the optimizer has";
    finding->help = "keep the weights in float32, and compute in 16 bits with autocast or a mixed-precision policy";
    findings_note(out, finding, step->place, "the step");
  }
}

const Rule low_precision_update = {
    .name = "low-precision-update",
    .family = "precision",
    .summary = "The optimizer updates 16-bit weights in place, so small steps round away",
    .severity = SEVERITY_ADVICE,
    .check = check,
};
