#include "trace/update.h"

#include "trace/absence.h"
#include "trace/cycle.h"

enum { MOST_CASES = 16, MOST_WINDOWS = 128, MOST_RATES = 12, LARGEST_WINDOW_GUARD = 250, LARGEST_CASE_GUARD = 1000 };

bool step_is_plain_descent(const Event *step) { return step->how == HOW_SGD; }

Question question_about(const Window *window, Effect effect) {
  return (Question){effect, window->step->subject, window->models, .after = window->opened, .before = window->step};
}

const Thing *trace_batch(Trace *trace, Origin *origins) {
  if (trace_splits_batches(trace)) return NULL;
  Events draws = trace_origins(trace, origins, EVENT_DRAW, false);
  for (unsigned i = 0; i < draws.count; i++)
    if (draws.items[i]->amount) return draws.items[i]->amount;
  return NULL;
}

static void collect_events(Trace *trace, Window *window) {
  Guards *guards = trace->guards;
  const Event *step = window->step;
  Guard open = window->guard, cleared = GUARD_NEVER, handed_over = GUARD_NEVER;
  const Event *latest = NULL; // of the backward passes
  VECTOR(Contribution) newest_first = {0};
  for (unsigned i = step->index; i-- && open != GUARD_NEVER && trace->events.items[i]->run == step->run;) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_STEP && event->subject == step->subject) open = guard_without(guards, open, event->guard);
    if (event->kind == EVENT_OPTIMIZE && event->subject == step->subject)
      open = guard_without(guards, open, event->guard);
    window->opened = event;
    if (latest && event->kind == EVENT_CLEAR && event->subject == step->subject && !event->how)
      cleared = guard_abbreviate(guards, guard_or(guards, cleared, event->guard), LARGEST_WINDOW_GUARD);
    if (latest && event->kind == EVENT_ESCAPE && escape_may_have(event, EFFECT_CLEAR) &&
        escape_reaches(event, step->subject))
      handed_over = guard_abbreviate(guards, guard_or(guards, handed_over, event->guard), LARGEST_WINDOW_GUARD);
    // What is left after so many earlier steps is a rare path, and each further one would double its formula.
    if (event->kind == EVENT_STEP && guard_larger_than(guards, open, LARGEST_WINDOW_GUARD)) break;
    if (event->kind != EVENT_BACKWARD && event->kind != EVENT_REDUCE && event->kind != EVENT_SCALE) continue;
    if (!guard_meets(guards, open, event->guard) || !event_concerns(trace, event, step->subject, window->models))
      continue;
    Guard guard = guard_and(guards, open, event->guard);
    if (event->kind == EVENT_BACKWARD) {
      // Gradients that were only looked at, as for an estimate of the curvature, have no share in the step.
      if (guard_implies(guards, guard, cleared)) continue;
      // Unseen code may have cleared them, though hardly between the passes that one statement accumulates.
      if (latest && !event_same_site(event, latest) && guard_implies(guards, guard, handed_over)) continue;
      if (!latest) latest = event;
    }
    PUSH(trace->arena, newest_first, ((Contribution){event, guard}));
  }
  for (unsigned i = newest_first.count; i--;) PUSH(trace->arena, window->events, newest_first.items[i]);
}

static Window *window_of(Trace *trace, const Event *step, Guard guard) {
  Window *window = NEW(trace->arena, Window);
  *window = (Window){.step = step, .guard = guard, .models = trace_optimizer_models(trace, step->subject)};
  if (step->ledger)
    window->opened = step;
  else
    collect_events(trace, window);
  for (unsigned i = trace->of_kind[EVENT_RATE].count; i-- && window->rates.count < MOST_RATES;) {
    const Event *rate = trace->of_kind[EVENT_RATE].items[i];
    if (rate->index < step->index && rate->statement == step->statement && rate->subject == step->subject &&
        rate->amount && guard_meets(trace->guards, rate->guard, guard))
      PUSH(trace->arena, window->rates, rate);
  }
  return window;
}

// A reduction by hand gives the size of its group, and a wrapper the group itself.
static const Spread *spread_of(const Event *reduce) {
  const Thing *group = reduce->how == HOW_WRAPPER ? reduce->other : reduce->amount;
  return group ? group->spread : NULL;
}

static void apply_sum(Factor *factor, const Event *reduce) {
  Product size = reduce->amount ? product_of(reduce->amount) : (Product){0};
  int world = WHOLE;
  AxisPowers axes = reduce->amount ? axes_take(&size, &world) : (AxisPowers){.has_plain_size = true};
  factor->world += world;
  axes_multiply(&factor->axes, &factor->world, &axes, 1);
}

static void apply_reduction(Update *update, const Event *event) {
  const Spread *spread = spread_of(event);
  unsigned axes = spread ? spread->axes : ~0U;
  bool is_wrapper = event->how == HOW_WRAPPER;
  if (spread) axes_multiply(&update->factor.axes, &update->factor.world, &(AxisPowers){.mesh = spread->mesh}, 1);
  update->is_reduced_in_parts |= spread_is_part(spread);
  update->has_unknown_group |= is_wrapper && event->other && !spread;
  if (update->averaged && update->averaged_along & axes && !update->averaged_again && !is_wrapper)
    update->averaged_again = event;
  update->reduced_along |= axes;
  if (event->how == HOW_SUM) {
    apply_sum(&update->factor, event);
    update->summed = event;
  } else {
    update->averaged_along |= axes;
    if (!update->averaged) update->averaged = event;
  }
  if (event->how == HOW_OTHER) update->factor.world_known = false;
}

// Gradients that still differ along some data axis are no multiple of the global mean's.
static bool covers_the_mesh(const Update *update) {
  const AxisPowers *axes = &update->factor.axes;
  if (!axes->mesh || !(update->is_reduced_in_parts || axes->named & axes->mesh->data)) return true;
  return axes_are_sure(axes) && !update->has_unknown_group && !(axes->mesh->data & ~update->reduced_along);
}

static void apply_event(Trace *trace, Update *update, const Event *event) {
  Factor *factor = &update->factor;
  if (event->kind == EVENT_SCALE) {
    Entry entry = {.kind = event->how == HOW_MULTIPLY ? ENTRY_MULTIPLY : ENTRY_DIVIDE,
                   .form = FORM_REDUCED,
                   .place = event->place,
                   .amount = event->amount};
    if (event->amount) factor_apply(factor, arena_copy(trace->arena, &entry, sizeof entry), update->batch);
    // After a sum over ranks, a plain number may be the world size written out.
    if (!event->amount || (update->summed && entry_may_divide_by_world(&entry) && !event->amount->role &&
                           !thing_named(event->amount, NAMES_RATE)))
      factor->world_known = false;
    return;
  }
  if (event->how != HOW_SKIPPED && event->how != HOW_EXPECTED) apply_reduction(update, event);
}

// A loop over groups of parameters meets one statement several times, but each gradient once.
static bool repeats_earlier(const Window *window, unsigned from, unsigned at) {
  for (unsigned i = from; i < at; i++) {
    const Event *earlier = window->events.items[i].event;
    const Event *event = window->events.items[at].event;
    if (earlier->kind == event->kind && earlier->how == event->how && earlier->amount == event->amount &&
        place_same(earlier->place, event->place))
      return true;
  }
  return false;
}

// Whether the two statements are branches of one test, which sends each parameter down one of them.
static bool are_alternatives(Trace *trace, const Window *window, const Event *a, const Event *b) {
  if (!a || a->kind != EVENT_REDUCE || b->kind != EVENT_REDUCE || !a->pass || place_same(a->place, b->place))
    return false;
  for (unsigned i = 0; i < window->events.count; i++) {
    const Event *twin = window->events.items[i].event;
    if (twin->pass == b->pass && place_same(twin->place, a->place) &&
        !guard_meets(trace->guards, twin->guard, b->guard))
      return true;
  }
  return false;
}

// Splits the cases by whether the event happens.
static unsigned split_cases(Trace *trace, Update *cases, unsigned count, const Event *event, Guard happens) {
  for (unsigned i = 0, before = count; i < before; i++) {
    Guard with = guard_and(trace->guards, cases[i].guard, happens);
    if (with == GUARD_NEVER) continue;
    if (with != cases[i].guard) {
      if (count == MOST_CASES || guard_larger_than(trace->guards, with, LARGEST_CASE_GUARD)) {
        trace_leave_out(trace, event->place, "its gradients are reduced and scaled in too many ways");
        return 0;
      }
      cases[count] = cases[i];
      cases[count++].guard = guard_without(trace->guards, cases[i].guard, happens);
    }
    cases[i].guard = with;
    // Of two such branches, the one that sums stands for both.
    if (are_alternatives(trace, cases[i].window, cases[i].summed, event)) continue;
    if (are_alternatives(trace, cases[i].window, cases[i].averaged, event)) cases[i].averaged = NULL;
    apply_event(trace, &cases[i], event);
  }
  return count;
}

// A model that is sharded in place has no wrapper to announce its reductions. Narrows the update to
// the paths on which it is.
static const Event *sharding_of(Trace *trace, Update *update) {
  // An optimizer that we did not see made has the models that the loss comes from.
  Things models = update->window->models;
  Events forwards = models.count ? (Events){0} : trace_origins(trace, update->backward->origins, EVENT_FORWARD, true);
  for (unsigned i = 0; i < forwards.count; i++) PUSH(trace->arena, models, forwards.items[i]->subject);
  const Event *found = NULL;
  Guard sharded = GUARD_NEVER;
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how != HOW_SHARDED || wrap->other || !things_related(models, wrap->subject)) continue;
    if (!guard_meets(trace->guards, update->guard, wrap->guard)) continue;
    sharded = guard_or(trace->guards, sharded, wrap->guard);
    if (!found) found = wrap;
  }
  update->guard = guard_and(trace->guards, update->guard, sharded);
  return found;
}

// Whether the divisor that `setting` gives holds for all the weights that the step moves.
static bool divides_all(Trace *trace, const Update *update, const Event *setting) {
  if (!guard_implies(trace->guards, update->guard, setting->guard) || setting->amount->depends & DEPENDS_UNSEEN)
    return false;
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->subject != setting->subject && wrap->how == setting->how) return false;
  }
  return things_related(update->window->models, setting->subject);
}

// A communication hook, or FSDP's divide factor, takes the place of the wrapper's division by W.
static void apply_divisor(Trace *trace, Update *update) {
  const Event *setting = NULL;
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->amount && wrap->index < update->backward->index && guard_meets(trace->guards, wrap->guard, update->guard))
      setting = wrap;
  }
  if (!setting) return;
  if (!divides_all(trace, update, setting)) {
    update->factor.world_known = false;
    return;
  }
  apply_sum(&update->factor, &(Event){0});
  update->summed = setting;
  // The wrapper may sum over a part of the mesh alone.
  update->has_unknown_group = true;
  const Entry *own_division = update->factor.world_division;
  apply_event(trace, update,
              &(Event){.kind = EVENT_SCALE, .how = HOW_DIVIDE, .place = setting->place, .amount = setting->amount});
  if (own_division) update->factor.world_division = own_division;
}

// Clipping by hand multiplies by a function of the gradients' norm, and reduces that norm. Neither sets their scale.
static bool only_watches(const Event *event, const Update *cases, unsigned count, bool is_wrapped) {
  if (event->kind == EVENT_SCALE && event->amount) return event->amount->depends & DEPENDS_GRADIENT;
  if (!event->is_of_derived || (event->kind == EVENT_SCALE && event->depends & (DEPENDS_WORLD | DEPENDS_DATA)))
    return false;
  if (is_wrapped) return true;
  // An optimizer that updates a shard of the weights hands that to the others.
  bool gathers_weights = event->kind == EVENT_REDUCE;
  for (unsigned i = 0; i < count; i++)
    if (cases[i].averaged || (cases[i].summed && gathers_weights)) return true;
  return false;
}

// Each class that a setting may choose has a wrapper of its own. Whichever of them reduces, the result is the same.
static bool reduce_alike(const Event *a, const Event *b) {
  return a->kind == EVENT_REDUCE && b->kind == EVENT_REDUCE && a->how == HOW_WRAPPER && b->how == HOW_WRAPPER &&
         a->other == b->other && a->amount == b->amount && place_same(a->place, b->place);
}

// Where this event or one like it happens; GUARD_NEVER for all but the first of those.
static Guard paths_of_its_kind(Trace *trace, const Window *window, unsigned at) {
  const Event *event = window->events.items[at].event;
  Guard paths = event->guard;
  for (unsigned i = 0; event->how == HOW_WRAPPER && i < window->events.count; i++) {
    if (i == at || !reduce_alike(event, window->events.items[i].event)) continue;
    if (i < at) return GUARD_NEVER;
    paths = guard_or(trace->guards, paths, window->events.items[i].event->guard);
  }
  return paths;
}

// Follows a term from the backward pass at `at` in the window to the step.
static void follow_term(Trace *trace, struct Updates *updates, Update first, unsigned at) {
  enum { PER_PARAMETER = DEPENDS_PARAMETERS | DEPENDS_GRADIENT | DEPENDS_LOOP | DEPENDS_DATA };
  const Window *window = first.window;
  apply_divisor(trace, &first);
  Update cases[MOST_CASES];
  for (unsigned i = 0; i < MOST_CASES; i++) cases[i] = first;
  unsigned count = 1;
  bool is_wrapped = false;
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    is_wrapped = is_wrapped || ((wrap->how == HOW_DDP || wrap->how == HOW_SHARDED) &&
                                guard_meets(trace->guards, wrap->guard, first.guard));
  }
  for (unsigned i = 0; i < window->events.count; i++) {
    const Event *event = window->events.items[i].event;
    // A wrapper announces its reduction in the forward pass, and engines whenever they like.
    bool in_backward = event->how == HOW_WRAPPER;
    if (only_watches(event, cases, count, is_wrapped)) continue;
    if (event->kind == EVENT_BACKWARD || (!in_backward && (i < at || repeats_earlier(window, at, i)))) continue;
    Guard happens = guard_forget(trace->guards, paths_of_its_kind(trace, window, i), PER_PARAMETER);
    count = split_cases(trace, cases, count, event, happens);
  }
  for (unsigned i = 0; i < count; i++) {
    if (!cases[i].summed && !cases[i].averaged) cases[i].averaged = sharding_of(trace, &cases[i]);
    if (!covers_the_mesh(&cases[i])) cases[i].factor.world_known = false;
    if (cases[i].summed || cases[i].averaged) PUSH(trace->arena, updates->list, cases[i]);
  }
}

static void add_terms(Trace *trace, struct Updates *updates, const Window *window, Contribution source, unsigned at) {
  const Ledger *ledger = source.event->ledger;
  const Thing *batch = trace_batch(trace, source.event->origins);
  for (unsigned i = 0; ledger && i < ledger->count; i++) {
    const Term *term = &ledger->terms[i];
    Guard guard = guard_and(trace->guards, source.guard, term->guard);
    if (term->detached || guard == GUARD_NEVER) continue;
    Update update = {.window = window,
                     .backward = source.event,
                     .guard = guard,
                     .term = term,
                     .batch = batch,
                     .factor = factor_of(term, batch)};
    if (source.event == window->step)
      PUSH(trace->arena, updates->list, update);
    else
      follow_term(trace, updates, update, at);
  }
}

static bool has_room_for(Trace *trace, const struct Updates *updates, const Event *step) {
  if (updates->windows.count < MOST_WINDOWS) return true;
  for (unsigned i = 0; i < updates->windows.count; i++)
    if (place_same(updates->windows.items[i]->step->place, step->place)) return false;
  trace_leave_out(trace, step->place, "too many steps come before this one to check its gradients");
  return false;
}

const struct Updates *trace_updates(Trace *trace) {
  if (trace->updates) return trace->updates;
  struct Updates *updates = NEW(trace->arena, struct Updates);
  EACH_EVENT(step, trace, EVENT_STEP) {
    Guard guard = guard_and(trace->guards, step->guard, trace_world(trace, step->run));
    if (guard == GUARD_NEVER || !step->subject || !has_room_for(trace, updates, step)) continue;
    Window *window = window_of(trace, step, guard);
    PUSH(trace->arena, updates->windows, window);
    if (step->ledger) add_terms(trace, updates, window, (Contribution){step, guard}, 0);
    for (unsigned i = 0; i < window->events.count; i++)
      if (window->events.items[i].event->kind == EVENT_BACKWARD)
        add_terms(trace, updates, window, window->events.items[i], i);
  }
  return trace->updates = updates;
}

Guard update_paths_where(Trace *trace, const Update *update, bool (*is_wrong)(const Update *)) {
  if (!is_wrong(update)) return GUARD_NEVER;
  Guard right = GUARD_NEVER;
  for (unsigned i = 0; i < trace->updates->list.count; i++) {
    const Update *other = &trace->updates->list.items[i];
    if (!event_same_site(other->backward, update->backward) || is_wrong(other) ||
        !place_same(other->factor.start->place, update->factor.start->place))
      continue;
    // These guards are far smaller than the paths, so they are asked first.
    Guard possible = trace_possibly(trace, other->guard);
    if (!guard_implies(trace->guards, possible, right) && !guard_meets(trace->guards, other->guard, update->guard))
      right = guard_or(trace->guards, right, possible);
  }
  return guard_without(trace->guards, update->guard, right);
}
