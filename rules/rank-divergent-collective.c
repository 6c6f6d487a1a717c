#include "rules/claim.h"
#include "trace/group.h"
#include "trace/parting.h"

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

static bool is_same_call(const Event *a, const Event *b) { return a->kind == b->kind && a->word == b->word; }

// After `items = tqdm(items) if rank == 0 else items`, the body of the loop is seen once for each kind of rank.
static bool is_made_by_both(Trace *trace, const Event *call, const Event *other) {
  if (other->kind != EVENT_COLLECTIVE || !other->pass || event_same_site(other, call)) return false;
  Guard callers = guard_keep(trace->guards, call->guard, BY_RANK);
  EACH_EVENT(twin, trace, EVENT_COLLECTIVE) {
    if (twin->pass && twin->pass->loop != other->pass->loop && twin->run == other->run &&
        event_same_site(twin, other) && !guard_meets(trace->guards, twin->guard, other->guard) &&
        guard_meets(trace->guards, twin->guard, callers))
      return true;
  }
  return false;
}

// A rank that is 0 where no group has been started lets all ranks through there, but not where the call is made.
static bool is_for_some_beside(Trace *trace, const Event *call, const Event *other, unsigned by) {
  bool is_twin =
      by == BY_RANK && event_same_site(other, call) && !guard_meets(trace->guards, other->guard, call->guard);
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

static bool is_matched_by(Trace *trace, const Event *call, const Event *other, Guard others, unsigned by) {
  bool may_hide_it = other->kind == EVENT_UNSEEN_CALL && runs_beside(trace, call, other) &&
                     !guard_meets(trace->guards, other->guard, call->guard) && !all_meet_between(trace, call, other);
  // Behind a wrapper with several back ends, one half of a pair may seem to reach all ranks under some of them.
  bool is_for_some = ranks_left_out(trace, other->guard, by) != GUARD_NEVER ||
                     (place_same(other->place, call->place) && !event_same_site(other, call) &&
                      guard_depends(trace->guards, other->guard) & by & DEPENDS_RANK);
  bool same_kind = may_hide_it || is_same_call(other, call);
  return same_kind && other->run == call->run && guard_meets(trace->guards, other->guard, others) &&
         (is_for_some || is_for_some_beside(trace, call, other, by)) &&
         !(by == BY_RANK ? !guard_meets(trace->guards, other->guard, call->guard) && is_made_by_both(trace, call, other)
                         : comes_in_fewer_passes(trace, other, call, others));
}

// The other ranks may make their call in the other branch, or later, as around a download.
static bool is_matched(Trace *trace, const Event *call, Guard others, unsigned by) {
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

// One function may wait or send, and another release or receive. A reduction is not written in two halves; nor is a
// call in a function that makes others on all ranks, unless the file shows the other half.
static bool may_be_half_of_a_pair(Trace *trace, const Event *call) {
  if (call->how == HOW_ALL_REDUCE || call->how == HOW_ALL_GATHER) return false;
  bool is_for_all_ranks = false;
  EACH_EVENT(other, trace, EVENT_COLLECTIVE) {
    bool diverges = guard_depends(trace->guards, other->guard) & DEPENDS_DIVERGES;
    if (diverges && is_same_call(other, call) && !place_same(other->place, call->place)) return true;
    is_for_all_ranks |= !diverges && other->run == call->run && !other->subject &&
                        guard_meets(trace->guards, other->guard, call->guard);
  }
  return !is_for_all_ranks;
}

static unsigned depth_in_calls(const Statement *statement) {
  unsigned depth = 0;
  for (; statement->outer; statement = statement->outer) depth += statement->scope != statement->outer->scope;
  return depth;
}

static bool comes_through(const Event *event, const Statement *statement) {
  for (const Statement *around = event->statement; around; around = around->outer)
    if (place_same(around->place, statement->place) && depth_in_calls(around) == depth_in_calls(statement)) return true;
  return false;
}

// Both sides of the test call one large function, and the budget may have cut the others' call short of this one.
static bool is_in_code_that_all_run(Trace *trace, const Event *call, Guard others) {
  bool is_cut = false;
  for (unsigned i = 0; i < trace->lost.count; i++) is_cut |= trace->lost.items[i].over_budget;
  const Statement *parted = NULL;
  for (const Statement *around = call->statement; around && !guard_meets(trace->guards, around->path, others);
       around = around->outer)
    parted = around;
  for (unsigned i = 0; is_cut && parted && parted->outer && i < trace->events.count; i++) {
    const Event *other = trace->events.items[i];
    if (!statement_within(other->statement, parted->outer) || !guard_meets(trace->guards, other->guard, others) ||
        guard_meets(trace->guards, other->guard, call->guard))
      continue;
    for (const Statement *around = call->statement; around != parted; around = around->outer)
      if (comes_through(other, around)) return true;
  }
  return false;
}

// How many calls lie between the test and the collective.
static unsigned calls_below(const Event *call, Place test) {
  unsigned count = 0;
  for (const Statement *around = call->statement; around && around->outer && !place_within(test, around->place);
       around = around->outer)
    count += around->scope != around->outer->scope;
  return count;
}

// A worker waits in an endless loop for what its driver sends from some other function.
static bool serves_a_driver(const Event *call) {
  return call->run && call->how == HOW_BROADCAST && call->pass && call->pass->loop->test == GUARD_ALWAYS;
}

// Whether the run shows both halves of each pair, which a function that nothing calls may not.
static bool is_whole_program(const Trace *trace, unsigned run) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->run == run) return true;
  }
  EACH_EVENT(world, trace, EVENT_WORLD) {
    if (world->run == run) return true;
  }
  return !run;
}

// Code for a sharding engine is dead in a program that never starts one.
static bool needs_absent_back_end(Trace *trace, Guard guard) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_SHARDED) return false;
  }
  return guard_keep(trace->guards, guard, DEPENDS_BACK_END) != GUARD_ALWAYS;
}

// Where FSDP is one of several engines, the code for the others guards its `state_dict` by another setting.
static bool may_be_another_engine(const Trace *trace, const Event *call) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_DDP && call->how == HOW_STATE_DICT) return true;
  }
  return false;
}

static const char *name_of_call(const Event *call) {
  return call->kind == EVENT_BACKWARD || call->how == HOW_BACKWARD ? "backward pass, which reduces the gradients"
                                                                   : event_word(call);
}

// Each call of the other ranks answers one of these ranks', so the last of too many has no match.
static bool is_one_too_many(Trace *trace, const Event *call, Guard others) {
  unsigned own = 0, theirs = 0;
  EACH_EVENT(other, trace, EVENT_COLLECTIVE) {
    if (!is_same_call(other, call) || other->run != call->run || other->subject) continue;
    bool is_theirs = guard_meets(trace->guards, other->guard, others);
    bool is_own = other->pass == call->pass && guard_implies(trace->guards, call->guard, other->guard);
    // They go through the same loop over a list whose length we do not know.
    if (is_theirs && other->pass != call->pass && event_same_site(other, call) &&
        !guard_meets(trace->guards, other->guard, call->guard))
      return false;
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

static void check_call(Trace *trace, Findings *out, const Event *call, Guard guard) {
  unsigned by = parting_reason(trace, guard);
  Guard others = by ? ranks_left_out(trace, guard, by) : GUARD_NEVER;
  if (others == GUARD_NEVER || (!is_whole_program(trace, call->run) && may_be_half_of_a_pair(trace, call))) return;
  if (serves_a_driver(call) || needs_absent_back_end(trace, guard) || may_be_another_engine(trace, call) ||
      (is_matched(trace, call, others, by) &&
       !(by == BY_RANK && call->kind == EVENT_COLLECTIVE && is_one_too_many(trace, call, others))))
    return;
  if (by == BY_RANK && is_in_code_that_all_run(trace, call, others)) return;
  Claim claim = {.paths = guard, .at_most = by == BY_RANK ? SEVERITY_ERROR : SEVERITY_WARNING, .left_out = others};
  // One test that parts the ranks is one bug, and the job hangs in the first collective after it.
  claim.cause = trace_parting(trace, call, others);
  // So far down in a library, its real callers may well never come to it.
  enum { FAR = 3 };
  if (call->run && claim.cause.source && calls_below(call, claim.cause) >= FAR) claim.at_most = SEVERITY_ADVICE;
  if (call->kind == EVENT_COLLECTIVE && call->other)
    claim_assume(trace, &claim, call->other->made_at, "assuming a launch with the engine that it configures here");
  Finding *finding = claim_report(
      trace, out, &claim, call->place,
      arena_format(out->arena,
                   by == BY_RANK   ? "the job hangs: only some ranks reach this %s"
                   : by == BY_DATA ? "the job can hang: each rank's own data decides whether it reaches this %s"
                                   : "the job can hang: each rank's own clock decides whether it reaches this %s",
                   name_of_call(call)));
  if (!finding) return;
  finding->label = "it waits for every rank";
  finding->help = by == BY_RANK ? "make this call on every rank" : "reduce the value over ranks before testing it";
  findings_note(out, finding, claim.cause,
                by == BY_RANK ? "the ranks part ways here" : "this differs from rank to rank");
}

// One rank of a trainer shares a group with the servers that generate for it, and sends them its weights.
static bool reaches_another_program(const Event *call, const Thing *group) {
  return call->how == HOW_BROADCAST && !group->spread && !group_axis(group) && thing_named(group, NAMES_SERVERS);
}

static void check_in_group(Trace *trace, Findings *out, const Event *call, const Thing *group) {
  if (reaches_another_program(call, group)) return;
  Guard others = group_left_out(trace, group, call->guard);
  unsigned by = others != GUARD_NEVER ? BY_RANK : group_parting_reason(trace, group, call->guard);
  if (by && by != BY_RANK) others = ranks_left_out(trace, call->guard, by);
  if (others == GUARD_NEVER || (!is_whole_program(trace, call->run) && may_be_half_of_a_pair(trace, call)) ||
      is_matched(trace, call, others, by))
    return;
  Claim claim = {
      .paths = call->guard, .at_most = by == BY_RANK ? SEVERITY_ERROR : SEVERITY_WARNING, .left_out = others};
  claim.cause = trace_parting(trace, call, others);
  const char *axis = group->spread && group_has_replicas(group) ? "data" : group_axis(group);
  // Nothing shows that a group with no axis has more than one rank.
  if (!axis)
    claim_assume(trace, &claim, group->made_at.source ? group->made_at : call->place,
                 "assuming that this group has several ranks");
  Finding *finding = claim_report(
      trace, out, &claim, call->place,
      arena_format(out->arena,
                   by == BY_RANK ? "the job hangs: only some ranks of the %s%sgroup reach this %s"
                   : by == BY_DATA
                       ? "the job can hang: in the %s%sgroup, each rank's own data decides whether it reaches this %s"
                       : "the job can hang: in the %s%sgroup, each rank's own clock decides whether it reaches this %s",
                   axis ? axis : "", axis ? "-parallel " : "", name_of_call(call)));
  if (!finding) return;
  finding->label = "it waits for every rank of its group";
  finding->help =
      by == BY_RANK ? "make this call on every rank of the group" : "reduce the value over the group before testing it";
  findings_note(out, finding, claim.cause,
                by == BY_RANK ? "the ranks part ways here" : "this differs from rank to rank");
}

static void check_exit(Trace *trace, Findings *out, const Exit *exit) {
  const Event *call = call_missed_after(trace, exit);
  if (!call || parting_reason(trace, call->guard) || needs_absent_back_end(trace, call->guard)) return;
  unsigned by = parting_reason(trace, guard_simplify(trace->guards, exit->guard, exit->pass->path));
  Claim claim = {.paths = guard_and(trace->guards, exit->guard, trace_world(trace, exit->run)),
                 .at_most = SEVERITY_WARNING,
                 .cause = exit->place,
                 .needs_several_ranks = true};
  Finding *finding =
      claim_report(trace, out, &claim, call->place,
                   arena_format(out->arena, "the job hangs once a rank leaves alone: the others wait in this %s",
                                name_of_call(call)));
  if (!finding) return;
  finding->label = "it waits for every rank";
  finding->help = "let one rank decide and broadcast its answer, or reduce the flag over ranks";
  findings_note(out, finding, exit->place,
                by == BY_RANK   ? "only some ranks leave here"
                : by == BY_DATA ? "each rank's own data decides whether it leaves here"
                                : "each rank's own clock decides whether it leaves here");
}

static void check_handler(Trace *trace, Findings *out, const Handler *handler) {
  const Event *call = call_missed_in(trace, handler);
  if (!call) return;
  Guard together = guard_forget(trace->guards, call->guard, DEPENDS_RAISED);
  Claim claim = {.paths = guard_and(trace->guards, together, trace_world(trace, call->run)),
                 .at_most = SEVERITY_WARNING,
                 .cause = handler->place,
                 .needs_several_ranks = true};
  Finding *finding = claim_report(
      trace, out, &claim, call->place,
      "the job hangs once one rank alone has an exception: it skips this backward pass, which reduces the gradients");
  if (!finding) return;
  finding->label = "it waits for every rank";
  finding->help = "let the exception end the job, or reduce a flag so that all ranks skip the batch";
  findings_note(out, finding, handler->place, "the rank goes on from here");
}

// As in `for ranks in teams: if rank in ranks: new_group(ranks)`. No other call can answer it.
static void check_new_group(Trace *trace, Findings *out, const Event *call) {
  if (!call->pass || call->word != name_of("new_group")) return;
  Guard own = guard_simplify(trace->guards, call->guard, call->pass->path);
  bool is_far = call->pass->loop->place.source != call->place.source;
  if (is_far || guard_keep(trace->guards, own, DEPENDS_RANK) == GUARD_ALWAYS) return;
  EACH_EVENT(other, trace, EVENT_COLLECTIVE) {
    if (other->pass == call->pass && is_same_call(other, call) &&
        !guard_meets(trace->guards, other->guard, call->guard))
      return;
  }
  Claim claim = {.paths = call->guard, .at_most = SEVERITY_WARNING, .cause = call->place};
  Finding *finding =
      claim_report(trace, out, &claim, call->place, "the job hangs: only some ranks reach this new_group");
  if (!finding) return;
  finding->label = "it waits for every rank, member or not";
  finding->help = "make every group on every rank, and keep the one that holds this rank";
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(call, trace, EVENT_COLLECTIVE) {
    if (!(guard_depends(trace->guards, call->guard) & DEPENDS_DIVERGES)) check_new_group(trace, out, call);
  }
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Event *call = trace->events.items[i];
    if (!(guard_depends(trace->guards, call->guard) & DEPENDS_DIVERGES)) continue;
    if (call->kind != EVENT_COLLECTIVE && !waits_for_all_ranks(trace, call)) continue;
    const Thing *group = group_of_call(trace, call);
    if (group)
      check_in_group(trace, out, call, group);
    else
      check_call(trace, out, call, call->guard);
  }
  for (unsigned i = 0; i < trace->exits.count; i++) check_exit(trace, out, &trace->exits.items[i]);
  for (unsigned i = 0; i < trace->handlers.count; i++) check_handler(trace, out, &trace->handlers.items[i]);
}

const Rule rank_divergent_collective = {
    .name = "rank-divergent-collective",
    .family = "collective",
    .summary = "Only some ranks reach a collective, so the job hangs",
    .severity = SEVERITY_ERROR,
    .check = check,
};
