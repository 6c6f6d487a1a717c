// Which gradients reach each step, and at what scale.
#include "fix/comparison_parts.h"
#include "trace/cycle.h"
#include "trace/update.h"

#include <stdlib.h>

// The gradients of one optimizer.
typedef struct {
  Trace *trace;
  const Thing *optimizer;
  Things models;
} Gradients;

static bool concerns(Gradients gradients, const Event *event) {
  return event_concerns(gradients.trace, event, gradients.optimizer, gradients.models);
}

static bool is_own_step(Gradients gradients, const Event *event) {
  return event->kind == EVENT_STEP && event->subject == gradients.optimizer;
}

// Some passes leave the step out because their loss or their gradients are bad, and not in order to accumulate.
static bool skips_bad_batches(Trace *trace, const Event *step) {
  return !guard_period(trace, step->guard) &&
         guard_depends(trace->guards, step->guard) & (DEPENDS_OUTPUT | DEPENDS_GRADIENT);
}

// Looks back from a new clearing for a backward pass that no step has used.
static void check_nothing_lost(Comparison *c, Gradients gradients, const Event *clear) {
  Trace *trace = c->after;
  Guard open = clear->guard;
  const Event *step = NULL;
  for (unsigned i = clear->index; i-- && open != GUARD_NEVER && trace->events.items[i]->run == clear->run;) {
    const Event *event = trace->events.items[i];
    if (is_own_step(gradients, event)) step = event;
    // What a generator's loss leaves in a discriminator was for the generator's step.
    if (event->kind == EVENT_STEP || (event->kind == EVENT_CLEAR && concerns(gradients, event)))
      open = guard_without(trace->guards, open, event->guard);
    if (event->kind != EVENT_BACKWARD || !concerns(gradients, event) ||
        !trace_is_feasible(trace, guard_and(trace->guards, open, event->guard)))
      continue;
    if (!step || guard_period(trace, step->guard))
      object_at(c, AFTER, clear, GRADE_WRONG, "it would discard the gradient of a loss");
    else if (!skips_bad_batches(trace, step))
      object_at(c, AFTER, clear, GRADE_UNSURE, "it may discard gradients that are meant to accumulate");
    return;
  }
}

// Looks ahead from a new clearing, as far as the next backward pass, for code that wants the gradients.
static void check_nothing_wanted(Comparison *c, Gradients gradients, const Event *clear) {
  Trace *trace = c->after;
  unsigned end = clear->index + 1;
  bool is_wanted = false;
  for (; end < trace->events.count && trace->events.items[end]->run == clear->run; end++) {
    const Event *event = trace->events.items[end];
    if (!guard_meets(trace->guards, event->guard, clear->guard)) continue;
    if (event->kind == EVENT_BACKWARD || !pass_within(event->pass, clear->pass)) break;
    is_wanted |= (event->kind == EVENT_CLIP || is_own_step(gradients, event)) && concerns(gradients, event);
  }
  Sightings reads = c->performances[AFTER].probe.gradient_reads;
  for (unsigned i = 0; i < reads.count; i++)
    is_wanted |= reads.items[i].events > clear->index && reads.items[i].events <= end &&
                 reads.items[i].run == clear->run && pass_within(reads.items[i].pass, clear->pass) &&
                 guard_meets(trace->guards, reads.items[i].path, clear->guard);
  if (is_wanted) object_at(c, AFTER, clear, GRADE_WRONG, "the gradients are still needed there");
}

// Whether the step may apply a gradient that was for an earlier one.
static bool has_leftovers(Gradients gradients, const Event *step) {
  Trace *trace = gradients.trace;
  Guards *guards = trace->guards;
  Guard open = step->guard,
        ended = GUARD_NEVER; // `ended`: where an earlier step was taken, or skipped other than to accumulate
  bool has_own = false;
  for (unsigned i = step->index; i-- && open != GUARD_NEVER && trace->events.items[i]->run == step->run;) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_CLEAR && concerns(gradients, event)) open = guard_without(guards, open, event->guard);
    if (event->kind == EVENT_STEP && has_own)
      ended = is_own_step(gradients, event) && !guard_period(trace, event->guard)
                  ? GUARD_ALWAYS
                  : guard_or(guards, ended, event->guard);
    if (event->kind != EVENT_BACKWARD || !guard_meets(guards, open, event->guard) || !concerns(gradients, event))
      continue;
    if (trace_is_feasible(trace, guard_and(guards, guard_and(guards, open, ended), event->guard))) return true;
    has_own = true;
  }
  return false;
}

static bool is_same_loop(const Pass *a, const Pass *b) { return a && b && a->loop == b->loop; }

static void check_clear(Comparison *c, const Event *clear) {
  Trace *trace = c->after;
  Gradients gradients = {.trace = trace};
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->run != clear->run || !step->subject || !clear->subject) continue;
    if (!gradients.optimizer) {
      Gradients own = {trace, step->subject, trace_optimizer_models(trace, step->subject)};
      if (step->subject == clear->subject || things_related(own.models, clear->subject)) gradients = own;
    }
    if (gradients.optimizer && is_own_step(gradients, step) && is_same_loop(step->pass, clear->pass) &&
        has_leftovers(gradients, step))
      object_at(c, AFTER, clear, GRADE_UNSURE, "a step may still apply gradients that were for another");
  }
  if (!gradients.optimizer) {
    object_at(c, AFTER, clear, GRADE_UNSURE, "it clears gradients for which no step is in sight");
    return;
  }
  check_nothing_lost(c, gradients, clear);
  check_nothing_wanted(c, gradients, clear);
}

// One term of one backward pass.
static uint64_t term_of(const Comparison *c, Version version, const Update *update) {
  return hash_with(note_of(c, version, update->backward)->site,
                   revision_position(c->revision, version, update->factor.start->place));
}

// How far a term's scale was from the right one, at worst.
typedef struct {
  int world, batch;
} Distance;

static const void *scale_key(uint64_t term, const Factor *factor) {
  return hash_key(hash_with(hash_with(term, (uint64_t)factor->world), (uint64_t)factor->batch));
}

static void compare_scales(Comparison *c) {
  const struct Updates *old = trace_updates(c->before), *new = trace_updates(c->after);
  Map distances = {0}, scales = {0};
  for (unsigned i = 0; i < old->list.count; i++) {
    const Factor *factor = &old->list.items[i].factor;
    uint64_t term = term_of(c, BEFORE, &old->list.items[i]);
    Distance *distance = map_get(&distances, hash_key(term));
    if (!distance) map_put(c->arena, &distances, hash_key(term), distance = NEW(c->arena, Distance));
    if (abs(factor->world) > distance->world) distance->world = abs(factor->world);
    if (abs(factor->batch) > distance->batch) distance->batch = abs(factor->batch);
    map_put(c->arena, &scales, scale_key(term, factor), c);
  }
  for (unsigned i = 0; i < new->list.count; i++) {
    const Update *update = &new->list.items[i];
    const Factor *factor = &update->factor;
    uint64_t term = term_of(c, AFTER, update);
    const Distance *was = map_get(&distances, hash_key(term));
    if (!was || map_get(&scales, scale_key(term, factor)) || !trace_is_feasible(c->after, update->guard)) continue;
    if (!c->rescales || abs(factor->world) > was->world || abs(factor->batch) > was->batch)
      object_at(c, AFTER, update->window->step, factor->world_known ? GRADE_WRONG : GRADE_UNSURE,
                "a gradient would get a wrong scale");
  }
}

void compare_gradients(Comparison *c) {
  EACH_EVENT(clear, c->after, EVENT_CLEAR) {
    if (is_added(c, clear) && clear->how != HOW_ASSIGNED) check_clear(c, clear);
  }
  compare_scales(c);
}
