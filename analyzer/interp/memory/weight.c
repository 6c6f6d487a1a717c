// `lr / W` times a gradient is a rate and a division, so a factor is taken apart the way in which it was put together.
#include "interp/memory/memory.h"
#include "trace/rate.h"

enum { DEEPEST_FACTOR = 12, MOST_SIZES = 256 };

static Operator operator_of(Machine *m, const Thing *number) {
  const Operator *op = number->role ? NULL : map_get(&memory_of(m)->operations, number);
  return op && number->operands[1] ? *op : OP_NONE;
}

static Value *operand(const Thing *number, unsigned side) { return (Value *)number->operands[side]; }

static Name constant_name(const Thing *number) { return ((const Value *)number)->constant_name; }

static Answer is_among(Values sizes, const Thing *number) {
  Answer answer = ANSWER_NO;
  for (unsigned i = 0; i < sizes.count; i++) {
    const Thing *size = &sizes.items[i]->thing;
    if (!number_same(size, number)) continue;
    if (size == number || (constant_name(size) && constant_name(size) == constant_name(number))) return ANSWER_YES;
    answer = ANSWER_UNKNOWN;
  }
  return answer;
}

void weight_note_split(Machine *m, Value *size) {
  Memory *memory = memory_of(m);
  for (unsigned i = 0; size->kind == VALUE_CHOICE && i < size->items.count; i++)
    weight_note_split(m, size->items.items[i].value);
  // As in `(n + W - 1) / W` and `rank * n / W`.
  for (Operator op; (op = operator_of(m, &size->thing)) && size->thing.depends & (DEPENDS_WORLD | DEPENDS_RANK);) {
    if (op == OP_FLOOR_DIVIDE || op == OP_DIVIDE || (op == OP_MULTIPLY && !(size->thing.depends & DEPENDS_RANK)))
      return;
    const Thing *left = size->thing.operands[0];
    size = operand(&size->thing, op == OP_MULTIPLY && left->depends & DEPENDS_RANK);
  }
  bool is_small = size->kind == VALUE_NUMBER && size->thing.constant < 2;
  if (!is_small && !size->thing.role && memory->split.count < MOST_SIZES &&
      is_among(memory->split, &size->thing) != ANSWER_YES)
    PUSH(m->arena, memory->split, size);
}

void weight_note(Machine *m, Operator op, Value *result, Value *a, Value *b) {
  Memory *memory = memory_of(m);
  if (!map_get(&memory->operations, result))
    map_put(m->arena, &memory->operations, result, arena_copy(m->arena, &op, sizeof op));
  if (op == OP_FLOOR_DIVIDE && number_growth(&b->thing).halves == WHOLE) weight_note_split(m, a);
}

static bool is_named(const Thing *number, Conventions conventions) {
  return (conventions_of(number->label) | conventions_of(constant_name(number))) & conventions;
}

static bool is_batch_size(Machine *m, const Thing *number) {
  if (is_named(number, NAMES_GLOBAL)) return false;
  return is_named(number, NAMES_BATCH) || is_among(memory_of(m)->counts, number) == ANSWER_YES;
}

static void divide_by(Machine *m, Weight *weight, Value *divisor, Place place) {
  Answer is_split = is_among(memory_of(m)->split, &divisor->thing);
  Product product = is_split == ANSWER_YES ? (Product){1, {{&divisor->thing, WHOLE}}} : product_of(&divisor->thing);
  int world = 0;
  bool has_batch = false;
  for (unsigned i = 0; i < product.count; i++) {
    const Thing *base = product.powers[i].base;
    int halves = product.powers[i].halves;
    is_split = is_among(memory_of(m)->split, base);
    if (base->role == ROLE_WORLD || is_split == ANSWER_YES) {
      world += halves;
      has_batch |= base->role != ROLE_WORLD;
    } else if (is_split == ANSWER_UNKNOWN || base->depends & (DEPENDS_WORLD | DEPENDS_RANK)) {
      weight->hides_world = true;
    } else if (is_batch_size(m, base)) {
      has_batch |= halves == WHOLE;
    } else if (!(base->depends & (DEPENDS_LOOP | DEPENDS_MEMORY)) || operator_of(m, base) != OP_SUBTRACT) {
      // All but Adam's corrections, `1 - beta^t`.
      weight->divides_by_unknown = true;
    }
  }
  weight->hides_world |= world % WHOLE || world < 0;
  if (world > 0) weight->world_divisions += world / WHOLE, weight->divided_at = place;
  if (has_batch) weight->batch = world > 0 ? arithmetic(m, OP_DIVIDE, divisor, m->world) : divisor;
}

// In `step / steps`, a W that the length of the run owes to the batch does not scale the rate.
static bool is_progress(const Thing *ratio) {
  return ratio->operands[0]->depends & DEPENDS_LOOP && ratio->operands[1]->role != ROLE_WORLD;
}

static bool scales_with_world(Machine *m, const Thing *number, unsigned depth) {
  if (!(number->depends & DEPENDS_WORLD)) return false;
  Operator op = operator_of(m, number);
  if (!op || depth > DEEPEST_FACTOR) return !(number->depends & DEPENDS_LOOP);
  if (op == OP_DIVIDE && is_progress(number))
    return operator_of(m, number->operands[0]) == OP_MULTIPLY && scales_with_world(m, number->operands[0], depth + 1);
  return scales_with_world(m, number->operands[0], depth + 1) || scales_with_world(m, number->operands[1], depth + 1);
}

static Value *multiply_by(Machine *m, Weight *weight, Value *factor, unsigned depth) {
  const Thing *number = &factor->thing;
  Operator op = depth < DEEPEST_FACTOR ? operator_of(m, number) : OP_NONE;
  int divisions = weight->world_divisions;
  if (op == OP_MULTIPLY) {
    Value *left = multiply_by(m, weight, operand(number, 0), depth + 1),
          *right = multiply_by(m, weight, operand(number, 1), depth + 1);
    return weight->world_divisions == divisions ? factor : arithmetic(m, OP_MULTIPLY, left, right);
  }
  if (op == OP_DIVIDE) {
    Value *left = multiply_by(m, weight, operand(number, 0), depth + 1);
    // The linear rule, `lr * b * W / 256`, divides by no count of samples.
    bool is_reference = number_growth(&left->thing).halves > 0 && !(number->operands[1]->depends & DEPENDS_WORLD);
    if (!is_progress(number) && !is_reference) divide_by(m, weight, operand(number, 1), number->made_at);
    return weight->world_divisions == divisions ? factor : left;
  }
  bool is_plain_power = number->role == ROLE_WORLD || (!op && number->product && number_growth(number).halves > 0);
  weight->hides_world |= !is_plain_power && scales_with_world(m, number, 0);
  weight->divides_by_unknown |= number->depends & DEPENDS_UNSEEN && !(number->depends & DEPENDS_LOOP);
  return factor;
}

Weight weight_of(Machine *m, Value *number, bool divides) {
  Weight weight = {0};
  if (value_is_data(number))
    weight.hides_world = number->thing.depends & DEPENDS_WORLD && !(number->thing.depends & DEPENDS_GRADIENT_SIZE);
  else if (divides)
    divide_by(m, &weight, number, (Place){0});
  else
    weight.rate = multiply_by(m, &weight, number, 0);
  return weight;
}
