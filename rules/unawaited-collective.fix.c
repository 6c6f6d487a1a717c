#include "rules/fixes.h"

static const Intent WAITING = {.adds = KIND(EVENT_WAIT), .alters = KIND(EVENT_WAIT) | KIND(EVENT_LAUNCH)};

// As late as may be, which keeps the overlap that the author wanted.
static void wait_before_use(Repair repair, const Event *launch, const Event *use) {
  // After a loop the variable holds only the last handle, and after a test that we decided it may hold none.
  if (!use->statement || !pass_within(use->pass, launch->pass) || is_under_a_test(launch->statement, use->statement))
    return;
  Things handle = {0};
  PUSH(repair.trace->arena, handle, launch->other);
  Naming name = repair.trace->find_name(repair.trace, use->statement, handle, 0);
  if (!name.text || name.may_be_other) return;
  Draft draft = draft_new(repair.out, true, WAITING, "wait for the collective");
  const char *condition = name.may_be_none ? arena_format(draft.arena, "%s is not None", name.text) : NULL;
  draft_before(&draft, use->statement->place,
               line_under(draft.arena, condition, arena_format(draft.arena, "%s.wait()", name.text)));
  draft_offer(&draft, repair.finding);
}

static void wait_at_once(Repair repair, const Event *launch) {
  if (!launch->statement) return;
  Draft draft = draft_new(repair.out, true, WAITING, "wait for the collective");
  Place statement = launch->statement->place;
  OperationText assignment = text_operation(statement, '=');
  CallText call = text_call(launch->place);
  // Nobody keeps the handle.
  if (place_same(statement, launch->place))
    draft_replace(&draft, place_find(call_argument(&call, ~0U, "async_op"), "True"), "False");
  else if (assignment.found && place_same(assignment.right, launch->place) && text_is_factor(assignment.left))
    draft_after(&draft, statement, arena_format(draft.arena, "%s.wait()", place_text(draft.arena, assignment.left)));
  draft_offer(&draft, repair.finding);
}

void fix_wait(Repair repair, const Event *launch, const Event *use) {
  if (!source_is_python(launch->place.source)) {
    fix_wait_in_c(repair, launch);
    return;
  }
  wait_before_use(repair, launch, use);
  wait_at_once(repair, launch);
}
