// Follows each optimizer through a loss scaler's protocol: scale, backward, unscale, step, update.
#include "fix/comparison_parts.h"
#include "trace/cycle.h"

static const char UNSCALED_TWICE[] = "the gradients would be unscaled twice before the scaler's update";
static const char STILL_SCALED[] = "gradients that are still scaled would be clipped or applied";
static const char NEVER_SCALED[] = "gradients that were never scaled would be unscaled";
static const char MIXED[] = "scaled gradients would be added to unscaled ones";
static const char EARLY_UPDATE[] = "the scaler would be updated before the step";

typedef struct {
  const Event *event;
  const char *reason;
} Fault;

typedef VECTOR(Fault) Faults;

// Each guard says on which paths the optimizer is in that state.
typedef struct {
  Trace *trace;
  Faults *faults;
  const Thing *optimizer;
  Things models;
  Guard scaled, plain;     // its gradients hold those of such a loss
  Guard unscaled, stepped; // since the last update
} Protocol;

static void forbid(Protocol *p, const Event *event, Guard state, const char *reason) {
  Guard guard = event->kind == EVENT_LOSS_SCALE ? scaler_works(p->trace, event) : event->guard;
  if (trace_is_feasible(p->trace, guard_and(p->trace->guards, guard, state)))
    PUSH(p->trace->arena, *p->faults, ((Fault){event, reason}));
}

static void enter(const Protocol *p, Guard *state, Guard where) { *state = guard_or(p->trace->guards, *state, where); }

static void leave(const Protocol *p, Guard *state, Guard where) {
  *state = guard_without(p->trace->guards, *state, where);
}

// Where the backward pass is for this optimizer. Another phase of training, or another setting, may have another.
static Guard paths_of_own(const Protocol *p, const Event *backward) {
  Guards *guards = p->trace->guards;
  Guard own = GUARD_NEVER;
  EACH_EVENT(step, p->trace, EVENT_STEP) {
    if (step->subject == p->optimizer && step->run == backward->run && pass_within(backward->pass, step->pass))
      own = guard_or(guards, own, guard_forget(guards, step->guard, DEPENDS_LOOP | DEPENDS_DATA | DEPENDS_OUTPUT));
  }
  return guard_and(guards, own, backward->guard);
}

static void follow_backward(Protocol *p, const Event *backward) {
  Guards *guards = p->trace->guards;
  Guard own = paths_of_own(p, backward);
  const Event *scale = backward_scaling(p->trace, backward);
  if (!scale) {
    enter(p, &p->plain, own);
    return;
  }
  Guard where = guard_and(guards, own, scaler_works(p->trace, scale));
  forbid(p, backward, guard_and(guards, where, guard_without(guards, p->unscaled, p->stepped)), MIXED);
  enter(p, &p->scaled, where);
}

static void follow_call(Protocol *p, const Event *call) {
  if (call->how == HOW_UPDATE) {
    leave(p, &p->unscaled, call->guard);
    leave(p, &p->stepped, call->guard);
  }
  if (call->other != p->optimizer || (call->how != HOW_UNSCALE && call->how != HOW_STEP)) return;
  forbid(p, call, call->how == HOW_UNSCALE ? p->unscaled : p->stepped, UNSCALED_TWICE);
  forbid(p, call, p->plain, NEVER_SCALED);
  leave(p, &p->scaled, call->guard);
  enter(p, &p->unscaled, call->guard);
  if (call->how == HOW_STEP) enter(p, &p->stepped, call->guard);
}

// The scale that an update may change is the one that a later step of the same pass divides by.
static void check_updates_before(Protocol *p, const Event *step) {
  Trace *trace = p->trace;
  Guard open = step->guard;
  for (unsigned i = step->index; i-- && open != GUARD_NEVER && trace->events.items[i]->run == step->run;) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_BACKWARD) leave(p, &open, event->guard);
    if (event->kind == EVENT_LOSS_SCALE && event->how == HOW_UPDATE && event->pass == step->pass)
      forbid(p, event, open, EARLY_UPDATE);
  }
}

static void follow(Protocol *p, const Event *event) {
  bool is_own_step = event->kind == EVENT_STEP && event->subject == p->optimizer;
  if (event->kind == EVENT_LOSS_SCALE) follow_call(p, event);
  if (!is_own_step && ((event->kind != EVENT_BACKWARD && event->kind != EVENT_CLIP && event->kind != EVENT_CLEAR) ||
                       !event_concerns(p->trace, event, p->optimizer, p->models)))
    return;
  if (event->kind == EVENT_BACKWARD) follow_backward(p, event);
  if (is_own_step || event->kind == EVENT_CLIP) forbid(p, event, p->scaled, STILL_SCALED);
  if (is_own_step) check_updates_before(p, event);
  if (is_own_step || event->kind == EVENT_CLEAR) {
    leave(p, &p->scaled, event->guard);
    leave(p, &p->plain, event->guard);
  }
}

static Faults faults_of(Trace *trace) {
  Faults faults = {0};
  Map done = {0};
  unsigned start = 0;
  EACH_EVENT(step, trace, EVENT_STEP) {
    const void *key = hash_key(hash_with((uintptr_t)step->subject, step->run));
    if (!step->subject || map_get(&done, key)) continue;
    map_put(trace->arena, &done, key, trace);
    Protocol p = {.trace = trace,
                  .faults = &faults,
                  .optimizer = step->subject,
                  .models = trace_optimizer_models(trace, step->subject)};
    while (trace->events.items[start]->run < step->run) start++;
    for (unsigned i = start; i < trace->events.count && trace->events.items[i]->run == step->run; i++)
      follow(&p, trace->events.items[i]);
  }
  return faults;
}

static const void *key_of(const Comparison *c, Version version, Fault fault) {
  return hash_key(hash_with(note_of(c, version, fault.event)->site, (uintptr_t)fault.reason));
}

void compare_scalers(Comparison *c) {
  if (!(c->alters & KIND(EVENT_LOSS_SCALE))) return;
  Faults old = faults_of(c->before), new = faults_of(c->after);
  Map known = {0};
  for (unsigned i = 0; i < old.count; i++) map_put(c->arena, &known, key_of(c, BEFORE, old.items[i]), c);
  for (unsigned i = 0; i < new.count; i++) {
    Fault fault = new.items[i];
    if (!map_get(&known, key_of(c, AFTER, fault)))
      object_at(c, AFTER, fault.event, GRADE_WRONG, fault.reason);
    else if (is_flagged(c, AFTER, fault.event->place))
      object_at(c, AFTER, fault.event, GRADE_UNSURE, fault.reason);
  }
}
