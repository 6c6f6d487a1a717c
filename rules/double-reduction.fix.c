#include "rules/fixes.h"

static void remove_division(Draft *draft, Place division) {
  OperationText operation = text_operation(division, '/');
  CallText call = text_call(division);
  if (operation.found && !operation.in_place)
    draft_cut(draft, division, operation.left.span);
  else if (operation.found || (call.found && place_ends_with(call.callee, ".div_")))
    draft_delete(draft, division);
  else
    draft->spoilt = true;
}

// Multiplies the loss as it goes into the backward pass, and leaves the value that is logged as it is.
static void undo_at_backward(Draft *draft, Trace *trace, const Update *update) {
  Place loss = differentiated_loss(update->backward);
  draft->spoilt |= !loss.source;
  if (loss.source) draft_scale(draft, loss, '*', name_world_size(draft, trace, update->window->step, loss));
}

void fix_second_division(Repair repair, const Update *update, const Entry *division) {
  const Factor *factor = &update->factor;
  bool by_batch = factor->batch < 0;
  if (!by_batch && (factor->rank_sum || !is_world_size(division->amount))) {
    Draft draft = draft_new(repair.out, false, "multiply by the number of ranks for the backward pass");
    if (factor->world == -WHOLE) undo_at_backward(&draft, repair.trace, update);
    draft_offer(&draft, repair.finding);
    return;
  }
  Draft draft = draft_in_any_language(repair.out, false, "remove the second division");
  Product divisor = product_of(division->amount);
  OperationText operation = text_operation(division->place, division->kind == ENTRY_MULTIPLY ? '*' : '/');
  // Where the divisor is the global batch and the ranks' gradients are summed, its W has to stay.
  if (by_batch && update->window->step->ledger && factor->world == 0 && operation.found) {
    const char *world = name_world_size(&draft, repair.trace, update->window->step, division->place);
    draft.fix.message = "divide by the number of replicas instead";
    draft_replace(&draft, (Place){division->place.source, {operation.left.span.end, division->place.span.end}},
                  arena_format(draft.arena, " /%s %s", operation.in_place ? "=" : "", world));
  } else if (divisor.count <= 2) {
    remove_division(&draft, division->place);
  }
  draft_offer(&draft, repair.finding);
}

void fix_second_sum(Repair repair, const Event *sum) {
  Draft draft = draft_new(repair.out, false, "remove the second reduction");
  draft_delete(&draft, sum->place);
  draft_offer(&draft, repair.finding);
}

void fix_mean_of_shares(Repair repair, const Event *combine) {
  CallText call = text_call(combine->place);
  Draft draft = draft_new(repair.out, false, "reduce with a sum");
  draft_replace(&draft, place_find(call_argument(&call, 0, "reduce_op"), "MEAN"), "SUM");
  draft_offer(&draft, repair.finding);
}

void fix_second_accumulation(Repair repair, const Entry *division) {
  Draft draft = draft_new(repair.out, false, "remove the second division");
  if (product_of(division->amount).count == 1) remove_division(&draft, division->place);
  draft_offer(&draft, repair.finding);
}
