#include "rules/fixes.h"

// Adds `x /= W` after `all_reduce(x)`.
static void divide_after(Draft *draft, Place reduction) {
  CallText call = text_call(reduction);
  Place tensor = call_argument(&call, 0, "tensor");
  if (!tensor.source || place_ends_with(tensor, ")") || call_argument(&call, 3, "async_op").source)
    draft->spoilt = true;
  if (draft->spoilt) return;
  const char *dist = draft_import(draft, reduction, "torch.distributed", "dist");
  draft_after(draft, reduction,
              arena_format(draft->arena, "%s /= %s.get_world_size()", place_text(draft->arena, tensor), dist));
}

void fix_summed_means(Repair repair, const Update *update) {
  const Factor *factor = &update->factor;
  const Event *step = update->window->step;
  if (factor->world != WHOLE) return;
  Draft draft = draft_new(repair.out, false, "divide by the number of ranks");
  Place place = repair.finding->place;
  if (update->summed) {
    if (trace_is_on_xla(repair.trace)) return;
    divide_after(&draft, update->summed->place);
  } else if (!factor->reduction) {
    if (place_ends_with(place, ".losses")) return;
    const char *tf = draft_import(&draft, place, "tensorflow", "tf");
    draft_replace(&draft, place_start(place), arena_format(draft.arena, "%s.nn.scale_regularization_loss(", tf));
    draft_replace(&draft, place_end(place), ")");
  } else if (!factor->reduction->remark) {
    if (factor->batch_division && !text_operation(factor->batch_division->place, '/').in_place)
      place = factor->batch_division->place;
    // `compute_average_loss` would also sum the other axes, which the mean averages.
    draft_scale(&draft, place, '/', name_world_size(&draft, repair.trace, step, place));
  }
  draft_offer(&draft, repair.finding);
}

void fix_logged_sum(Repair repair, const Entry *sum) {
  CallText call = text_call(sum->place);
  Draft draft = draft_new(repair.out, false, "average over the ranks");
  Place op = place_find(call_argument(&call, 0, "reduce_op"), "SUM");
  if (op.source)
    draft_replace(&draft, op, "MEAN");
  else
    divide_after(&draft, sum->place);
  draft_offer(&draft, repair.finding);
}
