#include "interp/python/python.h"
#include "ir/walk.h"

#include <string.h>

static Value *unpacked_item(Machine *m, Value *value, unsigned position, unsigned count) {
  if (value->kind == VALUE_GENERATOR) return iterator_next(m, value);
  if (value->kind == VALUE_LIST && value->open && value->items.count != count) return choice_among(m, value->items);
  if (value->kind == VALUE_INSTANCE && !attribute_of_class(m, value, m->names.getitem))
    return index_read(m, iterable_to_list(m, value), value_number(m, position));
  return index_read(m, value, value_number(m, position));
}

static Value *unpacked_rest(Machine *m, Value *value, unsigned before, unsigned after) {
  Value *slice = list_pair(m, value_number(m, before), after ? value_number(m, -(double)after) : m->none);
  list_append(m, slice, m->none);
  slice->class_ = m->slice_class;
  return index_read(m, value, slice);
}

static void unpack(Machine *m, Nodes targets, Value *value) {
  if (value->kind == VALUE_GENERATOR && !machine_can(m, value->generator->started)) value = iterable_to_list(m, value);
  Values parts = {0};
  bool after_star = false;
  for (unsigned i = 0; i < targets.count; i++) {
    bool is_star = targets.items[i]->kind == NODE_STAR;
    Split split = split_begin(m, value);
    while (split_next(&split)) {
      if (is_star)
        split_give(&split, unpacked_rest(m, split.value, i, targets.count - i - 1));
      else if (after_star)
        split_give(&split, index_read(m, split.value, value_number(m, (double)i - targets.count)));
      else
        split_give(&split, unpacked_item(m, split.value, i, targets.count));
    }
    Value *part = split_end(&split);
    PUSH(m->arena, parts, part);
    after_star |= is_star;
  }
  for (unsigned i = 0; i < parts.count; i++) assign(m, targets.items[i], parts.items[i]);
}

void assign(Machine *m, const Node *target, Value *value) {
  if (m->path == GUARD_NEVER) return;
  switch (target->kind) {
  case NODE_NAME: name_write(m, target->name, value); break;
  case NODE_ATTRIBUTE: attribute_write(m, evaluate(m, target->attribute.object), target->attribute.name, value); break;
  case NODE_INDEX: {
    Value *container = evaluate(m, target->pair.left);
    index_write(m, container, evaluate(m, target->pair.right), value);
    break;
  }
  case NODE_STAR: assign(m, target->operand, value); break;
  case NODE_TUPLE:
  case NODE_LIST: unpack(m, target->items, value); break;
  default: break;
  }
}

static void delete_item(Machine *m, Value *container, Value *index) {
  Name name = name_of("__delitem__");
  // An unseen container only loses an item, which is no reason to forget what we know of it.
  if (container->kind == VALUE_DICT || container->kind == VALUE_LIST ||
      (container->kind == VALUE_INSTANCE && attribute_of_class(m, container, name)))
    call_method(m, container, name, &(Arguments){.positional = {&index, 1, 1}}, true);
}

void execute_deletion(Machine *m, const Node *target) {
  bool is_item = target->kind == NODE_INDEX;
  Value *owner = evaluate(m, is_item ? target->pair.left : target->attribute.object);
  Value *index = is_item ? evaluate(m, target->pair.right) : NULL;
  machine_at(m, target);
  Split split = split_begin(m, owner);
  while (split_next(&split)) {
    if (is_item)
      delete_item(m, split.value, choice_narrow(m, index));
    else if (value_is_tensor(split.value))
      attribute_write(m, split.value, target->attribute.name, m->none);
    else
      attribute_delete(m, split.value, target->attribute.name);
  }
  split_end(&split);
}

static bool is_number(const Value *value) {
  if (value->kind == VALUE_OPAQUE) return !value_is_tensor(value);
  return value->kind == VALUE_NUMBER;
}

// A counter takes more values than two passes would give it, or `step % 2000 == 0` would never be true.
static Value *widen_counter(Machine *m, Value *value, const Node *increment) {
  bool is_choice = value->kind == VALUE_CHOICE;
  if (!m->pass || (!is_choice && !is_number(value))) return value;
  for (unsigned i = 0; is_choice && i < value->items.count; i++)
    if (!is_number(value->items.items[i].value)) return value;
  Value *counter = is_choice ? value_derive_from(m, value, NULL) : value_opaque(m, value->thing.depends);
  counter->thing.depends |= DEPENDS_LOOP;
  if (increment->kind == NODE_NUMBER && increment->number == 1) counter_ticks(m, counter);
  return counter;
}

static bool names_same_place(const Node *a, const Node *b) {
  if (a->kind != b->kind) return false;
  if (a->kind == NODE_ATTRIBUTE) return a->attribute.name == b->attribute.name;
  if (a->kind == NODE_INDEX) return names_same_place(a->pair.left, b->pair.left);
  return a->kind == NODE_NAME && a->name == b->name;
}

static bool is_no_product(const Value *value, const void *unused) {
  (void)unused;
  return !value->thing.product;
}

static void record_products(Machine *m, Value *value, const Node *statement) {
  if (machine_in_model(m)) return;
  Split split = split_begin(m, value);
  split.needs_no_path = is_no_product;
  while (split_next(&split)) {
    const Thing *number = &split.value->thing;
    bool made_here = number->made_at.source == m->frame->scope->module->source &&
                     number->made_at.span.start >= statement->span.start &&
                     number->made_at.span.end <= statement->span.end;
    if (number->product && made_here && !value_is_tensor(split.value))
      record(m, (Event){.kind = EVENT_PRODUCT, .amount = number});
  }
  split_end(&split);
}

static void tell_descriptor_its_name(Machine *m, Value *value, const Node *target) {
  Value *method = attribute_of_class(m, value, name_of("__set_name__"));
  if (method && target->kind == NODE_NAME) call_with(m, method, m->frame->scope->owner, value_string(m, target->name));
}

// A variable keeps its annotation for later assignments.
static Value *with_annotation(Machine *m, const Node *node, Value *value) {
  const Node *target = node->assign.targets.items[0];
  Scope *scope = m->frame->scope;
  Name annotation = node->assign.annotation;
  if (target->kind == NODE_NAME && !scope->lazy_body) {
    Slot *slot = annotation ? slot_in(m, &scope->slots, target->name) : map_get(&scope->slots, target->name);
    if (slot) annotation = slot->annotation = annotation ? annotation : slot->annotation;
  }
  declare(m, value, scope, annotation);
  if (node->assign.value->kind != NODE_CALL || value->kind != VALUE_OPAQUE) return value;
  return declared_instance(m, value);
}

static bool is_declared_global(Machine *m, Name name) {
  const Module *module = m->frame->scope->module;
  Map *names = map_get(&m->globals, module);
  if (!names) map_put(m->arena, &m->globals, module, names = module_globals(m->arena, module));
  return map_get(names, name);
}

void execute_assignment(Machine *m, const Node *node) {
  const Node *source = node->assign.value;
  const Node *first = node->assign.targets.items[0];
  if (first->kind == NODE_NAME && strcmp(first->name, "_") == 0) m->discarded = source;
  m->frame->assigned = first->kind == NODE_NAME ? first->name : NULL;
  Value *value = evaluate(m, source);
  if (!machine_in_model(m)) value = with_annotation(m, node, value);
  if (source->kind == NODE_BINARY && (source->op == OP_ADD || source->op == OP_SUBTRACT) &&
      names_same_place(first, source->pair.left))
    value = widen_counter(m, value, source->pair.right);
  // A module's empty container or global is there to be filled, by functions that we may never run. So is that of an
  // object which the module makes, such as a registry.
  if ((m->frame->scope->lazy_body || (m->definition_depth && first->kind == NODE_ATTRIBUTE)) && !machine_in_model(m)) {
    if (value == m->none && first->kind == NODE_NAME && is_declared_global(m, first->name))
      value = value_opaque(m, DEPENDS_UNSEEN);
    if (value->kind == VALUE_LIST && !value->items.count) value->open = true;
    if (value->kind == VALUE_DICT && !value->fields.entries.count) {
      value->inner = value_opaque(m, DEPENDS_UNSEEN);
      registry_note(m, value);
    }
  }
  if (m->frame->scope->kind == SCOPE_CLASS && value->kind == VALUE_INSTANCE) tell_descriptor_its_name(m, value, first);
  if (value->thing.product || value->kind == VALUE_CHOICE) record_products(m, value, node);
  machine_at(m, node);
  for (unsigned i = 0; i < node->assign.targets.count; i++) assign(m, node->assign.targets.items[i], value);
}

static Value *updated(Machine *m, Operator op, Value *old, Value *operand) {
  Value *in_place = operator_method(m, old, "i", op);
  if (in_place) return call_with(m, in_place, operand, NULL);
  if (op == OP_BIT_OR && old->kind == VALUE_DICT) {
    dict_update(m, old, operand);
    return old;
  }
  if ((op == OP_ADD || op == OP_BIT_OR) && old->kind == VALUE_LIST) {
    list_extend(m, old, operand);
    return old;
  }
  if ((op == OP_ADD || op == OP_SUBTRACT) && record_descent(m, old, operand)) return old;
  if (op == OP_ADD && old->thing.role == ROLE_RANK && m->pass) rank_slice_of_stride(m, old, operand);
  // Autograd does not see what is done in place while it is off.
  if (tensor_is_live(old) && !old->is_gradient && !machine_can(m, m->recording)) return old;
  Value *result = arithmetic(m, op, old, operand);
  if ((op == OP_MULTIPLY || op == OP_DIVIDE) && value_is_tensor(old) && !m->immutable) tensor_overwrite(m, old, result);
  return result;
}

void execute_update(Machine *m, const Node *node) {
  Value *old = evaluate(m, node->pair.left);
  Value *operand = evaluate(m, node->pair.right);
  machine_at(m, node);
  Split split = split_begin(m, old);
  while (split_next(&split)) split_give(&split, updated(m, node->op, split.value, operand));
  Value *value = split_end(&split);
  if (node->op == OP_ADD || node->op == OP_SUBTRACT) value = widen_counter(m, value, node->pair.right);
  record_products(m, value, node);
  bool was_amending = m->is_amending;
  m->is_amending = node->op != OP_SUBTRACT && !value_is_constant(operand);
  assign(m, node->pair.left, value);
  m->is_amending = was_amending;
}
