// From values to guards. Equal tests of one symbol give equal guards, and `x == 1` excludes `x == 2`.
#include "interp/core/core.h"

#include <string.h>

enum { LONGEST_MEMBERSHIP = 16 };

struct Facts {
  Map answers;     // of Guard
  Guard unmatched; // where it equals none of the constants that it has been compared with
};

static const char topic_none[] = "none", topic_truth[] = "truth";

static struct Facts *facts_of(Machine *m, Value *value) {
  if (!value->facts) {
    value->facts = NEW(m->arena, struct Facts);
    value->facts->unmatched = GUARD_ALWAYS;
  }
  return value->facts;
}

static Guard answer(Machine *m, Value *value, const void *topic, Guard guard) {
  map_put(m->arena, &facts_of(m, value)->answers, topic, arena_copy(m->arena, &guard, sizeof guard));
  return guard;
}

// `differs`: the test is one whose answer changes with the value, unlike a test of its type.
static Guard new_atom(Machine *m, const Value *value, unsigned depends, bool differs) {
  Role role = value->thing.role;
  depends = (depends | value->thing.depends) & ~(unsigned)DEPENDS_DIVERGES;
  if (differs && (role == ROLE_RANK || role == ROLE_RANK_TEST || value->is_verdict)) depends |= DEPENDS_DIVERGES;
  // A loss holds the rank through a seed or a device, which does not make a test of it one of the rank.
  if (value->is_verdict && depends & DEPENDS_SHARD) depends &= ~(unsigned)DEPENDS_RANK;
  Conventions named = conventions_of(value->thing.label);
  if (named & NAMES_SWITCH) depends |= DEPENDS_SWITCH;
  if (named & NAMES_BACK_END) depends |= DEPENDS_BACK_END;
  Guard atom = guard_atom(m->guards, depends);
  if (differs && value->thing.operation == '%' && depends & DEPENDS_LOOP)
    PUSH(m->arena, m->trace->periods, ((Period){.test = atom, .length = value->thing.operands[1], .pass = m->pass}));
  return atom;
}

// `right` may be NULL.
static Guard noted(Machine *m, Guard atom, TestKind kind, const Value *left, const Value *right) {
  if (left->thing.depends & (DEPENDS_LOOP | DEPENDS_DATA | DEPENDS_OUTPUT)) return atom;
  Test test = {.atom = atom, .kind = kind, .left = &left->thing};
  if (right && value_is_constant(right))
    test.constant = preset_of(m, right);
  else if (right)
    test.right = &right->thing;
  PUSH(m->arena, m->trace->given.tests, test);
  side_road_note(m, &test);
  return atom;
}

static void note_limit(Machine *m, Guard test, const Value *counter, const Value *bound) {
  const Thing *count = counter->thing.arithmetic == '+' ? counter->thing.operands[0] : &counter->thing;
  if (count->tick && !count->is_total && !(bound->thing.depends & DEPENDS_LOOP) && !machine_in_model(m))
    PUSH(m->arena, m->trace->limits, ((Limit){test, count, &bound->thing}));
}

// `i % n == n - 1`, and a counter that is compared with the number of passes to accumulate.
static void note_period(Machine *m, Guard test, const Value *counter, const Value *other) {
  if (!(counter->thing.depends & DEPENDS_LOOP)) return;
  const Thing *length = counter->thing.operation == '%'                  ? counter->thing.operands[1]
                        : thing_named(&other->thing, NAMES_ACCUMULATION) ? &other->thing
                                                                         : NULL;
  if (length) PUSH(m->arena, m->trace->periods, ((Period){.test = test, .length = length, .pass = m->pass}));
}

static bool is_successor(const Thing *next, const Thing *count) {
  return next->arithmetic == '+' && next->operands[0] == count && next->operands[1]->is_constant &&
         next->operands[1]->constant == 1;
}

// For a remainder such as `(i + 1) % A`, where the one of `i` is 0, and the other way round.
static Guard neighbour_is_zero(Machine *m, const Value *remainder) {
  const Thing *own = &remainder->thing, *count = own->operands[0], *length = own->operands[1];
  if (own->operation != '%' || !(own->depends & DEPENDS_LOOP) || !thing_named(length, NAMES_ACCUMULATION))
    return GUARD_NEVER;
  for (unsigned i = m->trace->periods.count; i-- && m->trace->periods.items[i].pass == m->pass;) {
    const Period *period = &m->trace->periods.items[i];
    if (period->count && period->length == length &&
        (is_successor(count, period->count) || is_successor(period->count, count)))
      return guard_not(period->test);
  }
  return GUARD_NEVER;
}

Guard open_question(Machine *m, Value *value, const void *topic) {
  if (value->kind == VALUE_ABSENT) return guard_atom(m->guards, DEPENDS_UNSEEN);
  const Guard *known = map_get(&facts_of(m, value)->answers, topic);
  bool is_setting = value->kind == VALUE_OPAQUE && value->thing.depends;
  if (known) return *known;
  // We ask about more than one pass for each step, so no two neighbours are both multiples of that number.
  Guard implied = topic == topic_truth ? neighbour_is_zero(m, value) : GUARD_NEVER;
  Guard atom = topic == topic_truth && value->is_own_length
                   ? guard_atom(m->guards, value->thing.depends | DEPENDS_SHARD | DEPENDS_DIVERGES)
                   : new_atom(m, value, is_setting ? 0 : DEPENDS_UNSEEN, topic == topic_truth);
  if (topic == topic_truth && value->thing.role == ROLE_RANK)
    PUSH(m->arena, m->trace->rank_tests, ((RankTest){&value->thing, atom}));
  if (topic == topic_truth || topic == topic_none)
    noted(m, atom, topic == topic_truth ? TEST_TRUTH : TEST_NONE, value, NULL);
  if (topic == topic_truth && value->thing.operation == '%' && value->thing.depends & DEPENDS_LOOP &&
      !value->is_own_length) {
    m->trace->periods.items[m->trace->periods.count - 1].count = value->thing.operands[0];
  }
  atom = guard_or(m->guards, atom, implied);
  return answer(m, value, topic, atom);
}

static Guard open_test(Machine *m, Value *value, const void *topic, TestKind kind, const Value *constant) {
  bool is_new = !map_get(&facts_of(m, value)->answers, topic);
  Guard atom = open_question(m, value, topic);
  return is_new ? noted(m, atom, kind, value, constant) : atom;
}

static Guard over_alternatives(Machine *m, Value *choice, Guard (*ask)(Machine *, Value *, Value *, int), Value *other,
                               int variant) {
  Guard truth = GUARD_NEVER;
  Guard covered = GUARD_NEVER;
  bool always = true;
  for (unsigned i = 0; i < choice->items.count; i++) {
    Guarded item = choice->items.items[i];
    Guard own = guard_abbreviate(m->guards, ask(m, item.value, other, variant), LARGEST_GUARD);
    truth =
        guard_abbreviate(m->guards, guard_or(m->guards, truth, guard_and(m->guards, item.guard, own)), LARGEST_PATH);
    always &= own == GUARD_ALWAYS;
    if (!guard_larger_than(m->guards, covered, LARGEST_PATH))
      covered = guard_or(m->guards, covered, item.guard);
    else
      covered = GUARD_ALWAYS;
  }
  return always ? GUARD_ALWAYS : guard_simplify(m->guards, truth, covered);
}

static Guard none_of_one(Machine *m, Value *value, Value *unused, int variant) {
  if (value->kind == VALUE_CHOICE) return over_alternatives(m, value, none_of_one, unused, variant);
  if (value->kind != VALUE_OPAQUE && value->kind != VALUE_ABSENT) return value->kind == VALUE_NONE;
  const Thing *thing = &value->thing;
  if (value->facts && map_get(&value->facts->answers, topic_none)) return open_question(m, value, topic_none);
  if (thing->role || thing->product || thing->operands[0] || thing->tracked || value->ledger || value->open ||
      value->is_verdict || value->is_array || value->is_view ||
      thing->depends & (DEPENDS_GRADIENT | DEPENDS_PARAMETERS) || thing->depends == DEPENDS_LOOP ||
      (thing->depends & DEPENDS_OUTPUT && value->form != FORM_OPAQUE))
    return GUARD_NEVER;
  return open_question(m, value, topic_none);
}

static Guard is_none(Machine *m, Value *value) { return none_of_one(m, value, NULL, 0); }

static Guard container_truth(Machine *m, Value *value) {
  Guard any = GUARD_NEVER;
  unsigned count = value->kind == VALUE_LIST ? value->items.count : value->fields.entries.count;
  for (unsigned i = 0; i < count; i++) {
    Guard present = value->kind == VALUE_LIST ? value->items.items[i].guard
                                              : ((Slot *)value->fields.entries.items[i].value)->defined;
    if (machine_must(m, present)) return GUARD_ALWAYS;
    any = guard_abbreviate(m->guards, guard_or(m->guards, any, present), LARGEST_PATH);
  }
  bool open = value->kind == VALUE_LIST ? value->open : value->inner != NULL;
  if (machine_must(m, any)) return GUARD_ALWAYS;
  return open ? guard_or(m->guards, any, open_question(m, value, topic_truth)) : any;
}

static Guard truth_of_one(Machine *m, Value *value, Value *unused, int variant) {
  switch (value->kind) {
  case VALUE_CHOICE: return over_alternatives(m, value, truth_of_one, unused, variant);
  case VALUE_NONE: return GUARD_NEVER;
  case VALUE_BOOL: return value->truth;
  case VALUE_NUMBER: return value->thing.constant != 0;
  case VALUE_STRING: return value->text[0] != '\0';
  case VALUE_LIST:
  case VALUE_DICT: return container_truth(m, value);
  case VALUE_ABSENT: return open_question(m, value, topic_truth);
  case VALUE_INSTANCE: {
    Value *method = attribute_of_class(m, value, m->names.bool_);
    Value *truth = method ? call_with(m, method, NULL, NULL) : m->yes;
    return truth->kind == VALUE_BOOL ? truth->truth : open_question(m, value, topic_truth);
  }
  case VALUE_OPAQUE:
    if (value->thing.role == ROLE_WORLD || value->thing.role == ROLE_BATCH) return GUARD_ALWAYS;
    if (value->thing.tracked && !value_is_tensor(value)) return guard_not(is_none(m, value));
    return guard_without(m->guards, open_question(m, value, topic_truth), is_none(m, value));
  default: return GUARD_ALWAYS;
  }
}

Guard truth_of(Machine *m, Value *value) { return truth_of_one(m, value, NULL, 0); }

static const void *topic_of(Machine *m, const char *relation, const Value *constant) {
  if (constant->kind == VALUE_STRING) return name_of(arena_format(m->arena, "%s'%s", relation, constant->text));
  return name_of(arena_format(m->arena, "%s%g", relation, constant->thing.constant));
}

static Guard equals_constant(Machine *m, Value *symbol, Value *constant) {
  if (constant->kind == VALUE_NONE) return is_none(m, symbol);
  // The launcher's variables are texts, which a program may compare as they are.
  if (symbol->thing.role == ROLE_RANK && constant->kind == VALUE_STRING && strcmp(constant->text, "0") == 0)
    constant = value_number(m, 0);
  bool is_number = constant->kind == VALUE_NUMBER;
  if (symbol->thing.role == ROLE_WORLD && (!is_number || constant->thing.constant <= 1)) return GUARD_NEVER;
  if (symbol->thing.role == ROLE_RANK && (!is_number || constant->thing.constant < 0)) return GUARD_NEVER;
  Guard truthy = truth_of(m, symbol);
  if (truth_of(m, constant) == GUARD_NEVER) return guard_without(m->guards, guard_not(truthy), is_none(m, symbol));
  if (constant->kind == VALUE_BOOL) return truthy;
  const void *topic = topic_of(m, "=", constant);
  struct Facts *facts = facts_of(m, symbol);
  const Guard *known = map_get(&facts->answers, topic);
  if (known) return *known;
  Guard matches =
      guard_and(m->guards, facts->unmatched, noted(m, new_atom(m, symbol, 0, true), TEST_EQUAL, symbol, constant));
  if (symbol->previous_item && !is_number)
    matches = guard_without(m->guards, matches, equals_constant(m, symbol->previous_item, constant));
  facts->unmatched = guard_without(m->guards, facts->unmatched, matches);
  matches = guard_and(m->guards, truthy, matches);
  if (!is_number && symbol->thing.depends & DEPENDS_LOOP && constant->text == name_of("train"))
    PUSH(m->arena, m->trace->given.phases, matches);
  if (symbol->thing.role == ROLE_RANK) PUSH(m->arena, m->trace->rank_picks, ((RankPick){&symbol->thing, matches}));
  return answer(m, symbol, topic, matches);
}

// As in `stage == stages - 1`.
static bool is_last_of_group(const Thing *rank, const Thing *number) {
  return rank->role == ROLE_RANK && rank->group && number->arithmetic == '-' && number->operands[1]->is_constant &&
         number->operands[1]->constant == 1 && !number->operands[0]->is_constant &&
         (number->operands[0]->group == rank->group ||
          (number->operands[0]->spread && rank->spread && number->operands[0]->spread->axes == rank->spread->axes));
}

// What has been mixed with much else may only seem to hold such a number.
static bool is_own_coin(const Value *value) {
  unsigned depends = value->thing.depends;
  return depends & DEPENDS_COIN && depends & (DEPENDS_RANK | DEPENDS_ENTROPY) &&
         !(depends & (DEPENDS_UNSEEN | DEPENDS_LOOP | DEPENDS_DATA));
}

static Guard relation_of_symbols(Machine *m, Operator op, Value *a, Value *b) {
  Value **known = memo_slot(m, -(int)op, a, b);
  if (!*known) {
    Inputs inputs = {0};
    inputs_add(m, &inputs, a);
    inputs_add(m, &inputs, b);
    // A seed that holds the rank makes a draw the rank's own, but no test of the rank.
    bool is_tossed = op == OP_LESS && (is_own_coin(a) || is_own_coin(b));
    if (is_tossed) inputs.depends = (inputs.depends & ~(unsigned)DEPENDS_RANK) | DEPENDS_ENTROPY;
    bool is_own = is_tossed || (op == OP_LESS && inputs.depends & DEPENDS_CLOCK);
    *known = value_bool(m, is_own ? guard_atom(m->guards, inputs.depends | DEPENDS_DIVERGES)
                                  : new_atom(m, a, inputs.depends ? inputs.depends : DEPENDS_UNSEEN, false));
    note_limit(m, (*known)->truth, a, b);
    note_limit(m, (*known)->truth, b, a);
    if (op != OP_IN) noted(m, (*known)->truth, op == OP_LESS ? TEST_LESS : TEST_EQUAL, a, b);
    note_period(m, (*known)->truth, a, b);
    note_period(m, (*known)->truth, b, a);
  }
  return (*known)->truth;
}

// As `torch.float16`, which a model gives as a symbol with that name.
static bool is_float_type(const Value *value) {
  Name name = value->thing.label;
  return value->kind == VALUE_OPAQUE && value->harmless && !value->thing.depends &&
         (name == name_of("float16") || name == name_of("bfloat16") || name == name_of("float32"));
}

static Guard equality(Machine *m, Value *a, Value *b, int variant) {
  if (a->kind == VALUE_CHOICE) return over_alternatives(m, a, equality, b, variant);
  if (b->kind == VALUE_CHOICE) return over_alternatives(m, b, equality, a, variant);
  if (a->kind == VALUE_ABSENT || b->kind == VALUE_ABSENT) return guard_atom(m->guards, DEPENDS_UNSEEN);
  if (a == b) return GUARD_ALWAYS;
  if (is_float_type(a) && is_float_type(b)) return a->thing.label == b->thing.label;
  if ((is_float_type(a) && b->kind == VALUE_STRING) || (is_float_type(b) && a->kind == VALUE_STRING))
    return GUARD_NEVER;
  if (b->kind == VALUE_OPAQUE && (a->kind != VALUE_OPAQUE || b->thing.id < a->thing.id))
    return equality(m, b, a, variant);
  // We ask about groups of several ranks, so the last stands for any one that is not the first.
  if (is_last_of_group(&a->thing, &b->thing)) return equals_constant(m, a, value_number(m, 1));
  if (is_last_of_group(&b->thing, &a->thing)) return equals_constant(m, b, value_number(m, 1));
  if (a->kind == VALUE_OPAQUE)
    return value_is_constant(b) ? equals_constant(m, a, b) : relation_of_symbols(m, OP_EQUAL, a, b);
  if (a->kind == VALUE_BOOL || b->kind == VALUE_BOOL) {
    if (a->kind > VALUE_NUMBER || b->kind > VALUE_NUMBER || a == m->none || b == m->none) return GUARD_NEVER;
    return guard_select(m->guards, truth_of(m, a), truth_of(m, b), guard_not(truth_of(m, b)));
  }
  if (a->kind != b->kind) return GUARD_NEVER;
  if (a->kind == VALUE_NUMBER) return a->thing.constant == b->thing.constant;
  if (a->kind == VALUE_STRING) return a->text == b->text;
  return a->kind == VALUE_LIST || a->kind == VALUE_DICT ? relation_of_symbols(m, OP_EQUAL, a, b) : GUARD_NEVER;
}

Guard are_equal(Machine *m, Value *a, Value *b) { return equality(m, a, b, 0); }

// We ask what happens on more than one rank, so W > 1 holds and no rank is negative.
static Guard less_than_constant(Machine *m, Value *symbol, Value *constant, bool reversed) {
  double bound = constant->thing.constant;
  if (symbol->thing.role == ROLE_WORLD && (reversed ? bound < 2 : bound <= 2)) return reversed;
  if (symbol->thing.role == ROLE_RANK && (reversed ? bound < 0 : bound <= 0)) return reversed;
  if (symbol->thing.role == ROLE_RANK && !reversed && bound == 1) return guard_not(truth_of(m, symbol));
  // Settings are rarely negative, and `if x > 0` here is often `if x` there.
  if (reversed && bound == 0 && side_road_is_negative(m, symbol))
    return guard_not(open_test(m, symbol, topic_of(m, "<=", constant), TEST_LESS, constant));
  if (reversed && bound == 0) return noted(m, truth_of(m, symbol), TEST_GREATER, symbol, constant);
  if ((symbol->thing.depends & DEPENDS_CLOCK && bound > 1) || (is_own_coin(symbol) && bound > 0 && bound < 1))
    return reversed ? relation_of_symbols(m, OP_LESS, constant, symbol)
                    : relation_of_symbols(m, OP_LESS, symbol, constant);
  Guard test =
      open_test(m, symbol, topic_of(m, reversed ? ">" : "<", constant), reversed ? TEST_GREATER : TEST_LESS, constant);
  note_limit(m, test, symbol, constant);
  return test;
}

static Guard less(Machine *m, Value *a, Value *b, int reversed) {
  if (a->kind == VALUE_CHOICE) return over_alternatives(m, a, less, b, reversed);
  if (b->kind == VALUE_CHOICE) return over_alternatives(m, b, less, a, !reversed);
  if (reversed) return less(m, b, a, false);
  if (a->kind == VALUE_NUMBER && b->kind == VALUE_NUMBER) return a->thing.constant < b->thing.constant;
  if (a->kind == VALUE_OPAQUE && b->kind == VALUE_NUMBER) return less_than_constant(m, a, b, false);
  if (a->kind == VALUE_NUMBER && b->kind == VALUE_OPAQUE) return less_than_constant(m, b, a, true);
  if (a->kind == VALUE_ABSENT || b->kind == VALUE_ABSENT) return guard_atom(m->guards, DEPENDS_UNSEEN);
  return a == b ? GUARD_NEVER : relation_of_symbols(m, OP_LESS, a, b);
}

static Guard contains(Machine *m, Value *a, Value *b, int reversed) {
  if (a->kind == VALUE_CHOICE) return over_alternatives(m, a, contains, b, reversed);
  if (b->kind == VALUE_CHOICE) return over_alternatives(m, b, contains, a, !reversed);
  Value *container = reversed ? b : a;
  Value *item = reversed ? a : b;
  if (container->kind == VALUE_DICT) return dict_has(m, container, item);
  if (container->kind == VALUE_STRING && item->kind == VALUE_STRING) return strstr(container->text, item->text) != NULL;
  if (container->kind == VALUE_LIST && !container->open && container->items.count <= LONGEST_MEMBERSHIP) {
    Guard found = GUARD_NEVER;
    for (unsigned i = 0; i < container->items.count; i++) {
      Guarded member = container->items.items[i];
      Guard present = machine_must(m, member.guard) ? GUARD_ALWAYS : member.guard;
      found = guard_or(m->guards, found, guard_and(m->guards, present, are_equal(m, item, member.value)));
      found = guard_abbreviate(m->guards, found, LARGEST_PATH);
    }
    return found;
  }
  Value *method = container->kind == VALUE_INSTANCE ? attribute_of_class(m, container, name_of("__contains__")) : NULL;
  if (method) return truth_of(m, call_with(m, method, item, NULL));
  if (item->kind == VALUE_STRING) return open_test(m, container, topic_of(m, "has", item), TEST_HOLDS, item);
  return relation_of_symbols(m, OP_IN, item, container);
}

Guard compare(Machine *m, Operator op, Value *a, Value *b) {
  switch (op) {
  case OP_EQUAL:
  case OP_IS: return are_equal(m, a, b);
  case OP_NOT_EQUAL:
  case OP_IS_NOT: return guard_not(are_equal(m, a, b));
  case OP_LESS: return less(m, a, b, false);
  case OP_GREATER: return less(m, a, b, true);
  case OP_LESS_EQUAL: return guard_not(less(m, a, b, true));
  case OP_GREATER_EQUAL: return guard_not(less(m, a, b, false));
  case OP_IN: return contains(m, b, a, false);
  default: return guard_not(contains(m, b, a, false));
  }
}
