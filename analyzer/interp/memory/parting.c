// What parts the ranks of a C program, beside a test of the rank: their own numbers, and shares of different lengths.
#include "interp/memory/memory.h"

enum { MOST_ORIGINS = 2000 };

bool parting_is_own(Machine *m, Value *number) {
  if (!value_is_data(number) || !(number->thing.depends & DEPENDS_SHARD)) return false;
  // A sum that one rank gathers by hand holds its own part too.
  Clues clues = clues_of(m, number->origins, MOST_ORIGINS);
  for (unsigned i = 0; i < clues.count; i++)
    if (clues.items[i]->kind == CLUE_AGREED && m->pass && pass_within(clues.items[i]->pass, m->pass)) return false;
  return true;
}

// Each activation is compared with something, so only the tests of a loop that holds a collective are looked at.
static bool is_among_collectives(const Machine *m) {
  Events calls = m->trace->of_kind[EVENT_COLLECTIVE];
  for (const Pass *pass = calls.count ? calls.items[calls.count - 1]->pass : NULL; pass && m->pass; pass = pass->outer)
    if (pass->loop == m->pass->loop) return true;
  return false;
}

static bool has_own(Machine *m, Value *value) {
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (value_is_data(value->items.items[i].value) && !(value->items.items[i].value->thing.depends & DEPENDS_SHARD))
      return false;
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (parting_is_own(m, value->items.items[i].value)) return true;
  return parting_is_own(m, value);
}

Guard parting_compare(Machine *m, Operator op, Value *a, Value *b) {
  if (!is_among_collectives(m) || (!has_own(m, a) && !has_own(m, b))) return compare(m, op, a, b);
  return guard_atom(m->guards, DEPENDS_MEMORY | DEPENDS_DATA | DEPENDS_SHARD | DEPENDS_DIVERGES);
}

// As in `n / size + (rank < n % size ? 1 : 0)`, or where the last rank takes the rest.
static bool takes_a_remainder(Machine *m, const Value *stop) {
  enum { BOTH = DEPENDS_RANK | DEPENDS_WORLD };
  for (unsigned i = 0; stop->kind == VALUE_CHOICE && i < stop->items.count; i++) {
    const Guarded *item = &stop->items.items[i];
    if (item->value->thing.depends & DEPENDS_WORLD && guard_keep(m->guards, item->guard, BOTH) != GUARD_ALWAYS)
      return true;
  }
  return false;
}

unsigned parting_of_passes(Machine *m, Value *start, Value *stop, Value *step) {
  if (takes_a_remainder(m, stop)) return DEPENDS_UNEVEN;
  if (!step || !(start->thing.depends & DEPENDS_RANK)) return 0;
  Product stride = product_of(&step->thing);
  // An end that has been trimmed depends on W, and a program that takes the remainder may well refuse one.
  Inputs end = {0};
  inputs_add(m, &end, stop);
  if (product_world(&stride) != WHOLE || end.depends & (DEPENDS_WORLD | DEPENDS_RANK) ||
      *memo_slot(m, OP_MODULO, stop, step) || *memo_slot(m, OP_MODULO, stop, m->world))
    return 0;
  // Whoever writes the end as a number may have chosen it to suit the ranks.
  return DEPENDS_UNEVEN | (stop->kind == VALUE_NUMBER ? 0 : DEPENDS_DEALT);
}
