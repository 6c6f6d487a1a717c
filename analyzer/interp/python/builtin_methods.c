// The methods of lists, dicts and strings.
#include "interp/python/python.h"

#include <ctype.h>
#include <string.h>

static bool is(Name name, const char *text) { return strcmp(name, text) == 0; }

static Value *list_method(Machine *m, Value *list, Name name, const Arguments *arguments) {
  Value *first = argument(arguments, 0, NULL);
  if (first && (is(name, "append") || is(name, "add"))) {
    list_append(m, list, first);
  } else if (first && (is(name, "extend") || is(name, "update"))) {
    list_extend(m, list, first);
  } else if (is(name, "insert") && arguments->positional.count == 2) {
    list->open = true;
    list_append(m, list, arguments->positional.items[1]);
  } else if (is(name, "copy")) {
    return iterable_to_list(m, list);
  } else if (is(name, "pop") || is(name, "popleft") || is(name, "remove") || is(name, "clear")) {
    list->open = true;
    return iterator_next(m, list);
  } else {
    return NULL;
  }
  return m->none;
}

static Value *dict_method(Machine *m, Value *dict, Name name, const Arguments *arguments) {
  Value *first = argument(arguments, 0, NULL);
  Value *second = argument(arguments, 1, NULL);
  if (is(name, "items")) return dict_view(m, dict, DICT_ITEMS);
  if (is(name, "keys")) return dict_view(m, dict, DICT_KEYS);
  if (is(name, "values")) return dict_view(m, dict, DICT_VALUES);
  if (first && is(name, "get")) return dict_read(m, dict, first, second ? second : m->none);
  if (first && is(name, "pop")) {
    Value *value = dict_read(m, dict, first, second);
    Slot *slot = first->kind == VALUE_STRING ? map_get(&dict->fields, first->text) : NULL;
    if (slot) slot->defined = guard_without(m->guards, slot->defined, m->path);
    return value;
  }
  if (first && is(name, "setdefault")) {
    Value *value = dict_read(m, dict, first, second ? second : m->none);
    dict_write(m, dict, first, value);
    return value;
  }
  if (is(name, "copy")) {
    Value *copy = value_new(m, VALUE_DICT);
    dict_update(m, copy, dict);
    return copy;
  }
  if (!is(name, "update")) return NULL;
  if (first) dict_update(m, dict, first);
  if (arguments->spread) dict_update(m, dict, arguments->spread);
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    dict_write(m, dict, value_string(m, arguments->keywords.items[i].name), arguments->keywords.items[i].value);
  return m->none;
}

static Value *string_method(Machine *m, Value *string, Name name, const Arguments *arguments) {
  Value *first = argument(arguments, 0, NULL);
  size_t length = strlen(string->text);
  if (is(name, "lower") || is(name, "upper")) {
    char *text = arena_string(m->arena, string->text, length);
    for (char *at = text; *at; at++)
      *at = (char)(name[0] == 'l' ? tolower((unsigned char)*at) : toupper((unsigned char)*at));
    return value_string(m, name_of(text));
  }
  if (first && first->kind == VALUE_STRING && (is(name, "startswith") || is(name, "endswith"))) {
    size_t part = strlen(first->text);
    return value_bool(m, part <= length &&
                             !memcmp(string->text + (name[0] == 's' ? 0 : length - part), first->text, part));
  }
  if (!is(name, "format")) return NULL;
  Values pieces = arguments_after(m, string, arguments).positional;
  for (unsigned i = 0; i < arguments->keywords.count; i++) PUSH(m->arena, pieces, arguments->keywords.items[i].value);
  if (arguments->spread) PUSH(m->arena, pieces, arguments->spread);
  for (unsigned i = 1; i < pieces.count; i++) record_shown(m, pieces.items[i]);
  Value *text = text_of_pieces(m, pieces);
  return text->kind == VALUE_STRING ? NULL : text;
}

Value *builtin_method_call(Machine *m, Value *receiver, Name name, const Arguments *arguments) {
  Value *result = NULL;
  if (receiver->kind == VALUE_LIST)
    result = list_method(m, receiver, name, arguments);
  else if (receiver->kind == VALUE_DICT)
    result = dict_method(m, receiver, name, arguments);
  else if (receiver->kind == VALUE_STRING)
    result = string_method(m, receiver, name, arguments);
  // A number that was made a tensor keeps its value.
  else if (receiver->kind == VALUE_NUMBER)
    return receiver;
  if (result) return result;
  Inputs inputs = inputs_of(m, arguments);
  inputs_add(m, &inputs, receiver);
  result = value_derive(m, inputs);
  result->harmless = true;
  return result;
}
