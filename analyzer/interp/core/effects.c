// A call that the budget refuses counts as unseen code, but we know more of it than of a library's.
#include "interp/core/core.h"
#include "trace/absence.h"

enum { LEARNED_EFFECTS = EFFECT_RESEED + 1 };

static bool loses_an_object(const Event *escape) {
  const Thing *given = escape->subject;
  return given ? given->tracked || given->is_network || given->constructed : escape->how == HOW_ANYTHING;
}

void effects_note_event(Machine *m, const Event *event) {
  if (event->kind == EVENT_MODE) m->affected_at[EFFECT_MODE] = m->steps;
  if (event->kind == EVENT_CLEAR || event->kind == EVENT_SCALE) m->affected_at[EFFECT_CLEAR] = m->steps;
  if (event->kind != EVENT_ESCAPE || !loses_an_object(event)) return;
  for (Effect effect = 0; (int)effect < LEARNED_EFFECTS; effect++)
    if (escape_may_have(event, effect)) m->affected_at[effect] = m->steps;
}

void effects_note_field(Machine *m, Name name) {
  if (conventions_of(name) & NAMES_ORDER) m->affected_at[EFFECT_RESEED] = m->steps;
}

void effects_learn(Machine *m, const Value *function, unsigned long from_step) {
  unsigned *ruled_out = map_get(&m->effects, function->closure.function);
  if (!ruled_out) {
    ruled_out = arena_copy(m->arena, &(unsigned){(1U << LEARNED_EFFECTS) - 1}, sizeof *ruled_out);
    map_put(m->arena, &m->effects, function->closure.function, ruled_out);
  }
  for (Effect effect = 0; (int)effect < LEARNED_EFFECTS; effect++)
    if (m->affected_at[effect] > from_step) *ruled_out &= ~(1U << effect);
}

unsigned effects_ruled_out_for(Machine *m, const Value *function) {
  // These are wide enough to catch a call of another function that has the effect.
  static const char *const words[LEARNED_EFFECTS] = {
      [EFFECT_MODE] = "train|eval|valid|test|_mode(|freez|epoch|hook|allback",
      [EFFECT_CLEAR] = "grad|optim|step|update|backward|train|hook|allback",
      [EFFECT_RESEED] = "epoch|seed|shuffle|ampler|oader|train|reset|hook|allback",
  };
  const unsigned *learned = map_get(&m->effects, function->closure.function);
  if (learned) return *learned;
  unsigned ruled_out = 0;
  for (Effect effect = 0; (int)effect < LEARNED_EFFECTS; effect++)
    ruled_out |= (unsigned)!function_mentions(m, function, words[effect]) << effect;
  return ruled_out;
}
