// Updates: what reaches the parameters in each optimizer step.
#pragma once

#include "trace/absence.h"

// An event, and the paths on which it belongs to a step.
typedef struct {
  const Event *event;
  Guard guard;
} Contribution;

// What happened to an optimizer's gradients since its previous step.
typedef struct {
  const Event *step;
  Guard guard;                 // the step's, on more than one rank
  Things models;               // what the optimizer was given; empty where we do not know
  VECTOR(Contribution) events; // backward passes, reductions and scalings, oldest first
  const Event *opened;         // the event that it starts after; NULL at the start of the trace
  Events rates;
} Window;

// One term of a loss on its way to the parameters, on the paths where it has one factor.
typedef struct {
  const Window *window;
  const Event *backward; // the step itself where it was handed the gradients
  const Term *term;
  const Thing *batch; // per rank, or NULL
  // Relative to the gradient of the mean over the global batch.
  Factor factor;
  const Event *summed, *averaged, *averaged_again; // the reductions over ranks; each may be NULL
  Guard guard;
  // On a mesh, the axes that some reduction has covered, and those that a mean has.
  unsigned reduced_along, averaged_along;
  bool is_reduced_in_parts, has_unknown_group;
} Update;

struct Updates {
  VECTOR(Window *) windows;
  VECTOR(Update) list; // only where the ranks' gradients are reduced
};

const struct Updates *trace_updates(Trace *trace);

// Whether the effect happened to the window's gradients.
Question question_about(const Window *window, Effect effect);
// The batch size per rank of the data among `origins`, or NULL.
const Thing *trace_batch(Trace *trace, Origin *origins);
// Adam and its kin divide a constant factor out of the gradient, so only plain descent takes the full harm.
bool step_is_plain_descent(const Event *step);
// Where `is_wrong` holds for `update` and for every other update of its term that may be the one that really runs.
Guard update_paths_where(Trace *trace, const Update *update, bool (*is_wrong)(const Update *));
