#include "rules/fixes.h"

#include "base/text.h"

#include <string.h>

const char *name_of_thing(Trace *trace, const Statement *statement, const Thing *thing) {
  Things wanted = {0};
  PUSH(trace->arena, wanted, thing);
  Naming naming = statement ? trace->find_name(trace, statement, wanted, 0) : (Naming){0};
  return naming.may_be_none || naming.may_be_missing ? NULL : naming.text;
}

Place method_receiver(Place call, const char *method) {
  CallText text = text_call(call);
  if (!text.found || !place_ends_with(text.callee, method)) return (Place){0};
  return (Place){call.source, {text.callee.span.start, text.callee.span.end - (uint32_t)strlen(method)}};
}

Place differentiated_loss(const Event *backward) {
  Place receiver = method_receiver(backward->place, ".backward");
  CallText call = text_call(backward->place);
  Place loss = receiver.source ? call_argument(&call, 0, "loss") : receiver;
  if (!loss.source) loss = receiver;
  CallText scaling = text_call(loss);
  return scaling.count == 1 && place_ends_with(scaling.callee, ".scale") ? argument_value(scaling.arguments[0]) : loss;
}

Naming name_model(Trace *trace, const Statement *statement, const Thing *model) {
  Things names = {0};
  PUSH(trace->arena, names, model);
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->other && wrap->subject && wrap->how != HOW_ENGINE && (wrap->subject == model || wrap->other == model))
      PUSH(trace->arena, names, wrap->subject == model ? wrap->other : wrap->subject);
  }
  Naming naming = statement ? trace->find_name(trace, statement, names, 0) : (Naming){0};
  return naming.may_be_missing ? (Naming){0} : naming;
}

const char *name_condition(Trace *trace, const Statement *statement, Guard where) {
  Guards *guards = trace->guards;
  Guard wanted = guard_and(guards, statement->path, where);
  Guard unwanted = guard_without(guards, statement->path, trace_possibly(trace, where));
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    bool is_in_sight = branch->scope == statement->scope && branch->place.span.start < statement->place.span.start;
    if (!is_in_sight || branch->place.span.end > source_line(branch->place.source, branch->place.span.start).end)
      continue;
    const char *text = place_text(trace->arena, branch->place);
    bool is_negated =
        starts_with(text, "not ") &&
        text_is_factor((Place){branch->place.source, {branch->place.span.start + 4, branch->place.span.end}});
    Guard test = is_negated ? guard_not(branch->test) : branch->test;
    if (guard_implies(guards, wanted, test) && !trace_is_feasible(trace, guard_and(guards, unwanted, test)))
      return text + (is_negated ? 4 : 0);
  }
  return NULL;
}

bool is_always_distributed(const Trace *trace, const Event *step) {
  EACH_EVENT(world, trace, EVENT_WORLD) {
    if (world->how == HOW_GROUP && world->run == step->run && !is_under_a_test(world->statement, step->statement) &&
        guard_implies(trace->guards, step->guard, world->guard))
      return true;
  }
  return false;
}

// The innermost statement around the place that some event lies in; or NULL.
static const Statement *statement_around(const Trace *trace, Place place) {
  const Statement *found = NULL;
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Statement *around = trace->events.items[i]->statement;
    while (around && !(around->place.source == place.source && around->place.span.start <= place.span.start &&
                       place.span.end <= around->place.span.end))
      around = around->outer;
    if (around && (!found || around->place.span.start > found->place.span.start)) found = around;
  }
  return found;
}

const char *name_size_in_scope(Trace *trace, Place place) {
  const Statement *statement = statement_around(trace, place);
  return statement ? trace->find_number(trace, statement, ROLE_WORLD) : NULL;
}

const char *name_world_size(Draft *draft, Trace *trace, const Event *step, Place place) {
  // A program that may run alone may set its variable only where it does not.
  bool may_be_alone = trace_has_world(trace, HOW_GROUP) && !is_always_distributed(trace, step);
  const char *size = may_be_alone ? NULL : name_size_in_scope(trace, place);
  if (size) return size;
  if (step->ledger) {
    const char *strategy = step->other ? name_of_thing(trace, statement_around(trace, place), step->other) : NULL;
    if (strategy) return arena_format(draft->arena, "%s.num_replicas_in_sync", strategy);
    return arena_format(draft->arena, "%s.distribute.get_strategy().num_replicas_in_sync",
                        draft_import(draft, place, "tensorflow", "tf"));
  }
  if (trace_is_on_xla(trace))
    return arena_format(draft->arena, "%s.world_size()", draft_import(draft, place, "torch_xla.runtime", "xr"));
  draft->spoilt |=
      trace_has_world(trace, HOW_HOROVOD) || trace_has_world(trace, HOW_MPI) || trace_splits_batches(trace);
  const char *dist = draft_import(draft, place, "torch.distributed", "dist");
  draft->intent.group = is_always_distributed(trace, step) ? GROUP_NEEDED : GROUP_IF_ANY;
  if (draft->intent.group == GROUP_NEEDED) return arena_format(draft->arena, "%s.get_world_size()", dist);
  return arena_format(draft->arena, "(%s.get_world_size() if %s.is_initialized() else 1)", dist, dist);
}

// A group that is told no rank takes it from the variable RANK.
static bool is_launched_with_variables(const Trace *trace, unsigned run) {
  bool found = false;
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    if (identify->how != HOW_GROUP || identify->run != run) continue;
    if (!identify->amount || !identify->amount->is_constant || identify->amount->constant >= 0) return false;
    found = true;
  }
  return found;
}

const char *name_rank(Draft *draft, Trace *trace, const Event *event, RankWay way) {
  bool is_distributed = is_always_distributed(trace, event);
  const char *rank = NULL;
  if (way == RANK_IN_SCOPE && is_distributed && event->statement)
    rank = trace->find_number(trace, event->statement, ROLE_RANK);
  if (way == RANK_OF_GROUP) {
    draft->intent.group = is_distributed ? GROUP_NEEDED : GROUP_IF_ANY;
    rank = arena_format(draft->arena, "%s.get_rank()", draft_import(draft, event->place, "torch.distributed", "dist"));
  }
  if (way == RANK_OF_LAUNCHER && is_launched_with_variables(trace, event->run))
    rank = arena_format(draft->arena, "int(%s.environ%s)", draft_import(draft, event->place, "os", NULL),
                        is_distributed ? "[\"RANK\"]" : ".get(\"RANK\", 0)");
  draft->spoilt |= !rank;
  return rank ? rank : "";
}

const Statement *statement_beside(const Statement *inner, const Statement *other) {
  while (inner && inner->outer && !statement_within(other, inner->outer)) inner = inner->outer;
  return inner;
}

const char *line_under(Arena *arena, const char *condition, const char *line) {
  return condition ? arena_format(arena, "if %s:\n\t%s", condition, line) : line;
}

void draft_under(Draft *draft, Place statement, const char *condition) {
  const char *indentation = text_indentation(draft->arena, statement);
  const char *text = place_text(draft->arena, statement);
  // A string of several lines would take the new indentation in.
  draft->spoilt |= !indentation || !text_ends_line(statement) || strstr(text, "\"\"\"") || strstr(text, "'''");
  if (draft->spoilt) return;
  const char *level = *indentation == '\t' ? "\t" : "    ";
  draft_replace(draft, place_start(statement),
                arena_format(draft->arena, "if %s:\n%s%s", condition, indentation, level));
  for (const char *at = text; (at = strchr(at, '\n')); at++) {
    uint32_t start = statement.span.start + (uint32_t)(at - text) + 1;
    draft_replace(draft, (Place){statement.source, {start, start}}, level);
  }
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

bool is_under_a_test(const Statement *made, const Statement *use) {
  for (; made && !statement_within(use, made); made = made->outer)
    if (place_find(made->place, "if").source && !statement_is_loop(made)) return true;
  return false;
}

static bool ever_trains(const Trace *trace, const Statement *statement, const Thing *model) {
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->differentiated == GUARD_NEVER || !thing_related(forward->subject, model)) continue;
    for (const Statement *around = forward->statement; around; around = around->outer)
      if (place_same(around->place, statement->place)) return true;
  }
  return false;
}

const Statement *statement_without_training(const Trace *trace, const Statement *inner, const Thing *model) {
  while (inner && ever_trains(trace, inner, model)) inner = inner->outer;
  return inner;
}
