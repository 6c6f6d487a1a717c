#include "trace/query.h"

#include <stdlib.h>

bool event_precedes(const Event *earlier, const Event *later) {
  return earlier->index < later->index && (earlier->run == later->run || !earlier->run);
}

bool event_same_site(const Event *a, const Event *b) {
  const CallSite *left = a->calls;
  const CallSite *right = b->calls;
  for (; left && right && left != right; left = left->caller, right = right->caller)
    if (!place_same(left->place, right->place)) return false;
  return left == right && a->run == b->run && place_same(a->place, b->place);
}

Guard trace_world(Trace *trace, unsigned run) {
  // A function that a training script never calls is no part of that script's launch.
  Events backwards = trace->of_kind[EVENT_BACKWARD];
  bool script_trains = backwards.count && !backwards.items[0]->run;
  Guard world = GUARD_NEVER;
  EACH_EVENT(start, trace, EVENT_WORLD) {
    if (start->run == run || (!start->run && !script_trains)) world = guard_or(trace->guards, world, start->guard);
  }
  return world;
}

Guard trace_possibly(Trace *trace, Guard guard) {
  return guard_forget(trace->guards, guard, ~(unsigned)DEPENDS_CONFIG);
}

Things trace_models(Trace *trace, Origin *origins) {
  Events asked = trace_origins(trace, origins, EVENT_PARAMETERS, false);
  Things models = {0};
  for (unsigned i = 0; i < asked.count; i++)
    if (asked.items[i]->subject) PUSH(trace->arena, models, asked.items[i]->subject);
  return models;
}

Things trace_optimizer_models(Trace *trace, const Thing *optimizer) {
  Things all = {0};
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    if (optimize->subject != optimizer) continue;
    Things models = trace_models(trace, optimize->origins);
    for (unsigned i = 0; i < models.count; i++) PUSH(trace->arena, all, models.items[i]);
  }
  return all;
}

// The layers of a wrapper are those of the model in it.
static bool is_any_layer_of(const Thing *layer, const Thing *model) {
  for (const Holder *holder = layer->holders; holder && layer->is_any_part; holder = holder->next)
    if (holder->sure && holder->thing->is_network && thing_within(model, holder->thing, true)) return true;
  return false;
}

bool things_related(Things things, const Thing *thing) {
  for (unsigned i = 0; i < things.count; i++)
    if (thing_related(things.items[i], thing) || is_any_layer_of(things.items[i], thing)) return true;
  return false;
}

static bool freezes_whole(Trace *trace, const Event *freeze, const Thing *model) {
  if (freeze->subject) return thing_within(model, freeze->subject, false);
  Things models = trace_models(trace, freeze->origins);
  for (unsigned i = 0; i < models.count; i++)
    if (thing_within(model, models.items[i], false)) return true;
  return false;
}

Guard trace_frozen(Trace *trace, const Event *forward) {
  Guard frozen = GUARD_NEVER;
  EACH_EVENT(freeze, trace, EVENT_FREEZE) {
    if (event_precedes(freeze, forward) && freezes_whole(trace, freeze, forward->subject))
      frozen = guard_select(trace->guards, freeze->guard, freeze->when, frozen);
  }
  return frozen;
}

static bool is_known_optimizer(const Trace *trace, const Thing *optimizer) {
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    if (optimize->subject == optimizer) return true;
  }
  return false;
}

Optimised trace_optimised(Trace *trace, const Event *forward) {
  Guards *guards = trace->guards;
  Optimised optimised = {0};
  // With no step in sight, gradients that are only asked for are those of an input, as for guidance.
  if (!trace->of_kind[EVENT_STEP].count) {
    EACH_EVENT(backward, trace, EVENT_BACKWARD) optimised.possibly |= backward->how != HOW_ASK;
  }
  EACH_EVENT(step, trace, EVENT_STEP) optimised.possibly |= !is_known_optimizer(trace, step->subject);
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    Events asked = trace_origins(trace, optimize->origins, EVENT_PARAMETERS, false);
    optimised.possibly |= !asked.count;
    for (unsigned i = 0; i < asked.count; i++) {
      if (!thing_related(asked.items[i]->subject, forward->subject)) continue;
      optimised.possibly = true;
      Guard given = guard_and(guards, optimize->guard, asked.items[i]->guard);
      optimised.partly = guard_or(guards, optimised.partly, given);
      if (thing_within(forward->subject, asked.items[i]->subject, true))
        optimised.surely = guard_or(guards, optimised.surely, given);
    }
  }
  Guard frozen = trace_frozen(trace, forward);
  optimised.surely = guard_without(guards, optimised.surely, frozen);
  optimised.partly = guard_without(guards, optimised.partly, frozen);
  if (guard_implies(guards, forward->guard, frozen)) optimised.possibly = false;
  return optimised;
}

const char *thing_text(Arena *arena, const Thing *thing, const char *fallback) {
  return thing && thing->label ? arena_format(arena, "`%s`", thing->label) : fallback;
}

Guard trace_announced(Trace *trace, const Event *forward) {
  enum { LARGEST_UNION = 300 };
  const Guard *known = map_get(&trace->announced, forward);
  if (known) return *known;
  Guard announced = GUARD_NEVER;
  EACH_EVENT(reduce, trace, EVENT_REDUCE) {
    if (reduce->how == HOW_WRAPPER && reduce->pass == forward->pass && event_same_site(reduce, forward) &&
        thing_related(reduce->subject, forward->subject))
      announced = guard_or(trace->guards, announced, reduce->guard);
    // Among so many ways to the statement, we take it that each is covered.
    if (guard_larger_than(trace->guards, announced, LARGEST_UNION)) announced = GUARD_ALWAYS;
  }
  map_put(trace->arena, &trace->announced, forward, arena_copy(trace->arena, &announced, sizeof announced));
  return announced;
}

Place trace_parting(Trace *trace, const Event *event, Guard others) {
  for (unsigned i = trace->branches.count; i--;) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->events > event->index || !(guard_depends(trace->guards, branch->test) & DEPENDS_DIVERGES)) continue;
    Guard taken = guard_implies(trace->guards, event->guard, branch->test) ? branch->test : guard_not(branch->test);
    if (guard_implies(trace->guards, event->guard, taken) && !guard_implies(trace->guards, others, taken))
      return branch->place;
  }
  // A `break` under further conditions leaves no single test that the event implies.
  for (unsigned i = trace->branches.count; i--;) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->events <= event->index && guard_depends(trace->guards, branch->test) & DEPENDS_DIVERGES &&
        guard_depends(trace->guards, branch->test) & guard_depends(trace->guards, others) &
            (DEPENDS_SHARD | DEPENDS_CLOCK))
      return branch->place;
  }
  return (Place){0};
}

bool trace_has_world(const Trace *trace, How how) {
  EACH_EVENT(world, trace, EVENT_WORLD) {
    if (world->how == how) return true;
  }
  return false;
}

bool trace_is_written_for_one_rank(Trace *trace) {
  // The wrapper that such a framework makes later says no more than its start did.
  Events worlds = trace->of_kind[EVENT_WORLD];
  if (!worlds.count || worlds.items[0]->how != HOW_OPTIONAL) return false;
  for (unsigned i = 0; i < worlds.count; i++)
    if (worlds.items[i]->how == HOW_GROUP && !place_same(worlds.items[i]->place, worlds.items[0]->place)) return false;
  for (unsigned i = 0; i < trace->events.count; i++)
    if (guard_depends(trace->guards, trace->events.items[i]->guard) & DEPENDS_RANK) return false;
  return true;
}

bool trace_splits_batches(const Trace *trace) { return trace_has_world(trace, HOW_MAPPED); }

bool trace_is_on_xla(const Trace *trace) { return trace_has_world(trace, HOW_XLA); }

// Of a large formula, only the settings that switch distribution on are kept.
static Guard also_on(Guards *guards, Guard paths, Guard more) {
  enum { LARGEST_KEPT = 200 };
  Guard all = guard_or(guards, paths, more);
  return guard_larger_than(guards, all, LARGEST_KEPT) ? guard_keep(guards, all, DEPENDS_SWITCH) : all;
}

static Guard paths_together(Trace *trace, unsigned run) {
  Guard together = GUARD_NEVER;
  EACH_EVENT(reduce, trace, EVENT_REDUCE) {
    if (reduce->run == run && reduce->how != HOW_OTHER && reduce->how != HOW_EXPECTED)
      together =
          also_on(trace->guards, together, guard_forget(trace->guards, reduce->guard, DEPENDS_LOOP | DEPENDS_DATA));
  }
  // The passes of a model that is out of sight announce no reduction.
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->run == run && wrap->how == HOW_SHARDED && wrap->subject && !wrap->subject->constructed)
      together = also_on(trace->guards, together, guard_keep(trace->guards, wrap->guard, DEPENDS_CONFIG));
  }
  Guard processes = GUARD_NEVER;
  EACH_EVENT(start, trace, EVENT_WORLD) {
    if (start->how != HOW_DEVICES && start->how != HOW_MAPPED && (start->run == run || !start->run))
      processes = guard_or(trace->guards, processes, start->guard);
  }
  return guard_and(trace->guards, together, guard_and(trace->guards, processes, trace_world(trace, run)));
}

// No two processes join a group as rank 0, so where that number is spelt out, there is one.
static Guard paths_alone(Trace *trace, unsigned run) {
  Guard alone = GUARD_NEVER;
  EACH_EVENT(join, trace, EVENT_IDENTIFY) {
    if (join->run == run && join->how == HOW_GROUP && join->amount && join->amount->is_constant &&
        join->amount->constant == 0)
      alone = guard_or(trace->guards, alone, join->guard);
  }
  return alone;
}

Guard trace_trains_together(Trace *trace, unsigned run) {
  if (trace->together_run != run + 1)
    trace->together = guard_without(trace->guards, paths_together(trace, run), paths_alone(trace, run));
  trace->together_run = run + 1;
  return trace->together;
}

bool origins_hold(Trace *trace, Origin *origins, const Event *event) {
  Events found = trace_origins(trace, origins, event->kind, false);
  for (unsigned i = 0; i < found.count; i++)
    if (found.items[i] == event) return true;
  return false;
}

Place trace_test_before(Trace *trace, const Event *event, unsigned depends) {
  for (unsigned i = trace->branches.count; i--;) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->events <= event->index && guard_depends(trace->guards, branch->test) & depends &&
        (guard_implies(trace->guards, event->guard, branch->test) ||
         !guard_meets(trace->guards, event->guard, branch->test)))
      return branch->place;
  }
  return event->place;
}

bool pass_works_after(const Trace *trace, const Pass *pass, const Event *event) {
  for (unsigned i = event->index + 1; i < trace->events.count && pass_within(trace->events.items[i]->pass, pass); i++) {
    EventKind kind = trace->events.items[i]->kind;
    if (kind == EVENT_FORWARD || kind == EVENT_BACKWARD || kind == EVENT_STEP || kind == EVENT_ESCAPE) return true;
  }
  return false;
}

const Event *trace_step_of(Trace *trace, const Thing *model, const Event *event) {
  const Thing *other_optimizer = NULL;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (!event_precedes(event, step) || step->subject == other_optimizer ||
        !guard_meets(trace->guards, step->guard, event->guard))
      continue;
    if (things_related(trace_optimizer_models(trace, step->subject), model)) return step;
    other_optimizer = step->subject;
  }
  return NULL;
}

bool trace_backward_reduces(Trace *trace, const Event *backward) {
  Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, true);
  for (unsigned i = 0; i < forwards.count; i++)
    if (guard_meets(trace->guards, backward->guard, trace_announced(trace, forwards.items[i]))) return true;
  return false;
}

bool sample_is_ever_own(const Trace *trace, const Event *sample) {
  EACH_EVENT(other, trace, EVENT_SAMPLE) {
    if (other->amount && event_same_site(other, sample) &&
        other->amount->depends & (DEPENDS_RANK | DEPENDS_UNSEEN | DEPENDS_ENTROPY | DEPENDS_CLOCK))
      return true;
  }
  return false;
}

bool trace_has_peers(const Trace *trace) {
  EACH_EVENT(partition, trace, EVENT_PARTITION) {
    if (partition->other) return true;
  }
  return false;
}
