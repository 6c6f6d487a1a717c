#include "interp/python/python.h"

#include <string.h>

static Value *bind_member(Machine *m, Value *member, Value *receiver) {
  Value *class_ = receiver->kind == VALUE_INSTANCE || value_is_enum_member(receiver) ? receiver->class_ : receiver;
  if (declared_class(m, receiver)) class_ = declared_class(m, receiver);
  switch (member->kind) {
  case VALUE_FUNCTION: return receiver->kind == VALUE_CLASS ? member : value_method(m, member, receiver);
  case VALUE_PROPERTY: return receiver->kind == VALUE_CLASS ? member : call_with(m, member->inner, receiver, NULL);
  case VALUE_STATIC: return member->inner;
  case VALUE_CLASSWIDE: return value_method(m, member->inner, class_);
  case VALUE_INSTANCE: {
    Value *getter = class_member(m, member->class_, m->names.get, NULL);
    Value *all[] = {member, receiver->kind == VALUE_CLASS ? m->none : receiver, class_};
    return getter ? call(m, getter, &(Arguments){.positional = {all, 3, 3}}) : member;
  }
  case VALUE_CHOICE: {
    Split split = split_begin(m, member);
    while (split_next(&split)) split_give(&split, bind_member(m, split.value, receiver));
    return split_end(&split);
  }
  default: return member;
  }
}

Value *attribute_of_class(Machine *m, Value *object, Name name) {
  Value *member = class_member(m, object->class_, name, NULL);
  return member ? bind_member(m, member, object) : NULL;
}

// Whoever has `__dict__` may set any field.
static Value *expose_fields(Machine *m, Value *instance) {
  Value *dict = value_new(m, VALUE_DICT);
  dict->class_ = instance;
  for (unsigned i = 0; i < instance->fields.entries.count; i++) {
    const Slot *slot = instance->fields.entries.items[i].value;
    Name name = instance->fields.entries.items[i].key;
    if (slot->value && !slot->guessed)
      *slot_in(m, &dict->fields, name) =
          (Slot){.value = slot->value, .defined = slot->defined, .key = value_string(m, name)};
  }
  dict->inner = value_opaque(m, DEPENDS_CONFIG);
  return dict;
}

// Of what its own body defines, we know the classes.
static Value *class_dict(Machine *m, Value *class_) {
  Value *dict = value_new(m, VALUE_DICT);
  dict->inner = value_opaque(m, DEPENDS_UNSEEN);
  Nodes body = class_->type.scope->lazy_body->items;
  for (unsigned i = 0; i < body.count; i++) {
    Name name = body.items[i]->kind == NODE_CLASS ? body.items[i]->class_.name : NULL;
    Value *inner = name ? class_member(m, class_, name, NULL) : NULL;
    if (inner) dict_write(m, dict, value_string(m, name), inner);
  }
  return dict;
}

static Value *read_instance(Machine *m, Value *instance, Name name) {
  Slot *slot = map_get(&instance->fields, name);
  if (slot && (!slot->value || slot->defined == GUARD_NEVER)) slot = NULL;
  if (slot && (slot->defined == m->path || machine_must(m, slot->defined))) return choice_narrow(m, slot->value);
  Slot own = slot ? *slot : (Slot){0};
  // A descriptor runs only where the object has no value of its own, and may give it one.
  Guard entry = m->path;
  if (slot) m->path = guard_without(m->guards, entry, own.defined);
  Value *inherited = attribute_of_class(m, instance, name);
  if (slot) m->path = entry;
  if (slot && inherited) return choice_between(m, own.defined, choice_narrow(m, own.value), inherited);
  if (slot) return choice_narrow(m, slot->value);
  if (inherited) return inherited;
  if (name == m->names.class_) return instance->class_;
  if (name == m->names.dict) return expose_fields(m, instance);
  Value *fallback = attribute_of_class(m, instance, m->names.getattr);
  if (!fallback) return opaque_member(m, instance, name, name);
  // A missing attribute is no reason to think that the program ends here.
  Guard path = m->path;
  Guard ended = m->ended;
  Value *found = call_with(m, fallback, value_string(m, name), NULL);
  m->path = path;
  m->ended = ended;
  return found->kind == VALUE_ABSENT ? opaque_member(m, instance, name, name) : found;
}

static Value *read_opaque(Machine *m, Value *object, Name name) {
  const Slot *slot = map_get(&object->fields, name);
  if (name == m->names.dict) return object;
  Value *class_ = declared_class(m, object);
  Value *declared = class_ && (!slot || slot->guessed) ? declared_member(m, object, name) : NULL;
  if (declared) return bind_member(m, declared, object);
  if (class_ && (!slot || slot->guessed) && !class_member(m, class_, m->names.mode_word, NULL))
    declare_field(m, opaque_member(m, object, name, name), class_, name);
  if (!map_get(&object->fields, name) && m->opaque_class && !object->open) {
    Value *member = class_member(m, m->opaque_class, name, NULL);
    if (member && member->kind == VALUE_PROPERTY) return bind_member(m, member, object);
  }
  return opaque_member(m, object, name, name);
}

static Value *read_super(Machine *m, const Value *super, Name name) {
  Value *receiver = super->bound.receiver;
  Value *start = receiver->kind == VALUE_INSTANCE ? receiver->class_ : super->bound.function;
  Value *member = class_member(m, start, name, super->bound.function);
  return member ? bind_member(m, member, receiver) : value_opaque(m, DEPENDS_UNSEEN);
}

// builtins.py has `dict.fromkeys` as `_to_dict_fromkeys`.
static Value *member_of_builtin(Machine *m, const Value *type, Name name) {
  Slot *slot = m->builtins
                   ? scope_find(m, m->builtins, name_of(arena_format(m->arena, "_%s_%s", type->native->name, name)))
                   : NULL;
  return slot ? slot->value : NULL;
}

static Value *builtin_helper(Machine *m, const char *name) {
  Slot *slot = m->builtins ? scope_find(m, m->builtins, name_of(name)) : NULL;
  return slot ? slot->value : m->absent;
}

static Value *read_one(Machine *m, Value *object, Name name) {
  Value *member = NULL;
  switch (object->kind) {
  case VALUE_INSTANCE: return read_instance(m, object, name);
  case VALUE_OPAQUE: return read_opaque(m, object, name);
  case VALUE_SUPER: return read_super(m, object, name);
  case VALUE_MODULE: member = module_member(m, object, name); break;
  case VALUE_NATIVE: member = object->native ? member_of_builtin(m, object, name) : native_named(m, name); break;
  case VALUE_FUNCTION:
    if (name == m->names.name && object->closure.function->name && !object->closure.scope->module->source->is_model &&
        !map_get(&object->fields, name))
      return value_string(m, object->closure.function->name);
    if (name == m->names.get) return value_method(m, builtin_helper(m, "_function_get"), object);
    break;
  case VALUE_STRING:
  case VALUE_NUMBER: member = value_is_enum_member(object) ? attribute_of_class(m, object, name) : NULL; break;
  case VALUE_CLASS:
    member = class_member(m, object, name, NULL);
    if (member) return bind_member(m, member, object);
    if (name == m->names.name) return value_string(m, object->thing.label);
    if (name == m->names.dict) return class_dict(m, object);
    break;
  case VALUE_PROPERTY:
    if (strcmp(name, "setter") == 0) return value_method(m, native_named(m, name_of("with_setter")), object);
    if (strcmp(name, "deleter") == 0) return value_method(m, native_named(m, name_of("first")), object);
    member = strcmp(name, "fget") == 0 ? object->inner : strcmp(name, "fset") == 0 ? object->factory : NULL;
    break;
  case VALUE_LIST:
    if (value_is_slice(m, object))
      return object->items.items[strcmp(name, "start") == 0 ? 0 : strcmp(name, "stop") == 0 ? 1 : 2].value;
    if (strcmp(name, "append") == 0 || strcmp(name, "extend") == 0)
      return call_with(m, builtin_helper(m, "_bound"), object, value_string(m, name));
    return value_derive_from(m, object, NULL);
  case VALUE_DICT: return dict_read(m, object, value_string(m, name), NULL);
  case VALUE_NONE:
  case VALUE_ABSENT: return m->absent;
  default: break;
  }
  return member ? member : opaque_member(m, object, name, name);
}

static bool holds_one_value(const Value *object, const void *name) {
  if (object->kind == VALUE_NONE) return true;
  bool reads_its_field = object->kind == VALUE_INSTANCE || (object->kind == VALUE_OPAQUE && !object->declared);
  const Slot *slot = reads_its_field ? map_get(&object->fields, name) : NULL;
  return slot && slot->value && slot->defined == GUARD_ALWAYS && slot->value->kind != VALUE_CHOICE &&
         !slot->value->current;
}

Value *attribute_read(Machine *m, Value *object, Name name) {
  if (object->kind != VALUE_CHOICE) return read_one(m, object, name);
  Split split = split_begin(m, object);
  split.needs_no_path = holds_one_value;
  split.context = name;
  while (split_next(&split)) split_give(&split, read_one(m, split.value, name));
  return split_end(&split);
}

// A model's class may inherit or pass on a name that the real one lacks.
static bool is_disowned(Machine *m, Value *class_, Name name) {
  const Value *lacks = class_is_model(class_) ? class_member(m, class_, name_of("_lacks"), NULL) : NULL;
  for (unsigned i = 0; lacks && lacks->kind == VALUE_LIST && i < lacks->items.count; i++)
    if (lacks->items.items[i].value->text == name) return true;
  return false;
}

static Guard exists_in_one(Machine *m, Value *object, Name name) {
  const Slot *slot = map_get(&object->fields, name);
  Guard own = slot && slot->value && !slot->guessed ? slot->defined : GUARD_NEVER;
  switch (object->kind) {
  case VALUE_INSTANCE:
    if (is_disowned(m, object->class_, name)) return GUARD_NEVER;
    if (class_member(m, object->class_, name, NULL)) return GUARD_ALWAYS;
    if (!object->open && !class_member(m, object->class_, m->names.getattr, NULL)) return own;
    break;
  case VALUE_CLASS:
    if (class_member(m, object, name, NULL)) return GUARD_ALWAYS;
    break;
  case VALUE_MODULE:
    if (scope_find(m, object->scope, name)) return GUARD_ALWAYS;
    break;
  case VALUE_NONE:
  case VALUE_NUMBER:
  case VALUE_GENERATOR: return GUARD_NEVER;
  default: break;
  }
  return guard_or(m->guards, own, open_question(m, object, name));
}

Guard attribute_exists(Machine *m, Value *object, Name name) {
  Split split = split_begin(m, object);
  while (split_next(&split)) split_give(&split, value_bool(m, exists_in_one(m, split.value, name)));
  return truth_of(m, split_end(&split));
}

// Returns whether the class has a property or a descriptor that takes the value.
static bool write_through_class(Machine *m, Value *instance, Name name, Value *value) {
  Value *member =
      machine_in_model(m) && class_is_model(instance->class_) ? NULL : class_member(m, instance->class_, name, NULL);
  if (!member) return false;
  Value *setter = member->kind == VALUE_PROPERTY   ? member->factory
                  : member->kind == VALUE_INSTANCE ? attribute_of_class(m, member, m->names.set)
                                                   : NULL;
  if (setter) call_with(m, setter, instance, value);
  return setter != NULL;
}

// Too many alternatives of a field have become a new value, which is as much a part as they were.
static void hold_blurred(Machine *m, Value *object, Value *field) {
  if (field && field->thing.is_blurred) value_hold(m, object, field, true);
  for (unsigned i = 0; field && field->kind == VALUE_CHOICE && i < field->items.count; i++)
    hold_blurred(m, object, field->items.items[i].value);
}

static void write_one(Machine *m, Value *object, Name name, Value *value) {
  Map *slots = &object->fields;
  if (object->kind == VALUE_MODULE || object->kind == VALUE_CLASS) {
    Scope *scope = object->kind == VALUE_MODULE ? object->scope : object->type.scope;
    // Patching a framework is beyond what its model can follow.
    if (scope->module->source->is_model && !machine_in_model(m)) return;
    scope_find(m, scope, name);
    slots = &scope->slots;
  } else if (object->kind == VALUE_DICT) {
    dict_write(m, object, value_string(m, name), value);
    return;
  } else if (object->kind == VALUE_OPAQUE) {
    Value *hook = m->opaque_class ? class_member(m, m->opaque_class, name_of("_assigned"), NULL) : NULL;
    if (hook && (value_is_tensor(object) || object->buffer || object->thing.is_any_part) && !machine_in_model(m)) {
      Value *all[] = {object, value_string(m, name), value};
      if (machine_must(m, truth_of(m, call(m, hook, &(Arguments){.positional = {all, 3, 3}})))) return;
    }
    opaque_member(m, object, name, name);
    if (m->pass && name == m->names.rate)
      fact_add(m, name_of("sets rate"), value_derive_from(m, value, NULL), object, m->path);
  } else if (object->kind != VALUE_INSTANCE && object->kind != VALUE_FUNCTION) {
    return;
  }
  if (!machine_in_model(m)) value_label(m, value, name);
  if (object->kind == VALUE_INSTANCE) declare_field(m, value, object->class_, name);
  // As in `self.teacher = (teacher,)`, which keeps a network from becoming a part.
  bool is_hidden = value->kind == VALUE_LIST && !value->open && value->items.count == 1 && !machine_in_model(m) &&
                   value->items.items[0].value->thing.is_network && object->thing.is_network;
  value_hold(m, object, value, !is_hidden);
  rank_slice_keep(m, object, name, value);
  if (value->thing.depends & DEPENDS_LOOP) object->thing.varies = true;
  object->uses_mode_known = false;
  Slot *slot = slot_in(m, slots, name);
  if (slot->value && slot->value != value && object->thing.is_network) record_overwrite(m, slot->value, value);
  slot_write(m, slot, value);
  if (object->thing.is_network) hold_blurred(m, object, slot->value);
}

// A trainer's `__setattr__` may list the networks that it is given. For other values it would only cost steps.
static void tell_class(Machine *m, Value *instance, Name name, Value *value) {
  if (m->is_in_setattr || m->construction_depth || !choice_narrow(m, value)->thing.is_network) return;
  Value *hook = class_member(m, instance->class_, name_of("__setattr__"), NULL);
  if (!hook || hook->kind != VALUE_FUNCTION || hook->closure.scope->module->source->is_model) return;
  Value *all[] = {instance, value_string(m, name), value};
  Guard path = m->path;
  m->is_in_setattr = true;
  call(m, hook, &(Arguments){.positional = {all, 3, 3}});
  m->is_in_setattr = false;
  m->path = path;
}

static void note_new_part(Machine *m, Value *network, Value *part) {
  if (network->kind != VALUE_INSTANCE || !network->thing.is_network || part->kind != VALUE_INSTANCE ||
      !part->thing.is_network || machine_in_model(m))
    return;
  bool may_be_wrapped = !m->construction_depth && m->trace->of_kind[EVENT_WRAP].count;
  // `Identity` takes a head off.
  if ((!may_be_wrapped && !class_is_model(network->class_)) ||
      class_member(m, part->class_, name_of("_keeps_shape"), NULL) == m->yes)
    return;
  network->thing.has_new_part |= class_is_model(network->class_);
  if (!may_be_wrapped) return;
  // So that its passes are recorded.
  part->thing.tracked = true;
  record(m, (Event){.kind = EVENT_HAZARD, .subject = &network->thing, .other = &part->thing, .how = HOW_ADDED});
}

void attribute_write(Machine *m, Value *object, Name name, Value *value) {
  if (!machine_in_model(m)) value = resumed_progress(m, name, value);
  Split split = split_begin(m, object);
  while (split_next(&split)) {
    if (split.value->kind == VALUE_INSTANCE && write_through_class(m, split.value, name, value)) continue;
    if (split.value->kind == VALUE_INSTANCE) tell_class(m, split.value, name, value);
    note_new_part(m, split.value, value);
    write_one(m, split.value, name, value);
  }
  split_end(&split);
}

void attribute_store(Machine *m, Value *object, Name name, Value *value) { write_one(m, object, name, value); }

void attribute_delete(Machine *m, Value *object, Name name) {
  Slot *slot = object->kind == VALUE_INSTANCE ? map_get(&object->fields, name) : NULL;
  if (slot) slot_remove(m, slot);
}
