#include "rules/claim.h"
#include "trace/group.h"
#include "trace/matching.h"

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
static bool is_whole_program(const Trace *trace, const Event *call) {
  unsigned run = call->run;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->run == run) return true;
  }
  EACH_EVENT(world, trace, EVENT_WORLD) {
    if (world->run == run) return true;
  }
  EACH_EVENT(disband, trace, EVENT_DISBAND) {
    if (disband->run == run && disband->calls == call->calls) return true;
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

static void check_call(Trace *trace, Findings *out, const Event *call, Guard guard) {
  unsigned by = parting_reason(trace, guard);
  Guard others = by ? ranks_left_out(trace, guard, by) : GUARD_NEVER;
  if (others == GUARD_NEVER || (!is_whole_program(trace, call) && call_may_be_half_of_a_pair(trace, call))) return;
  if (serves_a_driver(call) || needs_absent_back_end(trace, guard) || may_be_another_engine(trace, call) ||
      (call_is_matched(trace, call, others, by) &&
       !(by == BY_RANK && call->kind == EVENT_COLLECTIVE && call_is_one_too_many(trace, call, others))))
    return;
  const RepeatedTest *repeated = by == BY_RANK ? call_repeated_test(trace, call, others) : NULL;
  if (by == BY_RANK && !repeated && call_is_in_code_that_all_run(trace, call, others)) return;
  Claim claim = {.paths = guard, .at_most = by == BY_RANK ? SEVERITY_ERROR : SEVERITY_WARNING, .left_out = others};
  // One test that parts the ranks is one bug, and the job hangs in the first collective after it.
  claim.cause = repeated ? repeated->test : trace_parting(trace, call, others);
  if (by == BY_CHANCE) claim_lacks(trace, &claim, (Question){EFFECT_SEED, .before = call, .paths = GUARD_ALWAYS});
  // So far down in a library, its real callers may well never come to it.
  enum { FAR = 3 };
  if (call->run && claim.cause.source && calls_below(call, claim.cause) >= FAR) claim.at_most = SEVERITY_ADVICE;
  if (call->kind == EVENT_COLLECTIVE && call->other)
    claim_assume(trace, &claim, call->other->made_at, "assuming a launch with the engine that it configures here");
  Finding *finding = claim_report(
      trace, out, &claim, call->place,
      by == BY_RANK
          ? arena_format(out->arena, "the job hangs: only some ranks reach this %s", name_of_call(call))
          : arena_format(out->arena, "the job can hang: each rank's own %s decides whether it reaches this %s",
                         parting_word(by), name_of_call(call)));
  if (!finding) return;
  finding->label = "it waits for every rank";
  finding->help = by == BY_RANK ? "make this call on every rank" : "reduce the value over ranks before testing it";
  findings_note(out, finding, claim.cause,
                by == BY_RANK ? "the ranks part ways here" : "this differs from rank to rank");
}

static bool is_made_by_unseen_code(const Trace *trace, const Thing *group) {
  EACH_EVENT(unseen, trace, EVENT_UNSEEN_CALL) {
    if (place_within(unseen->place, group->made_at) || place_within(group->made_at, unseen->place)) return true;
  }
  return false;
}

// One rank of a trainer shares a group with the servers that generate for it, and sends them its weights.
static bool reaches_another_program(const Trace *trace, const Event *call, const Thing *group) {
  return (call->how == HOW_BROADCAST || call->how == HOW_BARRIER) && !group->spread && !group_axis(group) &&
         (thing_named(group, NAMES_SERVERS) || is_made_by_unseen_code(trace, group));
}

// On a long path, the `None` that the other ranks keep in the place of such a group may seem to get here.
static bool may_reach_another_program(Trace *trace, const Event *call) {
  EACH_EVENT(twin, trace, EVENT_COLLECTIVE) {
    if (twin->subject && twin->pass == call->pass && event_same_site(twin, call) &&
        reaches_another_program(trace, twin, twin->subject))
      return true;
  }
  return false;
}

static void check_in_group(Trace *trace, Findings *out, const Event *call, const Thing *group) {
  if (reaches_another_program(trace, call, group)) return;
  Guard others = group_left_out(trace, group, call->guard);
  unsigned by = others != GUARD_NEVER ? BY_RANK : group_parting_reason(trace, group, call->guard);
  if (by && by != BY_RANK) others = ranks_left_out(trace, call->guard, by);
  if (others == GUARD_NEVER || (!is_whole_program(trace, call) && call_may_be_half_of_a_pair(trace, call)) ||
      call_is_matched(trace, call, others, by))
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
  if (by == BY_CHANCE) claim_lacks(trace, &claim, (Question){EFFECT_SEED, .before = call, .paths = GUARD_ALWAYS});
  Finding *finding =
      claim_report(trace, out, &claim, call->place,
                   arena_format(out->arena, "the job hangs once a rank leaves alone: the others wait in this %s",
                                name_of_call(call)));
  if (!finding) return;
  finding->label = "it waits for every rank";
  finding->help = "let one rank decide and broadcast its answer, or reduce the flag over ranks";
  findings_note(out, finding, exit->place,
                by == BY_RANK
                    ? "only some ranks leave here"
                    : arena_format(out->arena, "each rank's own %s decides whether it leaves here", parting_word(by)));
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

static const Event *reducing_backward_in(Trace *trace, const Statement *statement) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->statement == statement && waits_for_all_ranks(trace, backward)) return backward;
  }
  return NULL;
}

// As where a batch with no labels gets `torch.tensor(0.0, requires_grad=True)` for its loss.
static void check_constant_loss(Trace *trace, Findings *out, const Event *constant) {
  Guards *guards = trace->guards;
  const Event *backward =
      constant->statement && constant->pass ? reducing_backward_in(trace, constant->statement) : NULL;
  if (!backward) return;
  Guard reached = constant->statement->path;
  // Ranks that have agreed to skip such a batch never come here with it.
  if (guard_depends(guards, guard_simplify(guards, reached, constant->pass->path)) & DEPENDS_DATA ||
      parting_reason(trace, guard_simplify(guards, guard_not(constant->guard), reached)) != BY_DATA)
    return;
  Claim claim = {.paths = guard_and(guards, constant->guard, trace_world(trace, constant->run)),
                 .at_most = SEVERITY_WARNING,
                 .needs_several_ranks = true,
                 .cause = trace_test_before(trace, constant, DEPENDS_SHARD)};
  Finding *finding =
      claim_report(trace, out, &claim, claim.cause,
                   "the job can hang: a rank whose loss is a constant takes no part in reducing the gradients");
  if (!finding) return;
  finding->label = "each rank's own data decides this";
  finding->help = "keep the loss attached to the model, as in `output.sum() * 0`";
  findings_note(out, finding, backward->place, "the other ranks wait in this backward pass");
}

static void check_race(Trace *trace, Findings *out, const Event *asked) {
  const Event *call = call_missed_by_latecomer(trace, asked);
  if (!call) return;
  Claim claim = {.paths = call->guard, .at_most = SEVERITY_WARNING, .cause = asked->place, .needs_several_ranks = true};
  Finding *finding = claim_report(
      trace, out, &claim, call->place,
      arena_format(out->arena, "the job can hang: a rank that comes late finds the file, and skips this %s",
                   name_of_call(call)));
  if (!finding) return;
  finding->label = "it waits for every rank";
  finding->help = "make this call outside the test of the file";
  findings_note(out, finding, asked->place, "a faster rank makes the file after this test");
}

static void check_counters(Trace *trace, Findings *out) {
  const Thing *counter = NULL;
  const Event *call = call_timed_by_uneven_counter(trace, &counter);
  if (!call) return;
  Claim claim = {
      .paths = call->guard, .at_most = SEVERITY_WARNING, .cause = counter->made_at, .needs_several_ranks = true};
  Finding *finding = claim_report(
      trace, out, &claim, call->place,
      arena_format(out->arena, "the job hangs: a counter that only some ranks advance decides who reaches this %s",
                   name_of_call(call)));
  if (!finding) return;
  finding->label = "it waits for every rank";
  finding->help = "advance the counter on every rank";
  findings_note(out, finding, counter->made_at, "only some ranks count here");
}

// As in `for ranks in teams: if rank in ranks: new_group(ranks)`. No other call can answer it.
static void check_new_group(Trace *trace, Findings *out, const Event *call) {
  if (!call->pass || call->word != name_of("new_group")) return;
  Guard own = guard_simplify(trace->guards, call->guard, call->pass->path);
  // What has been mixed with the model or the data is no list of a team.
  own = guard_forget(trace->guards, own, DEPENDS_DATA | DEPENDS_PARAMETERS);
  bool is_far = call->pass->loop->place.source != call->place.source;
  if (is_far || guard_keep(trace->guards, own, DEPENDS_RANK) == GUARD_ALWAYS) return;
  // A loop over steps, in which a checkpoint gets a group of its own, deals out no teams.
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (pass_within(forward->pass, call->pass)) return;
  }
  EACH_EVENT(other, trace, EVENT_COLLECTIVE) {
    if (other->pass == call->pass && calls_are_alike(other, call) &&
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
    else if (!may_reach_another_program(trace, call))
      check_call(trace, out, call, call->guard);
  }
  EACH_EVENT(file, trace, EVENT_FILE) {
    if (file->how == HOW_ASK) check_race(trace, out, file);
  }
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (hazard->how == HOW_CONSTANT) check_constant_loss(trace, out, hazard);
  }
  check_counters(trace, out);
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
