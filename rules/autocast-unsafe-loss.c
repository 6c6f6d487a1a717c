#include "rules/claim.h"
#include "rules/fixes.h"

// A table of losses may list one that this program is never told to use.
static bool is_one_of_several(const Trace *trace, const Event *hazard) {
  for (unsigned i = 0; hazard->other && i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    const Thing *loss = event->kind == EVENT_FORWARD  ? event->subject
                        : event->kind == EVENT_HAZARD ? event->other
                                                      : NULL;
    if (loss && place_same(loss->made_at, hazard->other->made_at) && event_same_site(event, hazard) &&
        !guard_meets(trace->guards, event->guard, hazard->guard) &&
        (event->kind == EVENT_FORWARD || event->when == GUARD_NEVER))
      return true;
  }
  return false;
}

// On a long path we may lose that the block's end undoes its start.
static bool is_after_the_block(const Trace *trace, const Event *hazard) {
  bool is_after = false;
  EACH_EVENT(autocast, trace, EVENT_AUTOCAST) {
    const Statement *block = autocast->statement, *own = hazard->statement;
    if (autocast->index > hazard->index || !block ||
        (hazard->amount && !place_within(hazard->amount->made_at, block->place)))
      continue;
    while (own && own->scope != block->scope) own = own->outer;
    if (block->kind != STATEMENT_COMPOUND || !own || place_within(own->place, block->place)) return false;
    is_after = true;
  }
  return is_after;
}

// Likewise that an inner block has switched it off.
static bool is_switched_off(const Trace *trace, const Event *hazard) {
  bool is_off = false;
  EACH_EVENT(autocast, trace, EVENT_AUTOCAST) {
    if (autocast->index < hazard->index && autocast->other && autocast->statement &&
        autocast->statement->kind == STATEMENT_COMPOUND && statement_within(hazard->statement, autocast->statement))
      is_off = autocast->when == GUARD_NEVER;
  }
  return is_off;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (hazard->how != HOW_AUTOCAST || hazard->when == GUARD_NEVER || is_one_of_several(trace, hazard) ||
        is_after_the_block(trace, hazard) || is_switched_off(trace, hazard))
      continue;
    Finding *finding = report_on(trace, out, guard_and(trace->guards, hazard->guard, hazard->when), hazard->place,
                                 "this fails on a GPU: autocast refuses binary cross-entropy on probabilities");
    if (!finding) continue;
    finding->help = "drop the sigmoid, and use `binary_cross_entropy_with_logits` or `BCEWithLogitsLoss`";
    if (hazard->amount) findings_note(out, finding, hazard->amount->made_at, "autocast is switched on here");
    if (hazard->other) findings_note(out, finding, hazard->other->made_at, "the loss is made here");
    fix_logits((Repair){trace, out, finding}, hazard);
  }
}

const Rule autocast_unsafe_loss = {
    .name = "autocast-unsafe-loss",
    .family = "precision",
    .summary = "Binary cross-entropy on probabilities runs under CUDA autocast",
    .severity = SEVERITY_ERROR,
    .check = check,
};
