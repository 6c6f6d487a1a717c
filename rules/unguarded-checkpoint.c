#include "rules/claim.h"
#include "rules/fixes.h"

static bool path_depends_on(const Trace *trace, const Event *save, unsigned depends) {
  EACH_EVENT(other, trace, EVENT_SAVE) {
    if (event_same_site(other, save) && (!other->amount || other->amount->depends & depends)) return true;
  }
  return false;
}

// The test of a rank within its machine, if no other rank's keeps anyone from the save; or NULL.
static const RankTest *local_test_of(Trace *trace, const Event *save) {
  const RankTest *found = NULL;
  for (unsigned i = 0; i < trace->rank_tests.count; i++) {
    const RankTest *test = &trace->rank_tests.items[i];
    if (guard_simplify(trace->guards, save->guard, test->is_not_first) == save->guard) continue;
    if (test->rank->extent != EXTENT_MACHINE) return NULL;
    if (!guard_meets(trace->guards, save->guard, test->is_not_first)) found = test;
  }
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    if (identify->how == HOW_ONE_MACHINE || identify->how == HOW_SPAWN) return NULL;
    if (found && identify->how == HOW_GROUP && identify->amount == found->rank) return NULL;
  }
  return found;
}

static void check_each_machine(Trace *trace, Findings *out, const Event *save, Guard guard) {
  const RankTest *test = local_test_of(trace, save);
  Launch launch = test ? trace_launch(trace) : (Launch){0};
  if (!test || launch.machines == 1) return;
  Claim claim = {.paths = guard,
                 .at_most = count_is_several(launch.machines) ? SEVERITY_WARNING : SEVERITY_ADVICE,
                 .needs_several_machines = true,
                 .cause = trace_parting(trace, save, test->is_not_first)};
  Finding *finding = claim_report(trace, out, &claim, save->place,
                                  "one rank of each machine writes this file, which can corrupt it on a shared disk");
  if (!finding) return;
  finding->label = "only the local rank is tested";
  finding->help = "test the global rank";
  findings_note(out, finding, claim.cause, "this holds once on each machine");
}

// A rank whose own loss has gone wrong leaves a dump, and ends the job.
static bool is_a_dump(Trace *trace, const Event *save) {
  for (unsigned i = 0; i < trace->dead_ends.count && guard_depends(trace->guards, save->guard) & DEPENDS_FINITE; i++)
    if (guard_implies(trace->guards, save->guard, trace->dead_ends.items[i])) return true;
  return false;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(save, trace, EVENT_SAVE) {
    if (save->how == HOW_SHARDED || path_depends_on(trace, save, DEPENDS_RANK | DEPENDS_ENTROPY) ||
        is_a_dump(trace, save))
      continue;
    Guard training = trace_trains_together(trace, save->run);
    Guard guard = guard_and(trace->guards, save->guard, training);
    if (guard == GUARD_NEVER || trace->of_kind[EVENT_WORLD].items[0]->index > save->index) continue;
    Claim claim = claim_on(guard);
    if (path_depends_on(trace, save, DEPENDS_UNSEEN)) {
      // What no setting has a part in may well be a buffer in memory.
      if (!(save->amount->depends & DEPENDS_CONFIG)) continue;
      claim.at_most = SEVERITY_ADVICE;
      claim_assume(trace, &claim, save->place, "assuming that this path is the same on all ranks");
    } else {
      check_each_machine(trace, out, save, guard);
    }
    claim.needs_several_ranks = true;
    if (!claim_lacks(trace, &claim, (Question){EFFECT_RANK_TEST, .before = save, .paths = training})) continue;
    Finding *finding =
        claim_report(trace, out, &claim, save->place, "all ranks write this file at once, which can corrupt it");
    if (!finding) continue;
    finding->label = "neither the path nor a test holds the rank";
    finding->help = "save on rank 0 only";
    fix_guarded_save((Repair){trace, out, finding}, save);
  }
}

const Rule unguarded_checkpoint = {
    .name = "unguarded-checkpoint",
    .family = "checkpoint",
    .summary = "Every rank writes the same file",
    .severity = SEVERITY_WARNING,
    .check = check,
};
