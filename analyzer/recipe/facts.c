#include "recipe/facts.h"

static bool say_the_same(const Fact *a, const Fact *b) {
  return a->value == b->value || (a->constant && b->constant && a->constant->kind == b->constant->kind &&
                                  a->constant->number == b->constant->number && a->constant->text == b->constant->text);
}

// Also gives the paths of the training on which none holds.
static Facts latest(Study *study, const char *topic, const Thing *of, Guard *open) {
  Trace *trace = study->trace;
  Name name = name_of(topic);
  Facts found = {0};
  *open = study->paths;
  for (unsigned i = trace->given.facts.count; i-- && *open != GUARD_NEVER;) {
    const Fact *fact = &trace->given.facts.items[i];
    if (fact->topic != name || (of && fact->subject != of) || (fact->run && fact->run != study->run)) continue;
    Guard holds = study_launches(study, fact->guard);
    if (!guard_meets(trace->guards, *open, holds)) continue;
    *open = guard_without(trace->guards, *open, holds);
    unsigned at = 0;
    while (at < found.count && !say_the_same(found.items[at], fact)) at++;
    if (at == found.count) PUSH(trace->arena, found, fact);
  }
  return found;
}

Facts facts_about(Study *study, const char *topic, const Thing *of) { return latest(study, topic, of, &(Guard){0}); }

static Guard launches_using(Study *study, Events events, const Thing *thing) {
  Guard used = GUARD_NEVER;
  for (unsigned i = 0; i < events.count; i++)
    if (thing == events.items[i]->subject)
      used = guard_or(study->trace->guards, used, study_launches(study, events.items[i]->guard));
  return used;
}

const Fact *fact_about(Study *study, const char *topic, const Thing *of) {
  Guard open;
  Facts found = latest(study, topic, of, &open);
  if (found.count != 1) return NULL;
  // What is said of an object need hold only where that is used.
  Guards *guards = study->trace->guards;
  Guard used = of ? guard_or(guards, launches_using(study, study->draws, of), launches_using(study, study->steps, of))
                  : GUARD_ALWAYS;
  return guard_meets(guards, open, used) ? NULL : found.items[0];
}

const Datum *fact_value(const Fact *fact) { return fact->constant ? fact->constant : setting_value(fact->value); }

const char *fact_text(const Fact *fact) {
  const Datum *value = fact ? fact_value(fact) : NULL;
  return value && value->kind == DATUM_TEXT ? value->text : NULL;
}

Answer fact_truth(const Fact *fact) {
  const Datum *value = fact ? fact_value(fact) : NULL;
  if (!value || value->kind == DATUM_LIST || value->kind == DATUM_TABLE) return ANSWER_UNKNOWN;
  return value->number != 0 || (value->text && *value->text) ? ANSWER_YES : ANSWER_NO;
}

Answer facts_switch(Study *study, const char *topic) {
  Facts found = facts_about(study, topic, NULL);
  Answer answer = ANSWER_NO;
  for (unsigned i = 0; i < found.count; i++) {
    Answer own = fact_text(found.items[i]) == name_of("no") ? ANSWER_NO : fact_truth(found.items[i]);
    answer = !i || own == answer ? own : ANSWER_UNKNOWN;
  }
  return answer;
}

Number fact_number(const Study *study, const Fact *fact) {
  return fact ? number_of(study->sizes, fact->value) : number_lost();
}

void line_rests_on_fact(RecipeLine *line, const Fact *fact) {
  const Datum *value = fact->constant ? NULL : setting_value(fact->value);
  if (!line->place.source) line->place = fact->place;
  if (value) line_rests_on(line, (Number){.basis = basis_of(value), .place = value->place});
}
