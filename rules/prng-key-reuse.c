#include "rules/claim.h"

static bool is_a_draw(const Event *sample) {
  return sample->subject && !sample->how && sample->used_in_training != GUARD_NEVER;
}

// What is drawn before the loop initialises, or makes data.
static bool is_in_a_step(const Trace *trace, const Event *sample) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->run != sample->run || backward->index < sample->index) continue;
    if (!backward->pass && backward->run) return true;
    // A rollout has a loop of its own, beside that of the updates.
    for (const Pass *pass = sample->pass; pass; pass = pass->outer)
      if (pass_within(backward->pass, pass)) return true;
  }
  return false;
}

// Where paths with different keys have merged, we may have lost which key goes with which path.
static bool has_other_keys(const Trace *trace, const Event *sample) {
  EACH_EVENT(other, trace, EVENT_SAMPLE) {
    if (other->pass == sample->pass && other->how == sample->how && other->subject != sample->subject &&
        event_same_site(other, sample))
      return true;
  }
  return false;
}

// Two passes for one step, as for sharpness or an attack, are meant to see the same noise. So are two trainings.
static bool are_in_two_steps(const Trace *trace, const Event *first, const Event *again) {
  EACH_EVENT(start, trace, EVENT_SAMPLE) {
    if (start->how == HOW_START && start->index > first->index && start->index < again->index) return false;
  }
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->index > first->index && step->index < again->index) return true;
  }
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->index > first->index && backward->index < again->index) return !trace->of_kind[EVENT_STEP].count;
  }
  return true;
}

static void check_pair(Trace *trace, Findings *out, const Event *first, const Event *again) {
  bool is_next_step = event_same_site(first, again);
  // A key that we did not see being made may be a field that unseen code moves on.
  if (first->pass != again->pass && (!is_next_step || again->depends & DEPENDS_UNSEEN ||
                                     !trace_origins(trace, again->origins, EVENT_SAMPLE, false).count))
    return;
  if (is_next_step &&
      (first->pass == again->pass || has_other_keys(trace, again) || !are_in_two_steps(trace, first, again)))
    return;
  if (!is_next_step &&
      (first->when == GUARD_NEVER || again->when == GUARD_NEVER || place_same(first->place, again->place)))
    return;
  Claim claim = claim_on(guard_and(trace->guards, first->guard, again->guard));
  claim.cause = again->place;
  Finding *finding = claim_report(trace, out, &claim, again->place,
                                  is_next_step ? "every step draws the same numbers here"
                                               : "two draws get the same random bits, so they are not independent");
  if (!finding) return;
  finding->label = is_next_step ? "this key never changes" : "this key has been used already";
  finding->help = is_next_step ? "split the key in each step and keep the other half, or fold the step into it"
                               : "give each draw a key of its own, from `jax.random.split`";
  if (!is_next_step) findings_note(out, finding, first->place, "the first draw");
}

// Two statements of one call in the training loop. What they draw may reach the loss by way of a replay buffer.
static bool draw_side_by_side(Trace *trace, const Event *first, const Event *again) {
  if (first->how || again->how || !again->pass || first->pass != again->pass || first->calls != again->calls ||
      event_same_site(first, again))
    return false;
  // A preview shows two models on the same noise.
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->used_in_training == GUARD_NEVER && origins_hold(trace, forward->origins, again)) return false;
  }
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->index > again->index && pass_within(backward->pass, again->pass)) return true;
  }
  return false;
}

static bool is_a_split(const Event *sample) { return sample->subject && sample->how == HOW_SLICE; }

// Only within one call of a function, where it is plain that both results are wanted.
static void check_split(Trace *trace, Findings *out, const Event *again) {
  EACH_EVENT(first, trace, EVENT_SAMPLE) {
    if (first == again) break;
    if (!is_a_split(first) || first->subject != again->subject || first->run != again->run ||
        first->pass != again->pass || !first->statement || !again->statement ||
        first->statement->outer != again->statement->outer || place_same(first->place, again->place) ||
        first->calls != again->calls)
      continue;
    Claim claim = claim_on(guard_and(trace->guards, first->guard, again->guard));
    claim.cause = again->place;
    Finding *finding = claim_report(trace, out, &claim, again->place,
                                    "two splits of one key give the same keys, so their draws are not independent");
    if (!finding) continue;
    finding->label = "this key has been split already";
    finding->help = "split a part of the first result instead";
    findings_note(out, finding, first->place, "the first split");
  }
}

// As after `_, key = split(rng)` in the training loop, whatever is drawn with the keys.
static void check_split_of_one_key(Trace *trace, Findings *out, const Event *again) {
  if (!again->pass || !again->pass->number || again->depends & DEPENDS_UNSEEN || has_other_keys(trace, again) ||
      !trace_origins(trace, again->origins, EVENT_SAMPLE, false).count)
    return;
  EACH_EVENT(first, trace, EVENT_SAMPLE) {
    if (first == again) return;
    if (!is_a_split(first) || first->subject != again->subject || !first->pass ||
        first->pass->loop != again->pass->loop || first->pass == again->pass || !event_same_site(first, again) ||
        !is_in_a_step(trace, first) || !are_in_two_steps(trace, first, again))
      continue;
    Claim claim = claim_on(guard_and(trace->guards, first->guard, again->guard));
    claim.cause = again->place;
    Finding *finding = claim_report(trace, out, &claim, again->place, "every step gets the same keys here");
    if (!finding) return;
    finding->label = "this key never changes";
    finding->help = "keep one part of the split in its place, or fold the step into it";
    return;
  }
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(sample, trace, EVENT_SAMPLE) {
    // Several evaluations may be meant to have the same luck.
    if (is_a_split(sample) && (sample->calls || sample->run) && !thing_named(sample->subject, NAMES_VALIDATION))
      check_split(trace, out, sample);
  }
  unsigned found = out->list.count;
  EACH_EVENT(again, trace, EVENT_SAMPLE) {
    if (!again->subject || again->how) continue;
    bool trains = is_a_draw(again) && is_in_a_step(trace, again);
    EACH_EVENT(first, trace, EVENT_SAMPLE) {
      if (first == again) break;
      if (first->subject != again->subject || first->run != again->run) continue;
      if ((trains && is_a_draw(first) && is_in_a_step(trace, first)) || draw_side_by_side(trace, first, again))
        check_pair(trace, out, first, again);
    }
  }
  // A finding at a draw says more.
  if (out->list.count > found) return;
  EACH_EVENT(sample, trace, EVENT_SAMPLE) {
    if (is_a_split(sample) && !thing_named(sample->subject, NAMES_VALIDATION))
      check_split_of_one_key(trace, out, sample);
  }
}

const Rule prng_key_reuse = {
    .name = "prng-key-reuse",
    .family = "randomness",
    .summary = "One JAX key gives the numbers of two draws, or of every step",
    .severity = SEVERITY_WARNING,
    .check = check,
};
