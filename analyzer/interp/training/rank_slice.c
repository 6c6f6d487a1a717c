// Data that a program splits over the ranks by hand: `files[rank::W]`, `x[rank * n:(rank + 1) * n]`, `parts[rank]`.
#include "interp/training/training.h"

static unsigned depends_of(Machine *m, Value *value) {
  Inputs inputs = {0};
  inputs_add(m, &inputs, value);
  return inputs.depends;
}

// A random offset from a generator that is seeded by rank depends on the rank too, but splits nothing.
static bool is_made_of_rank(const Thing *number, unsigned depth) {
  enum { DEEPEST_OPERAND = 6 };
  if (!number || !(number->depends & DEPENDS_RANK) || depth > DEEPEST_OPERAND) return false;
  return number->role == ROLE_RANK || is_made_of_rank(number->operands[0], depth + 1) ||
         is_made_of_rank(number->operands[1], depth + 1);
}

static void mark(Machine *m, Value *result, Value *whole) {
  bool is_own = result->kind == VALUE_OPAQUE || result->kind == VALUE_LIST || result->kind == VALUE_RANGE;
  // A network splits its own weights and activations for other reasons.
  if (!is_own || m->forward || m->construction_depth || tensor_is_live(result)) return;
  Inputs inputs = {0};
  inputs_add(m, &inputs, whole);
  Event *shard = record(m, (Event){.kind = EVENT_SHARD, .origins = inputs.origins, .how = HOW_SLICE});
  result->origins = origin_join(m, result->origins, record_result(m, shard, 0)->origins);
  result->thing.depends |= DEPENDS_RANK_SLICE | DEPENDS_RANK;
}

void rank_slice_of_stride(Machine *m, Value *start, Value *step) {
  Split split = split_begin(m, step);
  while (split_next(&split))
    if (start->thing.role == ROLE_RANK && split.value->thing.role == ROLE_WORLD && !m->forward)
      record(m,
             (Event){.kind = EVENT_IDENTIFY, .amount = &start->thing, .other = &split.value->thing, .how = HOW_SHARD});
  split_end(&split);
}

static const Thing *world_in(const Thing *number) {
  Product product = product_of(number);
  for (unsigned i = 0; i < product.count; i++)
    if (product.powers[i].base->role == ROLE_WORLD && product.powers[i].halves < 0) return product.powers[i].base;
  return NULL;
}

// As in `rank * (len(data) // W)`.
static void note_block(Machine *m, const Thing *start) {
  for (unsigned side = 0; side < 2 && start->arithmetic == '*' && !m->forward && !m->pass; side++) {
    const Thing *rank = start->operands[side], *world = world_in(start->operands[!side]);
    if (rank->role == ROLE_RANK && world)
      record(m, (Event){.kind = EVENT_IDENTIFY, .amount = rank, .other = world, .how = HOW_SHARD});
  }
}

void rank_slice_of_slice(Machine *m, Value *result, Value *whole, Value *start, Value *stop, Value *step) {
  // The rank is 0 where no group has been started.
  if (start->kind == VALUE_CHOICE) {
    Split split = split_begin(m, start);
    while (split_next(&split)) rank_slice_of_slice(m, result, whole, split.value, stop, step);
    split_end(&split);
    return;
  }
  if (!is_made_of_rank(&start->thing, 0)) return;
  rank_slice_of_stride(m, start, step);
  if (!m->construction_depth) note_block(m, &start->thing);
  bool is_strided = depends_of(m, step) & DEPENDS_WORLD;
  if (is_strided || depends_of(m, stop) & DEPENDS_RANK) mark(m, result, whole);
  // Whatever has been padded or trimmed depends on W.
  unsigned length = depends_of(m, whole) | depends_of(m, stop);
  if (is_strided && result->thing.depends & DEPENDS_RANK_SLICE && !(length & (DEPENDS_WORLD | DEPENDS_BATCH)) &&
      (!whole || stop == m->none))
    result->thing.depends |= DEPENDS_UNEVEN | (whole && thing_named(&whole->thing, NAMES_FILES) ? DEPENDS_DEALT : 0);
}

void rank_slice_of_index(Machine *m, Value *result, Value *whole, Value *index) {
  if (value_is_slice(m, index)) {
    const Guarded *parts = index->items.items;
    rank_slice_of_slice(m, result, whole, parts[0].value, parts[1].value, parts[2].value);
  } else if (index->thing.role == ROLE_RANK && whole->kind == VALUE_OPAQUE && whole->thing.depends & DEPENDS_WORLD &&
             !value_is_tensor(whole)) {
    mark(m, result, whole);
  } else if (result->kind == VALUE_OPAQUE && index->thing.depends & DEPENDS_RANK_SLICE) {
    result->thing.depends |= DEPENDS_RANK_SLICE;
  }
}

// A sampler deals out the positions up to the length, which a slice that lies beside the data does not shorten.
static bool may_decide_length(Machine *m, Value *object, Name field) {
  const Value *length = class_member(m, object->class_, m->names.len, NULL);
  if (!length || length->kind != VALUE_FUNCTION || length->closure.scope->module->source->is_model) return true;
  Function *function = length->closure.function;
  return node_mentions(m, length->closure.scope->module->source, function->code(function)->body, field);
}

void rank_slice_keep(Machine *m, Value *object, Name field, Value *part) {
  if (object->kind != VALUE_INSTANCE || object->thing.is_network || !(part->thing.depends & DEPENDS_RANK_SLICE)) return;
  object->thing.depends |= DEPENDS_RANK_SLICE;
  if (may_decide_length(m, object, field)) object->origins = origin_join(m, object->origins, part->origins);
}
