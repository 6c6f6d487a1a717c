#include "rules/fixes.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const Intent RESCALING = {.alters = KIND(EVENT_SCALE), .rescales = true};

// The innermost call that has `place` in an argument, on its logical line; with no source where there is none.
static Place call_around(Place place) {
  const char *text = place.source->text;
  uint32_t end = place.span.end + (uint32_t)strcspn(text + place.span.end, "()\n");
  Place call = text_statement_of_line(place);
  Place value = text_operation(call, '=').right;
  if (value.source && value.span.start < place.span.start) call = value;
  return text[end] == ')' && call.span.end == end + 1 && text_call(call).found ? call : (Place){0};
}

// `tree.map(lambda g: g / n, grads)` leaves `grads`. Returns whether the division is such a one.
static bool cut_mapped_division(Draft *draft, Place division, Place kept) {
  Place mapping = call_around(division);
  CallText call = text_call(mapping);
  const char *lambda =
      arena_format(draft->arena, "lambda %s: %s", place_text(draft->arena, kept), place_text(draft->arena, division));
  if (call.count != 2 || !place_ends_with(call.callee, "map") || !place_is(call.arguments[0], lambda)) return false;
  draft_cut(draft, mapping, call.arguments[1].span);
  return true;
}

static bool is_one(Arena *arena, Place place) {
  char *rest;
  return strtod(place_text(arena, place), &rest) == 1 && (!*rest || strcmp(rest, "f") == 0);
}

// `1 / n` leaves nothing to scale by, so a call that is given just that and a buffer goes.
static void remove_reciprocal(Draft *draft, Place division) {
  Place call = call_around(division);
  draft->spoilt |= !call.source || text_call(call).count > 3;
  draft->intent.alters |= KIND(EVENT_WAIT); // of a kernel for its stream
  draft_delete(draft, call);
}

static void remove_division(Draft *draft, Trace *trace, const Entry *entry) {
  Place division = entry->place;
  // A helper that averages gradients may average a metric too.
  EACH_EVENT(scale, trace, EVENT_SCALE) {
    if (place_same(scale->place, division)) draft->intent.serves = KIND(EVENT_SCALE);
  }
  OperationText operation = text_operation(division, '/');
  CallText call = text_call(division);
  // `x * (1 / n)`
  if (entry->kind == ENTRY_MULTIPLY) {
    OperationText product = text_operation(division, '*');
    if (product.found && place_find(product.right, "/").source) operation = product;
  }
  if (operation.found && !operation.in_place && is_one(draft->arena, operation.left))
    remove_reciprocal(draft, division);
  else if (operation.found && !operation.in_place && !cut_mapped_division(draft, division, operation.left))
    draft_cut(draft, division, operation.left.span);
  else if (operation.in_place || (!operation.found && call.found && place_ends_with(call.callee, ".div_")))
    draft_delete(draft, division);
  else
    draft->spoilt |= !operation.found;
}

// Multiplies the loss as it goes into the backward pass, and leaves the value that is logged as it is.
static void undo_at_backward(Repair repair, const Update *update) {
  repair.finding->help = "multiply the loss by the number of ranks as it goes into the backward pass";
  Place loss = differentiated_loss(update->backward);
  if (!loss.source || update->factor.world != -WHOLE) return;
  Draft draft = draft_new(repair.out, false, RESCALING, "multiply by the number of ranks for the backward pass");
  draft_scale(&draft, loss, '*', name_world_size(&draft, repair.trace, update->window->step, loss));
  draft_offer(&draft, repair.finding);
}

// Where the divisor is the global batch and the ranks' gradients are summed, its W has to stay.
static void keep_only_the_replicas(Repair repair, const Update *update, const Entry *division) {
  repair.finding->help = "divide by the number of replicas instead";
  OperationText operation = text_operation(division->place, division->kind == ENTRY_MULTIPLY ? '*' : '/');
  if (!operation.found) return;
  Draft draft = draft_new(repair.out, false, RESCALING, repair.finding->help);
  const char *world = name_world_size(&draft, repair.trace, update->window->step, division->place);
  draft_replace(&draft, (Place){division->place.source, {operation.left.span.end, division->place.span.end}},
                arena_format(draft.arena, " /%s %s", operation.in_place ? "=" : "", world));
  draft_offer(&draft, repair.finding);
}

void fix_second_division(Repair repair, const Update *update, const Entry *division) {
  const Factor *factor = &update->factor;
  Product divisor = product_of(division->amount);
  if (factor->batch >= 0 && (factor->rank_sum || !is_world_size(division->amount))) {
    undo_at_backward(repair, update);
  } else if (factor->batch < 0 && update->window->step->ledger && factor->world == 0) {
    keep_only_the_replicas(repair, update, division);
  } else if (divisor.count > 1U + (product_world(&divisor) != 0)) {
    repair.finding->help = "leave the batch size out of the divisor";
  } else {
    Draft draft = draft_in_any_language(repair.out, false, RESCALING, "remove the second division");
    remove_division(&draft, repair.trace, division);
    draft_offer(&draft, repair.finding);
  }
}

// The other axes in the divisor are still to be averaged, so removing it would make the gradient that much too large.
void fix_axis_division(Repair repair, const Entry *division) {
  Product divisor = product_of(division->amount);
  Place size = {0};
  for (unsigned i = 0; i < divisor.count; i++)
    if (divisor.powers[i].base->role == ROLE_LAST_AXIS) size = divisor.powers[i].base->made_at;
  Draft draft = draft_new(repair.out, false, RESCALING, "leave the last axis out of the divisor");
  repair.finding->help = draft.fix.message;
  if (!size.source) return;
  const char *text = place_text(draft.arena, size);
  if (ends_with(text, "[1:]")) {
    repair.finding->help = arena_format(
        draft.arena, "divide by the product of `%.*s-1]`, which leaves out the last axis", (int)strlen(text) - 1, text);
    // A size that is computed elsewhere may have other uses.
    draft.spoilt |= size.source != division->place.source || size.span.start < division->place.span.start ||
                    size.span.end > division->place.span.end;
    draft_replace(&draft, (Place){size.source, {size.span.end - 1, size.span.end - 1}}, "-1");
  } else if (ends_with(text, "[-1]") && divisor.count == 1) {
    repair.finding->help = draft.fix.message = "remove the second division";
    remove_division(&draft, repair.trace, division);
  }
  draft_offer(&draft, repair.finding);
}

void fix_second_sum(Repair repair, const Event *sum) {
  Intent intent = {.alters = COLLECTIVE_KINDS, .serves = KIND(EVENT_REDUCE), .rescales = true};
  Draft draft = draft_new(repair.out, false, intent, "remove the second reduction");
  draft_delete(&draft, sum->place);
  draft_offer(&draft, repair.finding);
}

void fix_mean_of_shares(Repair repair, const Event *combine) {
  CallText call = text_call(combine->place);
  Intent intent = {.alters = KIND(EVENT_COMBINE), .serves = KIND(EVENT_COMBINE)};
  Draft draft = draft_new(repair.out, false, intent, "reduce with a sum");
  draft_replace(&draft, place_find(call_argument(&call, 0, "reduce_op"), "MEAN"), "SUM");
  draft_offer(&draft, repair.finding);
}

void fix_second_accumulation(Repair repair, const Entry *division) {
  Draft draft = draft_new(repair.out, false, RESCALING, "remove the second division");
  if (product_of(division->amount).count == 1)
    remove_division(&draft, repair.trace, division);
  else
    repair.finding->help = "leave the number of passes out of the divisor";
  draft_offer(&draft, repair.finding);
}
