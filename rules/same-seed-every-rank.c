#include "rules/claim.h"

static const char SAME_NUMBERS[] = "all ranks draw the same numbers here, so a step has W times fewer different ones";

static void check_key(Trace *trace, Findings *out, const Event *draw) {
  if (draw->how || draw->used_in_training == GUARD_NEVER || !trace_splits_batches(trace) ||
      draw->depends & (DEPENDS_RANK | DEPENDS_UNSEEN | DEPENDS_DATA))
    return;
  Events earlier = trace_origins(trace, draw->origins, EVENT_SAMPLE, false);
  for (unsigned i = 0; i < earlier.count; i++) {
    if (earlier.items[i]->how != HOW_REPLICATED) continue;
    Claim claim = claim_on(draw->used_in_training);
    claim.cause = earlier.items[i]->place;
    Finding *finding = claim_report(trace, out, &claim, draw->place, SAME_NUMBERS);
    if (!finding) return;
    finding->label = "with a key that every device has";
    finding->help = "fold `jax.lax.axis_index` into the key, or split it into one for each device";
    findings_note(out, finding, claim.cause, "each device gets a copy of it here");
    return;
  }
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(sample, trace, EVENT_SAMPLE) {
    if (sample->subject) check_key(trace, out, sample);
    if (sample->subject || !sample->amount || !sample->pass || sample->used_in_training == GUARD_NEVER ||
        sample_is_ever_own(trace, sample) || trace_has_peers(trace))
      continue;
    Claim claim =
        claim_on(guard_and(trace->guards, sample->used_in_training, trace_trains_together(trace, sample->run)));
    claim.cause = trace->of_kind[EVENT_WORLD].count ? trace->of_kind[EVENT_WORLD].items[0]->place : sample->place;
    if (claim.paths == GUARD_NEVER ||
        (trace_is_written_for_one_rank(trace) && !count_is_several(trace_launch(trace).ranks)))
      continue;
    Events seedings = trace_origins(trace, sample->origins, EVENT_SAMPLE, false);
    if (!seedings.count) continue;
    claim_lacks(trace, &claim, (Question){EFFECT_SEED, .after = seedings.items[0], .before = sample});
    Finding *finding = claim_report(trace, out, &claim, sample->place, SAME_NUMBERS);
    if (!finding) continue;
    finding->label = "from a seed that does not hold the rank";
    finding->help = "add the rank to the seed, once the model is made";
    findings_note(out, finding, seedings.items[0]->place, "the seed is set here");
  }
}

const Rule same_seed_every_rank = {
    .name = "same-seed-every-rank",
    .family = "randomness",
    .summary = "Every rank draws the same noise for its samples",
    .severity = SEVERITY_ADVICE,
    .check = check,
};
