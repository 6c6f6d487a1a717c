#include "rules/fixes.h"

// Whether the program's own `train()` comes right after the statement, in that block or once its function returns.
static bool is_followed_by_train(Trace *trace, const Statement *statement, const Event *forward) {
  for (unsigned i = forward->index; i < trace->events.count; i++) {
    const Event *next = trace->events.items[i];
    if (statement_within(next->statement, statement) || !guard_meets(trace->guards, next->guard, forward->guard))
      continue;
    return next->kind == EVENT_MODE && next->run == forward->run && next->when == GUARD_ALWAYS &&
           thing_within(forward->subject, next->subject, true) &&
           guard_implies(trace->guards, statement->path, next->guard);
  }
  return false;
}

static void validate_within(Repair repair, const Event *forward, const Statement *statement) {
  Naming model = name_model(repair.trace, statement, forward->subject);
  if (!model.text || model.may_be_none) return;
  Draft draft = draft_new(repair.out, !has_part_in_own_mode(repair.trace, forward->subject), MODE_INTENT,
                          "validate in eval mode");
  draft_before(&draft, statement->place, arena_format(draft.arena, "%s.eval()", model.text));
  if (is_followed_by_train(repair.trace, statement, forward)) draft_offer(&draft, repair.finding);
  draft.intent.restores_mode = true;
  draft_after(&draft, statement->place, arena_format(draft.arena, "%s.train()", model.text));
  draft_offer(&draft, repair.finding);
}

// Around the loop; or else around a call that leads to it, where the loop has an early exit or other callers.
void fix_validation_mode(Repair repair, const Event *forward, const Event *draw) {
  const Statement *statement = statement_without_training(
      repair.trace, statement_common_loop(forward->statement, draw->statement), forward->subject);
  while (statement && statement == statement_without_training(repair.trace, statement, forward->subject)) {
    validate_within(repair, forward, statement);
    const struct Scope *scope = statement->scope;
    while (statement && statement->scope == scope) statement = statement->outer;
  }
}

void fix_teacher_mode(Repair repair, const Event *forward, const Event *load) {
  Naming model = name_model(repair.trace, load->statement, forward->subject);
  CallText call = text_call(load->place);
  Draft draft = draft_new(repair.out, true, MODE_INTENT, "put the loaded model in eval mode");
  // A model that is loaded as it is made has no name yet.
  if (model.text)
    draft_after(&draft, load->statement->place, arena_format(draft.arena, "%s.eval()", model.text));
  else if (call.found && place_same(load->place, forward->subject->made_at))
    draft_replace(&draft, place_end(load->place), ".eval()");
  draft_offer(&draft, repair.finding);
}
