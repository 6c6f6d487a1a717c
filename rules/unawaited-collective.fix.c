#include "rules/fixes.h"

void fix_wait(Repair repair, const Event *launch, const Event *use) {
  if (!source_is_python(launch->place.source)) {
    fix_wait_in_c(repair, launch);
    return;
  }
  Things handle = {0};
  PUSH(repair.trace->arena, handle, launch->other);
  Naming name = use->statement ? repair.trace->find_name(repair.trace, use->statement, handle, 0) : (Naming){0};
  Draft draft = draft_new(repair.out, true, "wait for the collective");
  CallText call = text_call(launch->place);
  if (name.text && !name.may_be_other) {
    const char *condition = name.may_be_none ? arena_format(draft.arena, "%s is not None", name.text) : NULL;
    draft_before(&draft, use->statement->place,
                 line_under(draft.arena, condition, arena_format(draft.arena, "%s.wait()", name.text)));
  } else if (launch->statement && place_same(launch->statement->place, launch->place)) {
    // Nobody keeps the handle.
    draft_replace(&draft, place_find(call_argument(&call, ~0U, "async_op"), "True"), "False");
  }
  draft_offer(&draft, repair.finding);
}
