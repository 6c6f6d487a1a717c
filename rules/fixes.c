#include "rules/fixes.h"

Naming name_model(Trace *trace, const Statement *statement, const Thing *model) {
  Things names = {0};
  PUSH(trace->arena, names, model);
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->other && wrap->subject && !event_is(wrap, "engine") && (wrap->subject == model || wrap->other == model))
      PUSH(trace->arena, names, wrap->subject == model ? wrap->other : wrap->subject);
  }
  return statement ? trace->find_name(trace, statement, names) : (Naming){0};
}

const char *name_condition(Trace *trace, const Statement *statement, Guard where) {
  Guards *guards = trace->guards;
  Guard wanted = guard_and(guards, statement->path, where);
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    bool is_in_sight = branch->scope == statement->scope && branch->place.span.start < statement->place.span.start;
    bool is_one_line = branch->place.span.end <= source_line(branch->place.source, branch->place.span.start).end;
    if (is_in_sight && is_one_line && guard_and(guards, statement->path, branch->test) == wanted)
      return place_text(trace->arena, branch->place);
  }
  return NULL;
}

const char *name_world_size(Draft *draft, Trace *trace, const Event *step, Place place) {
  if (step->ledger)
    return arena_format(draft->arena, "%s.distribute.get_strategy().num_replicas_in_sync",
                        draft_import(draft, place, "tensorflow", "tf"));
  if (trace_is_on_xla(trace))
    return arena_format(draft->arena, "%s.world_size()", draft_import(draft, place, "torch_xla.runtime", "xr"));
  const char *dist = draft_import(draft, place, "torch.distributed", "dist");
  // The same line may run in a single process too.
  Guard alone = guard_without(trace->guards, step->guard, trace_world(trace, step->run));
  bool is_started = false;
  EACH_EVENT(world, trace, EVENT_WORLD) is_started |= event_is(world, "group");
  if (is_started && !trace_is_feasible(trace, alone)) return arena_format(draft->arena, "%s.get_world_size()", dist);
  return arena_format(draft->arena, "(%s.get_world_size() if %s.is_initialized() else 1)", dist, dist);
}

const char *line_under(Arena *arena, const char *condition, const char *line) {
  return condition ? arena_format(arena, "if %s:\n\t%s", condition, line) : line;
}

bool has_part_in_own_mode(const Trace *trace, const Thing *model) {
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->subject != model && thing_within(mode->subject, model, false)) return true;
  }
  return false;
}

bool is_world_size(const Thing *number) {
  Product product = number ? product_of(number) : (Product){0};
  return product.count == 1 && product_world(&product) == WHOLE;
}
