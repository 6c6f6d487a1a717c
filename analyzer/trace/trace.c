#include "trace/trace.h"

#include "trace/buffers.h"
#include "trace/feasible.h"

#include "trace/summary.h"

#include <string.h>

Trace *trace_new(const Settings *settings) {
  Arena *arena = arena_new();
  Trace *trace = NEW(arena, Trace);
  *trace = (Trace){.arena = arena, .guards = guards_new(), .settings = settings};
  return trace;
}

void trace_free(Trace *trace) {
  guards_free(trace->guards);
  arena_free(trace->arena);
}

Event *trace_add(Trace *trace, const Event *event) {
  Event *added = arena_copy(trace->arena, event, sizeof(Event));
  added->index = trace->events.count;
  PUSH(trace->arena, trace->events, added);
  PUSH(trace->arena, trace->of_kind[event->kind], added);
  return added;
}

void trace_leave_out(Trace *trace, Place place, const char *reason) {
  for (unsigned i = 0; i < trace->left_out.count; i++)
    if (trace->left_out.items[i].reason == reason) return;
  PUSH(trace->arena, trace->left_out, ((LostSight){place, reason, .over_budget = true}));
}

const char *event_kind_name(EventKind kind) {
  static const char *const names[EVENT_KIND_COUNT] = {
      "world",     "shard",    "shuffle", "draw",    "set_mode",   "load",        "freeze",     "parameters",
      "forward",   "backward", "wrap",    "reduce",  "scale",      "combine",     "show",       "optimize",
      "rate",      "step",     "product", "weigh",   "score",      "initialize",  "collective", "launch",
      "wait",      "use",      "clear",   "clip",    "loss_scale", "sweep",       "permute",    "identify",
      "normalize", "steer",    "save",    "tape",    "expand",     "hazard",      "disband",    "schedule",
      "advance",   "progress", "store",   "restore", "resume",     "cast",        "autocast",   "partition",
      "buffer",    "sample",   "fork",    "join",    "file",       "unseen_call", "watch",      "escape"};
  return names[kind];
}

const char *event_word(const Event *event) { return event->word ? event->word : how_word(event->how); }

bool place_same(Place a, Place b) {
  return a.source == b.source && a.span.start == b.span.start && a.span.end == b.span.end;
}

bool place_within(Place inner, Place outer) {
  return inner.source == outer.source && inner.span.start >= outer.span.start && inner.span.end <= outer.span.end;
}

bool events_in_two_passes(const Event *first, const Event *again) {
  for (const Pass *later = again->pass; later; later = later->outer)
    for (const Pass *earlier = first->pass; earlier; earlier = earlier->outer)
      if (earlier->loop == later->loop && earlier != later) return true;
  return false;
}

bool pass_within(const Pass *pass, const Pass *outer) {
  while (pass && pass != outer) pass = pass->outer;
  return pass == outer;
}

bool pass_is_later(const Pass *pass) {
  for (; pass; pass = pass->outer)
    if (pass->number) return true;
  return false;
}

const Pass *pass_outermost(const Pass *pass, const Pass *within) {
  while (pass && pass->outer && pass->outer != within) pass = pass->outer;
  return pass;
}

bool event_is_called_through(const Event *event, Place call) {
  for (const CallSite *own = event->calls; own; own = own->caller)
    if (place_same(own->place, call)) return true;
  return false;
}

static void collect(Trace *trace, Origin *origin, EventKind kind, bool differentiable, Events *found) {
  for (; origin && origin->visit != trace->visit; origin = origin->left) {
    origin->visit = trace->visit;
    if (differentiable && origin->detached) return;
    if (origin->event && (kind == EVENT_KIND_COUNT || origin->event->kind == kind))
      PUSH(trace->arena, *found, origin->event);
    collect(trace, origin->right, kind, differentiable, found);
  }
}

Events trace_origins(Trace *trace, Origin *origins, EventKind kind, bool differentiable) {
  Events found = {0};
  trace->visit++;
  collect(trace, origins, kind, differentiable, &found);
  return found;
}

static void mark_origins(Trace *trace, bool differentiable) {
  if (!trace->of_kind[EVENT_BACKWARD].count) return;
  // Each of a dozen networks to choose from may have a backward pass with tests of its own, and doubles the union.
  enum { LARGEST_UNION = 2000 };
  // Many events lead to the same backward passes, and so share the work of uniting their guards.
  Guard *reached = NEW_ARRAY(trace->arena, Guard, trace->events.count);
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    Events found = trace_origins(trace, backward->origins, EVENT_KIND_COUNT, differentiable);
    for (unsigned i = 0; i < found.count; i++) {
      Guard *paths = &reached[found.items[i]->index];
      *paths = guard_or(trace->guards, *paths, backward->guard);
      if (guard_larger_than(trace->guards, *paths, LARGEST_UNION)) *paths = GUARD_ALWAYS;
    }
  }
  for (unsigned i = 0; i < trace->events.count; i++) {
    Event *event = trace->events.items[i];
    Guard *mark = differentiable ? &event->differentiated : &event->used_in_training;
    *mark = guard_or(trace->guards, *mark, guard_and(trace->guards, event->guard, reached[i]));
  }
}

// Where we lost the thread from the model to the loss, the loss comes from the forward passes just before it.
static void presume_origins(Trace *trace, Event *backward) {
  if (!backward->pass || trace_origins(trace, backward->origins, EVENT_FORWARD, true).count) return;
  for (unsigned i = backward->index; i-- && pass_within(trace->events.items[i]->pass, backward->pass);) {
    Event *event = trace->events.items[i];
    if (event->kind == EVENT_BACKWARD && guard_meets(trace->guards, event->guard, backward->guard)) return;
    if (event->kind != EVENT_FORWARD || event->outer || !guard_meets(trace->guards, event->guard, event->when))
      continue;
    Origin origin = {.event = event, .left = event->origins, .right = backward->origins};
    backward->origins = arena_copy(trace->arena, &origin, sizeof origin);
  }
}

Launch trace_launch(const Trace *trace) {
  return trace->program ? launches_of(trace->launches, trace->program->path) : (Launch){0};
}

void trace_finish(Trace *trace) {
  trace_settle_buffers(trace);
  trace_settle_dead_ends(trace);
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    // Most events of a large trace are these, and rules ask what lies within their subjects, not what holds them.
    bool is_handed_out = event->kind == EVENT_ESCAPE || event->kind == EVENT_WATCH || event->kind == EVENT_UNSEEN_CALL;
    if (event->subject && !is_handed_out) thing_settle(trace->arena, (Thing *)event->subject);
  }
  EACH_EVENT(backward, trace, EVENT_BACKWARD) presume_origins(trace, trace->events.items[backward->index]);
  mark_origins(trace, true);
  mark_origins(trace, false);
  trace_confirm(trace);
}

bool trace_confirm(Trace *trace) {
  if (!guards_exhausted(trace->guards)) return true;
  // The guards can no longer be trusted, and a false alarm costs more than a miss.
  trace->incomplete = "its conditions are too intricate to follow";
  trace->events.count = 0;
  memset(trace->of_kind, 0, sizeof(trace->of_kind));
  // What was worked out from the events goes with them.
  trace->updates = NULL;
  trace->cycles = NULL;
  trace->announced = (Map){0};
  return false;
}

const char *trace_incomplete(const Trace *trace) { return trace->incomplete; }

void trace_training_places(Trace *trace, void (*visit)(void *context, Place place), void *context) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) visit(context, backward->place);
}

void trace_lost_calls(Trace *trace, void (*visit)(void *context, Place place, const char *reason), void *context) {
  for (unsigned i = 0; i < trace->lost.count; i++)
    if (trace->lost.items[i].over_budget) visit(context, trace->lost.items[i].place, trace->lost.items[i].reason);
}

bool trace_is_made_up(const Trace *trace, unsigned run) {
  for (unsigned i = 0; run && i < trace->given.made_up_runs.count; i++)
    if (trace->given.made_up_runs.items[i] == run) return true;
  return false;
}

bool trace_is_cut_short(const Trace *trace) {
  for (unsigned i = 0; i < trace->lost.count; i++)
    if (trace->lost.items[i].over_budget) return true;
  return false;
}
