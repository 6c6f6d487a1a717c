// Python's built-in functions on numbers and collections.
#include "interp/python/python.h"

#include <math.h>
#include <stdlib.h>

NATIVE(first) { return native_argument(m, arguments, 0, NULL); }

FOR_EACH_ALTERNATIVE(each) { return call_with(m, native_argument(m, arguments, 1, NULL), first, NULL); }

NATIVE(alternatives) {
  const Value *value = native_argument(m, arguments, 0, NULL);
  return value_number(m, value->kind == VALUE_CHOICE ? value->items.count : 1);
}

NATIVE(last_divisor) {
  Value *divisor = m->last_quotient ? (Value *)m->last_quotient->thing.operands[1] : NULL;
  m->last_quotient = NULL;
  return divisor ? divisor : m->none;
}

NATIVE(to_bool) { return value_bool(m, truth_of(m, native_argument(m, arguments, 0, NULL))); }

// Rounding is ignored for symbols: `int(batch / W)` is `batch / W`.
FOR_EACH_ALTERNATIVE(to_number) {
  bool whole = variant;
  if (first == m->none && !arguments->positional.count) return value_number(m, 0);
  record_use(m, first);
  if (first->kind == VALUE_STRING) {
    char *end = NULL;
    double number = strtod(first->text, &end);
    if (!*end && isfinite(number)) return value_number(m, number);
    Value *unknown = value_opaque(m, 0);
    unknown->thing.label = first->text;
    return unknown;
  }
  if (first->kind == VALUE_BOOL) return choice_between(m, first->truth, value_number(m, 1), value_number(m, 0));
  if (first->kind == VALUE_NUMBER && whole && first->thing.constant != trunc(first->thing.constant)) {
    Value *rounded = value_number(m, trunc(first->thing.constant));
    rounded->thing.product = first->thing.product;
    return rounded;
  }
  return tensor_is_live(first) ? tensor_detach(m, first) : first;
}

// A constant bound, as in `max(1, x)`, only guards against extremes.
NATIVE(extreme) {
  Value *a = native_argument(m, arguments, 0, NULL);
  Value *b = native_argument(m, arguments, 1, NULL);
  bool plain_a = a->kind == VALUE_NUMBER && !a->thing.role && !a->thing.product;
  bool plain_b = b->kind == VALUE_NUMBER && !b->thing.role && !b->thing.product;
  if (arguments->positional.count == 2 && a->kind == VALUE_NUMBER && b->kind == VALUE_NUMBER)
    return (a->thing.constant > b->thing.constant) == (variant > 0) ? a : b;
  if (arguments->positional.count == 2 && variant > 0 && plain_a != plain_b && (plain_a ? a : b)->thing.constant <= 1)
    return plain_a ? b : a;
  Inputs inputs = inputs_of(m, arguments);
  inputs.depends &= ~(unsigned)DEPENDS_UNEVEN;
  return value_derive(m, inputs);
}

static Value *unknown_length(Machine *m, Value *value) {
  Value **length = memo_slot(m, OP_NONE, value, value);
  if (*length) return *length;
  Inputs inputs = {0};
  inputs_add(m, &inputs, value);
  unsigned depends = inputs.depends &
                     (DEPENDS_CONFIG | DEPENDS_UNSEEN | DEPENDS_WORLD | DEPENDS_DATA | DEPENDS_UNEVEN | DEPENDS_DEALT);
  // A list that a loop filled may have an item for each rank.
  Value *unknown = value_opaque(m, depends ? depends : DEPENDS_UNSEEN);
  unknown->thing.operands[0] = &value->thing;
  unknown->thing.label = value->thing.label;
  unknown->is_own_length = value->kind == VALUE_OPAQUE && value->thing.depends & DEPENDS_SHARD;
  return *length = unknown;
}

// A few networks or optimizers, which a loop over their positions must visit one by one.
static bool is_roster(Machine *m, const Value *list) {
  enum { LONGEST_ROSTER = 6 };
  if (list->kind != VALUE_LIST || list->items.count > LONGEST_ROSTER || m->forward_depth || m->construction_depth > 1)
    return false;
  for (unsigned i = 0; i < list->items.count; i++) {
    const Thing *item = &list->items.items[i].value->thing;
    if (item->is_network || item->tracked || thing_named(item, NAMES_NETWORK | NAMES_OPTIMIZER))
      return list_is_exact(m, list);
  }
  return false;
}

NATIVE(roster) {
  Value *given = native_argument(m, arguments, 0, NULL);
  Value *inner = given->kind == VALUE_INSTANCE && class_is_model(given->class_)
                     ? attribute_of_class(m, given, name_of("_iterates_as"))
                     : NULL;
  return value_bool(m, is_roster(m, inner ? inner : given) ? GUARD_ALWAYS : GUARD_NEVER);
}

FOR_EACH_ALTERNATIVE(length) {
  if (first->kind == VALUE_LIST && list_is_exact(m, first)) {
    Value *size = value_number(m, first->items.count);
    size->is_roster_size = is_roster(m, first);
    return size;
  }
  bool is_batch = first->is_input && first->thing.depends & DEPENDS_BATCH;
  if (first->is_array || first->is_selection || is_batch) return tensor_first_axis(m, first);
  if (first->kind == VALUE_RANGE) return first->inner;
  Value *method = first->kind == VALUE_INSTANCE ? attribute_of_class(m, first, m->names.len) : NULL;
  if (method && class_is_model(first->class_)) return call_with(m, method, NULL, NULL);
  return unknown_length(m, first);
}

NATIVE(range) {
  Value *start = arguments->positional.count > 1 ? native_argument(m, arguments, 0, NULL) : value_number(m, 0);
  Value *stop = native_argument(m, arguments, arguments->positional.count > 1, NULL);
  Value *count = arithmetic(m, OP_SUBTRACT, stop, start);
  bool is_short = count->kind == VALUE_NUMBER && (count->thing.constant <= 1 || stop->is_roster_size);
  if (!is_short || arguments->positional.count > 2) {
    count->thing.counts_passes = true;
    for (unsigned i = 0; count->kind == VALUE_CHOICE && i < count->items.count; i++)
      count->items.items[i].value->thing.counts_passes = true;
    Value *range = value_wrapping(m, VALUE_RANGE, count);
    range->lacks_zero = start->kind == VALUE_NUMBER && start->thing.constant >= 1;
    if (arguments->positional.count <= 2) range->factory = stop;
    rank_slice_of_slice(m, range, NULL, start, stop, native_argument(m, arguments, 2, NULL));
    return range;
  }
  Value *list = list_new(m);
  if (count->thing.constant > 0) list_append(m, list, start);
  for (unsigned i = 1; i < count->thing.constant; i++) list_append(m, list, value_number(m, start->thing.constant + i));
  return list;
}

NATIVE(iter) { return iterator_of(m, native_argument(m, arguments, 0, NULL)); }

NATIVE(next) { return iterator_next(m, native_argument(m, arguments, 0, NULL)); }

FOR_EACH_ALTERNATIVE(to_list) {
  if (first->kind == VALUE_NONE) return list_new(m);
  first->is_one_shot = false;
  if (first->kind == VALUE_OPAQUE) return first;
  Value *list = iterable_to_list(m, first);
  list->origins = first->origins;
  list->thing.depends = first->thing.depends & (DEPENDS_RANK_SLICE | DEPENDS_RANK | DEPENDS_UNEVEN | DEPENDS_DEALT);
  list->lacks_zero = first->lacks_zero;
  return list;
}

FOR_EACH_ALTERNATIVE(reversed) {
  Value *list = to_list_of_one(m, first, arguments, variant);
  if (list->kind == VALUE_LIST) list_reverse(m, list);
  return list;
}

// `any` if the variant is true, and else `all`.
FOR_EACH_ALTERNATIVE(quantify) {
  if (first->kind == VALUE_GENERATOR) first = iterable_to_list(m, first);
  bool is_known = first->kind == VALUE_LIST && !first->open;
  Guard decided = GUARD_NEVER;
  for (unsigned i = 0; is_known && i < first->items.count; i++) {
    Guarded item = first->items.items[i];
    Guard truth = truth_of(m, item.value), present = machine_must(m, item.guard) ? GUARD_ALWAYS : item.guard;
    decided = guard_or(m->guards, decided, guard_and(m->guards, present, variant ? truth : guard_not(truth)));
    is_known = !guard_larger_than(m->guards, decided, LARGEST_GUARD);
  }
  if (is_known) return value_bool(m, variant ? decided : guard_not(decided));
  Value *unknown = value_derive_from(m, first, NULL);
  unknown->harmless = true;
  return unknown;
}

NATIVE(to_dict) {
  Value *source = native_argument(m, arguments, 0, NULL);
  if (source->kind == VALUE_OPAQUE && !arguments->keywords.count) return source;
  Value *dict = value_new(m, VALUE_DICT);
  builtin_method_call(m, dict, name_of("update"), arguments);
  return dict;
}

// The pairs of lists that are known exactly, or None.
NATIVE(zip_known) {
  Value *lists = native_argument(m, arguments, 0, NULL);
  if (lists->kind != VALUE_LIST || !lists->items.count) return m->none;
  unsigned count = ~0U;
  for (unsigned i = 0; i < lists->items.count; i++) {
    const Value *list = choice_narrow(m, lists->items.items[i].value);
    if (list->kind != VALUE_LIST || !list_is_exact(m, list)) return m->none;
    if (list->items.count < count) count = list->items.count;
  }
  Value *rows = list_new(m);
  for (unsigned row = 0; row < count; row++) {
    Value *tuple = list_new(m);
    for (unsigned i = 0; i < lists->items.count; i++)
      list_append(m, tuple, choice_narrow(m, lists->items.items[i].value)->items.items[row].value);
    list_append(m, rows, tuple);
  }
  return rows;
}

NATIVE(symbol) {
  Value *value = value_opaque(m, (unsigned)variant);
  Value *label = native_argument(m, arguments, 0, NULL);
  if (label->kind == VALUE_STRING) value_label(m, value, label->text);
  return value;
}

NATIVE(derive) {
  Value *value = value_derive(m, inputs_of(m, arguments));
  value->harmless = true;
  return value;
}

// The first argument is the object whose method this is.
NATIVE(unseen_method) {
  bool was_watched = m->is_watched;
  m->is_watched = is_bystander(m, native_argument(m, arguments, 0, NULL), NULL);
  Value *result = unseen_result(m, arguments);
  m->is_watched = was_watched;
  return result;
}

NATIVE(unseen) { return unseen_result(m, arguments); }

FOR_EACH_ALTERNATIVE(known) { return value_bool(m, value_is_constant(first) || first->kind == VALUE_BOOL); }

NATIVE(end_program) {
  end_path(m);
  return m->absent;
}

NATIVE(forget_globals) {
  Frame *frame = machine_user_frame(m);
  Scope *scope = frame->scope;
  while (scope->parent) scope = scope->parent;
  forget_constants(m, &scope->slots);
  return m->none;
}

static void forget_tree(Machine *m, Value *node, unsigned depth) {
  enum { DEEPEST_SECTION = 6 };
  if (!node || node->kind != VALUE_OPAQUE || depth > DEEPEST_SECTION) return;
  forget_constants(m, &node->fields);
  for (unsigned i = 0; i < node->fields.entries.count; i++) {
    const Slot *slot = node->fields.entries.items[i].value;
    m->steps++;
    if (!slot->guessed) forget_tree(m, slot->value, depth + 1);
  }
}

FOR_EACH_ALTERNATIVE(forget_defaults) {
  forget_tree(m, first, 0);
  return m->none;
}

const Native language_natives[] = {
    {"first", first, 0},
    {"each", each, 0},
    {"last_divisor", last_divisor, 0},
    {"is_roster", roster, 0},
    {"alternatives", alternatives, 0},
    {"to_bool", to_bool, 0},
    {"to_int", to_number, true},
    {"to_float", to_number, false},
    {"to_list", to_list, 0},
    {"to_reversed", reversed, 0},
    {"any_of", quantify, true},
    {"all_of", quantify, false},
    {"to_dict", to_dict, 0},
    {"greatest", extreme, 1},
    {"least", extreme, -1},
    {"length", length, 0},
    {"count_up", range, 0},
    {"iterator", iter, 0},
    {"next_item", next, 0},
    {"zip_known", zip_known, 0},
    {"setting", symbol, DEPENDS_CONFIG},
    {"counter", symbol, DEPENDS_LOOP},
    {"entropy", symbol, DEPENDS_ENTROPY},
    {"leaf", symbol, DEPENDS_LEAF},
    {"clock", symbol, DEPENDS_CLOCK},
    {"stored", symbol, DEPENDS_STORED | DEPENDS_UNSEEN},
    {"derive", derive, 0},
    {"unseen", unseen, 0},
    {"unseen_method", unseen_method, 0},
    {"known", known, 0},
    {"end_program", end_program, 0},
    {"forget_globals", forget_globals, 0},
    {"forget_defaults", forget_defaults, 0},
    {NULL, NULL, 0},
};
