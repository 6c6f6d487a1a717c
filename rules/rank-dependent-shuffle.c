#include "rules/claim.h"
#include "rules/fixes.h"

static bool is_agreed_between(const Trace *trace, const Event *permute, const Event *shard) {
  for (unsigned i = permute->index + 1; i < shard->index; i++) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_UNSEEN_CALL || (event->kind == EVENT_COLLECTIVE && event->how != HOW_BARRIER)) return true;
  }
  return false;
}

static bool is_unseeded(const Event *permute) { return !permute->amount || permute->amount->depends & DEPENDS_ENTROPY; }

// `(step * W + rank) // batches` is the epoch on all ranks.
static bool holds_rank(const Thing *seed, unsigned depth) {
  enum { DEEPEST_OPERAND = 4 };
  if (!(seed->depends & DEPENDS_RANK)) return false;
  // Each rank may have a file of its own, and still they hold one epoch.
  if (!seed->arithmetic && seed->depends & (DEPENDS_STORED | DEPENDS_RESUMED)) return false;
  // Unseen code may have got the rank as one of many things, such as the device to load onto.
  if (!seed->arithmetic && !seed->role && seed->depends & DEPENDS_UNSEEN && !thing_named(seed, NAMES_SEEDER))
    return false;
  if (seed->arithmetic != '+' && thing_named(seed, NAMES_PROGRESS)) return false;
  const Thing *dividend = seed->arithmetic == 'f' ? seed->operands[0] : NULL;
  if (dividend && (dividend->depends & DEPENDS_WORLD || !(dividend->depends & DEPENDS_RANK))) return false;
  bool is_sum = seed->arithmetic == '+' && seed->operands[0] && seed->operands[1] && depth < DEEPEST_OPERAND;
  return !is_sum || holds_rank(seed->operands[0], depth + 1) || holds_rank(seed->operands[1], depth + 1);
}

static bool is_seeded_by_the_clock(const Event *permute) {
  return permute->amount && permute->amount->depends & DEPENDS_CLOCK;
}

static bool differs_by_rank(const Event *permute) {
  return is_unseeded(permute) || is_seeded_by_the_clock(permute) || holds_rank(permute->amount, 0);
}

// An optional seed is there to be given.
static bool is_ever_common(const Trace *trace, const Event *permute) {
  EACH_EVENT(other, trace, EVENT_PERMUTE) {
    if (event_same_site(other, permute) && other->pass == permute->pass && !differs_by_rank(other)) return true;
  }
  return false;
}

// A sampler that a library offers cannot count on how its callers seed.
static bool is_in_a_sampler(const Trace *trace, const Event *shard) {
  EACH_EVENT(shuffle, trace, EVENT_SHUFFLE) {
    if (shuffle->calls == shard->calls && shuffle->subject) return true;
  }
  return false;
}

// The main block of a data module tries it out in one process, and does not seed as the training does.
static bool only_shows_its_data(const Trace *trace) {
  return !trace->of_kind[EVENT_WORLD].count && !trace->of_kind[EVENT_BACKWARD].count;
}

static void check_order(Trace *trace, Findings *out, const Event *shard, const Event *permute) {
  if (!differs_by_rank(permute) || is_agreed_between(trace, permute, shard)) return;
  // Lightning adds its sampler whether or not anything speaks of several devices.
  if (is_unseeded(permute) && permute->how == HOW_SLICE && !trace->of_kind[EVENT_WORLD].count) return;
  if (is_unseeded(permute) && (is_ever_common(trace, permute) || trace_is_written_for_one_rank(trace))) return;
  Claim claim = claim_on(guard_and(trace->guards, shard->guard, permute->guard));
  if (permute->is_in_a_data_set) {
    claim.at_most = SEVERITY_ADVICE;
    claim_assume(trace, &claim, permute->place, "assuming that the data set's index picks from this order");
  }
  if (is_unseeded(permute) && (permute->run || only_shows_its_data(trace)) && is_in_a_sampler(trace, shard)) {
    claim.at_most = SEVERITY_ADVICE;
    claim_assume(trace, &claim, permute->place, "assuming that the ranks' global generators are not in step");
  } else if (is_unseeded(permute))
    claim_lacks(trace, &claim, (Question){EFFECT_SEED, .before = permute, .paths = GUARD_ALWAYS});
  Finding *finding = claim_report(
      trace, out, &claim, permute->subject ? permute->subject->made_at : permute->place,
      permute->how == HOW_SLICE
          ? "each rank splits the data in its own way, so one rank's held-out samples are trained on by the others"
          : "the ranks' shards overlap, and up to 37% of the samples are in none of them");
  if (!finding) return;
  finding->label = is_seeded_by_the_clock(permute) ? "shuffled with a seed from each rank's own clock"
                   : is_unseeded(permute)          ? "shuffled with no common seed"
                                                   : "shuffled with a seed that depends on the rank";
  finding->help = "shuffle with the same seed on every rank";
  if (permute->subject)
    fix_sampler_seed((Repair){trace, out, finding}, permute->subject);
  else
    findings_note(out, finding, shard->place, "each rank takes its part of its own order");
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(shard, trace, EVENT_SHARD) {
    // A rank's own batch is not the data set, and its own files are not the others'.
    if (trace_origins(trace, shard->origins, EVENT_DRAW, false).count ||
        trace_origins(trace, shard->origins, EVENT_SHARD, false).count)
      continue;
    Events orders = trace_origins(trace, shard->origins, EVENT_PERMUTE, false);
    for (unsigned i = 0; i < orders.count; i++) check_order(trace, out, shard, orders.items[i]);
  }
}

const Rule rank_dependent_shuffle = {
    .name = "rank-dependent-shuffle",
    .family = "data",
    .summary = "Ranks shuffle differently before they take their shards",
    .severity = SEVERITY_WARNING,
    .check = check,
};
