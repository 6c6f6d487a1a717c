#include "rules/fixes.h"

#include <string.h>

static bool is_unscaling(const Event *call) {
  return call->other && (call->how == HOW_UNSCALE || call->how == HOW_STEP);
}

// Whether this is the first call after the clipping that unscales for an optimizer whose gradients were clipped.
static bool comes_too_late(Trace *trace, const Event *clip, const Event *call) {
  if (!is_unscaling(call) || call->index < clip->index || call->pass != clip->pass ||
      !guard_meets(trace->guards, call->guard, clip->guard))
    return false;
  EACH_EVENT(earlier, trace, EVENT_LOSS_SCALE) {
    if (earlier->index < call->index && earlier->pass == clip->pass && is_unscaling(earlier) &&
        earlier->other == call->other && guard_meets(trace->guards, earlier->guard, clip->guard))
      return false;
  }
  return event_concerns(trace, clip, call->other, trace_optimizer_models(trace, call->other));
}

static void add_unscaling(Draft *draft, Trace *trace, const Event *clip, const char *scaler, const char *condition) {
  const char *lines = "";
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (!comes_too_late(trace, clip, call)) continue;
    const char *optimizer = name_of_thing(trace, clip->statement, call->other);
    draft->spoilt |= !optimizer;
    const char *line =
        arena_format(draft->arena, "\n%s%s.unscale_(%s)", condition ? "\t" : "", scaler, optimizer ? optimizer : "");
    // One name may stand for several optimizers, on different paths.
    if (!strstr(lines, line)) lines = arena_format(draft->arena, "%s%s", lines, line);
    if (call->how == HOW_UNSCALE) draft_delete(draft, call->place);
  }
  draft->spoilt |= !*lines;
  draft_before(draft, clip->statement->place,
               condition ? arena_format(draft->arena, "if %s:%s", condition, lines) : lines + (*lines != '\0'));
}

// A pass that skips its step must still update the scaler, or the next one unscales twice.
static void add_updates(Draft *draft, Trace *trace, const Event *clip, const Event *later, const char *line) {
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->events > clip->index && branch->events <= later->index && branch->pass == clip->pass &&
        branch->scope == clip->statement->scope && !guard_meets(trace->guards, later->guard, branch->test))
      draft_before(draft, text_first_in_block(branch->place), line);
  }
}

void fix_unscale(Repair repair, const Event *clip, const Event *later) {
  Trace *trace = repair.trace;
  // Unscaling is allowed once for each step.
  if (!later || !clip->statement || (guard_period(trace, later->guard) && !guard_period(trace, clip->guard))) return;
  Things wanted = {0};
  PUSH(trace->arena, wanted, later->subject);
  Naming scaler = trace->find_name(trace, clip->statement, wanted, 0);
  if (!scaler.text || scaler.may_be_missing) return;
  Intent intent = {.adds = KIND(EVENT_LOSS_SCALE), .alters = KIND(EVENT_LOSS_SCALE)};
  Draft draft = draft_new(repair.out, true, intent, "unscale the gradients first");
  const char *condition = scaler.may_be_none ? arena_format(draft.arena, "%s is not None", scaler.text) : NULL;
  add_unscaling(&draft, trace, clip, scaler.text, condition);
  draft_offer(&draft, repair.finding);
  add_updates(&draft, trace, clip, later,
              line_under(draft.arena, condition, arena_format(draft.arena, "%s.update()", scaler.text)));
  draft_offer(&draft, repair.finding);
}
