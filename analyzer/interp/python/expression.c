#include "interp/python/python.h"

// Longer literal collections are tables of data, whose items we need not know.
enum { LONGEST_COLLECTION = 128 };

// A literal is one value however often it is evaluated, so that `BATCH = 64` has an identity.
static Value *literal(Machine *m, const Node *node) {
  Value *value = map_get(&m->literals, node);
  if (value) return value;
  value = node->kind == NODE_NUMBER ? value_number(m, node->number) : value_string(m, node->name);
  value->thing.made_at = (Place){m->frame->scope->module->source, node->span};
  if (node->kind == NODE_NUMBER) value->constant_name = node->constant_name;
  map_put(m->arena, &m->literals, node, value);
  return value;
}

static Value *evaluate_under(Machine *m, Guard guard, const Node *node, Guard *exit) {
  Guard entry = m->path;
  Guard branch = m->path = guard_and(m->guards, entry, guard);
  Value *value = branch == GUARD_NEVER ? m->absent : evaluate(m, node);
  if (m->path != branch) *exit = guard_without(m->guards, *exit, guard_without(m->guards, branch, m->path));
  m->path = entry;
  return value;
}

static Value *evaluate_conditional(Machine *m, const Node *node) {
  Guard test = branch_condition(m, truth_of(m, evaluate(m, node->branch.test)));
  Guard exit = m->path;
  Value *then = evaluate_under(m, test, node->branch.then, &exit);
  Value *otherwise = evaluate_under(m, guard_not(test), node->branch.otherwise, &exit);
  m->path = exit;
  return choice_between(m, test, then, otherwise);
}

static Value *evaluate_logical(Machine *m, const Node *node) {
  Value *left = evaluate(m, node->pair.left);
  Guard undecided = node->op == OP_AND ? truth_of(m, left) : guard_not(truth_of(m, left));
  Guard goes_on = branch_condition(m, undecided);
  Guard exit = m->path;
  Value *right = evaluate_under(m, goes_on, node->pair.right, &exit);
  m->path = exit;
  // On a long path a new condition stands for the left side, which no longer shows that it has decided the result.
  Value *decided = node->op == OP_AND ? m->no : m->yes;
  bool is_cut_off = goes_on != undecided && (left->kind == VALUE_BOOL || right == decided);
  return choice_between(m, goes_on, right, is_cut_off && goes_on != GUARD_NEVER ? decided : left);
}

static bool may_be_tensor(const Value *value) {
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (value_is_tensor(value->items.items[i].value)) return true;
  return value_is_tensor(value);
}

static Value *evaluate_comparison(Machine *m, Operator op, Value *left, Value *right) {
  if (op <= OP_GREATER_EQUAL) record_use(m, left), record_use(m, right);
  bool elementwise = op <= OP_GREATER_EQUAL && (may_be_tensor(left) || may_be_tensor(right)) &&
                     left->kind != VALUE_STRING && right->kind != VALUE_STRING;
  if (!elementwise) return value_bool(m, compare(m, op, left, right));
  Value **mask = memo_slot(m, (int)op, left, right);
  if (*mask) return *mask;
  Value *result = tensor_detach(m, value_derive_from(m, left, right));
  bool asks_for_none = (left->is_selection || left->is_own_length || left->thing.is_total) &&
                       right->kind == VALUE_NUMBER && right->thing.constant == 0;
  if (asks_for_none && left->is_own_length) result->thing.depends |= DEPENDS_SHARD;
  result->is_verdict = (op >= OP_LESS || asks_for_none) && result->thing.depends & DEPENDS_SHARD;
  result->is_mask = true;
  result->thing.of_tokens = op == OP_NOT_EQUAL && !may_be_tensor(right) && !tensor_is_live(left);
  *memo_slot(m, (int)op, left, right) = result;
  return result;
}

static Value *evaluate_binary(Machine *m, const Node *node) {
  if (node->op == OP_AND || node->op == OP_OR) return evaluate_logical(m, node);
  Value *left = evaluate(m, node->pair.left);
  Value *right = evaluate(m, node->pair.right);
  machine_at(m, node);
  return node->op >= OP_EQUAL ? evaluate_comparison(m, node->op, left, right) : arithmetic(m, node->op, left, right);
}

static Value *evaluate_unary(Machine *m, const Node *node) {
  Value *operand = evaluate(m, node->operand);
  if (node->op == OP_NOT) return value_bool(m, guard_not(truth_of(m, operand)));
  if (node->op == OP_NEGATE && operand->kind == VALUE_NUMBER) return negated_constant(m, operand);
  // A sign changes no scale.
  if (node->op == OP_NEGATE && value_is_tensor(operand)) return tensor_copy(m, operand);
  return value_derive_from(m, operand, NULL);
}

static Value *evaluate_list(Machine *m, Nodes items) {
  Value *list = list_new(m);
  list->open = items.count > LONGEST_COLLECTION;
  for (unsigned i = 0; i < items.count && (!list->open || items.count <= LONGEST_COLLECTION); i++) {
    const Node *item = items.items[i];
    if (item->kind == NODE_STAR)
      list_extend(m, list, evaluate(m, item->operand));
    else
      list_append(m, list, evaluate(m, item));
  }
  return list;
}

static Value *evaluate_dict(Machine *m, Nodes items) {
  Value *dict = value_new(m, VALUE_DICT);
  if (items.count > LONGEST_COLLECTION) return value_opaque(m, DEPENDS_UNSEEN);
  for (unsigned i = 0; i < items.count; i++) {
    const Node *item = items.items[i];
    if (item->kind == NODE_ENTRY) {
      Value *key = evaluate(m, item->pair.left);
      dict_write(m, dict, key, evaluate(m, item->pair.right));
    } else if (item->kind == NODE_DOUBLE_STAR) {
      dict_update(m, dict, evaluate(m, item->operand));
    }
  }
  return dict;
}

static Value *evaluate_comprehension(Machine *m, const Node *node) {
  Frame *frame = m->frame;
  Scope *scope = frame->scope;
  Value *outer = frame->collection;
  Value *collection = node->kind == NODE_COMPREHENSION ? list_new(m) : value_new(m, VALUE_DICT);
  frame->collection = collection;
  frame->scope = scope_new(m, SCOPE_FUNCTION, scope, scope->module);
  execute(m, node->operand);
  frame->scope = scope;
  frame->collection = outer;
  return collection;
}

static Value *evaluate_collect(Machine *m, const Node *element) {
  Value *collection = m->frame->collection;
  if (element->kind == NODE_ENTRY) {
    Value *key = evaluate(m, element->pair.left);
    dict_write(m, collection, key, evaluate(m, element->pair.right));
  } else {
    list_append(m, collection, evaluate(m, element));
  }
  return m->none;
}

static Value *evaluate_format(Machine *m, Nodes nodes) {
  Values pieces = {0};
  for (unsigned i = 0; i < nodes.count; i++) {
    Value *piece = evaluate(m, nodes.items[i]);
    PUSH(m->arena, pieces, piece);
    record_shown(m, piece);
  }
  return text_of_pieces(m, pieces);
}

// The last one stands for all, but a loss still comes from the outputs in `criterion(**outputs, **batch)`.
static void add_spread(Machine *m, Arguments *arguments, Value *spread) {
  bool hides_outputs = arguments->spread && tensor_is_live(arguments->spread) && !tensor_is_live(spread);
  arguments->spread = hides_outputs ? value_derive_from(m, arguments->spread, spread) : spread;
}

static void spread_positional(Machine *m, Arguments *arguments, Value *iterable) {
  if (iterable->kind == VALUE_OPAQUE) {
    add_spread(m, arguments, iterable);
    return;
  }
  Value *list = iterable->kind == VALUE_LIST ? iterable : iterable_to_list(m, iterable);
  for (unsigned i = 0; i < list->items.count; i++) {
    Guarded item = list->items.items[i];
    if (machine_can(m, item.guard)) PUSH(m->arena, arguments->positional, choice_narrow(m, item.value));
  }
  if (list->open) add_spread(m, arguments, value_derive_from(m, list, NULL));
}

static void spread_keywords(Machine *m, Arguments *arguments, Value *mapping) {
  if (mapping->kind == VALUE_OPAQUE) {
    add_spread(m, arguments, mapping);
    return;
  }
  Value *dict = mapping;
  if (dict->kind != VALUE_DICT) {
    dict = value_new(m, VALUE_DICT);
    dict_update(m, dict, mapping);
  }
  for (unsigned i = 0; i < dict->fields.entries.count; i++) {
    const Slot *slot = dict->fields.entries.items[i].value;
    if (!slot->value || slot->key->kind != VALUE_STRING || !machine_can(m, slot->defined)) continue;
    Guard missing = machine_must(m, slot->defined) ? GUARD_NEVER : guard_not(slot->defined);
    Keyword keyword = {slot->key->text, choice_narrow(m, slot->value), missing};
    PUSH(m->arena, arguments->keywords, keyword);
  }
  if (dict->inner) add_spread(m, arguments, dict->inner);
}

static Arguments evaluate_arguments(Machine *m, Nodes nodes) {
  Arguments arguments = {0};
  for (unsigned i = 0; i < nodes.count; i++) {
    const Node *node = nodes.items[i];
    if (node->kind == NODE_KEYWORD) {
      Keyword keyword = {node->attribute.name, evaluate(m, node->attribute.object), GUARD_NEVER};
      PUSH(m->arena, arguments.keywords, keyword);
    } else if (node->kind == NODE_STAR) {
      spread_positional(m, &arguments, evaluate(m, node->operand));
    } else if (node->kind == NODE_DOUBLE_STAR) {
      spread_keywords(m, &arguments, evaluate(m, node->operand));
    } else {
      Value *value = evaluate(m, node);
      PUSH(m->arena, arguments.positional, value);
    }
  }
  return arguments;
}

static void note_passed(Value *value) {
  if (value->thing.is_passed) return;
  value->thing.is_passed = true;
  for (unsigned i = 0; (value->kind == VALUE_CHOICE || value->kind == VALUE_LIST) && i < value->items.count; i++)
    note_passed(value->items.items[i].value);
}

// Of an object that we have made for one method's sake, a field may wait for another method to fill it.
static Value *fill_if_unset(Machine *m, Value *owner, Name field) {
  Slot *slot = map_get(&owner->fields, field);
  if (!slot || slot->value != m->none) return m->none;
  slot->value = NULL;
  Value *filled = value_from_outside(m);
  Guard path = m->path;
  m->path = GUARD_ALWAYS;
  attribute_store(m, owner, field, filled);
  m->path = path;
  return filled;
}

static Value *receiver_of_the_users(Machine *m, const Node *object) {
  Value *value = evaluate(m, object);
  if (value != m->none || !m->run || object->kind != NODE_ATTRIBUTE || object->attribute.object->kind != NODE_NAME ||
      machine_in_model(m))
    return value;
  Value *owner = evaluate(m, object->attribute.object);
  return owner == m->made_up_instance ? fill_if_unset(m, owner, object->attribute.name) : value;
}

// Most calls of a run are a model's calls of intrinsics, so each such callee is looked up once.
static Value *evaluate_receiver(Machine *m, const Node *callee, bool *is_method) {
  const Node *object = callee->attribute.object;
  if (object->kind != NODE_NAME || object->name != m->names.intrinsics || !machine_in_model(m))
    return receiver_of_the_users(m, object);
  Value *intrinsic = map_get(&m->intrinsic_calls, callee);
  if (intrinsic) {
    m->steps++;
  } else {
    Value *module = evaluate(m, object);
    intrinsic = module->kind == VALUE_NATIVE && !module->native ? native_named(m, callee->attribute.name) : NULL;
    if (!intrinsic) return module;
    map_put(m->arena, &m->intrinsic_calls, callee, intrinsic);
  }
  *is_method = false;
  return intrinsic;
}

static Value *evaluate_call(Machine *m, const Node *node) {
  bool discarded = m->discarded == node;
  const Node *callee = node->call.callee;
  bool is_method = callee->kind == NODE_ATTRIBUTE;
  Value *target = is_method ? evaluate_receiver(m, callee, &is_method) : evaluate(m, callee);
  if (is_method && target == m->made_up_instance) fill_if_unset(m, target, callee->attribute.name);
  Arguments arguments = evaluate_arguments(m, node->call.arguments);
  if (m->path == GUARD_NEVER) return m->absent;
  machine_at(m, node);
  if (!machine_in_model(m)) {
    m->result_dropped = discarded;
    for (unsigned i = 0; i < arguments.positional.count; i++) note_passed(arguments.positional.items[i]);
    for (unsigned i = 0; i < arguments.keywords.count; i++) note_passed(arguments.keywords.items[i].value);
  }
  if (is_method) return call_method(m, target, callee->attribute.name, &arguments, discarded);
  return call(m, target, &arguments);
}

static void yield_item(Machine *m, Value *item, void *context) {
  (void)context;
  generator_yield(m, item);
}

static Value *evaluate_by_kind(Machine *m, const Node *node) {
  m->steps++;
  switch (node->kind) {
  case NODE_NONE: return m->none;
  case NODE_BOOL: return node->number != 0 ? m->yes : m->no;
  case NODE_NUMBER:
  case NODE_STRING: return literal(m, node);
  case NODE_FORMAT: return evaluate_format(m, node->items);
  case NODE_NAME: return name_read(m, node->name);
  case NODE_INTRINSIC: return native_named(m, node->name);
  case NODE_ATTRIBUTE: {
    Value *object = evaluate(m, node->attribute.object);
    machine_at(m, node);
    return attribute_read(m, object, node->attribute.name);
  }
  case NODE_INDEX: {
    Value *container = evaluate(m, node->pair.left);
    Value *index = evaluate(m, node->pair.right);
    machine_at(m, node);
    return index_read(m, container, index);
  }
  case NODE_SLICE: {
    Value *slice = evaluate_list(m, node->items);
    slice->class_ = m->slice_class;
    return slice;
  }
  case NODE_CALL: return evaluate_call(m, node);
  case NODE_UNARY: return evaluate_unary(m, node);
  case NODE_BINARY: return evaluate_binary(m, node);
  case NODE_CONDITIONAL: return evaluate_conditional(m, node);
  case NODE_NAMED: {
    Value *value = evaluate(m, node->pair.right);
    assign(m, node->pair.left, value);
    return value;
  }
  case NODE_LAMBDA: return function_define(m, node->function);
  case NODE_TUPLE:
  case NODE_LIST: return evaluate_list(m, node->items);
  case NODE_DICT: return evaluate_dict(m, node->items);
  case NODE_COMPREHENSION:
  case NODE_DICT_COMPREHENSION: return evaluate_comprehension(m, node);
  case NODE_COLLECT: return evaluate_collect(m, node->operand);
  case NODE_YIELD: generator_yield(m, evaluate(m, node->operand)); return m->none;
  case NODE_YIELD_FROM: {
    Value *iterable = evaluate(m, node->operand);
    machine_at(m, node);
    iterate(m, iterable, &(Visitor){yield_item, NULL});
    return m->none;
  }
  default: return value_opaque(m, DEPENDS_UNSEEN);
  }
}

Value *evaluate(Machine *m, const Node *node) {
  return m->options->probe ? probe_evaluation(m, node, evaluate_by_kind(m, node)) : evaluate_by_kind(m, node);
}
