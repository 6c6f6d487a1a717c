// Cycles: what happens to an optimizer's gradients from one step to the next, on one rank or on many.
#pragma once

#include "trace/query.h"

typedef struct {
  const Event *step;
  const Event *previous; // the same statement's step in an earlier pass; NULL for its first
  Things models;         // what the optimizer was given; empty where we do not know
  // Since `previous`, or else since the start: the backward passes, clearings, clippings, scalings, loss scalers'
  // calls and steps that may concern these gradients, oldest first.
  Events events;
} Cycle;

struct Cycles {
  VECTOR(Cycle) list;
};

const struct Cycles *trace_cycles(Trace *trace);

// Whether the event may touch the gradients that the optimizer has from `models`.
bool event_concerns(Trace *trace, const Event *event, const Thing *optimizer, Things models);
bool clear_concerns(Trace *trace, const Event *clear, const Thing *optimizer, Things models);
// Whether it was given no model, but only what the program has made itself, such as a temperature.
bool optimizer_has_only_bare_tensors(const Trace *trace, const Thing *optimizer);

// The passes whose gradients add up for one step.
typedef struct {
  const Thing *passes; // A; NULL where we do not know it
  const Pass *pass;    // of the loop that accumulates; NULL where none does
} Accumulation;

Accumulation accumulation_of(Trace *trace, const Event *backward, const Event *step);

// The call that multiplied the loss of this backward pass by a loss scale; or NULL.
const Event *backward_scaling(Trace *trace, const Event *backward);
// Where the event of a loss scaler happens with the scaler switched on.
Guard scaler_works(Trace *trace, const Event *event);
// The length of a period that decides whether `guard` holds; or NULL.
const Thing *guard_period(Trace *trace, Guard guard);

// The models that its losses come from, which stand in where we do not know the optimizer's.
Things cycle_loss_models(Trace *trace, const Cycle *cycle);
// Whether the program makes no other optimizer in sight.
bool optimizer_is_alone(const Trace *trace, const Thing *optimizer);
