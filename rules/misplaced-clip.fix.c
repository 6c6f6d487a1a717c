#include "rules/fixes.h"

// A statement of its own, beside a step that no loss scaler makes.
void fix_idle_clip(Repair repair, const Event *clip, const Event *step) {
  if (!clip->statement || !step->statement || clip->statement->outer != step->statement->outer ||
      !place_same(clip->statement->place, clip->place) || repair.trace->of_kind[EVENT_LOSS_SCALE].count)
    return;
  Intent intent = {.adds = KIND(EVENT_CLIP), .alters = KIND(EVENT_CLIP)};
  Draft draft = draft_new(repair.out, false, intent, "clip right before the step");
  draft_move(&draft, clip->statement->place, draft_before, step->statement->place);
  draft_offer(&draft, repair.finding);
}
