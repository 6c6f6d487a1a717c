// The line "data": which samples each rank gets, and in what order.
#include "recipe/facts.h"

static bool goes_with(Study *study, const Event *event, const Event *draw) {
  return event->index < draw->index && study_may(study, event) && study_meets(study, event->guard, draw->guard);
}

// Whether the events of `cover` happen in every launch that makes this draw.
static bool covers(Study *study, Guard cover, const Event *draw) {
  Guards *guards = study->trace->guards;
  return guard_implies(guards, guard_and(guards, study->paths, study_launches(study, draw->guard)), cover);
}

// The launches in which the loader goes through all of its data set.
static Guard swept_in(Study *study, const Event *draw) {
  Guard swept = GUARD_NEVER;
  EACH_EVENT(sweep, study->trace, EVENT_SWEEP) {
    if (sweep->subject == draw->subject && !sweep->other && goes_with(study, sweep, draw))
      swept = guard_or(study->trace->guards, swept, study_launches(study, sweep->guard));
  }
  return swept;
}

// As with a constant, or the rank within one of several machines.
static bool is_told_another_rank(const Study *study, const Event *shard) {
  EACH_EVENT(identify, study->trace, EVENT_IDENTIFY) {
    const Thing *rank = identify->amount;
    if (identify->how == HOW_SHARD && identify->index == shard->index + 1 && rank &&
        (rank->is_constant || (rank->extent == EXTENT_MACHINE && study->sizes.machines != 1)))
      return true;
  }
  return false;
}

// The launches in which the draw is from a shard.
static Guard sharded_in(Study *study, const Event *draw) {
  Trace *trace = study->trace;
  Guard split = GUARD_NEVER, doubted = GUARD_NEVER, swept = swept_in(study, draw);
  EACH_EVENT(shard, trace, EVENT_SHARD) {
    bool is_of_loader = thing_within(shard->subject, draw->subject, true) || origins_hold(trace, draw->origins, shard);
    if (!is_of_loader || !goes_with(study, shard, draw)) continue;
    Guard own = study_launches(study, shard->guard);
    if (is_told_another_rank(study, shard)) doubted = guard_or(trace->guards, doubted, own);
    // A sampler may be made in every launch, and given to the loader only in some.
    if (shard->subject && shard->subject != draw->subject) own = guard_without(trace->guards, own, swept);
    split = guard_or(trace->guards, split, own);
  }
  return guard_without(trace->guards, split, doubted);
}

Answer data_is_split(Study *study, const Event *draw) {
  Trace *trace = study->trace;
  Answer told = fact_truth(fact_about(study, "split", draw->subject));
  if (told != ANSWER_UNKNOWN) return told;
  // A mapped function gives each device its own part of a machine's batch.
  if (trace_splits_batches(trace) && study->sizes.machines == 1 && draw->used_in_training != GUARD_NEVER)
    return ANSWER_YES;
  EACH_EVENT(sweep, trace, EVENT_SWEEP) {
    // The data set ignores the index, so the sampler decides nothing.
    if (sweep->how == HOW_OTHER && sweep->subject == draw->subject && goes_with(study, sweep, draw))
      return ANSWER_UNKNOWN;
  }
  Guard split = sharded_in(study, draw), swept = swept_in(study, draw);
  if (split != GUARD_NEVER) return covers(study, split, draw) ? ANSWER_YES : ANSWER_UNKNOWN;
  bool is_whole = swept != GUARD_NEVER && covers(study, swept, draw) && !study_escape(study, draw->subject) &&
                  !trace_splits_batches(trace);
  return is_whole ? ANSWER_NO : ANSWER_UNKNOWN;
}

static bool is_driven_by_engine(Study *study, const Event *draw) {
  EACH_EVENT(wrap, study->trace, EVENT_WRAP) {
    if (wrap->how == HOW_ENGINE && wrap->subject == draw->subject && goes_with(study, wrap, draw)) return true;
  }
  return false;
}

static const char NEW_ORDER[] = "a new order each epoch", SAME_ORDER[] = "the same order each epoch";

// As `epoch // 2` does.
static bool may_repeat(const Thing *number, unsigned depth) {
  if (!number || !(number->depends & DEPENDS_LOOP) || !depth) return false;
  return number->arithmetic == 'f' || number->operation == '%' || may_repeat(number->operands[0], depth - 1) ||
         may_repeat(number->operands[1], depth - 1);
}

static const char *order_between(Study *study, const Event *first, const Event *again) {
  enum { DEEPEST_OPERAND = 4 };
  if (!first->amount || !again->amount || may_repeat(again->amount, DEEPEST_OPERAND)) return NULL;
  if (!number_same(first->amount, again->amount)) return again->amount->depends & DEPENDS_LOOP ? NEW_ORDER : NULL;
  if (again->how == HOW_IN_PLACE) return NEW_ORDER;
  Question question = {EFFECT_RESEED, again->subject, .after = first, .before = again, .paths = again->guard};
  return !again->subject->varies && trace_ask(study->trace, question).happened == HAPPENED_NO ? SAME_ORDER : NULL;
}

// Of a sampler that shuffles by a number. NULL unless all pairs of epochs agree.
static const char *order_of_sampler(Study *study, const Event *draw, Guard *shuffles) {
  enum { MOST_SHUFFLES = 32 };
  Events found = {0};
  EACH_EVENT(shuffle, study->trace, EVENT_SHUFFLE) {
    if (found.count < MOST_SHUFFLES && thing_within(shuffle->subject, draw->subject, true) && study_may(study, shuffle))
      PUSH(study->arena, found, shuffle);
  }
  *shuffles = GUARD_NEVER;
  for (unsigned i = 0; i < found.count; i++)
    *shuffles = guard_or(study->trace->guards, *shuffles, study_launches(study, found.items[i]->guard));
  const char *order = NULL;
  bool repeats = false;
  for (unsigned i = 0; i < found.count; i++) {
    for (unsigned j = 0; j < i; j++) {
      const Event *first = found.items[j], *again = found.items[i];
      if (!event_same_site(first, again) || !events_in_two_passes(first, again) ||
          !study_meets(study, first->guard, again->guard))
        continue;
      const char *own = order_between(study, first, again);
      if (!own || (repeats && own != order)) return "shuffled";
      order = own;
      repeats = true;
    }
  }
  return order ? order : "shuffled";
}

typedef struct {
  Guard yes, no, unknown;
} Shuffling;

// What the loader and its samplers were told.
static Shuffling shuffling_of(Study *study, const Event *draw) {
  Guards *guards = study->trace->guards;
  Guard launches = guard_and(guards, study->paths, study_launches(study, draw->guard));
  Shuffling told = {0};
  for (unsigned i = 0; i < study->trace->given.facts.count; i++) {
    const Fact *fact = &study->trace->given.facts.items[i];
    bool overrules = fact->topic == name_of("shuffled on ranks") && study->sizes.ranks != 1;
    if ((fact->topic != name_of("shuffled") && !overrules) || !thing_within(fact->subject, draw->subject, true) ||
        !study_meets(study, fact->guard, draw->guard))
      continue;
    Guard own = guard_and(guards, launches, study_launches(study, fact->guard));
    // A later word on the loader itself takes the place of the earlier ones.
    if (fact->subject == draw->subject)
      told = (Shuffling){guard_without(guards, told.yes, own), guard_without(guards, told.no, own),
                         guard_without(guards, told.unknown, own)};
    Guard *side = fact_truth(fact) == ANSWER_YES ? &told.yes : fact_truth(fact) == ANSWER_NO ? &told.no : &told.unknown;
    *side = guard_or(guards, *side, own);
  }
  return told;
}

static const char *order_of(Study *study, const Event *draw) {
  Shuffling told = shuffling_of(study, draw);
  if (told.unknown != GUARD_NEVER) return NULL;
  if (told.no != GUARD_NEVER)
    return told.yes == GUARD_NEVER && covers(study, told.no, draw) ? "the loader does not shuffle" : NULL;
  Guard by_sampler;
  const char *order = order_of_sampler(study, draw, &by_sampler);
  if (!covers(study, guard_or(study->trace->guards, told.yes, by_sampler), draw)) return NULL;
  return by_sampler != GUARD_NEVER && !is_driven_by_engine(study, draw) ? order : NEW_ORDER;
}

// The setting that decides whether the one loader is split; or NULL.
static const char *splitting_setting(Study *study) {
  const Event *draw = study->draws.items[0];
  for (unsigned i = 1; i < study->draws.count; i++)
    if (study->draws.items[i]->subject != draw->subject) return NULL;
  return defaults_open_setting(&study->defaults,
                               guard_simplify(study->trace->guards, sharded_in(study, draw), study->paths));
}

static bool is_in_reading_for_training(const Event *event) {
  bool reads = false;
  for (const CallSite *call = event->calls; call; call = call->caller) {
    Conventions named = conventions_of_callee(call->node) | conventions_of_iterator(call->node);
    if (means_validation(named)) return false;
    reads |= (named & (NAMES_LOADER | NAMES_BATCH)) != 0;
  }
  return reads;
}

// A reader of the program's own, whose position starts at the rank and moves on by their number; or NULL.
static const Event *stride_by_rank(Study *study) {
  EACH_EVENT(identify, study->trace, EVENT_IDENTIFY) {
    if (identify->how == HOW_SHARD && identify->amount && identify->amount->extent == EXTENT_JOB &&
        study_may(study, identify) && study_must(study, identify->guard) && is_in_reading_for_training(identify))
      return identify;
  }
  return NULL;
}

RecipeLine data_line(Study *study) {
  RecipeLine line = {.place = study->backwards.items[0]->place};
  const Event *stride = study->draws.count || study->is_alone ? NULL : stride_by_rank(study);
  if (stride) return (RecipeLine){.text = "split over the ranks", .is_known = true, .place = stride->place};
  if (!study->draws.count) {
    line_say(study, &line, "unknown: no loader was seen to feed each step");
    return line;
  }
  const Event *first = study->draws.items[0];
  line.place = first->how != HOW_UNSEEN && first->subject ? first->subject->made_at : first->place;
  Answer split = data_is_split(study, first);
  const char *order = order_of(study, first);
  for (unsigned i = 1; i < study->draws.count; i++) {
    if (data_is_split(study, study->draws.items[i]) != split) split = ANSWER_UNKNOWN;
    if (order_of(study, study->draws.items[i]) != order) order = NULL;
  }
  for (unsigned i = 0; i < study->backwards.count; i++)
    if (split == ANSWER_NO && study->backwards.items[i]->depends & (DEPENDS_RANK | DEPENDS_RANK_SLICE))
      split = ANSWER_UNKNOWN;
  // With neither a step nor a split in sight, this may not be the loader that trains.
  if (!study->steps.count && split != ANSWER_YES) order = NULL, split = ANSWER_UNKNOWN;
  line.is_known = study->is_alone ? order != NULL : split != ANSWER_UNKNOWN;
  const char *setting = line.is_known || study->is_alone || !study->steps.count ? NULL : splitting_setting(study);
  if (setting) line.is_known = true, line_say(study, &line, "split over the ranks, depending on `%s`", setting);
  if (!study->is_alone && split != ANSWER_UNKNOWN)
    line_say(study, &line, "%s", split == ANSWER_YES ? "split over the ranks" : "not split: each rank reads all of it");
  if (order) line_say(study, &line, "%s", order);
  if (!line.is_known)
    line_say(study, &line, "%s",
             order ? "how the ranks share it is unknown" : "unknown: how the loader picks samples was not seen");
  return line;
}
