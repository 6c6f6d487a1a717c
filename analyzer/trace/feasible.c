#include "trace/feasible.h"

#include "trace/query.h"

#include <stdlib.h>

// An exception on one pass of a loop, or on some data, says nothing about how the program is configured.
static bool is_chance(const Trace *trace, Guard dead_end) {
  return guard_depends(trace->guards, dead_end) & (DEPENDS_LOOP | DEPENDS_DATA);
}

static bool is_plainly_feasible(Trace *trace, Guard guard) {
  Guard *all = checked_realloc(NULL, (trace->dead_ends.count + 1) * sizeof *all);
  unsigned count = 0;
  all[count++] = guard;
  for (unsigned i = 0; i < trace->dead_ends.count; i++)
    if (!is_chance(trace, trace->dead_ends.items[i])) all[count++] = guard_not(trace->dead_ends.items[i]);
  bool is_feasible = guards_surely_meet(trace->guards, all, count);
  free(all);
  return is_feasible;
}

bool trace_is_feasible(Trace *trace, Guard guard) {
  enum { LARGEST_KEPT = 200 };
  if (guard != GUARD_NEVER && is_plainly_feasible(trace, guard)) return true;
  for (unsigned i = 0; i < trace->dead_ends.count && guard != GUARD_NEVER; i++) {
    if (is_chance(trace, trace->dead_ends.items[i])) continue;
    Guard rest = guard_without(trace->guards, guard, trace->dead_ends.items[i]);
    if (!guard_larger_than(trace->guards, rest, LARGEST_KEPT)) guard = rest;
  }
  return guard != GUARD_NEVER;
}

bool trace_goes_on(Trace *trace, Guard ranks, Guard paths) {
  Guards *guards = trace->guards;
  Guard same_run = guard_and(guards, ranks, guard_forget(guards, paths, DEPENDS_DIVERGES));
  for (unsigned i = 0; i < trace->dead_ends.count; i++)
    if (guard_depends(guards, trace->dead_ends.items[i]) & DEPENDS_DIVERGES &&
        guard_implies(guards, same_run, trace->dead_ends.items[i]))
      return false;
  return trace_is_feasible(trace, ranks);
}

static bool swallows_all(Trace *trace, Guard dead_end, Events backwards) {
  for (unsigned i = 0; i < backwards.count && !backwards.items[i]->run; i++)
    if (!guard_implies(trace->guards, backwards.items[i]->guard, dead_end)) return false;
  return true;
}

// Programs work, so a check that would end every training is one that we have misjudged.
static void forget_misjudged_checks(Trace *trace) {
  Events backwards = trace->of_kind[EVENT_BACKWARD];
  unsigned kept = 0;
  if (!backwards.count || backwards.items[0]->run || trace_is_feasible(trace, backwards.items[0]->guard)) return;
  for (unsigned i = 0; i < trace->dead_ends.count; i++) {
    Guard dead_end = trace->dead_ends.items[i];
    if (is_chance(trace, dead_end) || !swallows_all(trace, dead_end, backwards))
      trace->dead_ends.items[kept++] = dead_end;
  }
  trace->dead_ends.count = kept;
}

// A statement may run once for each alternative of some value, and a rule takes its first event for them all.
static void drop_twins_that_raise(Trace *trace) {
  enum { MOST_COMPARED = 64 };
  Events backwards = trace->of_kind[EVENT_BACKWARD];
  for (unsigned i = 0; i < backwards.count && i < MOST_COMPARED; i++) {
    const Event *backward = backwards.items[i];
    unsigned next = i + 1;
    while (next < backwards.count && !event_same_site(backward, backwards.items[next])) next++;
    if (next < backwards.count && !trace_is_feasible(trace, backward->guard))
      trace->events.items[backward->index]->guard = GUARD_NEVER;
  }
}

void trace_settle_dead_ends(Trace *trace) {
  forget_misjudged_checks(trace);
  drop_twins_that_raise(trace);
}
