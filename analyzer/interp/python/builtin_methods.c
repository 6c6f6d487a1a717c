// The methods of lists, dicts and strings.
#include "interp/python/python.h"

#include <ctype.h>
#include <string.h>

static bool is(Name name, const char *text) { return strcmp(name, text) == 0; }

// Whether it can be changed as the program does: it is changed on all of its paths, and no loop repeats that.
static bool is_in_hand(Machine *m, const Value *list) {
  for (unsigned i = 0; i < list->items.count; i++)
    if (list->items.items[i].guard != m->path) return false;
  return !list->open && list->pass == m->pass;
}

// A loop over the list may be under way, so each of these leaves the old items where they are.

static void list_insert(Machine *m, Value *list, const Value *position, Value *item) {
  bool is_exact = is_in_hand(m, list) && position->kind == VALUE_NUMBER && position->thing.constant == 0;
  GuardedValues old = list->items;
  if (is_exact) list->items = (GuardedValues){0};
  list->open |= !is_exact;
  list_append(m, list, item);
  for (unsigned i = 0; is_exact && i < old.count; i++) list_append(m, list, old.items[i].value);
}

static Value *list_pop(Machine *m, Value *list, const Value *position) {
  GuardedValues old = list->items;
  double at = !position ? -1 : position->kind == VALUE_NUMBER ? position->thing.constant : old.count;
  if (at < 0) at += old.count;
  if (!is_in_hand(m, list) || !(at >= 0 && at < old.count)) {
    list->open = true;
    return iterator_next(m, list);
  }
  list->items = (GuardedValues){0};
  for (unsigned i = 0; i < old.count; i++)
    if (i != (unsigned)at) PUSH(m->arena, list->items, old.items[i]);
  return old.items[(unsigned)at].value;
}

void list_reverse(Machine *m, Value *list) {
  GuardedValues old = list->items;
  list->items = (GuardedValues){0};
  for (unsigned i = old.count; i--;) PUSH(m->arena, list->items, old.items[i]);
}

static Value *list_method(Machine *m, Value *list, Name name, const Arguments *arguments) {
  Value *first = argument(arguments, 0, NULL);
  if (first && (is(name, "append") || is(name, "add"))) {
    list_append(m, list, first);
  } else if (first && (is(name, "extend") || is(name, "update"))) {
    list_extend(m, list, first);
  } else if (first && is(name, "insert") && arguments->positional.count == 2) {
    list_insert(m, list, first, arguments->positional.items[1]);
  } else if (first && is(name, "appendleft")) {
    list_insert(m, list, value_number(m, 0), first);
  } else if (first && is(name, "extendleft")) {
    list->open = true;
    list_extend(m, list, first);
  } else if (is(name, "reverse") && is_in_hand(m, list)) {
    list_reverse(m, list);
  } else if (is(name, "clear") && is_in_hand(m, list)) {
    list->items = (GuardedValues){0};
  } else if (is(name, "copy")) {
    return iterable_to_list(m, list);
  } else if (is(name, "pop") || is(name, "popleft") || is(name, "__delitem__")) {
    return list_pop(m, list, is(name, "popleft") ? value_number(m, 0) : first);
  } else if (is(name, "remove") || is(name, "discard") || is(name, "clear")) {
    list->open = true;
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
  if (is(name, "clear")) {
    for (unsigned i = 0; i < dict->fields.entries.count; i++) {
      const Slot *slot = dict->fields.entries.items[i].value;
      if (slot->key) dict_remove(m, dict, slot->key);
    }
    return m->none;
  }
  if (first && (is(name, "pop") || is(name, "__delitem__"))) {
    Value *value = dict_read(m, dict, first, second);
    dict_remove(m, dict, first);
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
    copy->factory = dict->factory;
    return copy;
  }
  if (!is(name, "update")) return NULL;
  if (first) dict_update(m, dict, first);
  if (arguments->spread) dict_update(m, dict, arguments->spread);
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    dict_write(m, dict, value_string(m, arguments->keywords.items[i].name), arguments->keywords.items[i].value);
  return m->none;
}

Value *text_split(Machine *m, Name text, const char *separator, const char *blanks) {
  Value *parts = list_new(m);
  for (const char *at = text;;) {
    const char *found = separator ? strstr(at, separator) : strpbrk(at, blanks);
    size_t length = found ? (size_t)(found - at) : strlen(at);
    if (separator || length) list_append(m, parts, value_string(m, name_intern(at, length)));
    if (!found) return parts;
    at = found + (separator ? strlen(separator) : 1);
  }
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
  // The IR keeps escapes as they are written, and cuts long texts.
  if (is(name, "split") && length < IR_LONGEST_STRING && !strchr(string->text, '\\') &&
      arguments->positional.count < 2 && !arguments->keywords.count &&
      (!first || (first->kind == VALUE_STRING && *first->text)))
    return text_split(m, string->text, first ? first->text : NULL, " \n");
  Value *most = argument(arguments, 1, "maxsplit");
  bool cuts_once =
      is(name, "rpartition") || (is(name, "rsplit") && most && most->kind == VALUE_NUMBER && most->thing.constant == 1);
  const char *cut = cuts_once && first && first->kind == VALUE_STRING && strlen(first->text) == 1
                        ? strrchr(string->text, *first->text)
                        : NULL;
  if (cut && length < IR_LONGEST_STRING && !strchr(string->text, '\\')) {
    Value *parts = list_new(m);
    list_append(m, parts, value_string(m, name_intern(string->text, (size_t)(cut - string->text))));
    if (is(name, "rpartition")) list_append(m, parts, first);
    list_append(m, parts, value_string(m, name_of(cut + 1)));
    return parts;
  }
  if (is(name, "strip") && !first && !strpbrk(string->text, " \n\t\\")) return string;
  if (is(name, "replace") && first && first->kind == VALUE_STRING && length < IR_LONGEST_STRING &&
      !strchr(first->text, '\\') && !strstr(string->text, first->text))
    return string;
  if (!is(name, "format")) return NULL;
  Values pieces = arguments_after(m, string, arguments).positional;
  for (unsigned i = 0; i < arguments->keywords.count; i++) PUSH(m->arena, pieces, arguments->keywords.items[i].value);
  if (arguments->spread) PUSH(m->arena, pieces, arguments->spread);
  for (unsigned i = 1; i < pieces.count; i++) record_shown(m, pieces.items[i]);
  Value *text = text_of_pieces(m, pieces);
  text->thing.preset = NULL; // the pieces are not in their places
  return text->kind == VALUE_STRING ? NULL : text;
}

Value *builtin_method_call(Machine *m, Value *receiver, Name name, const Arguments *arguments) {
  Value *result = NULL, *method = value_is_enum_member(receiver) ? attribute_of_class(m, receiver, name) : NULL;
  if (method) return call(m, method, arguments);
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
