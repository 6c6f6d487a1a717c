// Questions about a trace that several rules ask.
#pragma once

#include "trace/feasible.h"

// Whether `earlier` has happened by the time of `later`. The main script comes before every other run.
bool event_precedes(const Event *earlier, const Event *later);
// Whether the two are one statement, reached through the same calls.
bool event_same_site(const Event *a, const Event *b);

// Where more than one rank runs.
Guard trace_world(Trace *trace, unsigned run);
// Whether the ranks are started in this way anywhere.
bool trace_has_world(const Trace *trace, How how);
// Whether a framework would use several ranks, but nothing in the program says that it is started on them.
bool trace_is_written_for_one_rank(Trace *trace);
// Whether a function is mapped over devices, so that a batch as it is drawn is more than one rank's.
bool trace_splits_batches(const Trace *trace);
bool trace_is_on_xla(const Trace *trace);
// Widens a guard to all the paths that only a plain setting tells apart from it. Any other two conditions may be
// linked in a way that we cannot see.
Guard trace_possibly(Trace *trace, Guard guard);
// Where a wrapper has announced that the backward pass through this forward pass reduces the gradients.
Guard trace_announced(Trace *trace, const Event *forward);
// The last test before `event` that sends the paths of `others` another way than its own.
Place trace_parting(Trace *trace, const Event *event, Guard others);
// The last test with one of these dependencies that decides whether the event happens; or the event's own place.
Place trace_test_before(Trace *trace, const Event *event, unsigned depends);
// The models whose parameters are among `origins`.
Things trace_models(Trace *trace, Origin *origins);
// The models whose parameters the optimizer was given.
Things trace_optimizer_models(Trace *trace, const Thing *optimizer);
bool things_related(Things things, const Thing *thing);

// Where the model that makes this forward pass takes no gradients.
Guard trace_frozen(Trace *trace, const Event *forward);

typedef struct {
  Guard surely, partly; // the whole model; at least a part of it
  bool possibly;        // an optimizer that we cannot see into may have it
} Optimised;

// Whether an optimizer updates the model that makes this forward pass.
Optimised trace_optimised(Trace *trace, const Event *forward);

// The first step of an optimizer that has the model, or a part of it, after `event` and on its paths; or NULL.
const Event *trace_step_of(Trace *trace, const Thing *model, const Event *event);
// Whether the backward pass reduces gradients over ranks.
bool trace_backward_reduces(Trace *trace, const Event *backward);
// Where the run trains a model on several processes that reduce their gradients.
Guard trace_trains_together(Trace *trace, unsigned run);
// Whether the event is among the origins.
bool origins_hold(Trace *trace, Origin *origins, const Event *event);

// A name for messages: the one that the program gave it, in backquotes, or else `fallback`.
const char *thing_text(Arena *arena, const Thing *thing, const char *fallback);

// Whether anything runs in the pass after the event: a model, a step, or code that we cannot see.
bool pass_works_after(const Trace *trace, const Pass *pass, const Event *event);

// Whether its seed may differ from rank to rank, on any path: an optional seed by rank is there to be given.
bool sample_is_ever_own(const Trace *trace, const Event *sample);
// Whether the model is cut along an axis whose ranks may have to draw alike.
bool trace_has_peers(const Trace *trace);
