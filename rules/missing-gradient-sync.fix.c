#include "rules/fixes.h"

static const Intent REDUCING = {.adds = KIND(EVENT_REDUCE), .alters = COLLECTIVE_KINDS};

void fix_bypass(Repair repair, const Event *forward, const Event *wrap) {
  CallText call = text_call(forward->entered_at);
  // Another method of the model has no counterpart on the wrapper.
  if (!call.found || forward->subject != wrap->subject || forward->how == HOW_METHOD || !forward->statement) return;
  Things wrapper = {0};
  PUSH(repair.trace->arena, wrapper, wrap->other);
  Naming name = repair.trace->find_name(repair.trace, forward->statement, wrapper, 0);
  if (!name.text || name.may_be_none || name.may_be_missing) return;
  Draft draft = draft_new(repair.out, true, REDUCING, "call the wrapper");
  draft_replace(&draft, call.callee, arena_format(draft.arena, "%s", name.text));
  draft_offer(&draft, repair.finding);
}

void fix_xla_step(Repair repair, const Event *step) {
  CallText call = text_call(step->place);
  if (!call.found || call.count || !place_ends_with(call.callee, ".step")) return;
  Draft draft = draft_new(repair.out, true, REDUCING, "step with `xm.optimizer_step`");
  const char *xm = draft_import(&draft, step->place, "torch_xla.core.xla_model", "xm");
  Place method = {step->place.source, {call.callee.span.end - (uint32_t)sizeof ".step" + 1, step->place.span.end}};
  draft_replace(&draft, place_start(step->place), arena_format(draft.arena, "%s.optimizer_step(", xm));
  draft_replace(&draft, method, ")");
  draft_offer(&draft, repair.finding);
}
