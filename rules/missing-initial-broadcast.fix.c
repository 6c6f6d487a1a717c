#include "rules/fixes.h"

#include <string.h>

// Before the first loop that runs one of the models, by when they are on their device.
static const Statement *first_use(const Trace *trace, const Window *window, const Event *initialize, Things models) {
  const Statement *loop = statement_outermost_loop(window->step->statement, initialize->statement);
  if (!loop || !statement_is_loop(loop)) return NULL;
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->pass && forward->index > initialize->index && things_related(models, forward->subject) &&
        !statement_within(forward->statement, loop) && forward->index < window->step->index)
      return statement_beside(forward->statement, loop);
  }
  return loop;
}

static const char *broadcast_of(Draft *draft, Trace *trace, const Event *step, Place place, const char *model) {
  if (trace_has_world(trace, HOW_HOROVOD))
    return arena_format(draft->arena, "%s.broadcast_parameters(%s.state_dict(), root_rank=0)",
                        draft_import(draft, place, "horovod.torch", "hvd"), model);
  if (trace_is_on_xla(trace))
    return arena_format(draft->arena, "%s.broadcast_master_param(%s)",
                        draft_import(draft, place, "torch_xla.core.xla_model", "xm"), model);
  const char *dist = draft_import(draft, place, "torch.distributed", "dist");
  draft->intent.group = is_always_distributed(trace, step) ? GROUP_NEEDED : GROUP_IF_ANY;
  const char *each = draft_new_name(draft, place.source, "parameter", "initial_weights");
  const char *unless_alone =
      draft->intent.group == GROUP_IF_ANY ? arena_format(draft->arena, " if %s.is_initialized() else ()", dist) : "";
  return arena_format(draft->arena, "for %s in %s.parameters()%s:\n\t%s.broadcast(%s.data, 0)", each, model,
                      unless_alone, dist, each);
}

static bool is_reduced_by_hand(const Window *window) {
  for (unsigned i = 0; i < window->events.count; i++)
    if (window->events.items[i].event->kind == EVENT_REDUCE && window->events.items[i].event->how != HOW_WRAPPER)
      return true;
  return false;
}

// The rule names one model, but all that the loop trains in this way start apart.
static Things models_beside(Trace *trace, const Window *window) {
  Things all = {0}, wholes = {0};
  for (unsigned i = 0; i < trace->updates->windows.count; i++) {
    const Window *other = trace->updates->windows.items[i];
    if (other != window && (other->step->pass != window->step->pass || !is_reduced_by_hand(other))) continue;
    for (unsigned j = 0; j < other->models.count; j++) PUSH(trace->arena, all, other->models.items[j]);
  }
  for (unsigned i = 0; i < all.count; i++) {
    unsigned j = 0;
    while (j < all.count && !(all.items[i] == all.items[j] ? j < i : thing_within(all.items[i], all.items[j], true)))
      j++;
    if (j == all.count) PUSH(trace->arena, wholes, all.items[i]);
  }
  return wholes;
}

void fix_initial_weights(Repair repair, const Window *window, const Event *initialize) {
  Trace *trace = repair.trace;
  Things models = models_beside(trace, window);
  if (!models.count) PUSH(trace->arena, models, initialize->subject);
  const Statement *use = first_use(trace, window, initialize, models);
  if (!use || initialize->how || trace_has_world(trace, HOW_MPI)) return;
  Intent intent = {.adds = KIND(EVENT_LOAD), .alters = COLLECTIVE_KINDS};
  Draft draft = draft_new(repair.out, true, intent, "broadcast the weights from rank 0");
  const char *lines = "";
  for (unsigned i = 0; i < models.count; i++) {
    Naming model = name_model(trace, use, models.items[i]);
    if (!model.text || model.may_be_none) return;
    const char *own = broadcast_of(&draft, trace, window->step, use->place, model.text);
    if (!strstr(lines, own)) lines = arena_format(draft.arena, "%s%s%s", lines, *lines ? "\n" : "", own);
  }
  draft_before(&draft, use->place, lines);
  draft_offer(&draft, repair.finding);
}
