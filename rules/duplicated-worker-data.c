#include "rules/claim.h"

// The number of workers, as it is given or by default; 0 where we do not know it.
static double workers_of(const Thing *number) {
  if (number->is_constant) return number->constant;
  return number->preset && number->preset->kind == DATUM_NUMBER ? number->preset->number : 0;
}

static void check_replayed(Trace *trace, Findings *out, const Event *again) {
  EACH_EVENT(first, trace, EVENT_FORK) {
    if (first->index >= again->index || first->subject != again->subject || !events_in_two_passes(first, again))
      continue;
    EACH_EVENT(draw, trace, EVENT_DRAW) {
      if (draw->subject != again->subject || draw->used_in_training == GUARD_NEVER) continue;
      bool has_none_by_default = again->amount->preset && workers_of(again->amount) == 0;
      Claim claim = {.paths = again->guard, .at_most = has_none_by_default ? SEVERITY_ADVICE : SEVERITY_WARNING};
      claim.cause = again->subject->made_at;
      Finding *finding = claim_report(trace, out, &claim, claim.cause, "every epoch draws the same samples");
      if (!finding) return;
      finding->label = "each epoch's workers start from the same seeds";
      finding->help = "in `worker_init_fn`, take the seed from `torch.initial_seed()`";
      findings_note(out, finding, again->other->made_at, "this data set picks its samples at random");
      return;
    }
  }
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(fork, trace, EVENT_FORK) {
    if (!fork->amount || !fork->other) continue;
    if (fork->how == HOW_REPLAYED) {
      if (fork->subject) check_replayed(trace, out, fork);
      continue;
    }
    double workers = workers_of(fork->amount);
    bool has_few_by_default = fork->amount->preset && workers <= 1;
    Claim claim = {.paths = fork->guard, .at_most = has_few_by_default ? SEVERITY_ADVICE : SEVERITY_WARNING};
    const char *count = workers > 1 ? arena_format(out->arena, "%g times", workers) : "once for each worker";
    bool is_copied = fork->how == HOW_COPIED;
    Finding *finding = claim_report(trace, out, &claim, fork->place,
                                    arena_format(out->arena,
                                                 is_copied ? "each sample comes %s in an epoch"
                                                           : "each random number comes %s, and again in every epoch",
                                                 count));
    if (!finding) continue;
    finding->label =
        is_copied ? "each worker goes through all of the stream" : "each worker inherits a copy of one generator";
    finding->help = is_copied ? "take a part of it by `get_worker_info()`"
                              : "seed the generator in a `worker_init_fn`, or use the global one";
    findings_note(out, finding, fork->other->made_at,
                  is_copied ? "nothing in this data set asks for the worker" : "the generator");
  }
}

const Rule duplicated_worker_data = {
    .name = "duplicated-worker-data",
    .family = "data",
    .summary = "A loader's workers all yield the same samples",
    .severity = SEVERITY_WARNING,
    .check = check,
};
