#include "trace/replica.h"

#include "trace/parting.h"
#include "trace/query.h"

// The backward pass that all ranks make in the same pass, and that reduces the gradients; or NULL.
static const Event *common_backward(Trace *trace, const Event *event) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->pass == event->pass && guard_meets(trace->guards, backward->guard, event->guard) &&
        !(guard_depends(trace->guards, backward->guard) & DEPENDS_DIVERGES) && trace_backward_reduces(trace, backward))
      return backward;
  }
  return NULL;
}

static bool is_plain_data_parallel(const Trace *trace) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_SHARDED) return false;
  }
  return !trace->of_kind[EVENT_PARTITION].count;
}

static bool does_the_same(const Event *other, const Event *event) {
  // One formula gives several values where its settings have alternatives.
  if (event->kind == EVENT_RATE) return other->amount && place_same(other->amount->made_at, event->amount->made_at);
  // A clearing may stand anywhere in the loop.
  return other->pass == event->pass || (event->kind == EVENT_CLEAR && pass_within(other->pass, event->pass));
}

Guard replicas_without(Trace *trace, const Event *event, unsigned *by) {
  Guards *guards = trace->guards;
  if (!event->pass || !(guard_depends(guards, event->guard) & DEPENDS_DIVERGES) || !is_plain_data_parallel(trace))
    return GUARD_NEVER;
  const Event *backward = common_backward(trace, event);
  *by = backward ? parting_reason(trace, event->guard) : 0;
  if (!*by || event_precedes_a_broadcast(trace, event)) return GUARD_NEVER;
  Guard others = guard_and(guards, ranks_left_out(trace, event->guard, *by), backward->guard);
  others = guard_and(guards, others, guard_forget(guards, event->guard, DEPENDS_DIVERGES));
  EACH_EVENT(other, trace, event->kind) {
    if (does_the_same(other, event) && guard_meets(guards, other->guard, others)) return GUARD_NEVER;
  }
  EACH_EVENT(unseen, trace, EVENT_UNSEEN_CALL) {
    if (unseen->pass == event->pass && guard_meets(guards, unseen->guard, others)) return GUARD_NEVER;
  }
  // Whoever leaves the loop has another bug.
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->pass == event->pass && branch->leaves_loop && guard_depends(guards, branch->test) & DEPENDS_DIVERGES)
      return GUARD_NEVER;
  }
  return others;
}
