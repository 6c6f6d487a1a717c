// Random numbers in C, and the shuffles that are made of them.
#include "interp/memory/memory.h"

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
                       clue_new(m, CLUE_RANDOM, NULL, state));
}

Value *order_advance(Machine *m, Value *generator) {
  Value *state = memory_read(m, generator, READ_ANY);
  const Clue *drawn = clues_find(clues_of(m, state->origins, 1), CLUE_RANDOM);
  Value *next = drawn_from(m, drawn ? successor_of(m, drawn->value) : state);
  memory_write(m, generator, next);
  return next;
}

Value *order_draw(Machine *m, Value *generator) {
  Value *state = memory_read(m, generator, READ_ANY);
  memory_write(m, generator, successor_of(m, state));
  return drawn_from(m, state);
}

static void record_permutation(Machine *m, Region *region, const Clue *random) {
  // The swaps of one shuffle are one event.
  const Event *last = region->permuted;
  if (last && last->index + 1 == m->trace->events.count && last->pass == m->pass) return;
  Value *seed = value_derive_from(m, random->value, NULL);
  if (clues_find(clues_of(m, seed->origins, ~0U), CLUE_ENTROPY)) seed->thing.depends |= DEPENDS_ENTROPY;
  Guard path = m->path;
  m->path = flow_path(m);
  Split split = split_begin(m, random->value);
  while (split_next(&split)) {
    // Of several seeds, one that differs by rank stands for all.
    if (split.value->thing.depends & DEPENDS_RANK || !(seed->thing.depends & DEPENDS_RANK))
      region->permuted = record(m, (Event){.kind = EVENT_PERMUTE, .amount = &seed->thing});
  }
  split_end(&split);
  m->path = path;
}

// A random index depends on the rank too if its seed does, but picks no share.
static bool is_picked_by_rank(Machine *m, const Pointer *element) {
  return element->depends & DEPENDS_RANK && !clues_find(clues_of(m, element->picked, NEAR_ORIGINS), CLUE_RANDOM);
}

void order_read(Machine *m, const Pointer *element) {
  Region *region = element->region;
  if (!region->permuted || region->is_own_order || !is_picked_by_rank(m, element)) return;
  record(m, (Event){.kind = EVENT_SHARD, .origins = origin_of_event(m, region->permuted, NULL), .how = HOW_SLICE});
  region->permuted = NULL;
}

// Shuffling a shuffled array gives a new order whatever the seed, so only one that was filled again counts.
void order_shuffle(Machine *m, Region *region, const Clue *random) {
  record_permutation(m, region, random);
  if (!region->is_refilled) return;
  region->is_refilled = false;
  Guard path = m->path;
  m->path = flow_path(m);
  Split split = split_begin(m, random->value);
  while (split_next(&split))
    record(m, (Event){.kind = EVENT_SHUFFLE,
                      .subject = &region->base->thing,
                      .amount = &split.value->thing,
                      .how = HOW_SEEDED});
  split_end(&split);
  Value *order =
      record_result(m, record(m, (Event){.kind = EVENT_DRAW, .subject = &region->base->thing}), DEPENDS_UNSEEN);
  m->path = path;
  if (!region->is_array && region->content.value && !memory_is_pointer(region->content.value))
    region->content = (Slot){.value = order, .defined = GUARD_ALWAYS};
}

static bool comes_from(Machine *m, const Value *value, const Region *region) {
  Clues clues = clues_of(m, value->origins, NEAR_ORIGINS);
  for (unsigned i = 0; i < clues.count; i++)
    if (clues.items[i]->kind == CLUE_REGION && clues.items[i]->region == region) return true;
  return false;
}

bool order_recognise(Machine *m, const Pointer *element, Value *value) {
  Region *region = element->region;
  if (region->is_array || memory_is_pointer(value)) return false;
  region->is_own_order |= is_picked_by_rank(m, element);
  if (!comes_from(m, value, region)) {
    region->permuted = NULL;
    region->is_refilled = true;
    return false;
  }
  const Clue *random = clues_find(clues_of(m, element->index->origins, NEAR_ORIGINS), CLUE_RANDOM);
  if (random && random->pass == m->pass) order_shuffle(m, region, random);
  return value->kind == VALUE_OPAQUE && !value->thing.operands[0];
}

void order_place_draw(Machine *m, Region *region, const Value *value) {
  Clue *random = (Clue *)clues_find(clues_of(m, value->origins, NEAR_ORIGINS), CLUE_RANDOM);
  if (random && !random->region) random->region = region, random->place = m->place;
}
