// What the command line needs from a trace.
#pragma once

#include "source/source.h"

#include <stdio.h>

typedef struct Trace Trace;

void trace_free(Trace *trace);

// Why the entry point was only partly run, or NULL. The text is a literal.
const char *trace_incomplete(const Trace *trace);
// Whether the answers to all questions so far hold. Once they have spent the guards' budget, the trace is incomplete
// and has no events.
bool trace_confirm(Trace *trace);

// Calls `visit` with each place where a loss is backpropagated or a framework trains; a place may come twice.
void trace_training_places(Trace *trace, void (*visit)(void *context, Place place), void *context);
// Calls `visit` with each call that a spent budget lost. The reason is a literal.
void trace_lost_calls(Trace *trace, void (*visit)(void *context, Place place, const char *reason), void *context);

// Prints the objects, the loops and events, the gradient ledgers and where sight was lost.
// `write_place` prints "path:line".
void trace_print(Trace *trace, FILE *out, void (*write_place)(void *context, FILE *out, Place place), void *context);
