#include "trace/matching.h"

// Two calls cannot be each other's match if all the ranks meet in between.
static bool all_meet_between(Trace *trace, const Event *a, const Event *b) {
  EACH_EVENT(common, trace, EVENT_COLLECTIVE) {
    if ((common->index > a->index) != (common->index > b->index) && common != a && common != b && !common->subject &&
        !(guard_depends(trace->guards, common->guard) & DEPENDS_DIVERGES) &&
        guard_meets(trace->guards, common->guard, a->guard))
      return true;
  }
  return false;
}

// In the same pass, or beside a whole loop, as a server runs beside its workers.
static bool runs_beside(Trace *trace, const Event *call, const Event *other) {
  if (other->pass == call->pass) return true;
  for (const Statement *around = call->statement; around && pass_within(call->pass, other->pass);
       around = around->outer)
    if (statement_is_loop(around) && !guard_meets(trace->guards, around->path, other->guard)) return true;
  return false;
}

bool calls_are_alike(const Event *a, const Event *b) { return a->kind == b->kind && a->word == b->word; }

// The others wait in a call of another kind, which every rank makes, before they come to the one that would match.
static bool is_cut_off(Trace *trace, const Event *call, const Event *other) {
  Guard reached = guard_forget(trace->guards, call->guard, DEPENDS_DIVERGES);
  EACH_EVENT(common, trace, EVENT_COLLECTIVE) {
    if (common->index > call->index && common->index < other->index && !common->subject && !call->subject &&
        !common->other && !calls_are_alike(common, call) && guard_implies(trace->guards, reached, common->guard))
      return true;
  }
  return false;
}

// One statement, run on paths that exclude each other.
static bool are_twins(Trace *trace, const Event *a, const Event *b) {
  return event_same_site(a, b) && !guard_meets(trace->guards, a->guard, b->guard);
}

// After `items = tqdm(items) if rank == 0 else items`, the body of the loop is seen once for each kind of rank.
static bool is_made_by_both(Trace *trace, const Event *call, const Event *other) {
  if (other->kind != EVENT_COLLECTIVE || !other->pass || event_same_site(other, call)) return false;
  // Both are in one copy of the loop, so something else than the rank has made the copies.
  if (other->pass == call->pass) return false;
  Guard callers = guard_keep(trace->guards, call->guard, BY_RANK);
  EACH_EVENT(twin, trace, EVENT_COLLECTIVE) {
    if (twin->pass && twin->pass->loop != other->pass->loop && twin->run == other->run &&
        are_twins(trace, twin, other) && guard_meets(trace->guards, twin->guard, callers))
      return true;
  }
  return false;
}

// Where two events come by the same calls but for one, the first event's one; or NULL.
static const CallSite *fork_between(const Event *a, const Event *b) {
  const CallSite *fork = NULL, *own = a->calls, *theirs = b->calls;
  for (; own && theirs; own = own->caller, theirs = theirs->caller) {
    if (place_same(own->place, theirs->place)) continue;
    if (fork) return NULL;
    fork = own;
  }
  return own || theirs ? NULL : fork;
}

static bool comes_by(const Event *event, const CallSite *site) {
  const CallSite *around = event->calls;
  while (around && !place_same(around->place, site->place)) around = around->caller;
  return around;
}

static const RepeatedTest *repeated_test_at(Trace *trace, const Statement *statement, Guard paths) {
  for (unsigned i = 0; i < trace->repeated_tests.count; i++) {
    const RepeatedTest *test = &trace->repeated_tests.items[i];
    if (place_same(test->statement, statement->place) && guard_meets(trace->guards, test->path, paths)) return test;
  }
  return NULL;
}

const RepeatedTest *call_repeated_test(Trace *trace, const Event *call, Guard others) {
  for (const Statement *around = call->statement; around; around = around->outer) {
    const RepeatedTest *own = repeated_test_at(trace, around, call->guard);
    const RepeatedTest *theirs = own ? repeated_test_at(trace, around, others) : NULL;
    if (theirs && theirs->holds != own->holds) return own;
  }
  return NULL;
}

// Each side of a test of the rank calls the function that holds both, so the other call answers its own copy.
static bool answers_its_copy(Trace *trace, const Event *call, const Event *other) {
  EACH_EVENT(copy, trace, EVENT_COLLECTIVE) {
    const CallSite *fork = place_same(copy->place, other->place) ? fork_between(copy, other) : NULL;
    if (fork && comes_by(call, fork) && guard_meets(trace->guards, copy->guard, call->guard) &&
        !guard_meets(trace->guards, copy->guard, other->guard))
      return true;
  }
  return false;
}

// Where the ranks part again within such a function, only what the others do in its place may answer the call.
static bool is_common_to_both_sides(Trace *trace, const Event *call, const Event *other, Guard others) {
  const RepeatedTest *test = call_repeated_test(trace, call, others);
  if (!test) return false;
  if (other->kind != EVENT_UNSEEN_CALL)
    return !place_same(call->place, other->place) && answers_its_copy(trace, call, other);
  const Statement *around = other->statement;
  while (around && !place_same(around->place, test->statement)) around = around->outer;
  return !around;
}

// A rank that is 0 where no group has been started lets all ranks through there, but not where the call is made.
static bool is_for_some_beside(Trace *trace, const Event *call, const Event *other, unsigned by) {
  bool is_twin = by == BY_RANK && are_twins(trace, other, call);
  if ((other->pass != call->pass && !is_twin) || !(guard_depends(trace->guards, other->guard) & DEPENDS_DIVERGES))
    return false;
  Guard beside = guard_and(trace->guards, other->guard, guard_forget(trace->guards, call->guard, DEPENDS_DIVERGES));
  return beside != GUARD_NEVER && ranks_left_out(trace, beside, by) != GUARD_NEVER;
}

// What the others do only now and then does not answer a call that may come in any pass.
static bool comes_in_fewer_passes(Trace *trace, const Event *other, const Event *call, Guard others) {
  Guards *guards = trace->guards;
  Guard beside = guard_and(guards, others, guard_forget(guards, call->guard, DEPENDS_DIVERGES));
  Guard own = guard_forget(guards, guard_simplify(guards, other->guard, beside), DEPENDS_DIVERGES);
  return other->pass == call->pass && guard_depends(guards, own) & DEPENDS_LOOP && !guard_implies(guards, beside, own);
}

// Before the call's loop, its ranks have made as many such calls as the others make outside it.
static bool is_answered_already(Trace *trace, const Event *call, const Event *other, Guard others) {
  if (other->pass == call->pass || !pass_within(call->pass, other->pass) || other->kind != EVENT_COLLECTIVE)
    return false;
  unsigned own = 0, theirs = 0;
  EACH_EVENT(mate, trace, EVENT_COLLECTIVE) {
    if (mate->pass != other->pass || mate->run != other->run || !calls_are_alike(mate, other)) continue;
    // One that follows may be the fallback for a loop that does not come to the call.
    own += mate->index < call->index && guard_meets(trace->guards, mate->guard, call->guard);
    theirs += guard_meets(trace->guards, mate->guard, others);
  }
  return own >= theirs;
}

static bool is_matched_by(Trace *trace, const Event *call, const Event *other, Guard others, unsigned by) {
  bool may_hide_it = other->kind == EVENT_UNSEEN_CALL && runs_beside(trace, call, other) &&
                     !guard_meets(trace->guards, other->guard, call->guard) && !all_meet_between(trace, call, other);
  // Behind a wrapper with several back ends, one half of a pair may seem to reach all ranks under some of them.
  bool is_for_some = ranks_left_out(trace, other->guard, by) != GUARD_NEVER ||
                     (place_same(other->place, call->place) && !event_same_site(other, call) &&
                      guard_depends(trace->guards, other->guard) & by & DEPENDS_RANK);
  bool same_kind = may_hide_it || (calls_are_alike(other, call) && !is_cut_off(trace, call, other));
  return same_kind && other->run == call->run && guard_meets(trace->guards, other->guard, others) &&
         (is_for_some || is_for_some_beside(trace, call, other, by)) &&
         !(by == BY_RANK
               ? is_answered_already(trace, call, other, others) ||
                     is_common_to_both_sides(trace, call, other, others) ||
                     (!guard_meets(trace->guards, other->guard, call->guard) && is_made_by_both(trace, call, other))
               : comes_in_fewer_passes(trace, other, call, others));
}

bool call_is_matched(Trace *trace, const Event *call, Guard others, unsigned by) {
  EACH_EVENT(other, trace, call->kind) {
    // A later pass answers to this rank's later pass, not to this one.
    bool is_own_repeat = by != BY_RANK && other->pass != call->pass &&
                         (event_same_site(other, call) || events_in_two_passes(other, call));
    if (!is_own_repeat && is_matched_by(trace, call, other, others, by)) return true;
  }
  EACH_EVENT(unseen, trace, EVENT_UNSEEN_CALL) {
    if (call->kind == EVENT_COLLECTIVE && is_matched_by(trace, call, unseen, others, by)) return true;
  }
  return false;
}

bool call_may_be_half_of_a_pair(Trace *trace, const Event *call) {
  if (call->how == HOW_ALL_REDUCE || call->how == HOW_ALL_GATHER) return false;
  bool is_for_all_ranks = false;
  EACH_EVENT(other, trace, EVENT_COLLECTIVE) {
    bool diverges = guard_depends(trace->guards, other->guard) & DEPENDS_DIVERGES;
    if (diverges && calls_are_alike(other, call) && !place_same(other->place, call->place)) return true;
    is_for_all_ranks |= !diverges && other->run == call->run && !other->subject &&
                        guard_meets(trace->guards, other->guard, call->guard);
  }
  // The other half would be in this file too, unless the call lies deeper or the file is a snippet.
  return !is_for_all_ranks &&
         (call->how != HOW_BARRIER || call->subject || call->place.source != trace->program || trace->is_snippet);
}

static bool comes_through(const Event *event, const Statement *statement) {
  for (const Statement *around = event->statement; around; around = around->outer)
    if (place_same(around->place, statement->place) &&
        statement_depth_in_calls(around) == statement_depth_in_calls(statement))
      return true;
  return false;
}

bool call_is_in_code_that_all_run(Trace *trace, const Event *call, Guard others) {
  if (!trace_is_cut_short(trace)) return false;
  const Statement *parted = NULL;
  for (const Statement *around = call->statement; around && !guard_meets(trace->guards, around->path, others);
       around = around->outer)
    parted = around;
  for (unsigned i = 0; parted && parted->outer && i < trace->events.count; i++) {
    const Event *other = trace->events.items[i];
    if (!statement_within(other->statement, parted->outer) || !guard_meets(trace->guards, other->guard, others) ||
        guard_meets(trace->guards, other->guard, call->guard))
      continue;
    for (const Statement *around = call->statement; around != parted; around = around->outer)
      if (comes_through(other, around)) return true;
  }
  return false;
}

bool call_is_one_too_many(Trace *trace, const Event *call, Guard others) {
  unsigned own = 0, theirs = 0;
  EACH_EVENT(other, trace, EVENT_COLLECTIVE) {
    if (!calls_are_alike(other, call) || other->run != call->run || other->subject) continue;
    bool is_theirs = guard_meets(trace->guards, other->guard, others);
    bool is_own = other->pass == call->pass && guard_implies(trace->guards, call->guard, other->guard);
    // They go through the same loop over a list whose length we do not know.
    if (is_theirs && other->pass != call->pass && are_twins(trace, other, call)) return false;
    if (is_own && !is_theirs && other->index > call->index) return false;
    if (is_theirs && ranks_left_out(trace, other->guard, BY_RANK) == GUARD_NEVER &&
        !(guard_depends(trace->guards, other->guard) & DEPENDS_DIVERGES))
      continue;
    own += is_own;
    theirs += is_theirs;
  }
  EACH_EVENT(unseen, trace, EVENT_UNSEEN_CALL) theirs += is_matched_by(trace, call, unseen, others, BY_RANK);
  return theirs < own;
}
