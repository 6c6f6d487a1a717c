#include "rules/fixes.h"

void fix_validation_mode(Repair repair, const Event *forward, const Event *draw) {
  const Statement *loop = statement_without_training(
      repair.trace, statement_common_loop(forward->statement, draw->statement), forward->subject);
  Naming model = name_model(repair.trace, loop, forward->subject);
  if (!model.text || model.may_be_none) return;
  Draft draft = draft_new(repair.out, !has_part_in_own_mode(repair.trace, forward->subject), "validate in eval mode");
  draft_before(&draft, loop->place, arena_format(draft.arena, "%s.eval()", model.text));
  draft_after(&draft, loop->place, arena_format(draft.arena, "%s.train()", model.text));
  draft_offer(&draft, repair.finding);
}

void fix_teacher_mode(Repair repair, const Event *forward, const Event *load) {
  Naming model = name_model(repair.trace, load->statement, forward->subject);
  CallText call = text_call(load->place);
  Draft draft = draft_new(repair.out, true, "put the loaded model in eval mode");
  // A model that is loaded as it is made has no name yet.
  if (model.text)
    draft_after(&draft, load->statement->place, arena_format(draft.arena, "%s.eval()", model.text));
  else if (call.found && place_same(load->place, forward->subject->made_at))
    draft_replace(&draft, place_end(load->place), ".eval()");
  draft_offer(&draft, repair.finding);
}
