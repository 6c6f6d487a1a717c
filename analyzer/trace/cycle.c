#include "trace/cycle.h"

enum { MOST_CYCLES = 64 };

static bool trains_one_of(Trace *trace, const Event *backward, Things models) {
  Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, true);
  for (unsigned i = 0; i < forwards.count; i++)
    if (things_related(models, forwards.items[i]->subject)) return true;
  return false;
}

bool optimizer_is_alone(const Trace *trace, const Thing *optimizer) {
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    if (optimize->subject != optimizer) return false;
  }
  return true;
}

// All that a program optimises never runs by itself, so unseen code has put it into the model that does.
static bool are_adapters(const Trace *trace, const Thing *optimizer, Things models) {
  if (!optimizer_is_alone(trace, optimizer)) return false;
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (things_related(models, forward->subject)) return false;
  }
  return true;
}

// What we cannot assign to another optimizer is taken to concern this one.
bool event_concerns(Trace *trace, const Event *event, const Thing *optimizer, Things models) {
  if (event->feeds) return event->feeds == optimizer;
  if (!models.count || are_adapters(trace, optimizer, models)) return true;
  if (event->kind == EVENT_BACKWARD) return trains_one_of(trace, event, models);
  // The subject of a clip is the engine that does it.
  if (event->subject && event->kind != EVENT_CLIP)
    return thing_related(event->subject, optimizer) || things_related(models, event->subject);
  Things owners = trace_models(trace, event->origins);
  for (unsigned i = 0; i < owners.count; i++)
    if (things_related(models, owners.items[i]) || !owners.items[i]->constructed) return true;
  return !owners.count;
}

// Two optimizers that step on one backward pass have each their own parameters.
static bool step_side_by_side(const Trace *trace, const Thing *one, const Thing *other) {
  if (!other || !other->constructed || thing_related(one, other)) return false;
  const Event *last = NULL;
  bool has_gradients = false;
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_BACKWARD || event->kind == EVENT_DRAW)
      last = NULL, has_gradients = event->kind == EVENT_BACKWARD;
    if (!has_gradients || event->kind != EVENT_STEP || (event->subject != one && event->subject != other)) continue;
    if (last && last->subject != event->subject && last->guard == event->guard) return true;
    last = event;
  }
  return false;
}

bool optimizer_has_only_bare_tensors(const Trace *trace, const Thing *optimizer) {
  bool is_known = false;
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    if (optimize->subject != optimizer) continue;
    if (optimize->depends & (DEPENDS_UNSEEN | DEPENDS_PARAMETERS)) return false;
    is_known = true;
  }
  return is_known;
}

// Two optimizers may share parameters, and one that we cannot see may have any.
bool clear_concerns(Trace *trace, const Event *clear, const Thing *optimizer, Things models) {
  if (clear->subject && !clear->subject->constructed) return true;
  if (clear->subject && !clear->subject->is_network && step_side_by_side(trace, clear->subject, optimizer))
    return false;
  Things cleared = clear->subject ? trace_optimizer_models(trace, clear->subject) : (Things){0};
  if (cleared.count && !models.count && !thing_related(clear->subject, optimizer) &&
      optimizer_has_only_bare_tensors(trace, optimizer))
    return false;
  for (unsigned i = 0; i < cleared.count; i++)
    if (things_related(models, cleared.items[i])) return true;
  return event_concerns(trace, clear, optimizer, models);
}

static bool belongs_to(Trace *trace, const Cycle *cycle, const Event *event) {
  switch (event->kind) {
  case EVENT_LOSS_SCALE: return !event->other || thing_related(event->other, cycle->step->subject);
  case EVENT_STEP: return event->subject == cycle->step->subject;
  case EVENT_CLEAR: return clear_concerns(trace, event, cycle->step->subject, cycle->models);
  case EVENT_BACKWARD:
  case EVENT_CLIP:
  case EVENT_SCALE: return event_concerns(trace, event, cycle->step->subject, cycle->models);
  default: return false;
  }
}

// A loop holds only one step if that is for its last pass, or if it is as long as the step's period.
static bool share_one_period(Trace *trace, const Event *earlier, const Event *step) {
  const Loop *loop = step->pass ? step->pass->loop : NULL;
  if (!loop || !earlier->pass || earlier->pass->loop != loop) return false;
  if (guard_implies(trace->guards, earlier->guard, earlier->pass->is_last)) return true;
  return loop->count &&
         number_same(loop->count, guard_period(trace, guard_simplify(trace->guards, step->guard, step->pass->path)));
}

static Cycle cycle_of(Trace *trace, const Event *step) {
  Cycle cycle = {.step = step, .models = trace_optimizer_models(trace, step->subject)};
  EACH_EVENT(earlier, trace, EVENT_STEP) {
    if (earlier == step) break;
    if (earlier->subject == step->subject && earlier->pass != step->pass && event_same_site(earlier, step) &&
        guard_meets(trace->guards, earlier->guard, step->guard) && !share_one_period(trace, earlier, step))
      cycle.previous = earlier;
  }
  for (unsigned i = cycle.previous ? cycle.previous->index + 1 : 0; i < step->index; i++) {
    const Event *event = trace->events.items[i];
    if (event->run == step->run && event->guard != GUARD_NEVER && belongs_to(trace, &cycle, event))
      PUSH(trace->arena, cycle.events, event);
  }
  return cycle;
}

// A statement's first two steps show all that its later ones would. The many ways to its first must leave room for the
// second, and for other statements.
static bool is_worth_a_cycle(const struct Cycles *cycles, const Event *step) {
  enum { MOST_WAYS = MOST_CYCLES / 3 };
  unsigned ways = 0, in_all = 0;
  for (unsigned i = 0; i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    if (!place_same(cycle->step->place, step->place)) continue;
    if (++in_all == 2 * MOST_WAYS || (cycle->step->pass == step->pass && ++ways == MOST_WAYS)) return false;
    if (cycle->previous && cycle->step->subject == step->subject && cycle->step->pass != step->pass &&
        event_same_site(cycle->step, step))
      return false;
  }
  return step->subject;
}

static bool has_room_for(Trace *trace, const struct Cycles *cycles, const Event *step) {
  if (cycles->list.count < MOST_CYCLES) return true;
  for (unsigned i = 0; i < cycles->list.count; i++)
    if (cycles->list.items[i].previous && place_same(cycles->list.items[i].step->place, step->place)) return false;
  trace_leave_out(trace, step->place, "too many steps come before this one to check what leads up to it");
  return false;
}

const struct Cycles *trace_cycles(Trace *trace) {
  if (trace->cycles) return trace->cycles;
  struct Cycles *cycles = NEW(trace->arena, struct Cycles);
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (!is_worth_a_cycle(cycles, step) || !has_room_for(trace, cycles, step)) continue;
    Cycle cycle = cycle_of(trace, step);
    PUSH(trace->arena, cycles->list, cycle);
  }
  return trace->cycles = cycles;
}

const Event *backward_scaling(Trace *trace, const Event *backward) {
  Events calls = trace_origins(trace, backward->origins, EVENT_LOSS_SCALE, true);
  for (unsigned i = 0; i < calls.count; i++)
    if (calls.items[i]->how == HOW_SCALE && guard_meets(trace->guards, calls.items[i]->guard, backward->guard))
      return calls.items[i];
  return NULL;
}

Guard scaler_works(Trace *trace, const Event *event) { return guard_and(trace->guards, event->guard, event->when); }

// Of those that are not tested in a loop around `inner`, which may be NULL.
static const Thing *period_from(Trace *trace, Guard guard, const Pass *inner) {
  for (unsigned i = trace->periods.count; i--;) {
    const Period *period = &trace->periods.items[i];
    if (inner && period->pass && pass_within(inner->outer, period->pass)) continue;
    bool is_one = period->length->is_constant && period->length->constant <= 1;
    if (!is_one && guard_simplify(trace->guards, guard, period->test) != guard) return period->length;
  }
  return NULL;
}

const Thing *guard_period(Trace *trace, Guard guard) { return period_from(trace, guard, NULL); }

static bool draws_within(Trace *trace, const Event *backward, const Pass *pass) {
  Events draws = trace_origins(trace, backward->origins, EVENT_DRAW, false);
  for (unsigned i = 0; i < draws.count; i++)
    if (pass_within(draws.items[i]->pass, pass)) return true;
  return false;
}

static bool ever_steps_in(const Trace *trace, const Loop *loop, const Event *step) {
  EACH_EVENT(other, trace, EVENT_STEP) {
    bool is_alike = other->subject == step->subject || place_same(other->place, step->place);
    for (const Pass *pass = other->pass; pass && is_alike; pass = pass->outer)
      if (pass->loop == loop) return true;
  }
  return false;
}

static const Thing *first_model(Trace *trace, const Event *backward) {
  Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, true);
  return forwards.count ? forwards.items[0]->subject : NULL;
}

// The passes with no step may have a backward pass of their own, as under `no_sync`. Returns their period; or NULL.
static const Thing *period_of_other_branch(Trace *trace, const Event *backward, const Event *step) {
  Guards *guards = trace->guards;
  if (backward->pass != step->pass || !guard_meets(guards, backward->guard, step->guard)) return NULL;
  EACH_EVENT(other, trace, EVENT_BACKWARD) {
    if (other->pass != backward->pass || guard_meets(guards, other->guard, backward->guard)) continue;
    const Thing *period = guard_period(trace, guard_simplify(guards, other->guard, backward->pass->path));
    if (!period || guard_period(trace, guard_or(guards, other->guard, backward->guard))) continue;
    bool steps = false;
    EACH_EVENT(own, trace, EVENT_STEP)
    steps |= own->pass == other->pass && guard_meets(guards, own->guard, other->guard);
    const Thing *model = steps ? NULL : first_model(trace, other);
    if (model && model == first_model(trace, backward)) return period;
  }
  return NULL;
}

// A path may merely mention the accumulation, as after a flag for `no_sync` has been set from it.
static bool is_confined_by_a_period(Trace *trace, Guard guard) {
  for (unsigned i = trace->periods.count; i-- && guard != GUARD_ALWAYS;) {
    const Period *period = &trace->periods.items[i];
    if ((period->length->is_constant && period->length->constant <= 1) ||
        guard_simplify(trace->guards, guard, period->test) == guard)
      continue;
    if (!thing_named(period->length, NAMES_ACCUMULATION) || !guard_meets(trace->guards, guard, period->test) ||
        guard_implies(trace->guards, guard, period->test))
      return true;
  }
  return false;
}

Accumulation accumulation_of(Trace *trace, const Event *backward, const Event *step) {
  const Thing *apart = backward->pass ? period_of_other_branch(trace, backward, step) : NULL;
  if (apart) return (Accumulation){apart, backward->pass};
  const Thing *period = period_from(trace, guard_simplify(trace->guards, step->guard, backward->guard), backward->pass);
  if (backward->pass && pass_within(step->pass, backward->pass)) {
    // A `break` on a count of steps leaves the period of an earlier pass in the paths of this one.
    Guard own = guard_simplify(trace->guards, backward->guard, backward->pass->path);
    return period && !is_confined_by_a_period(trace, own) ? (Accumulation){period, backward->pass} : (Accumulation){0};
  }
  for (const Pass *pass = backward->pass; pass && !pass_within(step->pass, pass); pass = pass->outer) {
    const Loop *loop = pass->loop;
    if (ever_steps_in(trace, loop, step)) break;
    // Any other loop may go over tasks, views or losses, which are meant to add up.
    if (conventions_in(loop->node) & (NAMES_ACCUMULATION | NAMES_MICRO_BATCH) ||
        (loop->counted && thing_named(loop->count, NAMES_ACCUMULATION)) ||
        ((loop->counted || loop->test != GUARD_NEVER) && draws_within(trace, backward, pass)))
      return (Accumulation){loop->count, pass};
  }
  return (Accumulation){0};
}

Things cycle_loss_models(Trace *trace, const Cycle *cycle) {
  Things models = {0};
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    if (event->kind != EVENT_BACKWARD) continue;
    Events forwards = trace_origins(trace, event->origins, EVENT_FORWARD, true);
    for (unsigned j = 0; j < forwards.count; j++) PUSH(trace->arena, models, forwards.items[j]->subject);
  }
  return models;
}
