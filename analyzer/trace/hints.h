// The ledger in a few words for each place that changes it, as an editor shows it beside the code.
#pragma once

#include "source/source.h"

typedef struct Trace Trace;

// Calls `visit` with each such place, for each term of a loss that is reduced over ranks, in the order of the term's
// way to the step. A place may come many times. The text lives as long as the trace.
void trace_hints(Trace *trace, void (*visit)(void *context, Place place, const char *text), void *context);
