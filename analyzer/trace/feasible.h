// Which paths get past the checks that raise an exception.
#pragma once

#include "trace/trace.h"

// Whether some path of the guard gets past the program's own checks.
bool trace_is_feasible(Trace *trace, Guard guard);
// Whether these ranks get past the checks too, in a run in which the others take `paths`.
bool trace_goes_on(Trace *trace, Guard ranks, Guard paths);
// Ends the recording of the paths that raise.
void trace_settle_dead_ends(Trace *trace);
