// A call that the budget refuses counts as unseen code, but we know more of it than of a library's.
#include "interp/core/core.h"
#include "trace/query.h"

static bool loses_an_object(const Event *escape) {
  const Thing *given = escape->subject;
  return given ? given->tracked || given->is_network || given->constructed : escape->how == HOW_ANYTHING;
}

void effects_note_event(Machine *m, const Event *event) {
  if (event->kind == EVENT_MODE) m->affected_at[EFFECT_MODE] = m->steps;
  if (event->kind == EVENT_CLEAR || event->kind == EVENT_SCALE) m->affected_at[EFFECT_GRADIENTS] = m->steps;
  if (event->kind != EVENT_ESCAPE || !loses_an_object(event)) return;
  for (Effect effect = 0; effect < EFFECT_COUNT; effect++)
    if (escape_may_have(event, effect)) m->affected_at[effect] = m->steps;
}

void effects_note_field(Machine *m, Name name) {
  if (conventions_of(name) & NAMES_ORDER) m->affected_at[EFFECT_ORDER] = m->steps;
}

void effects_learn(Machine *m, const Value *function, unsigned long from_step) {
  unsigned *ruled_out = map_get(&m->effects, function->closure.function);
  if (!ruled_out) {
    ruled_out = arena_copy(m->arena, &(unsigned){ALL_EFFECTS}, sizeof *ruled_out);
    map_put(m->arena, &m->effects, function->closure.function, ruled_out);
  }
  for (Effect effect = 0; effect < EFFECT_COUNT; effect++)
    if (m->affected_at[effect] > from_step) *ruled_out &= ~(1U << effect);
}

unsigned effects_ruled_out_for(Machine *m, const Value *function) {
  // These are wide enough to catch a call of another function that has the effect.
  static const char *const words[EFFECT_COUNT] = {
      [EFFECT_MODE] = "train|eval|valid|test|_mode(|freez|epoch|hook|allback",
      [EFFECT_GRADIENTS] = "grad|optim|step|update|backward|train|hook|allback",
      [EFFECT_ORDER] = "epoch|seed|shuffle|ampler|oader|train|reset|hook|allback",
  };
  const unsigned *learned = map_get(&m->effects, function->closure.function);
  if (learned) return *learned;
  unsigned ruled_out = 0;
  for (Effect effect = 0; effect < EFFECT_COUNT; effect++)
    ruled_out |= (unsigned)!function_mentions(m, function, words[effect]) << effect;
  return ruled_out;
}
