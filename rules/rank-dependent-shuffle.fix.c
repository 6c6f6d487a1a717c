#include "rules/fixes.h"

// Only for `seed=something + rank`.
void fix_sampler_seed(Repair repair, const Thing *sampler) {
  CallText call = text_call(sampler->made_at);
  Place seed = call.found ? call_argument(&call, 4, "seed") : (Place){0};
  OperationText sum = seed.source ? text_operation(seed, '+') : (OperationText){0};
  if (!sum.found || !(conventions_of(place_text(repair.out->arena, sum.right)) & NAMES_HOLDS_RANK)) return;
  Draft draft = draft_new(repair.out, true, (Intent){.alters = ORDER_KINDS}, "leave the rank out of the seed");
  draft_cut(&draft, seed, sum.left.span);
  draft_offer(&draft, repair.finding);
}
