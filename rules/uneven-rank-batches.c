#include "rules/claim.h"
#include "trace/group.h"
#include "trace/parting.h"

static bool encloses(const Loop *loop, const Pass *pass) {
  for (; pass; pass = pass->outer)
    if (pass->loop == loop) return true;
  return false;
}

// A fixed number of steps, or a flag that the ranks agree on.
static bool may_end_earlier(const Trace *trace, const Loop *loop) {
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->leaves_loop && encloses(loop, branch->pass)) return true;
  }
  return false;
}

// BY_DATA or BY_CLOCK, where that decides the test of a `while`; else 0.
static unsigned own_reason_to_end(Trace *trace, const Loop *loop) {
  unsigned by = loop->depends & DEPENDS_DIVERGES ? parting_reason(trace, loop->test) : 0;
  return by == BY_DATA || by == BY_CLOCK ? by : 0;
}

static void check_call(Trace *trace, Findings *out, const Event *call) {
  const Pass *pass = call->pass;
  while (pass && !(pass->loop->depends & DEPENDS_UNEVEN) && !own_reason_to_end(trace, pass->loop)) pass = pass->outer;
  if (!pass || pass->loop->is_eager || may_end_earlier(trace, pass->loop)) return;
  if (call->kind == EVENT_BACKWARD ? !trace_backward_reduces(trace, call)
                                   : call->subject && !group_has_replicas(call->subject))
    return;
  // An endless generator starts its loader again.
  for (const Pass *outer = pass->outer; outer; outer = outer->outer)
    if (outer->loop->test == GUARD_ALWAYS) return;
  Claim claim = claim_on(guard_and(trace->guards, call->guard, trace_world(trace, call->run)));
  claim.cause = pass->loop->place;
  claim.needs_several_ranks = true;
  unsigned by = own_reason_to_end(trace, pass->loop);
  bool is_far = by || pass->loop->depends & DEPENDS_DEALT;
  if (!is_far) claim.at_most = SEVERITY_ADVICE;
  if (guard_depends(trace->guards, guard_simplify(trace->guards, call->guard, pass->path)) & DEPENDS_DIVERGES) return;
  Finding *finding =
      claim_report(trace, out, &claim, pass->loop->place,
                   is_far ? "the job hangs once one rank has a single batch more than another"
                          : "the job hangs if the one sample that some ranks have more begins a new batch");
  if (!finding) return;
  finding->label = by == BY_CLOCK  ? "each rank's own clock decides when this ends"
                   : by == BY_DATA ? "each rank's own numbers decide when this ends"
                                   : "each rank's own share of the data decides when this ends";
  finding->help = by ? "let one rank decide and broadcast its answer, or reduce the flag over ranks"
                     : "pad or trim the shares to one length, or reduce a flag that stops all ranks together";
  findings_note(out, finding, call->place,
                call->kind == EVENT_BACKWARD ? "this reduces the gradients, and waits for every rank"
                                             : "this waits for every rank");
}

static void check(Trace *trace, Findings *out) {
  if (trace->of_kind[EVENT_JOIN].count) return;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) check_call(trace, out, backward);
  EACH_EVENT(collective, trace, EVENT_COLLECTIVE) check_call(trace, out, collective);
}

const Rule uneven_rank_batches = {
    .name = "uneven-rank-batches",
    .family = "collective",
    .summary = "Ranks run out of batches at different times, in a loop that holds a collective",
    .severity = SEVERITY_WARNING,
    .check = check,
};
