// Lists, which also stand for tuples, sets and the arguments of a call.
#include "interp/core/core.h"

enum { LONGEST_LIST = 128 };

Value *list_new(Machine *m) {
  Value *list = value_new(m, VALUE_LIST);
  list->pass = m->pass;
  return list;
}

Value *list_pair(Machine *m, Value *first, Value *second) {
  Value *pair = list_new(m);
  list_append(m, pair, first);
  list_append(m, pair, second);
  return pair;
}

void list_append(Machine *m, Value *list, Value *item) {
  if (m->path == GUARD_NEVER) return;
  list->open |= m->pass != list->pass || list->items.count == LONGEST_LIST;
  value_hold(m, list, item, true);
  if (list->items.count < LONGEST_LIST) PUSH(m->arena, list->items, ((Guarded){m->path, item}));
}

static void append_item(Machine *m, Value *item, void *list) { list_append(m, list, item); }

void list_extend(Machine *m, Value *list, Value *iterable) { iterate(m, iterable, &(Visitor){append_item, list}); }

bool list_is_exact(Machine *m, const Value *list) {
  if (list->open) return false;
  for (unsigned i = 0; i < list->items.count; i++)
    if (!machine_must(m, list->items.items[i].guard)) return false;
  return true;
}

Value *dict_view(Machine *m, Value *dict, DictView view) {
  Value *list = list_new(m);
  list->open = dict->inner != NULL;
  for (unsigned i = 0; i < dict->fields.entries.count; i++) {
    const Slot *slot = dict->fields.entries.items[i].value;
    if (!slot->value) continue;
    Value *item = view == DICT_KEYS     ? slot->key
                  : view == DICT_VALUES ? slot->value
                                        : list_pair(m, slot->key, slot->value);
    PUSH(m->arena, list->items, ((Guarded){slot->defined, item}));
    m->steps++;
  }
  return list;
}
