#include "trace/parting.h"

Guard ranks_left_out(Trace *trace, Guard guard, unsigned by) { return guard_not(guard_keep(trace->guards, guard, by)); }

const char *parting_word(unsigned by) { return by == BY_DATA ? "data" : by == BY_CLOCK ? "clock" : "random draw"; }

unsigned parting_reason(Trace *trace, Guard guard) {
  static const unsigned reasons[] = {BY_RANK, BY_DATA, BY_CLOCK, BY_CHANCE};
  for (unsigned i = 0; i < COUNT_OF(reasons); i++)
    if (ranks_left_out(trace, guard, reasons[i]) != GUARD_NEVER) return reasons[i];
  return 0;
}

bool waits_for_all_ranks(Trace *trace, const Event *event) {
  return event->kind == EVENT_BACKWARD ? event->how != HOW_ASK && trace_backward_reduces(trace, event)
                                       : event->kind == EVENT_COLLECTIVE && !event->subject;
}

// Whoever leaves may tell the others first, or make a backward pass of their own in the place of theirs.
static bool says_goodbye(Trace *trace, const Exit *exit, Guard others) {
  for (unsigned i = exit->events; i-- && pass_within(trace->events.items[i]->pass, exit->pass);) {
    const Event *event = trace->events.items[i];
    if ((event->kind == EVENT_COLLECTIVE || event->kind == EVENT_BACKWARD) &&
        guard_meets(trace->guards, event->guard, exit->guard) && !guard_meets(trace->guards, event->guard, others))
      return true;
  }
  return false;
}

// As in `if rank == 0 and stopper(loss): break`: the call is the last thing that happens before the exit.
static bool asks_unseen_code(Trace *trace, const Exit *exit) {
  for (unsigned i = exit->events; i-- && trace->events.items[i]->pass == exit->pass;) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_ESCAPE || event->kind == EVENT_WATCH) continue;
    return event->kind == EVENT_UNSEEN_CALL && guard_implies(trace->guards, exit->guard, event->guard) &&
           guard_depends(trace->guards, guard_simplify(trace->guards, exit->guard, event->guard)) & DEPENDS_UNSEEN;
  }
  return false;
}

static bool lies_within_call(const Event *event, const CallSite *call) {
  const CallSite *around = event->calls;
  while (around && around != call) around = around->caller;
  return around == call;
}

// Of a loop that we ran only once, as one that generates tokens: the call with which the others begin its next pass.
static const Event *call_of_next_pass(Trace *trace, const Exit *exit, Guard others) {
  const Event *first = NULL;
  EACH_EVENT(call, trace, EVENT_COLLECTIVE) {
    if (!call->pass || call->pass->loop != exit->pass->loop) continue;
    if (call->pass != exit->pass || call->index >= exit->events) return NULL;
    if (!first && !call->subject && call->how != HOW_BUFFERS && guard_meets(trace->guards, call->guard, others))
      first = call;
  }
  return first;
}

const Event *call_missed_after(Trace *trace, const Exit *exit) {
  Guards *guards = trace->guards;
  if (!exit->pass) return NULL;
  Guard own = guard_simplify(guards, exit->guard, exit->pass->path);
  unsigned by = parting_reason(trace, own);
  // A setting beside a test of the rank may well be one that is given to a single process.
  bool changes = guard_depends(guards, own) & (DEPENDS_LOOP | DEPENDS_DATA) || asks_unseen_code(trace, exit);
  if (!by || (by == BY_RANK && !changes)) return NULL;
  Guard others = guard_and(guards, guard_forget(guards, exit->guard, DEPENDS_DIVERGES), ranks_left_out(trace, own, by));
  Guard leavers = guard_and(guards, exit->before, guard_keep(guards, exit->guard, BY_RANK));
  const Event *next =
      exit->is_break && !exit->pass->number && by == BY_DATA ? call_of_next_pass(trace, exit, others) : NULL;
  if (next) return says_goodbye(trace, exit, others) ? NULL : next;
  for (unsigned i = exit->events; i < trace->events.count && trace->events.items[i]->run == exit->run; i++) {
    const Event *event = trace->events.items[i];
    if ((event->kind != EVENT_COLLECTIVE && event->kind != EVENT_BACKWARD) ||
        !guard_meets(guards, event->guard, others) || !waits_for_all_ranks(trace, event))
      continue;
    // Once the function has ended, those who left it early are back with the others.
    bool is_missed = lies_within_call(event, exit->calls) && !guard_meets(guards, event->guard, exit->guard) &&
                     guard_meets(guards, event->guard, leavers);
    return is_missed && !says_goodbye(trace, exit, others) ? event : NULL;
  }
  return NULL;
}

// The backward pass after the `try`, for a forward pass in it, where the handler goes on with the next batch.
static const Event *backward_after(Trace *trace, const Handler *handler) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->index < handler->end || backward->pass != handler->pass || !handler->pass) continue;
    Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, true);
    bool is_tried =
        forwards.count && forwards.items[0]->index >= handler->first && forwards.items[0]->index < handler->last;
    return is_tried && !guard_meets(trace->guards, backward->guard, handler->caught) &&
                   waits_for_all_ranks(trace, backward)
               ? backward
               : NULL;
  }
  return NULL;
}

const Event *call_missed_in(Trace *trace, const Handler *handler) {
  const Event *missed = NULL;
  bool trains = false;
  for (unsigned i = handler->first; i < handler->last; i++) {
    const Event *event = trace->events.items[i];
    // The end of the data raises on all ranks alike.
    if (event->kind == EVENT_DRAW || event->kind == EVENT_SHUFFLE) return NULL;
    trains |= event->kind == EVENT_BACKWARD && event->pass == handler->pass;
    if (!missed && event->kind == EVENT_BACKWARD && waits_for_all_ranks(trace, event)) missed = event;
    if (!missed && event->kind == EVENT_COLLECTIVE && event->how == HOW_BACKWARD) missed = event;
  }
  // The handler may run a spare batch.
  for (unsigned i = handler->last; i < handler->end; i++) {
    const Event *event = trace->events.items[i];
    bool may_answer = event->kind == EVENT_BACKWARD || event->kind == EVENT_COLLECTIVE || event->kind == EVENT_ESCAPE;
    if (may_answer && guard_meets(trace->guards, event->guard, handler->caught)) return NULL;
  }
  return trains ? missed : backward_after(trace, handler);
}

// The other branch may hold the same call.
static bool answered_where_found(Trace *trace, const Event *call, Guard found) {
  EACH_EVENT(other, trace, EVENT_COLLECTIVE) {
    if (other->word == call->word && guard_implies(trace->guards, other->guard, found)) return true;
  }
  return false;
}

const Event *call_missed_by_latecomer(Trace *trace, const Event *asked) {
  Guards *guards = trace->guards;
  const Thing *path = asked->amount;
  if (!path || path->depends & (DEPENDS_RANK | DEPENDS_ENTROPY | DEPENDS_CLOCK) || asked->when <= GUARD_ALWAYS)
    return NULL;
  Guard found = guard_and(guards, asked->guard, asked->when);
  const Event *made = NULL;
  for (unsigned i = asked->index + 1; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    bool is_skipped = pass_within(event->pass, asked->pass) && guard_implies(guards, event->guard, asked->guard) &&
                      !guard_meets(guards, event->guard, found);
    // A pass of a model takes long enough for the others to come.
    if (!is_skipped || (event->kind == EVENT_FORWARD && !made)) return NULL;
    if ((event->kind == EVENT_FILE || event->kind == EVENT_SAVE) && !event->how && event->amount == path) made = event;
    if (event->kind == EVENT_COLLECTIVE && !event->subject && !parting_reason(trace, event->guard))
      return made && !answered_where_found(trace, event, found) ? event : NULL;
  }
  return NULL;
}

bool event_precedes_a_broadcast(const Trace *trace, const Event *event) {
  EACH_EVENT(call, trace, EVENT_COLLECTIVE) {
    if (call->how == HOW_BROADCAST && call->index > event->index && event->pass && pass_within(call->pass, event->pass))
      return true;
  }
  return false;
}

const Event *trace_loaded_by_some_ranks(Trace *trace, EventKind kind, Things owners, const Event *step) {
  Guards *guards = trace->guards;
  const Event *last = NULL;
  EACH_EVENT(load, trace, kind) {
    if (load->index > step->index || load->run != step->run) continue;
    // A moving average holds the model, and is often kept by one rank.
    bool is_own = load->subject && !load->how && !thing_named(load->subject, NAMES_AVERAGE) &&
                  (kind == EVENT_LOAD ? things_related(owners, load->subject) : load->subject == step->subject);
    if (is_own && guard_keep(guards, load->guard, BY_RANK) != GUARD_ALWAYS) last = load;
    // A broadcast may follow, or a load of we know not what.
    if (!load->subject || (load->how && things_related(owners, load->subject))) last = NULL;
  }
  if (!last) return NULL;
  Guard left_out = ranks_left_out(trace, last->guard, BY_RANK);
  // A value's alternatives may keep a trace of a rank test that is long over.
  if (last->statement && ranks_left_out(trace, last->statement->path, BY_RANK) == GUARD_NEVER) return NULL;
  EACH_EVENT(load, trace, kind) {
    // The other ranks may have a branch of their own, or take turns.
    bool has_own_test = guard_keep(guards, load->guard, BY_RANK) != GUARD_ALWAYS;
    // One that all make in the same branch has the same weights.
    const Statement *around = load->statement ? load->statement->outer : NULL;
    bool is_beside = around && around->kind == STATEMENT_COMPOUND && around->path != load->statement->path &&
                     statement_within(last->statement, around);
    if (load->subject == last->subject && (has_own_test || is_beside || load->index > last->index) &&
        guard_meets(guards, load->guard, left_out))
      return NULL;
  }
  // Each tensor of the state may be sent by hand.
  EACH_EVENT(collective, trace, EVENT_COLLECTIVE) {
    if (collective->how == HOW_BROADCAST && collective->index > last->index && collective->index < step->index &&
        collective->pass && !pass_within(step->pass, collective->pass))
      return NULL;
  }
  bool takes_turns = last->pass && !pass_within(step->pass, last->pass);
  return !takes_turns && guard_meets(guards, step->guard, left_out) ? last : NULL;
}

static const Event *call_decided_by(Trace *trace, Guard test, const Thing *count, const Thing **counter) {
  Guards *guards = trace->guards;
  if (count && !count->tick && count->arithmetic == '+') count = count->operands[0];
  if (!count || !count->tick || !count->tick->pass || count->is_total) return NULL;
  const Tick *tick = count->tick;
  Guard idle = ranks_left_out(trace, guard_simplify(guards, tick->guard, tick->pass->path), BY_RANK);
  if (idle == GUARD_NEVER) return NULL;
  // The others may count in a branch of their own.
  for (unsigned i = 0; i < trace->branches.count; i++)
    if (trace->branches.items[i].pass == tick->pass && trace->branches.items[i].has_two_sides &&
        guard_implies(guards, tick->guard, trace->branches.items[i].path) &&
        guard_depends(guards, trace->branches.items[i].test) & DEPENDS_DIVERGES)
      return NULL;
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if ((event->kind != EVENT_COLLECTIVE && event->kind != EVENT_BACKWARD) || !guard_meets(guards, event->guard, idle))
      continue;
    Guard counting = guard_and(guards, event->guard, tick->guard);
    bool is_decided = guard_meets(guards, counting, test) != guard_meets(guards, counting, guard_not(test));
    if (!is_decided || !waits_for_all_ranks(trace, event)) continue;
    *counter = count;
    return event;
  }
  return NULL;
}

const Event *call_timed_by_uneven_counter(Trace *trace, const Thing **counter) {
  const Event *call = NULL;
  for (unsigned i = 0; i < trace->periods.count && !call; i++)
    call = call_decided_by(trace, trace->periods.items[i].test, trace->periods.items[i].count, counter);
  for (unsigned i = 0; i < trace->limits.count && !call; i++)
    call = call_decided_by(trace, trace->limits.items[i].test, trace->limits.items[i].counter, counter);
  return call;
}
