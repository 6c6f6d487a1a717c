#include "trace/hints.h"

#include "trace/update.h"

typedef struct {
  Trace *trace;
  void (*visit)(void *context, Place place, const char *text);
  void *context;
} Hinter;

static void hint(const Hinter *hinter, Place place, const char *text) {
  if (text && place.source && !place.source->is_model) hinter->visit(hinter->context, place, text);
}

// NULL for a weight, which depends on neither W nor b.
static const char *scaling_text(Arena *arena, const Thing *amount, bool divides, const Thing *batch) {
  if (!amount) return NULL;
  Product product = product_of(amount);
  int world = product_world(&product), per_rank = number_is_batch(amount, batch) ? WHOLE : 0;
  if (!world && !per_rank) return NULL;
  if (world < 0 && !per_rank) world = -world, divides = !divides;
  return arena_format(arena, "%s %s", divides ? "/" : "x", factor_text(arena, world, per_rank));
}

static const char *entry_text(Arena *arena, const Update *update, const Entry *entry) {
  bool reduces = entry == update->factor.reduction;
  switch (entry->kind) {
  case ENTRY_MEAN:
  case ENTRY_LAST_MEAN: return reduces ? "/ b: mean over the batch" : NULL;
  case ENTRY_SUM:
  case ENTRY_LAST_SUM: return reduces ? "summed over the batch" : NULL;
  case ENTRY_MULTIPLY:
  case ENTRY_DIVIDE: return scaling_text(arena, entry->amount, entry->kind == ENTRY_DIVIDE, update->batch);
  case ENTRY_GLOBAL_BATCH: return "/ W*b: the global batch";
  default: return NULL;
  }
}

static void hint_entries(const Hinter *hinter, const Update *update, const Entry *entry) {
  if (entry->previous) hint_entries(hinter, update, entry->previous);
  hint(hinter, entry->place, entry_text(hinter->trace->arena, update, entry));
}

static void hint_gradients(const Hinter *hinter, const Update *update) {
  if (update->summed) hint(hinter, update->summed->place, "x W: summed over ranks");
  // A wrapper announces its reduction in the forward pass, and makes it in the backward pass.
  if (update->averaged)
    hint(hinter, (update->averaged->how == HOW_WRAPPER ? update->backward : update->averaged)->place,
         "x 1: averaged over ranks");
  for (unsigned i = 0; i < update->window->events.count; i++) {
    const Contribution *part = &update->window->events.items[i];
    if (part->event->kind == EVENT_SCALE && part->event->index > update->backward->index &&
        guard_meets(hinter->trace->guards, part->guard, update->guard))
      hint(hinter, part->event->place,
           scaling_text(hinter->trace->arena, part->event->amount, part->event->how != HOW_MULTIPLY, update->batch));
  }
}

// Only the power of W is given: it is the one that changes with the number of ranks.
static void hint_step(const Hinter *hinter, const Update *update) {
  const Factor *factor = &update->factor;
  if (!factor->world_known || !factor->is_mean || factor->divisor != DIVISOR_NONE || factor->multiplied_by_unknown ||
      guard_depends(hinter->trace->guards, update->term->guard) & DEPENDS_DIVERGES)
    return;
  Arena *arena = hinter->trace->arena;
  hint(hinter, update->window->step->place,
       arena_format(arena, "= %s x the global mean's gradient", factor_text(arena, factor->world, 0)));
}

void trace_hints(Trace *trace, void (*visit)(void *context, Place place, const char *text), void *context) {
  const Hinter hinter = {trace, visit, context};
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->list.count; i++) {
    const Update *update = &updates->list.items[i];
    hint_entries(&hinter, update, update->term->last);
    hint_gradients(&hinter, update);
    hint_step(&hinter, update);
  }
}
