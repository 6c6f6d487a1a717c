// The line "rate": the learning rate before any schedule, how it depends on the ranks, and the optimizer.
#include "recipe/facts.h"

typedef VECTOR(const Thing *) Rates;

// A schedule may stand where a number would.
static const Thing *peak_of(Study *study, const Thing *rate) {
  const Fact *peak = fact_about(study, "schedule rate", rate);
  return peak ? peak->value : rate;
}

static void add_rate(Study *study, Rates *rates, const Thing *rate) {
  rate = peak_of(study, rate);
  Number number = number_of(study->sizes, rate);
  for (unsigned i = 0; i < rates->count; i++)
    if (rates->items[i] == rate || numbers_equal(number_of(study->sizes, rates->items[i]), number)) return;
  PUSH(study->arena, *rates, rate);
}

// Returns false unless each one is a steady number.
static bool rates_at_step(Study *study, const Event *step, Rates *rates) {
  bool found = false;
  EACH_EVENT(rate, study->trace, EVENT_RATE) {
    if (rate->subject != step->subject || rate->statement != step->statement || !pass_within(step->pass, rate->pass) ||
        !study_may(study, rate) || !study_meets(study, rate->guard, step->guard))
      continue;
    if (!rate->amount || rate->amount->depends & DEPENDS_LOOP ||
        number_of(study->sizes, peak_of(study, rate->amount)).is_lost)
      return false;
    add_rate(study, rates, rate->amount);
    found = true;
  }
  return found;
}

// Many optimizers that a setting picks from are blurred into one, which holds them.
static bool rates_as_made(Study *study, const Thing *optimizer, Rates *rates) {
  bool found = false;
  for (unsigned i = 0; i < study->trace->given.facts.count; i++) {
    const Fact *fact = &study->trace->given.facts.items[i];
    if (fact->topic != name_of("rate") ||
        (fact->subject != optimizer && (optimizer->constructed || !thing_within(fact->subject, optimizer, false))) ||
        !guard_meets(study->trace->guards, study->paths, study_launches(study, fact->guard)))
      continue;
    add_rate(study, rates, fact->value);
    found = true;
  }
  return found;
}

bool rate_is_as_made(const Study *study, const Event *rate) {
  for (unsigned i = 0; i < study->trace->given.facts.count; i++) {
    const Fact *fact = &study->trace->given.facts.items[i];
    if (fact->topic == name_of("rate") && fact->subject == rate->subject && number_same(fact->value, rate->amount))
      return true;
  }
  return false;
}

// As in `0.1 if world_size < 16 else 0.2`.
static bool is_chosen_by_world(const Study *study, const Thing *rate) {
  Trace *trace = study->trace;
  Guard taken = GUARD_NEVER, others = GUARD_NEVER;
  EACH_EVENT(event, trace, EVENT_RATE) {
    if (event->statement != study->steps.items[0]->statement) continue;
    Guard *side = event->amount == rate ? &taken : &others;
    *side = guard_or(trace->guards, *side, guard_keep(trace->guards, event->guard, DEPENDS_WORLD));
  }
  return taken != GUARD_NEVER && others != GUARD_NEVER && taken != others;
}

static const char *growth_text(const Study *study, const Thing *rate) {
  Sizes sizes = study->sizes;
  sizes.ranks = 0;
  Number number = number_of(sizes, rate);
  int halves = number_world_halves(number);
  if (study->is_alone || number.is_lost || number.depends & ~(unsigned)DEPENDS_CONFIG) return "";
  if (!halves)
    return rate->depends & DEPENDS_WORLD || is_chosen_by_world(study, rate) ? "" : ", the same for any number of ranks";
  if (!study->sizes.ranks) return "";
  return halves == WHOLE ? ", in proportion to the ranks"
         : halves == 1   ? ", with the root of the ranks"
                         : ", which changes with the ranks";
}

static void say_rates(Study *study, RecipeLine *line, Rates rates, const char *start) {
  enum { MOST_LISTED = 3 };
  Arena *arena = study->arena;
  Strings texts = {0};
  Number least = number_of(study->sizes, rates.items[0]), most = least;
  bool are_plain = true;
  for (unsigned i = 0; i < rates.count; i++) {
    Number number = number_of(study->sizes, rates.items[i]);
    if (number.is_lost) return;
    texts_add(arena, &texts, number_text(arena, number));
    are_plain &= number_is_plain(number);
    if (number.coefficient < least.coefficient) least = number;
    if (number.coefficient > most.coefficient) most = number;
  }
  line->is_known = true;
  if (texts.count > MOST_LISTED && !are_plain) {
    line_rests_on(line, least);
    line_say(study, line, "%s%s and %u more, by group or path", start, texts.items[0], texts.count - 1);
    return;
  }
  line->brief = texts.count > MOST_LISTED
                    ? arena_format(arena, "%s to %s", number_text(arena, least), number_text(arena, most))
                    : texts_joined(arena, texts, " or ");
  if (rates.count == 1)
    line_figure(study, line, "rate", least);
  else
    line_rests_on(line, most);
  line_say(study, line, "%s%s%s", start, line->brief,
           rates.count == 1 ? growth_text(study, rates.items[0]) : ", by group or path");
}

static const char *name_of_optimizer(Study *study, const Thing *optimizer) {
  const Fact *fact = fact_about(study, "optimizer", optimizer);
  if (!fact || fact_text(fact)) return fact_text(fact);
  // It is then a class, or a setting with no default.
  return fact->value->depends & (DEPENDS_CONFIG | DEPENDS_UNSEEN) ? NULL : fact->value->label;
}

RecipeLine rate_line(Study *study) {
  RecipeLine line = {0};
  Rates stepped = {0}, made = {0};
  Strings names = {0};
  bool is_steady = true, all_named = true, all_made = true;
  for (unsigned i = 0; i < study->steps.count; i++) {
    const Thing *optimizer = study->steps.items[i]->subject;
    if (!i) line.place = optimizer->made_at.source ? optimizer->made_at : study->steps.items[i]->place;
    is_steady &= rates_at_step(study, study->steps.items[i], &stepped);
    all_made &= rates_as_made(study, optimizer, &made);
    const char *name = name_of_optimizer(study, optimizer);
    all_named &= name && *name;
    if (name) texts_add(study->arena, &names, name);
  }
  const Fact *told = fact_about(study, "engine rate", NULL);
  if (told && study->steps.count) {
    stepped = (Rates){0};
    add_rate(study, &stepped, told->value);
    is_steady = true;
  }
  if (facts_switch(study, "rescales") != ANSWER_NO) is_steady = false;
  if (is_steady && stepped.count) say_rates(study, &line, stepped, "");
  if (!line.text && all_made && made.count) say_rates(study, &line, made, "made with ");
  if (!line.text)
    line_say(study, &line, "unknown: %s was not seen", study->steps.count ? "the optimizer's rate" : "the optimizer");
  enum { MOST_NAMES = 3 };
  if (all_named && names.count && names.count <= MOST_NAMES)
    line_say(study, &line, "%s", texts_joined(study->arena, names, " or "));
  if (study->other_optimizers)
    line_say(study, &line, "%u more optimizer%s", study->other_optimizers, study->other_optimizers > 1 ? "s" : "");
  return line;
}
