#include "rules/fixes.h"

void fix_second_scaling(Repair repair, const Thing *scaling) {
  Place place = scaling->made_at;
  OperationText operation = text_operation(place, '*');
  if (!operation.found) return;
  Draft draft = draft_new(repair.out, false, "remove the multiplication by the number of ranks");
  if (is_world_size(scaling->operands[1]) && operation.in_place)
    draft_delete(&draft, place);
  else if (is_world_size(scaling->operands[1]))
    draft_cut(&draft, place, operation.left.span);
  else if (is_world_size(scaling->operands[0]) && !operation.in_place)
    draft_cut(&draft, place, operation.right.span);
  draft_offer(&draft, repair.finding);
}
