#include "rules/fixes.h"
#include "trace/rate.h"

#include <string.h>

static bool repeats_earlier_scaling(Arena *arena, const Thing *scaling) {
  const Thing *earlier = last_scaling(scaling->operands[0]);
  return earlier && earlier->made_at.source &&
         strcmp(place_text(arena, earlier->made_at), place_text(arena, scaling->made_at)) == 0;
}

void fix_second_scaling(Repair repair, const Thing *scaling) {
  Place place = scaling->made_at;
  OperationText operation = text_operation(place, '*');
  if (!operation.found) return;
  Intent intent = {.alters = KIND(EVENT_RATE) | KIND(EVENT_SCALE), .rescales = true};
  Draft draft = draft_in_any_language(repair.out, false, intent, "remove the multiplication by the number of ranks");
  if (!operation.in_place && repeats_earlier_scaling(draft.arena, scaling)) {
    // Its other factors, such as the batch size, are applied twice as well.
    while (text_operation(operation.left, '*').found) operation = text_operation(operation.left, '*');
    draft_cut(&draft, place, operation.left.span);
  } else if (is_world_size(scaling->operands[1]) && operation.in_place)
    draft_delete(&draft, place);
  else if (is_world_size(scaling->operands[1]))
    draft_cut(&draft, place, operation.left.span);
  else if (is_world_size(scaling->operands[0]) && !operation.in_place)
    draft_cut(&draft, place, operation.right.span);
  draft_offer(&draft, repair.finding);
}
