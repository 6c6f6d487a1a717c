#include "interp/python/python.h"

#include <string.h>

// Building a network takes many steps and tells us little.
enum { DEEPEST_CONSTRUCTION = 5, STEPS_FOR_A_PART = 1500, LONGEST_ORDER = 64 };

static void add_to_order(Machine *m, Values *order, Value *class_) {
  // Of a class that two bases share, the last mention counts, as in Python's own order.
  unsigned kept = 0;
  for (unsigned i = 0; i < order->count; i++)
    if (order->items[i] != class_) order->items[kept++] = order->items[i];
  order->count = kept;
  if (kept < LONGEST_ORDER) PUSH(m->arena, *order, class_);
}

static void inherit(Machine *m, Value *class_, Value *base) {
  if (base->kind == VALUE_CHOICE) base = base->items.items[0].value;
  if (base->kind != VALUE_CLASS) {
    class_->open |= !base->harmless || base->kind == VALUE_NATIVE;
    return;
  }
  class_->open |= base->open;
  for (unsigned i = 0; i < base->type.order.count; i++) add_to_order(m, &class_->type.order, base->type.order.items[i]);
}

// A base may register its subclasses, or tie them to their inner classes. Its checks are taken to pass.
static void tell_bases(Machine *m, Value *class_) {
  Value *hook = class_member(m, class_, name_of("__init_subclass__"), class_);
  if (hook && hook->kind == VALUE_CLASSWIDE) hook = hook->inner;
  if (!hook || hook->kind != VALUE_FUNCTION) return;
  Guard path = m->path, ended = m->ended;
  call_with(m, hook, class_, NULL);
  m->path = path;
  m->ended = ended;
}

Value *class_define(Machine *m, const Node *node) {
  Scope *outer = m->frame->scope;
  Value *class_ = value_new(m, VALUE_CLASS);
  class_->thing.label = node->class_.name;
  class_->thing.made_at = (Place){outer->module->source, node->span};
  class_->type.scope = scope_new(m, SCOPE_CLASS, outer, outer->module);
  class_->type.scope->lazy_body = node->class_.body;
  class_->type.scope->owner = class_;
  class_->type.node = node;
  PUSH(m->arena, class_->type.order, class_);
  for (unsigned i = 0; i < node->class_.bases.count; i++) inherit(m, class_, evaluate(m, node->class_.bases.items[i]));
  if (class_->type.order.count > 1 && !class_is_model(class_) && class_hook(m, class_, "_class_iter"))
    enumeration_define(m, class_);
  if (class_->type.order.count > 1 && !class_is_model(class_)) tell_bases(m, class_);
  return class_;
}

Value *class_hook(Machine *m, Value *class_, const char *name) {
  Value *hook = class_member(m, class_, name_of(name), NULL);
  return hook && hook->kind == VALUE_CLASSWIDE ? value_method(m, hook->inner, class_) : NULL;
}

Value *class_member(Machine *m, Value *class_, Name name, const Value *after) {
  for (unsigned i = 0; i < class_->type.order.count; i++) {
    Value *ancestor = class_->type.order.items[i];
    Slot *slot = after ? NULL : scope_find(m, ancestor->type.scope, name);
    if (slot) return scope_read(m, ancestor->type.scope, slot);
    if (ancestor == after) after = NULL;
  }
  return NULL;
}

bool class_inherits(const Value *class_, const Value *base) {
  for (unsigned i = 0; i < class_->type.order.count; i++)
    if (class_->type.order.items[i] == base) return true;
  return false;
}

Values class_field_names(Machine *m, const Value *class_) {
  Values names = {0};
  Map listed = {0};
  for (unsigned i = class_->type.order.count; i--;) {
    const Value *ancestor = class_->type.order.items[i];
    Nodes body = ancestor->type.scope->lazy_body->items;
    for (unsigned j = 0; j < body.count && !class_is_model(ancestor); j++) {
      const Node *node = body.items[j]->kind == NODE_ASSIGN ? body.items[j]->assign.targets.items[0] : body.items[j];
      if (node->kind != NODE_NAME && node->kind != NODE_DECLARE) continue;
      if (map_get(&listed, node->name)) continue;
      Value *name = value_string(m, node->name);
      map_put(m->arena, &listed, node->name, name);
      PUSH(m->arena, names, name);
    }
  }
  return names;
}

// What `dataclasses.field` has made for this name, or NULL.
static Value *field_description(Machine *m, Value *class_, Name name) {
  Value *member = class_member(m, class_, name, NULL);
  bool is_field = member && member->kind == VALUE_INSTANCE && class_is_model(member->class_) &&
                  class_member(m, member->class_, name_of("_fill"), NULL);
  return is_field ? member : NULL;
}

// Its parameters are the fields that were declared as `InitVar`.
static void call_post_init(Machine *m, Value *instance) {
  Value *finish = attribute_of_class(m, instance, m->names.post_init);
  if (!finish) return;
  Arguments arguments = {0};
  if (finish->kind == VALUE_METHOD && finish->bound.function->kind == VALUE_FUNCTION) {
    Function *function = finish->bound.function->closure.function;
    const Code *code = function->code(function);
    for (unsigned i = 1; i < code->parameter_count && code->parameters[i].kind == PARAMETER_PLAIN; i++) {
      Value *value = attribute_read(m, instance, code->parameters[i].name);
      PUSH(m->arena, arguments.positional, value);
    }
  }
  call(m, finish, &arguments);
}

// Data classes, named tuples and their kin get their fields with no `__init__` of their own.
static void fill_declared_fields(Machine *m, Value *instance, const Arguments *arguments) {
  Values names = class_field_names(m, instance->class_);
  unsigned position = 0;
  for (unsigned i = 0; i < names.count; i++) {
    Name name = names.items[i]->text;
    Value *field = field_description(m, instance->class_, name);
    // `_: KW_ONLY` is no field.
    bool is_positional =
        strcmp(name, "_") != 0 && (!field || attribute_read(m, field, name_of("_by_position")) != m->no);
    Value *value = argument(arguments, is_positional ? position++ : ~0U, name);
    if (!value && arguments->spread) value = field_from_settings(m, instance->class_, name, arguments->spread);
    if (!value && field) value = call_method(m, field, name_of("_fill"), &(Arguments){0}, false);
    if (value) attribute_write(m, instance, name, value);
  }
  for (unsigned i = position; i < arguments->positional.count; i++)
    value_hold(m, instance, arguments->positional.items[i], false);
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    attribute_write(m, instance, arguments->keywords.items[i].name, arguments->keywords.items[i].value);
  call_post_init(m, instance);
}

static Value *blank_instance(Machine *m, Value *class_) {
  Value *instance = value_new(m, VALUE_INSTANCE);
  instance->class_ = class_;
  instance->open = class_->open;
  instance->thing.constructed = true;
  instance->thing.is_network = class_member(m, class_, m->names.mode_word, NULL);
  if (!map_get(&m->called, class_->type.scope->lazy_body)) PUSH(m->arena, m->classes_in_use, class_);
  map_put(m->arena, &m->called, class_->type.scope->lazy_body, class_);
  return instance;
}

static Value *initialise(Machine *m, Value *instance, const Arguments *arguments) {
  const Value *class_ = instance->class_;
  Value *initialiser = attribute_of_class(m, instance, m->names.init);
  if (!initialiser) {
    fill_declared_fields(m, instance, arguments);
    return instance;
  }
  bool counts = !class_is_model(class_) && instance->thing.is_network;
  unsigned long limit = m->frame->step_limit;
  if (counts && m->construction_depth && limit > m->steps + STEPS_FOR_A_PART)
    m->frame->step_limit = m->steps + STEPS_FOR_A_PART;
  if (counts && m->construction_depth >= DEEPEST_CONSTRUCTION) m->frame->step_limit = 0;
  m->construction_depth += counts;
  call(m, initialiser, arguments);
  m->construction_depth -= counts;
  m->frame->step_limit = limit;
  return instance;
}

// The user's own `__new__`, where it ends in that of `object`; or NULL.
static Value *allocator_of(Machine *m, Value *class_) {
  Value *allocator = class_->open ? NULL : class_member(m, class_, m->names.new_, NULL);
  if (allocator && allocator->kind == VALUE_STATIC) allocator = allocator->inner;
  bool is_own = allocator && allocator->kind == VALUE_FUNCTION && !allocator->closure.scope->module->source->is_model;
  return is_own ? allocator : NULL;
}

// It may give a singleton, or an object of another class. What we lose sight of is taken for a new object.
static Value *allocate(Machine *m, Value *class_, Value *allocator, const Arguments *arguments) {
  Arguments all = arguments_after(m, class_, arguments);
  Split split = split_begin(m, call(m, allocator, &all));
  while (split_next(&split)) {
    Value *made = split.value->kind == VALUE_OPAQUE ? blank_instance(m, class_) : split.value;
    bool is_own = made->kind == VALUE_INSTANCE && class_inherits(made->class_, class_);
    split_give(&split, is_own ? initialise(m, made, arguments) : made);
  }
  return split_end(&split);
}

Value *class_instantiate(Machine *m, Value *class_, const Arguments *arguments) {
  const Value *caller = m->frame->function;
  if (caller && caller->closure.function->name == m->names.new_ && machine_in_model(m))
    return blank_instance(m, class_);
  Value *lookup = class_hook(m, class_, "_class_call");
  if (!lookup) lookup = class_stand_ins(m, class_, arguments);
  if (lookup) return call(m, lookup, arguments);
  Value *allocator = class_is_model(class_) ? NULL : allocator_of(m, class_);
  return allocator ? allocate(m, class_, allocator, arguments) : initialise(m, blank_instance(m, class_), arguments);
}

bool class_mentions(Machine *m, const Value *class_, const char *words) {
  for (unsigned i = 0; i < class_->type.order.count; i++) {
    const Value *ancestor = class_->type.order.items[i];
    Nodes body = ancestor->type.scope->lazy_body->items;
    for (unsigned j = 0; j < body.count && !class_is_model(ancestor); j++)
      if (node_mentions(m, ancestor->thing.made_at.source, body.items[j], words)) return true;
  }
  return false;
}
