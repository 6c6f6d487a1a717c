// What the models of the standard library cannot say in Python.
#include "interp/python/python.h"

FOR_EACH_ALTERNATIVE(field_names) {
  Value *class_ = first->kind == VALUE_INSTANCE ? first->class_ : first;
  if (first->kind == VALUE_STRING) return text_split(m, first->text, NULL, ", \n");
  if (class_->kind != VALUE_CLASS) return first;
  Value *list = list_new(m);
  Values names = class_field_names(m, class_);
  for (unsigned i = 0; i < names.count; i++) list_append(m, list, names.items[i]);
  return list;
}

FOR_EACH_ALTERNATIVE(shallow_copy) {
  if (first->kind != VALUE_INSTANCE) return value_derive_from(m, first, NULL);
  Value *copy = value_new(m, VALUE_INSTANCE);
  copy->class_ = first->class_;
  copy->open = first->open;
  copy->thing.constructed = first->thing.constructed;
  for (unsigned i = 0; i < first->fields.entries.count; i++) {
    const Slot *slot = first->fields.entries.items[i].value;
    if (!slot->value) continue;
    *slot_in(m, &copy->fields, first->fields.entries.items[i].key) = *slot;
    value_hold(m, copy, slot->value, true);
  }
  m->steps += first->fields.entries.count / 4;
  return copy;
}

// A model's function may stand for a type, as `str` does.
FOR_EACH_ALTERNATIVE(is_function) {
  return value_bool(m, first->kind == VALUE_FUNCTION && !first->closure.scope->module->source->is_model);
}

FOR_EACH_ALTERNATIVE(takes) {
  const Value *count = native_argument(m, arguments, 1, NULL),
              *function = first->kind == VALUE_METHOD ? first->bound.function : first;
  if (function->kind != VALUE_FUNCTION || count->kind != VALUE_NUMBER) return m->yes;
  const Code *code = function->closure.function->code(function->closure.function);
  unsigned room = 0;
  for (unsigned i = 0; i < code->parameter_count; i++) {
    if (code->parameters[i].kind == PARAMETER_REST) return m->yes;
    room += code->parameters[i].kind != PARAMETER_KEYWORDS;
  }
  return value_bool(m, room >= count->thing.constant + (function != first));
}

FOR_EACH_ALTERNATIVE(has_escaped) { return value_bool(m, first->escaped != NULL); }

NATIVE(with_factory) {
  Value *dict = native_argument(m, arguments, 0, NULL), *factory = native_argument(m, arguments, 1, NULL);
  if (dict->kind == VALUE_DICT && factory != m->none) dict->factory = factory;
  return dict;
}

static const char *key_with(Machine *m, const char *key, Value *value) {
  value = choice_narrow(m, value);
  if (value->kind == VALUE_STRING) return arena_format(m->arena, "%s'%s'", key, value->text);
  if (value->kind == VALUE_NUMBER) return arena_format(m->arena, "%s=%g", key, value->thing.constant);
  if (value->kind != VALUE_CHOICE) return arena_format(m->arena, "%s#%u", key, value->thing.id);
  for (unsigned i = 0; i < value->items.count; i++) key = key_with(m, key, value->items.items[i].value);
  return key;
}

NATIVE(call_key) {
  const char *key = "";
  for (unsigned i = 0; i < arguments->positional.count; i++) key = key_with(m, key, arguments->positional.items[i]);
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    key = key_with(m, arena_format(m->arena, "%s,%s", key, arguments->keywords.items[i].name),
                   arguments->keywords.items[i].value);
  return value_string(m, name_of(arguments->spread ? key_with(m, key, arguments->spread) : key));
}

NATIVE(call_by_name) {
  Value *name = native_argument(m, arguments, 1, NULL);
  if (name->kind != VALUE_STRING) return unseen_result(m, arguments);
  Arguments rest = *arguments;
  rest.positional = (Values){arguments->positional.items + 2, arguments->positional.count - 2, 0};
  return call_method(m, native_argument(m, arguments, 0, NULL), name->text, &rest, false);
}

NATIVE(call_apart) {
  Guard path = m->path, ended = m->ended, recording = m->recording;
  m->recording = GUARD_ALWAYS;
  Value *result = call_with(m, native_argument(m, arguments, 0, NULL), NULL, NULL);
  m->path = path;
  m->ended = ended;
  m->recording = recording;
  return result->kind == VALUE_ABSENT ? value_opaque(m, DEPENDS_UNSEEN) : result;
}

NATIVE(registry) {
  Value *dict = value_new(m, VALUE_DICT);
  dict->inner = value_opaque(m, DEPENDS_UNSEEN);
  registry_note(m, dict);
  return dict;
}

FOR_EACH_ALTERNATIVE(command) {
  if (first->kind == VALUE_FUNCTION) {
    first->is_handed_over = true;
    first->factory = native_argument(m, arguments, 1, NULL);
  }
  return m->none;
}

const Native library_natives[] = {
    {"registry", registry, 0},
    {"command", command, 0},
    {"field_names", field_names, 0},
    {"shallow_copy", shallow_copy, 0},
    {"is_function", is_function, 0},
    {"with_factory", with_factory, 0},
    {"takes", takes, 0},
    {"has_escaped", has_escaped, 0},
    {"call_key", call_key, 0},
    {"call_method", call_by_name, 0},
    {"call_apart", call_apart, 0},
    {NULL, NULL, 0},
};
