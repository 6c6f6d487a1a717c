// Operators on numbers, strings and lists. A product of symbols keeps its factors; any other result is a new symbol.
#include "interp/python/python.h"

#include <math.h>
#include <string.h>

static bool fold(Operator op, double a, double b, double *result) {
  switch (op) {
  case OP_ADD: *result = a + b; break;
  case OP_SUBTRACT: *result = a - b; break;
  case OP_MULTIPLY: *result = a * b; break;
  case OP_DIVIDE: *result = b != 0 ? a / b : NAN; break;
  case OP_FLOOR_DIVIDE: *result = b != 0 ? floor(a / b) : NAN; break;
  case OP_MODULO: *result = b != 0 ? a - b * floor(a / b) : NAN; break;
  case OP_POWER: *result = pow(a, b); break;
  default: return false;
  }
  return isfinite(*result);
}

static bool is_constant(const Value *value, double number) {
  return value->kind == VALUE_NUMBER && value->thing.constant == number && !value->thing.role && !value->thing.product;
}

static const Product *product_for(Machine *m, Operator op, const Value *a, const Value *b) {
  Product product = product_of(&a->thing);
  Product other = product_of(&b->thing);
  bool held = false;
  if (op == OP_MULTIPLY) held = product_multiply(&product, &other, WHOLE);
  if (op == OP_DIVIDE || op == OP_FLOOR_DIVIDE) held = product_multiply(&product, &other, -WHOLE);
  double halves = b->thing.constant * WHOLE;
  if (op == OP_POWER && b->kind == VALUE_NUMBER && fabs(halves) <= 4 * WHOLE && halves == floor(halves)) {
    other = product;
    product = (Product){0};
    held = product_multiply(&product, &other, (int)halves);
  }
  return held ? arena_copy(m->arena, &product, sizeof product) : NULL;
}

// It keeps the place of the first setting among the operands.
static const Datum *preset_of_result(Machine *m, Operator op, Value *a, Value *b) {
  const Datum *setting = a->thing.preset ? a->thing.preset : b->thing.preset;
  // Whatever the default of W or of the rank is, we ask about many ranks.
  if (!setting || (a->thing.depends | b->thing.depends) & (DEPENDS_WORLD | DEPENDS_RANK)) return NULL;
  const Datum *left = preset_of(m, a), *right = preset_of(m, b);
  if (!left || !right) return NULL;
  if (left->text && right->text && (op == OP_ADD || op == OP_DIVIDE))
    return preset_of_pieces(m, (Values){(Value *[]){a, b}, 2, 2}, op == OP_DIVIDE);
  if (left->kind != DATUM_NUMBER || right->kind != DATUM_NUMBER) return NULL;
  Datum *result = datum_new(m->arena, DATUM_NUMBER, setting->place);
  return fold(op, left->number, right->number, &result->number) ? result : NULL;
}

// `(i + 1) % 4` is one number wherever it is written, although each of its literals is a value of its own.
static Value *offset_key(Machine *m, Operator op, const Value *a, Value *b) {
  if ((op != OP_ADD && op != OP_MODULO) || !(a->thing.depends & DEPENDS_LOOP) || !is_constant(b, b->thing.constant))
    return b;
  Name key = name_of(arena_format(m->arena, "%g", b->thing.constant));
  if (!map_get(&m->literals, key)) map_put(m->arena, &m->literals, key, b);
  return map_get(&m->literals, key);
}

static Value *number_arithmetic(Machine *m, Operator op, Value *a, Value *b) {
  if ((op == OP_ADD || op == OP_SUBTRACT) && is_constant(b, 0)) return a;
  if (op == OP_ADD && is_constant(a, 0)) return b;
  if (op == OP_SUBTRACT && a->thing.operands[0] && number_same(a->thing.operands[1], &b->thing) &&
      *memo_slot(m, OP_ADD, (Value *)a->thing.operands[0], (Value *)a->thing.operands[1]) == a)
    return (Value *)a->thing.operands[0];
  if (op == OP_ADD && a->thing.arithmetic == '-' && a->thing.operands[1] == &b->thing)
    return (Value *)a->thing.operands[0];
  Value **known = memo_slot(m, (int)op, a, offset_key(m, op, a, b));
  if (*known) return *known;
  double folded = 0;
  bool constant =
      a->kind == VALUE_NUMBER && b->kind == VALUE_NUMBER && fold(op, a->thing.constant, b->thing.constant, &folded);
  Value *result = constant ? value_number(m, folded) : value_derive_from(m, a, b);
  result->thing.depends |= (a->thing.depends | b->thing.depends) & DEPENDS_WORLD;
  // `rank % device_count` is an index, and scales nothing.
  if (op == OP_MODULO && a->thing.depends & DEPENDS_RANK) result->thing.depends &= ~(unsigned)DEPENDS_WORLD;
  // Such a constant is a counter's first value.
  if (op == OP_MODULO && !constant && a->kind == VALUE_NUMBER && m->pass) result->thing.depends |= DEPENDS_LOOP;
  result->thing.product = product_for(m, op, a, b);
  result->thing.operation = (char)(op == OP_MULTIPLY ? '*' : op == OP_DIVIDE ? '/' : op == OP_MODULO ? '%' : 0);
  static const char signs[] = {[OP_ADD] = '+',          [OP_SUBTRACT] = '-', [OP_MULTIPLY] = '*', [OP_DIVIDE] = '/',
                               [OP_FLOOR_DIVIDE] = 'f', [OP_MODULO] = '%',   [OP_POWER] = '^'};
  if (op < COUNT_OF(signs)) result->thing.arithmetic = signs[op];
  if ((a->thing.depends & (DEPENDS_LOOP | DEPENDS_PROGRESS)) == DEPENDS_LOOP && !(b->thing.depends & DEPENDS_LOOP) &&
      (op == OP_DIVIDE || op == OP_MODULO) && !thing_named(&b->thing, NAMES_RATE)) {
    m->last_quotient = op == OP_DIVIDE ? result : NULL;
    if (op == OP_DIVIDE) result->thing.depends |= DEPENDS_PROGRESS;
  }
  // A weight of 1/A that is worked out in the loop may reach a loss in a way that we cannot follow.
  b->thing.divides_a_loss |= op == OP_DIVIDE && is_constant(a, 1) && m->pass;
  b->thing.counts_passes |= op == OP_MODULO && a->thing.depends & DEPENDS_LOOP;
  if (!constant) result->thing.preset = preset_of_result(m, op, a, b);
  result->thing.operands[0] = &a->thing;
  result->thing.operands[1] = &b->thing;
  return *known = result;
}

Value *negated_constant(Machine *m, Value *number) {
  Value **negated = memo_slot(m, OP_NEGATE, number, number);
  if (!*negated) *negated = value_number(m, -number->thing.constant);
  return *negated;
}

static Value *list_arithmetic(Machine *m, Operator op, Value *a, Value *b) {
  Value *list = list_new(m);
  bool joins = op == OP_ADD || op == OP_BIT_OR;
  if (joins || a->kind == VALUE_LIST) list_extend(m, list, a);
  if (joins || a->kind != VALUE_LIST) list_extend(m, list, b);
  list->open |= op != OP_ADD;
  return list;
}

static Value *dict_union(Machine *m, Value *a, Value *b) {
  Value *dict = value_new(m, VALUE_DICT);
  dict_update(m, dict, a);
  dict_update(m, dict, b);
  return dict;
}

Value *operator_method(Machine *m, Value *object, const char *prefix, Operator op) {
  static const char *const names[] = {
      [OP_ADD] = "add",           [OP_SUBTRACT] = "sub",          [OP_MULTIPLY] = "mul",
      [OP_DIVIDE] = "truediv",    [OP_FLOOR_DIVIDE] = "floordiv", [OP_MODULO] = "mod",
      [OP_POWER] = "pow",         [OP_MATMUL] = "matmul",         [OP_BIT_AND] = "and",
      [OP_BIT_OR] = "or",         [OP_BIT_XOR] = "xor",           [OP_SHIFT_LEFT] = "lshift",
      [OP_SHIFT_RIGHT] = "rshift"};
  if (object->kind != VALUE_INSTANCE || op >= COUNT_OF(names)) return NULL;
  return attribute_of_class(m, object, name_of(arena_format(m->arena, "__%s%s__", prefix, names[op])));
}

static Value *unknown_text(Machine *m) {
  Value *text = value_opaque(m, 0);
  text->harmless = true;
  return text;
}

static Value *string_arithmetic(Machine *m, Operator op, Value *a, Value *b) {
  if (op == OP_ADD && a->kind == b->kind && strlen(a->text) + strlen(b->text) <= IR_LONGEST_STRING)
    return value_string(m, name_of(arena_format(m->arena, "%s%s", a->text, b->text)));
  if (op == OP_MODULO) record_shown(m, b);
  Value *filled = op == OP_MODULO && a->kind == VALUE_STRING ? string_filled(m, a, "%s", (Values){&b, 1, 1}) : NULL;
  if (filled) return filled;
  Value *pieces[] = {a, b};
  Value *text = text_of_pieces(m, (Values){pieces, 2, 2});
  if (text->kind == VALUE_STRING) return unknown_text(m);
  if (op != OP_ADD) text->thing.preset = op == OP_DIVIDE ? preset_of_pieces(m, (Values){pieces, 2, 2}, true) : NULL;
  return text;
}

static bool carries_terms(const Value *value) { return value->ledger || value->is_gradient || tensor_is_live(value); }

Value *arithmetic(Machine *m, Operator op, Value *a, Value *b) {
  if (a->kind == VALUE_CHOICE || b->kind == VALUE_CHOICE) {
    bool left = a->kind == VALUE_CHOICE;
    Split split = split_begin(m, left ? a : b);
    while (split_next(&split))
      split_give(&split,
                 left ? arithmetic(m, op, split.value, choice_narrow(m, b)) : arithmetic(m, op, a, split.value));
    return split_end(&split);
  }
  Value *types = op == OP_BIT_OR ? union_of_types(m, a, b) : NULL;
  if (types) return types;
  if (a->kind <= VALUE_NONE || b->kind <= VALUE_NONE) return m->absent;
  Value *method = operator_method(m, a, "", op);
  if (method) return call_with(m, method, b, NULL);
  if ((method = operator_method(m, b, "r", op))) return call_with(m, method, a, NULL);
  if (op == OP_BIT_OR && (a->kind == VALUE_DICT || b->kind == VALUE_DICT)) return dict_union(m, a, b);
  record_use(m, a);
  record_use(m, b);
  if (a->kind == VALUE_STRING || b->kind == VALUE_STRING) return string_arithmetic(m, op, a, b);
  if (a->kind == VALUE_LIST || b->kind == VALUE_LIST) return list_arithmetic(m, op, a, b);
  if (a->kind == VALUE_BOOL && b->kind == VALUE_BOOL && (op == OP_BIT_AND || op == OP_BIT_OR))
    return value_bool(m, (op == OP_BIT_AND ? guard_and : guard_or)(m->guards, a->truth, b->truth));
  // A piece or a copy of the gradients is scaled, and may be written back.
  if ((op == OP_MULTIPLY || op == OP_DIVIDE) && a->thing.depends & DEPENDS_GRADIENT && !carries_terms(a) &&
      !value_is_tensor(b))
    record(m, (Event){.kind = EVENT_SCALE, .origins = a->origins, .depends = b->thing.depends, .is_of_derived = true});
  bool has_terms = carries_terms(a) || carries_terms(b);
  Value *result = has_terms ? tensor_arithmetic(m, op, a, b) : number_arithmetic(m, op, a, b);
  if (op == OP_DIVIDE && a->thing.depends & DEPENDS_SHARD) record_share(m, a, b, result);
  if (op == OP_MULTIPLY && (a->thing.role == ROLE_WORLD || b->thing.role == ROLE_WORLD)) record_estimate(m, result);
  if (has_terms) result->computed_at = m->trace->events.count;
  return shape_of_arithmetic(m, op, a, b, result);
}
