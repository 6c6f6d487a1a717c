// Python's built-in functions on objects and classes.
#include "base/text.h"
#include "interp/python/python.h"
#include "trace/query.h"

#include <string.h>

FOR_EACH_ALTERNATIVE(is_each_an_instance) {
  return value_bool(m, is_instance_of(m, side_road_text(m, first), native_argument(m, arguments, 1, NULL)));
}

// One rank's value out of sight is most likely of the type that the other ranks have in its place.
NATIVE(is_instance) {
  Value *answer = is_each_an_instance(m, arguments, variant);
  const Value *asked = native_argument(m, arguments, 0, NULL);
  if (asked->kind != VALUE_CHOICE || !(guard_depends(m->guards, truth_of(m, answer)) & DEPENDS_DIVERGES)) return answer;
  for (unsigned i = 0; i < asked->items.count; i++)
    if (asked->items.items[i].value->kind == VALUE_OPAQUE) return value_bool(m, guard_atom(m->guards, DEPENDS_UNSEEN));
  return answer;
}

FOR_EACH_ALTERNATIVE(is_subclass) {
  return value_bool(m, is_subclass_of(m, first, choice_narrow(m, native_argument(m, arguments, 1, NULL))));
}

FOR_EACH_ALTERNATIVE(type_of) {
  if (first == m->none) return first;
  return first->kind == VALUE_INSTANCE ? first->class_ : opaque_member(m, first, m->names.class_, NULL);
}

FOR_EACH_ALTERNATIVE(is_callable) {
  if (first->kind == VALUE_OPAQUE) return value_bool(m, open_question(m, first, m->names.call));
  if (first->kind == VALUE_INSTANCE) return value_bool(m, attribute_exists(m, first, m->names.call));
  return value_bool(m, first->kind >= VALUE_FUNCTION && first->kind <= VALUE_CLASS);
}

NATIVE(has_attribute) {
  Value *object = native_argument(m, arguments, 0, NULL);
  Value *name = native_argument(m, arguments, 1, NULL);
  return value_bool(m, name->kind == VALUE_STRING ? attribute_exists(m, object, name->text)
                                                  : open_question(m, object, name));
}

static Value *attribute_by_name(Machine *m, Value *object, Value *name, Value *fallback) {
  // A search of a package's modules for a class.
  Value *found = object->is_some_module && preset_text(name) ? class_named(m, preset_text(name)) : NULL;
  if (found) return found;
  if (name->kind != VALUE_STRING) {
    Value *guess = object->kind == VALUE_MODULE ? module_guess(m, object) : NULL;
    if (guess) return guess;
    Value *unknown = opaque_member(m, object, name, NULL);
    unknown->harmless = false;
    unknown->thing.depends |= DEPENDS_UNSEEN;
    // It may be a method, and then a call of it has the object.
    unknown->may_be_model = object->kind != VALUE_MODULE;
    value_hold(m, unknown, object, false);
    return unknown;
  }
  // A setting that may be missing is a setting like any other.
  if (!fallback || (object->kind == VALUE_OPAQUE && value_is_constant(fallback)))
    return attribute_read(m, object, name->text);
  Guard exists = attribute_exists(m, object, name->text);
  if (!machine_can(m, exists)) return fallback;
  return choice_between(m, exists, attribute_read(m, object, name->text), fallback);
}

FOR_EACH_ALTERNATIVE(get_attribute) {
  Split split = split_begin(m, native_argument(m, arguments, 1, NULL));
  while (split_next(&split))
    split_give(&split, attribute_by_name(m, first, side_road_text(m, split.value), argument(arguments, 2, NULL)));
  return split_end(&split);
}

// We cannot tell which field it is, but still what the network is made of.
static void keep_unnamed_part(Machine *m, Value *network, Value *part) {
  Slot *slot = slot_in(m, &network->fields, name_of("$parts"));
  if (!slot->value) *slot = (Slot){.value = list_new(m), .defined = GUARD_ALWAYS};
  list_append(m, slot->value, part);
  network->has_unnamed_parts = true;
}

FOR_EACH_ALTERNATIVE(set_attribute) {
  Value *name = native_argument(m, arguments, 1, NULL);
  Value *value = native_argument(m, arguments, 2, NULL);
  if (name->kind == VALUE_STRING) {
    attribute_write(m, first, name->text, value);
  } else if (first->kind == VALUE_INSTANCE) {
    value_hold(m, first, value, true);
    if (value->thing.is_network && (!first->open || first->has_unnamed_parts))
      keep_unnamed_part(m, first, value);
    else
      first->has_unnamed_parts &= value_is_constant(value);
    first->open |= !value_is_constant(value);
    Values declared = class_field_names(m, first->class_);
    for (unsigned i = 0; i < declared.count; i++) {
      Value *inherited = class_member(m, first->class_, declared.items[i]->text, NULL);
      Slot *slot = slot_in(m, &first->fields, declared.items[i]->text);
      if (inherited && value_is_constant(inherited) && !slot->value)
        *slot = (Slot){.value = inherited, .defined = GUARD_ALWAYS};
    }
    // Layers that are added by name overwrite no setting.
    if (value->kind != VALUE_INSTANCE) forget_constants(m, &first->fields);
  } else if (first->kind == VALUE_CLASS) {
    // The class itself serves as the settings.
    Values declared = class_field_names(m, first);
    for (unsigned i = 0; i < declared.count; i++) class_member(m, first, declared.items[i]->text, NULL);
    forget_constants(m, &first->type.scope->slots);
  } else {
    note_bulk_write(m, first);
  }
  return m->none;
}

NATIVE(super) {
  Scope *scope = m->frame->scope;
  const Map *parameters = NULL;
  for (; scope && scope->kind != SCOPE_CLASS; scope = scope->parent) parameters = &scope->slots;
  Value *receiver = argument(arguments, 1, NULL);
  if (!receiver && parameters && parameters->entries.count)
    receiver = ((Slot *)parameters->entries.items[0].value)->value;
  if (receiver) receiver = choice_narrow(m, receiver);
  if (!scope || !receiver || (receiver->kind != VALUE_INSTANCE && receiver->kind != VALUE_CLASS))
    return value_opaque(m, DEPENDS_UNSEEN);
  Value *value = value_new(m, VALUE_SUPER);
  value->bound.function = scope->owner;
  value->bound.receiver = receiver;
  return value;
}

NATIVE(descriptor) { return value_wrapping(m, (ValueKind)variant, native_argument(m, arguments, 0, NULL)); }

static Value *property_new(Machine *m, Value *getter, Value *setter) {
  Value *property = value_wrapping(m, VALUE_PROPERTY, getter);
  if (setter != m->none) property->factory = setter;
  return property;
}

NATIVE(property) {
  return property_new(m, native_argument(m, arguments, 0, "fget"), native_argument(m, arguments, 1, "fset"));
}

NATIVE(with_setter) {
  Value *property = native_argument(m, arguments, 0, NULL);
  return property->kind == VALUE_PROPERTY ? property_new(m, property->inner, native_argument(m, arguments, 1, NULL))
                                          : property;
}

FOR_EACH_ALTERNATIVE(delete_attribute) {
  Value *name = native_argument(m, arguments, 1, NULL);
  if (name->kind == VALUE_STRING) attribute_delete(m, first, name->text);
  return m->none;
}

static Value *clone_of(Machine *m, Value *value, Map *copies, unsigned depth);

static void clone_slots(Machine *m, const Value *from, Value *to, Map *copies, unsigned depth) {
  for (unsigned i = 0; i < from->fields.entries.count; i++) {
    Slot slot = *(Slot *)from->fields.entries.items[i].value;
    if (!slot.value || (slot.guessed && value_is_object(slot.value) && slot.value->thing.tracked)) continue;
    if (!slot.guessed) slot.value = clone_of(m, slot.value, copies, depth + 1);
    if (!slot.guessed) value_hold(m, to, slot.value, true);
    *slot_in(m, &to->fields, from->fields.entries.items[i].key) = slot;
  }
}

static Value *clone_of(Machine *m, Value *value, Map *copies, unsigned depth) {
  enum { DEEPEST_CLONE = 12 };
  Value *copy = map_get(copies, value);
  if (copy) return copy;
  bool is_container = value->kind == VALUE_LIST || value->kind == VALUE_CHOICE || value->kind == VALUE_DICT;
  bool is_opaque_object = value->kind == VALUE_OPAQUE && (value->may_be_model || value->thing.tracked || !depth);
  if (!is_container && value->kind != VALUE_INSTANCE && !is_opaque_object) return value;
  if (depth > DEEPEST_CLONE) return unseen_result(m, &(Arguments){0});
  copy = arena_copy(m->arena, value, sizeof *value);
  copy->thing = (Thing){.id = ++m->things,
                        .depends = value->thing.depends,
                        .constructed = value->thing.constructed,
                        .is_network = value->thing.is_network,
                        .preset = value->thing.preset,
                        .made_at = m->place};
  copy->fields = (Map){0};
  copy->facts = NULL;
  copy->escaped = NULL;
  m->steps++;
  map_put(m->arena, copies, value, copy);
  if (value->kind != VALUE_LIST && value->kind != VALUE_CHOICE) {
    clone_slots(m, value, copy, copies, depth);
    return copy;
  }
  copy->items = (GuardedValues){0};
  for (unsigned i = 0; i < value->items.count; i++) {
    Guarded item = {value->items.items[i].guard, clone_of(m, value->items.items[i].value, copies, depth + 1)};
    if (value->kind == VALUE_LIST) value_hold(m, copy, item.value, true);
    PUSH(m->arena, copy->items, item);
  }
  return copy;
}

FOR_EACH_ALTERNATIVE(clone) {
  return value_is_tensor(first) ? tensor_copy(m, first) : clone_of(m, first, &(Map){0}, 0);
}

FOR_EACH_ALTERNATIVE(member) {
  Value *name = native_argument(m, arguments, 1, NULL);
  Name text = name->kind == VALUE_STRING ? name->text : NULL;
  if (first->kind <= VALUE_NONE) return m->absent;
  Value *value = opaque_member(m, first, text ? (const void *)text : name, text);
  if (variant && value->kind == VALUE_OPAQUE && !value->may_be_model) {
    value->harmless = false;
    value->may_be_model = value->thing.is_network = true;
    value->thing.is_any_part = name == m->none;
    value->thing.depends |= DEPENDS_UNSEEN;
    value_hold(m, first, value, true);
  }
  return value;
}

// The innermost object in whose method we are, among those that have this member; or None.
NATIVE(enclosing) {
  Value *name = native_argument(m, arguments, 0, NULL);
  for (const Frame *frame = m->frame; frame && name->kind == VALUE_STRING; frame = frame->caller) {
    Value *receiver = frame->receiver;
    if (receiver && receiver->kind == VALUE_INSTANCE && class_member(m, receiver->class_, name->text, NULL))
      return receiver;
  }
  return m->none;
}

FOR_EACH_ALTERNATIVE(is_seen) { return value_bool(m, first->kind != VALUE_OPAQUE && first->kind != VALUE_ABSENT); }

FOR_EACH_ALTERNATIVE(mentions) {
  Value *text = native_argument(m, arguments, 1, NULL);
  const Value *function = first->kind == VALUE_METHOD ? first->bound.function : first;
  if (function->kind == VALUE_FUNCTION && text->kind == VALUE_STRING)
    return value_bool(m, function_mentions(m, function, text->text));
  const Value *class_ = first->kind == VALUE_INSTANCE ? first->class_ : first;
  return value_bool(m,
                    class_->kind == VALUE_CLASS && text->kind == VALUE_STRING && class_mentions(m, class_, text->text));
}

FOR_EACH_ALTERNATIVE(caller_mentions) {
  if (first->kind != VALUE_STRING) return m->no;
  const Frame *frame = machine_user_frame(m);
  if (frame->function) return value_bool(m, function_mentions(m, frame->function, first->text));
  const Module *module = frame->scope->module;
  return value_bool(m, node_mentions(m, module->source, module->body, first->text));
}

static void add_fields(Machine *m, Inputs *inputs, Value *value, unsigned depth) {
  enum { DEEPEST_FIELD = 3 };
  inputs_add(m, inputs, value);
  if (value->is_unbuilt) inputs->depends |= DEPENDS_UNSEEN;
  // We cannot tell which of the readers that a setting picks from is made for this holder.
  for (unsigned i = 0; depth && value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (value->items.items[i].value->kind == VALUE_INSTANCE) inputs->depends |= DEPENDS_UNSEEN;
  bool has_items = value->kind == VALUE_CHOICE || value->kind == VALUE_LIST;
  for (unsigned i = 0; has_items && depth < DEEPEST_FIELD && i < value->items.count; i++)
    add_fields(m, inputs, value->items.items[i].value, depth + (value->kind == VALUE_LIST));
  bool has_fields = value->kind == VALUE_INSTANCE || value->kind == VALUE_OPAQUE;
  for (unsigned i = 0; has_fields && depth < DEEPEST_FIELD && i < value->fields.entries.count; i++) {
    const Slot *slot = value->fields.entries.items[i].value;
    if (slot->value && !slot->guessed && !thing_named(&slot->value->thing, NAMES_CONVERTER))
      add_fields(m, inputs, slot->value, depth + 1);
    m->steps++;
  }
}

FOR_EACH_ALTERNATIVE(contents) {
  Inputs inputs = {0};
  add_fields(m, &inputs, first, 0);
  return value_derive(m, inputs);
}

FOR_EACH_ALTERNATIVE(orders_in) {
  Inputs inputs = {0};
  add_fields(m, &inputs, first, 0);
  Value *orders = value_opaque(m, 0);
  // What a rank has picked for itself, it may shuffle as it likes.
  if (inputs.depends & DEPENDS_RANK_SLICE || trace_origins(m->trace, inputs.origins, EVENT_SHARD, false).count)
    return orders;
  Events permutes = trace_origins(m->trace, inputs.origins, EVENT_PERMUTE, false);
  Inputs own = {0};
  inputs_add(m, &own, first);
  for (unsigned i = 0; i < permutes.count; i++) {
    Event *permute = (Event *)permutes.items[i];
    permute->is_in_a_data_set = !origins_hold(m->trace, own.origins, permute);
    orders->origins = origin_of_event(m, permute, orders->origins);
  }
  return orders;
}

FOR_EACH_ALTERNATIVE(is_closed) { return value_bool(m, first->kind == VALUE_INSTANCE && !first->open); }

FOR_EACH_ALTERNATIVE(is_same) { return value_bool(m, first == native_argument(m, arguments, 1, NULL)); }

FOR_EACH_ALTERNATIVE(is_named) {
  Value *words = native_argument(m, arguments, 1, NULL);
  return value_bool(m, words->kind == VALUE_STRING && text_holds_any(first->thing.label, words->text));
}

FOR_EACH_ALTERNATIVE(follows) {
  Value *heading = native_argument(m, arguments, 1, NULL);
  return value_bool(m, heading->kind == VALUE_STRING && thing_named(&first->thing, convention_named(heading->text)));
}

const Native object_natives[] = {
    {"is_instance", is_instance, 0},
    {"is_subclass", is_subclass, 0},
    {"type_of", type_of, 0},
    {"is_callable", is_callable, 0},
    {"has_attribute", has_attribute, 0},
    {"get_attribute", get_attribute, 0},
    {"set_attribute", set_attribute, 0},
    {"superclass", super, 0},
    {"delete_attribute", delete_attribute, 0},
    {"as_property", property, 0},
    {"with_setter", with_setter, 0},
    {"as_static", descriptor, VALUE_STATIC},
    {"as_classwide", descriptor, VALUE_CLASSWIDE},
    {"clone", clone, 0},
    {"member", member, false},
    {"part", member, true},
    {"enclosing", enclosing, 0},
    {"is_seen", is_seen, 0},
    {"mentions", mentions, 0},
    {"caller_mentions", caller_mentions, 0},
    {"contents", contents, 0},
    {"orders_in", orders_in, 0},
    {"is_closed", is_closed, 0},
    {"is_same", is_same, 0},
    {"follows", follows, 0},
    {"is_named", is_named, 0},
    {NULL, NULL, 0},
};
