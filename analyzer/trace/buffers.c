#include "trace/buffers.h"

static bool is_broadcast(const Event *event) { return event->kind == EVENT_COLLECTIVE && event->how == HOW_BUFFERS; }

static bool follows_training(const Trace *trace, const Event *broadcast) {
  for (unsigned i = broadcast->index; i-- && trace->events.items[i]->run == broadcast->run;) {
    const Event *event = trace->events.items[i];
    if (is_broadcast(event)) return false;
    if (event->kind == EVENT_REDUCE && event->how == HOW_WRAPPER) return true;
  }
  return false;
}

static bool others_meet_first(Trace *trace, const Event *broadcast) {
  Guard ranks = guard_keep(trace->guards, broadcast->guard, DEPENDS_DIVERGES | DEPENDS_RANK);
  Guard job = guard_forget(trace->guards, broadcast->guard, DEPENDS_DIVERGES);
  for (unsigned i = broadcast->index + 1; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (event->run != broadcast->run) break;
    if ((event->kind != EVENT_REDUCE && event->kind != EVENT_COLLECTIVE) ||
        !guard_meets(trace->guards, event->guard, job))
      continue;
    if (!guard_implies(trace->guards, event->guard, ranks))
      return event->kind == EVENT_COLLECTIVE && !is_broadcast(event);
  }
  return false;
}

void trace_settle_buffers(Trace *trace) {
  EACH_EVENT(event, trace, EVENT_COLLECTIVE) {
    if (!is_broadcast(event)) continue;
    // In a subgroup, the ranks that meet first may be others than those that owe the answer.
    if (event->subject || !follows_training(trace, event) || !others_meet_first(trace, event))
      trace->events.items[event->index]->guard = GUARD_NEVER;
  }
}
