#include "rules/fixes.h"

// With one backward pass for each step the call goes before it, which also drops what other losses left behind.
void fix_missing_clear(Repair repair, const Cycle *cycle, const Event *backward) {
  Trace *trace = repair.trace;
  // An engine that is handed the loss may accumulate by itself.
  bool is_paired =
      backward->guard == cycle->step->guard && backward->pass == cycle->step->pass && !text_call(backward->place).count;
  const Statement *statement = is_paired ? backward->statement : cycle->step->statement;
  const char *optimizer = name_of_thing(trace, statement, cycle->step->subject);
  if (!optimizer) return;
  Draft draft = draft_new(repair.out, true, "call `zero_grad()`");
  (is_paired ? draft_before : draft_after)(&draft, statement->place,
                                           arena_format(draft.arena, "%s.zero_grad()", optimizer));
  draft_offer(&draft, repair.finding);
}

void fix_early_clear(Repair repair, const Event *clear, const Event *step) {
  if (!clear->statement || !step->statement || clear->statement->outer != step->statement->outer ||
      !place_same(clear->place, clear->statement->place))
    return;
  Draft draft = draft_new(repair.out, true, "clear the gradients after the step");
  draft_delete(&draft, clear->place);
  draft_after(&draft, step->statement->place, place_text(draft.arena, clear->place));
  draft_offer(&draft, repair.finding);
}
