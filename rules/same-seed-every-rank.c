#include "rules/claim.h"

static const char SAME_NUMBERS[] = "all ranks draw the same numbers here, so a step has W times fewer different ones";

// Whoever gives each device a key of its own means the others to be shared.
static bool has_keys_by_rank(const Trace *trace) {
  EACH_EVENT(draw, trace, EVENT_SAMPLE) {
    if (draw->subject && draw->depends & DEPENDS_RANK) return true;
  }
  return false;
}

// Where every device got this key, if nothing may have told them apart since; or NULL.
static const Event *copy_of_key(Trace *trace, const Event *draw) {
  Events earlier = trace_origins(trace, draw->origins, EVENT_SAMPLE, false);
  const Event *latest = NULL;
  for (unsigned i = 0; i < earlier.count; i++) {
    const Event *event = earlier.items[i];
    if ((event->how == HOW_REPLICATED || event->how == HOW_RELEASED) && (!latest || event->index > latest->index))
      latest = event;
  }
  return latest && latest->how == HOW_REPLICATED ? latest : NULL;
}

static void check_key(Trace *trace, Findings *out, const Event *draw) {
  if (draw->how || draw->used_in_training == GUARD_NEVER || !trace_splits_batches(trace) ||
      draw->depends & (DEPENDS_RANK | DEPENDS_UNSEEN | DEPENDS_DATA))
    return;
  const Event *copy = copy_of_key(trace, draw);
  if (!copy || has_keys_by_rank(trace)) return;
  Claim claim = claim_on(draw->used_in_training);
  claim.cause = copy->subject ? copy->place : draw->place;
  Finding *finding = claim_report(trace, out, &claim, draw->place, SAME_NUMBERS);
  if (!finding) return;
  finding->label = "with a key that every device has";
  finding->help = "fold `jax.lax.axis_index` into the key, or split it into one for each device";
  if (copy->subject) findings_note(out, finding, copy->place, "each device gets a copy of it here");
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
