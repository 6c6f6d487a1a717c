#include "trace/mode.h"

#include "trace/absence.h"

enum { LARGEST_HISTORY = 100 };

static unsigned count_before(Events events, unsigned index) {
  unsigned low = 0;
  for (unsigned high = events.count; low < high;) {
    unsigned middle = (low + high) / 2;
    if (events.items[middle]->index < index)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

ModeHistory mode_history(Trace *trace, const Thing *model, unsigned before_index, unsigned run) {
  return (ModeHistory){
      .trace = trace, .model = model, .run = run, .modes_left = count_before(trace->of_kind[EVENT_MODE], before_index)};
}

// A wrapper hands its mode on to its model, which may be a part of another.
static bool concerns(const Trace *trace, const Event *mode, const Thing *model) {
  if (thing_related(mode->subject, model)) return true;
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->other == mode->subject && thing_within(wrap->subject, model, false)) return true;
  }
  return false;
}

bool mode_history_next(ModeHistory *history) {
  const Events *of_kind = history->trace->of_kind;
  while (history->modes_left || history->escapes_left) {
    const Event *mode = history->modes_left ? of_kind[EVENT_MODE].items[history->modes_left - 1] : NULL;
    const Event *escape = history->escapes_left ? of_kind[EVENT_ESCAPE].items[history->escapes_left - 1] : NULL;
    const Event *event = !escape || (mode && mode->index > escape->index) ? mode : escape;
    --*(event == mode ? &history->modes_left : &history->escapes_left);
    if (!event || (event->run && event->run != history->run)) continue;
    if (event == mode ? !concerns(history->trace, event, history->model) : !escape_may_set_mode(event, history->model))
      continue;
    history->event = event;
    history->whole = event == mode && thing_within(history->model, event->subject, true);
    return true;
  }
  return false;
}

Mode mode_before(Trace *trace, const Thing *model, unsigned before_index, unsigned run, Guard path) {
  Guards *guards = trace->guards;
  Mode mode = {.unset = path};
  ModeHistory history = mode_history(trace, model, before_index, run);
  history.escapes_left = count_before(trace->of_kind[EVENT_ESCAPE], before_index);
  while (mode.unset != GUARD_NEVER && mode_history_next(&history)) {
    const Event *event = history.event;
    // Setting a part's mode leaves the whole's own flag as it is.
    if (event->kind == EVENT_MODE && !thing_within(model, event->subject, false)) continue;
    if (!guard_meets(guards, mode.unset, event->guard)) continue;
    if (!history.whole) return (Mode){.training = mode.training, .unknown = mode.unset};
    Guard decided = guard_and(guards, mode.unset, event->guard);
    mode.training = guard_or(guards, mode.training, guard_and(guards, decided, event->when));
    mode.unset = guard_without(guards, mode.unset, decided);
    if (guard_larger_than(guards, mode.unset, LARGEST_HISTORY)) return (Mode){.unknown = path};
  }
  return mode;
}

bool mode_matters(const Event *forward) { return forward->subject->tracked && forward->uses_mode != ANSWER_NO; }

static bool ever_runs(const Trace *trace, const Thing *model) {
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    // An item that a loop took from an unseen list may be any other item of it.
    if (thing_within(forward->subject, model, false) || thing_within(model, forward->subject, true)) return true;
  }
  return false;
}

Guard mode_set_on_stranger(Trace *trace, bool training, const Event *from, const Event *to, const Event *trained) {
  Guards *guards = trace->guards;
  Guard found = GUARD_NEVER;
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (!event_precedes(mode, to) || (from && mode->index < from->index)) continue;
    // What has no name, as in `nets[key].eval()`, may be any of them. So may what stands for many.
    if (!mode->subject || mode->subject->constructed ||
        (mode->subject->label && !mode->subject->is_blurred && ever_runs(trace, mode->subject)))
      continue;
    if (trained && mode->index < trained->index && mode->subject->label && !mode->subject->is_any_part && !mode->pass)
      continue;
    // An optimizer with no schedule has modes too.
    if (thing_named(mode->subject, NAMES_OPTIMIZER | NAMES_OPTION_OR_OPTIMIZER)) continue;
    found = guard_or(guards, found, guard_and(guards, mode->guard, training ? mode->when : guard_not(mode->when)));
  }
  return found;
}

// The last backward pass of the run, if it comes before `eval` in one pass of a loop; and that pass.
static const Event *last_backward_before(const Trace *trace, const Event *eval, const Pass **pass) {
  Events backwards = trace->of_kind[EVENT_BACKWARD];
  const Event *last = NULL;
  for (unsigned i = 0; i < backwards.count; i++)
    if (backwards.items[i]->run == eval->run) last = backwards.items[i];
  if (!last || last->index > eval->index) return NULL;
  for (*pass = eval->pass; *pass && !pass_within(last->pass, *pass);) *pass = (*pass)->outer;
  return *pass ? last : NULL;
}

// Whether a call that once led to this event has been refused for its cost.
static bool is_cut_short(const Trace *trace, const Event *event) {
  for (unsigned i = 0; i < trace->lost.count; i++)
    if (trace->lost.items[i].over_budget && event_is_called_through(event, trace->lost.items[i].place)) return true;
  return false;
}

// In a trainer of this size, most calls that we do not follow can reach the model somehow.
static bool may_set_train_mode(const Event *escape, const Event *eval) {
  return escape->run == eval->run && escape->calls == eval->calls && escape->subject == eval->subject &&
         !escape->only_computes && escape_may_have(escape, EFFECT_MODE);
}

// Whether it was called before the pass, and may not be in it: neither before the backward pass nor after `eval`.
static bool sets_train_mode_only_before(const Trace *trace, const Pass *pass, const Event *backward,
                                        const Event *eval) {
  bool is_set = false;
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->run != eval->run || mode->when == GUARD_NEVER) continue;
    if (mode->index > eval->index || (mode->index < backward->index && pass_within(mode->pass, pass))) return false;
    is_set |= mode->index < backward->index && mode->subject == eval->subject && !mode->how;
  }
  if (!is_set) return false;
  EACH_EVENT(escape, trace, EVENT_ESCAPE) {
    if (may_set_train_mode(escape, eval) && pass_within(escape->pass, pass) &&
        (escape->index < backward->index || escape->index > eval->index))
      return false;
  }
  return true;
}

const Event *mode_outlasts_the_steps_in_sight(const Trace *trace, const Event *eval, const Pass **pass) {
  const Event *backward = last_backward_before(trace, eval, pass);
  return backward && is_cut_short(trace, backward) && sets_train_mode_only_before(trace, *pass, backward, eval)
             ? backward
             : NULL;
}
