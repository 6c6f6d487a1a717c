// Train and eval mode: what the events before some moment say about a model.
#pragma once

#include "trace/trace.h"

// Walks backwards through the events that set a model's mode:
//   ModeHistory history = mode_history(trace, model, index, run);
//   while (mode_history_next(&history)) use(history.event, history.whole);
typedef struct {
  Trace *trace;
  const Thing *model;
  unsigned run, modes_left, escapes_left;
  const Event *event; // an EVENT_MODE; within mode_before, also an escape
  bool whole;         // it surely sets the mode of the whole model
} ModeHistory;

ModeHistory mode_history(Trace *trace, const Thing *model, unsigned before_index, unsigned run);
bool mode_history_next(ModeHistory *history);

// On the paths in none of these, the model is in eval mode.
typedef struct {
  Guard training, unset, unknown;
} Mode;

Mode mode_before(Trace *trace, const Thing *model, unsigned before_index, unsigned run, Guard path);

// Whether the forward pass is one whose mode a rule may judge.
bool mode_matters(const Event *forward);
// Where the mode is set on an unseen object that never runs, which may thus be another name for any model.
// With the training pass `trained`, not on what has a name and gets its mode in the set-up, as a frozen encoder does.
Guard mode_set_on_stranger(Trace *trace, bool training, const Event *from, const Event *to, const Event *trained);
// Where nothing undoes this `eval()` in its pass of a loop, and the next step was beyond the budget: the backward pass
// of the step before it, and in `pass` what holds both. Else NULL.
const Event *mode_outlasts_the_steps_in_sight(const Trace *trace, const Event *eval, const Pass **pass);
