#include "rules/fixes.h"

static const Intent AVERAGING = {.alters = KIND(EVENT_SCALE) | KIND(EVENT_REDUCE) | KIND(EVENT_COMBINE),
                                 .rescales = true};

// Adds `x /= W` after `all_reduce(x)`.
static void divide_after(Draft *draft, Trace *trace, Place reduction) {
  CallText call = text_call(reduction);
  Place tensor = call_argument(&call, 0, "tensor");
  if (!tensor.source || place_ends_with(tensor, ")") || call_argument(&call, 3, "async_op").source)
    draft->spoilt = true;
  if (draft->spoilt) return;
  const char *size = name_size_in_scope(trace, reduction);
  if (!size)
    size =
        arena_format(draft->arena, "%s.get_world_size()", draft_import(draft, reduction, "torch.distributed", "dist"));
  draft_after(draft, reduction, arena_format(draft->arena, "%s /= %s", place_text(draft->arena, tensor), size));
}

// A helper that sums gradients or losses may sum counts too, so each of its callers must have an event of this kind.
static void average_instead(Draft *draft, Trace *trace, Place reduction, EventKind kind) {
  CallText call = text_call(reduction);
  draft->intent.serves = KIND(kind);
  if (call.found && place_ends_with(call.callee, ".psum"))
    draft_replace(draft, place_find(call.callee, "psum"), "pmean");
  else if (call.found && (place_ends_with(call.callee, "all_reduce") || place_ends_with(call.callee, ".reduce")))
    divide_after(draft, trace, reduction);
  else
    draft->spoilt = true;
}

static void divide_term(Draft *draft, Trace *trace, const Update *update) {
  const Factor *factor = &update->factor;
  Place place = factor->reduction ? factor->reduction->place : factor->start->place;
  // A Keras loss object may divide by itself in the next version.
  draft->spoilt |=
      factor->world != WHOLE || (factor->reduction && factor->reduction->remark) || place_ends_with(place, ".losses");
  if (!factor->reduction) {
    const char *tf = draft_import(draft, place, "tensorflow", "tf");
    draft_replace(draft, place_start(place), arena_format(draft->arena, "%s.nn.scale_regularization_loss(", tf));
    draft_replace(draft, place_end(place), ")");
    return;
  }
  if (factor->batch_division && !text_operation(factor->batch_division->place, '/').in_place)
    place = factor->batch_division->place;
  // `compute_average_loss` would also sum the other axes, which the mean averages.
  draft_scale(draft, place, '/', name_world_size(draft, trace, update->window->step, place));
}

// Once the loss is a share of the global mean, the logged mean over replicas has to become a sum.
static void keep_the_log_right(Draft *draft, const Trace *trace, const Entry *reduction) {
  EACH_EVENT(combine, trace, EVENT_COMBINE) {
    for (unsigned i = 0; reduction && combine->ledger && combine->how == HOW_MEAN && i < combine->ledger->count; i++) {
      const Entry *other = factor_of(&combine->ledger->terms[i], NULL).reduction;
      CallText call = text_call(combine->place);
      if (other && place_same(other->place, reduction->place))
        draft_replace(draft, place_find(call_argument(&call, 0, "reduce_op"), "MEAN"), "SUM");
    }
  }
}

// Loops give many updates for one term, and the report keeps only one finding of them.
static bool is_repeat(Repair repair) {
  const Finding *const *other = (const Finding *const *)repair.out->list.items;
  while ((*other)->rule != repair.finding->rule || !place_same((*other)->place, repair.finding->place)) other++;
  return *other != repair.finding;
}

void fix_summed_means(Repair repair, const Update *update) {
  if (is_repeat(repair)) return;
  if (update->summed && !source_is_python(update->summed->place.source)) {
    fix_sum_in_c(repair, update);
    return;
  }
  Trace *trace = repair.trace;
  Draft draft = draft_new(repair.out, false, AVERAGING, "divide by the number of ranks");
  if (update->summed && update->factor.world == WHOLE && !trace_is_on_xla(trace))
    average_instead(&draft, trace, update->summed->place, EVENT_REDUCE);
  // All the terms or none, or their balance would change.
  for (unsigned i = 0; !update->summed && i < trace->updates->list.count; i++) {
    const Update *other = &trace->updates->list.items[i];
    if (other->backward != update->backward || other->factor.world <= 0) continue;
    draft.spoilt |= !other->factor.is_mean && other->factor.start->form != FORM_PENALTY;
    divide_term(&draft, trace, other);
    keep_the_log_right(&draft, trace, other->factor.reduction);
  }
  draft_offer(&draft, repair.finding);
}

void fix_logged_sum(Repair repair, const Entry *sum) {
  CallText call = text_call(sum->place);
  Draft draft = draft_new(repair.out, false, AVERAGING, "average over the ranks");
  Place op = place_find(call_argument(&call, 0, "reduce_op"), "SUM");
  if (op.source)
    draft_replace(&draft, op, "MEAN");
  else
    average_instead(&draft, repair.trace, sum->place, EVENT_COMBINE);
  draft_offer(&draft, repair.finding);
}
