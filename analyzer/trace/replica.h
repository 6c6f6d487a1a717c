// What only some replicas do to their weights, although all have the same gradients.
#pragma once

#include "trace/trace.h"

// Where the other ranks leave out this step, clip, clearing or rate; `by` gets the reason, as in parting.h.
Guard replicas_without(Trace *trace, const Event *event, unsigned *by);
