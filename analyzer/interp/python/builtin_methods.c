// The methods of lists and dicts.
#include "interp/python/python.h"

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

// Where it stands in a list of constants and of objects that are equal only to themselves; or NULL.
static Value *position_of(Machine *m, const Value *list, Value *item) {
  for (unsigned i = 0; list_is_exact(m, list) && i < list->items.count; i++) {
    Guard equal = are_equal(m, choice_narrow(m, list->items.items[i].value), item);
    if (equal != GUARD_NEVER) return equal == GUARD_ALWAYS ? value_number(m, i) : NULL;
  }
  return NULL;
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
  } else if (first && is(name, "index")) {
    return position_of(m, list, first);
  } else if (first && is(name, "remove") && position_of(m, list, first)) {
    list_pop(m, list, position_of(m, list, first));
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
