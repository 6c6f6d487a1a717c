#include "rules/claim.h"
#include "rules/fixes.h"

static bool is_same_sampler(const Event *a, const Event *b) {
  return a->subject == b->subject || (place_same(a->subject->made_at, b->subject->made_at) && a->other == b->other);
}

// The pass, around `again`, of the loop whose earlier pass holds `first`; or NULL.
static const Pass *repeating_pass(const Event *first, const Event *again) {
  for (const Pass *later = again->pass; later; later = later->outer)
    for (const Pass *earlier = first->pass; earlier; earlier = earlier->outer)
      if (earlier->loop == later->loop && earlier != later) return later;
  return NULL;
}

static bool gives_same_order(const Event *first, const Event *again) {
  // Shuffling a shuffled list gives a new order, whatever the seed.
  if (again->how == HOW_IN_PLACE && first->other == again->other) return false;
  return first->amount && number_same(first->amount, again->amount);
}

// The first batch that is drawn in this order, or NULL.
static const Event *first_draw(Trace *trace, const Event *shuffle) {
  EACH_EVENT(draw, trace, EVENT_DRAW) {
    if (draw->index > shuffle->index && thing_within(shuffle->subject, draw->subject, true) &&
        guard_meets(trace->guards, draw->guard, shuffle->guard))
      return draw;
  }
  return NULL;
}

// A loop that only draws is skipping what an earlier run has done.
static bool is_used(const Trace *trace, const Event *draw) {
  const Pass *pass = draw->pass;
  while (pass && pass->loop->is_eager) pass = pass->outer;
  return !pass || pass_works_after(trace, pass, draw);
}

static bool is_drawn_to_validate(const Event *draw) {
  for (const CallSite *call = draw->calls; call && draw->used_in_training == GUARD_NEVER; call = call->caller)
    if (means_validation(conventions_of_callee(call->node))) return true;
  return false;
}

static bool feeds_training(Trace *trace, const Event *first, Guard guard) {
  // The step itself may be out of sight.
  if (first->goes_to_training) return true;
  if (is_used(trace, first) && thing_named(first->subject, NAMES_TRAINING) &&
      !thing_named(first->subject, NAMES_VALIDATION) && !is_drawn_to_validate(first))
    return true;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (first->pass && pass_within(backward->pass, first->pass) && guard_meets(trace->guards, guard, backward->guard))
      return true;
  }
  // Its last batch may only seem to reach the next epoch, through a variable that both loops use.
  bool is_named_so = means_validation(conventions_of(first->subject->label));
  if ((is_named_so || is_drawn_to_validate(first)) && first->pass && !first->pass->loop->is_eager) return false;
  EACH_EVENT(draw, trace, EVENT_DRAW) {
    if (event_same_site(draw, first) && draw->subject == first->subject &&
        guard_meets(trace->guards, guard, draw->used_in_training))
      return true;
  }
  return false;
}

static bool repeats_an_order(const Trace *trace, const Event *shuffle, const Pass *earlier_pass) {
  EACH_EVENT(earlier, trace, EVENT_SHUFFLE) {
    if (earlier->pass == earlier_pass && is_same_sampler(earlier, shuffle) && gives_same_order(earlier, shuffle))
      return true;
  }
  return false;
}

// Where the sampler gets a new order in the same pass, by this statement or by another.
static Guard reseeded_paths(Trace *trace, const Event *first, const Event *again) {
  Guard reseeded = GUARD_NEVER;
  EACH_EVENT(other, trace, EVENT_SHUFFLE) {
    // One statement may make the sampler of each phase, and we lose which of them trains.
    bool is_alike = other->subject == again->subject ||
                    (other->subject && place_same(other->subject->made_at, again->subject->made_at) &&
                     event_same_site(other, again) && other->amount && !other->amount->is_constant &&
                     !guard_meets(trace->guards, other->guard, again->guard));
    if (is_alike && other->pass == again->pass && !repeats_an_order(trace, other, first->pass))
      reseeded = guard_or(trace->guards, reseeded, other->guard);
  }
  return reseeded;
}

static bool is_driven_by_engine(const Trace *trace, const Thing *sampler) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_ENGINE && thing_within(sampler, wrap->subject, false)) return true;
  }
  return false;
}

static bool is_ever_given_an_epoch(const Trace *trace, const Event *again) {
  EACH_EVENT(shuffle, trace, EVENT_SHUFFLE) {
    if (shuffle->subject == again->subject && shuffle->pass == again->pass && shuffle->amount &&
        shuffle->amount->depends & DEPENDS_LOOP)
      return true;
  }
  return false;
}

// The same positions then hold other samples.
static bool has_its_data_dealt_anew(const Trace *trace, const Event *first, const Event *again) {
  EACH_EVENT(shuffle, trace, EVENT_SHUFFLE) {
    if (shuffle->index > first->index && shuffle->index < again->index && again->other && shuffle->amount &&
        shuffle->amount->depends & DEPENDS_LOOP && thing_within(shuffle->subject, again->other, true))
      return true;
  }
  return false;
}

static void check_pair(Trace *trace, Findings *out, const Event *first, const Event *again) {
  Guards *guards = trace->guards;
  const Pass *epoch = repeating_pass(first, again);
  Guard guard = guard_and(guards, first->guard, again->guard);
  const Event *draw = first_draw(trace, again);
  if (!draw || (!epoch->loop->is_eager && !draw->goes_to_training && !pass_works_after(trace, epoch, again))) return;
  if (!feeds_training(trace, draw, guard)) return;
  // We ran the whole generator at once; the program sets the epoch between its items.
  if (epoch->loop->is_eager && again->subject->varies && again->how != HOW_REPLAYED && again->how != HOW_PERSISTENT)
    return;
  if (is_driven_by_engine(trace, again->subject) || trace_starts_afresh(trace, NULL, first, again) ||
      has_its_data_dealt_anew(trace, first, again))
    return;
  // Where each epoch is set, starting over in an exception's handler is a fallback for a wrong count of batches.
  bool is_fallback = guard_deny(guards, again->guard, DEPENDS_RAISED) == GUARD_NEVER;
  // So is starting over when a count has run out.
  bool is_by_count =
      guard_depends(guards, guard_simplify(guards, again->guard, epoch->path)) & DEPENDS_LOOP && !again->how;
  if ((is_fallback || (is_by_count && again->amount->depends & DEPENDS_LOOP)) && is_ever_given_an_epoch(trace, again))
    return;
  Claim claim = claim_on(guard);
  claim_lacks(trace, &claim,
              (Question){EFFECT_RESEED, again->subject,
                         .after = (is_fallback || is_by_count) && epoch->outer ? NULL : first, .before = again,
                         .paths = again->guard});
  if (again->other && again->other->constructed && !(again->other->depends & DEPENDS_UNSEEN))
    claim_lacks(trace, &claim,
                (Question){EFFECT_RESEED, again->other, .after = first, .before = again, .paths = again->guard});
  Guard reseeded = reseeded_paths(trace, first, again);
  bool by_rank = reseeded != GUARD_NEVER;
  if (by_rank && guard_implies(guards, guard, guard_keep(guards, reseeded, DEPENDS_DIVERGES | DEPENDS_RANK))) return;

  Finding *finding = claim_report(trace, out, &claim, draw->place,
                                  by_rank ? "on some ranks, every epoch draws the samples in the same order"
                                          : "every epoch draws the samples in the same order");
  if (!finding) return;
  finding->label = "drawn from again with no new epoch";
  finding->help =
      by_rank ? "call `set_epoch` on every rank" : "call `sampler.set_epoch(epoch)` at the start of each epoch";
  if (again->how == HOW_SEEDED) {
    finding->label = "filled again, and shuffled with the seed of the last epoch";
    finding->help = "add the epoch to the seed";
    fix_seed_in_c((Repair){trace, out, finding}, first, again);
    return;
  }
  if (again->how == HOW_REPLAYED) {
    finding->label = "`itertools.cycle` keeps the first epoch's batches, and gives them again";
    finding->help = "iterate the loader anew in each epoch, after `set_epoch(epoch)`";
    return;
  }
  if (again->how == HOW_PERSISTENT) {
    finding->label = "its persistent workers keep their copies of the data set, with the first epoch";
    finding->help = "keep the epoch in shared memory, as in `multiprocessing.Value`, or drop `persistent_workers`";
    return;
  }
  if (again->how == HOW_COPIED)
    finding->help = "the loader has a copy of the sampler: call `set_epoch(epoch)` and make the loader in each epoch";
  findings_note(out, finding, again->subject->made_at, "this sampler shuffles by its epoch, which does not change");
  if (epoch->loop->place.source != draw->place.source)
    findings_note(out, finding, epoch->loop->place, "each pass of this loop is an epoch");
  if (again->how != HOW_COPIED) fix_epoch((Repair){trace, out, finding}, first, again);
}

static bool repeats(Trace *trace, const Event *first, const Event *again) {
  return first->subject && gives_same_order(first, again) && is_same_sampler(first, again) &&
         event_same_site(first, again) && repeating_pass(first, again) &&
         guard_meets(trace->guards, first->guard, again->guard);
}

static void check(Trace *trace, Findings *out) {
  // Samplers and epochs with many alternatives give one statement thousands of pairs, which all show the same.
  enum { MOST_PAIRS = 64 };
  Map pairs_by_statement = {0};
  EACH_EVENT(again, trace, EVENT_SHUFFLE) {
    if (!again->subject || !again->place.source) continue;
    const char *statement = again->place.source->text + again->place.span.start;
    unsigned *pairs = map_get(&pairs_by_statement, statement);
    if (!pairs) map_put(trace->arena, &pairs_by_statement, statement, pairs = NEW(trace->arena, unsigned));
    EACH_EVENT(first, trace, EVENT_SHUFFLE) {
      if (first == again || *pairs == MOST_PAIRS) break;
      if (!repeats(trace, first, again)) continue;
      ++*pairs;
      check_pair(trace, out, first, again);
    }
  }
}

const Rule missing_set_epoch = {
    .name = "missing-set-epoch",
    .family = "data",
    .summary = "A distributed sampler gives every epoch the same order",
    .severity = SEVERITY_WARNING,
    .check = check,
};
