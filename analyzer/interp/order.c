// Random numbers in C, and the shuffles that are made of them.
#include "interp/memory.h"

// A shuffle's index and value are a few operations from the generator and the array.
enum { NEAR_ORIGINS = 40 };

static Value *successor_of(Machine *m, Value *state) {
  // Equal seeds lead to equal states.
  Value **next = memo_slot(m, OP_INVERT, state, state);
  if (!*next) *next = value_derive_from(m, state, NULL);
  return *next;
}

static Value *drawn_from(Machine *m, Value *state) {
  return memory_symbol(m, DEPENDS_LOOP | (successor_of(m, state)->thing.depends & DEPENDS_RANK),
                       mark_new(m, MARK_RANDOM, NULL, state));
}

Value *order_advance(Machine *m, Value *generator) {
  Value *state = memory_read(m, generator, READ_ANY);
  const Mark *drawn = marks_find(marks_of(m, state->origins, 1), MARK_RANDOM);
  Value *next = drawn_from(m, drawn ? successor_of(m, drawn->value) : state);
  memory_write(m, generator, next);
  return next;
}

Value *order_draw(Machine *m, Value *generator) {
  Value *state = memory_read(m, generator, READ_ANY);
  memory_write(m, generator, successor_of(m, state));
  return drawn_from(m, state);
}

// Shuffling a shuffled array gives a new order whatever the seed, so only one that was filled again counts.
void order_shuffle(Machine *m, Region *region, const Mark *random) {
  if (!region->is_refilled) return;
  region->is_refilled = false;
  Guard path = m->path;
  m->path = flow_path(m);
  Split split = split_begin(m, random->value);
  while (split_next(&split))
    record(m,
           (Event){
               .kind = EVENT_SHUFFLE, .subject = &region->base->thing, .amount = &split.value->thing, .how = "seeded"});
  split_end(&split);
  Value *order =
      record_result(m, record(m, (Event){.kind = EVENT_DRAW, .subject = &region->base->thing}), DEPENDS_UNSEEN);
  m->path = path;
  if (!region->is_array && region->content.value && !memory_is_pointer(region->content.value))
    region->content = (Slot){.value = order, .defined = GUARD_ALWAYS};
}

static bool comes_from(Machine *m, const Value *value, const Region *region) {
  Marks marks = marks_of(m, value->origins, NEAR_ORIGINS);
  for (unsigned i = 0; i < marks.count; i++)
    if (marks.items[i]->kind == MARK_REGION && marks.items[i]->region == region) return true;
  return false;
}

bool order_recognise(Machine *m, const Pointer *element, Value *value) {
  Region *region = element->region;
  if (region->is_array || memory_is_pointer(value)) return false;
  if (!comes_from(m, value, region)) {
    region->is_refilled = true;
    return false;
  }
  const Mark *random = marks_find(marks_of(m, element->index->origins, NEAR_ORIGINS), MARK_RANDOM);
  if (random && random->pass == m->pass) order_shuffle(m, region, random);
  return value->kind == VALUE_OPAQUE && !value->thing.operands[0];
}

void order_place_draw(Machine *m, Region *region, const Value *value) {
  Mark *random = (Mark *)marks_find(marks_of(m, value->origins, NEAR_ORIGINS), MARK_RANDOM);
  if (random && !random->region) random->region = region, random->place = m->place;
}
