#include "rules/fixes.h"

void fix_rate_policy(Repair repair, const Window *window, const Event *rate, int halves) {
  Place made_at = rate->subject->made_at;
  CallText call = text_call(made_at);
  bool is_keras = window->step->ledger != NULL;
  Place value = call_argument(&call, is_keras ? 0 : 1, is_keras ? "learning_rate" : "lr");
  if (!value.source || (is_keras && place_ends_with(value, ")"))) return;
  Draft draft = draft_new(repair.out, false, (Intent){.alters = KIND(EVENT_RATE)}, "scale the learning rate");
  const char *world = name_world_size(&draft, repair.trace, window->step, made_at);
  draft_scale(&draft, value, '*', halves == WHOLE ? world : arena_format(draft.arena, "%s ** 0.5", world));
  draft_offer(&draft, repair.finding);
}
