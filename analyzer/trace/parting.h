// Ranks that part ways: which of them a condition leaves out, and what they miss.
#pragma once

#include "trace/query.h"

// What a condition that differs by rank may come from.
enum {
  BY_RANK = DEPENDS_DIVERGES | DEPENDS_RANK,
  BY_DATA = DEPENDS_DIVERGES | DEPENDS_SHARD,
  BY_CLOCK = DEPENDS_DIVERGES | DEPENDS_CLOCK,
  BY_CHANCE = DEPENDS_DIVERGES | DEPENDS_ENTROPY,
};

// What follows "each rank's own" in a message, for any of them but BY_RANK.
const char *parting_word(unsigned by);

// The ranks that never get to the guard's paths for this reason, however the program is configured.
Guard ranks_left_out(Trace *trace, Guard guard, unsigned by);
// The first of those reasons that leaves some out; or 0.
unsigned parting_reason(Trace *trace, Guard guard);
// Whether every rank of the job has to take part in the event.
bool waits_for_all_ranks(Trace *trace, const Event *event);

// The first call that the others wait in after some ranks have taken this exit; or NULL.
const Event *call_missed_after(Trace *trace, const Exit *exit);
// The call that a rank skips if it comes to this handler, where nothing makes up for it; or NULL.
const Event *call_missed_in(Trace *trace, const Handler *handler);

// The call that a late rank skips, since it finds the file that the first one makes under this test; or NULL.
const Event *call_missed_by_latecomer(Trace *trace, const Event *asked);
// Whether one rank sends something to the others later in the same pass, which may be what this event has set.
bool event_precedes_a_broadcast(const Trace *trace, const Event *event);
// The last EVENT_LOAD or EVENT_RESTORE of one of the owners before the step, if some ranks step without it; or NULL.
const Event *trace_loaded_by_some_ranks(Trace *trace, EventKind kind, Things owners, const Event *step);
// A collective that all ranks come to by a counter which only some of them advance; or NULL.
const Event *call_timed_by_uneven_counter(Trace *trace, const Thing **counter);
