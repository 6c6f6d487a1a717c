// Dicts and subscripts.
#include "interp/python/python.h"

#include <math.h>
#include <string.h>

enum { MOST_KEYS_TO_TRY = 12 };

// One that is made after its path has ended, as where a bound raises or the run is stopped, lacks its three parts.
bool value_is_slice(const Machine *m, const Value *value) {
  return value->kind == VALUE_LIST && value->class_ == m->slice_class && value->items.count == 3;
}

// Constants are keys by their value, and everything else by its identity.
static const void *key_of(Machine *m, const Value *key) {
  static const char *const digits[] = {"#0", "#1", "#2", "#3"};
  if (key->kind == VALUE_STRING) return key->text;
  if (key->kind != VALUE_NUMBER) return key;
  for (unsigned i = 0; i < COUNT_OF(digits); i++)
    if (key->thing.constant == i) return digits[i];
  return name_of(arena_format(m->arena, "#%g", key->thing.constant));
}

static void write_entry(Machine *m, Value *dict, Value *key, Value *value) {
  if (dict->class_ && key->kind == VALUE_STRING)
    attribute_store(m, dict->class_, key->text, value);
  else if (dict->class_)
    forget_constants(m, &dict->class_->fields);
  Slot *slot = slot_in(m, &dict->fields, key_of(m, key));
  slot->key = key;
  if (key->kind == VALUE_STRING && !machine_in_model(m)) value_label(m, value, key->text);
  value_hold(m, dict, value, true);
  slot_write(m, slot, value);
  if (value_is_constant(key) || key->kind != VALUE_OPAQUE) return;
  // The unknown key may be any of the others.
  for (unsigned i = 0; i < dict->fields.entries.count; i++) {
    Slot *other = dict->fields.entries.items[i].value;
    if (other != slot && other->value && value_is_constant(other->value))
      other->value = setting_new(m, preset_of(m, other->value));
  }
  // `{k: v.cuda() for k, v in batch.items()}` is still that batch.
  if (!dict->inner)
    dict->inner = value_is_tensor(value) ? value_derive_from(m, value, NULL) : value_opaque(m, DEPENDS_UNSEEN);
}

void dict_write(Machine *m, Value *dict, Value *key, Value *value) {
  Split split = split_begin(m, key);
  while (split_next(&split)) write_entry(m, dict, split.value, value);
  split_end(&split);
}

static void write_pair(Machine *m, Value *pair, void *dict) {
  Value *key = index_read(m, pair, value_number(m, 0));
  dict_write(m, dict, key, index_read(m, pair, value_number(m, 1)));
}

void dict_update(Machine *m, Value *dict, Value *from) {
  Split split = split_begin(m, from);
  while (split_next(&split)) {
    Value *source = split.value;
    if (source->kind == VALUE_DICT) {
      Guard path = m->path;
      for (unsigned i = 0, count = source->fields.entries.count; i < count && source != dict; i++) {
        const Slot *slot = source->fields.entries.items[i].value;
        m->path = guard_and(m->guards, path, slot->defined);
        if (slot->value && m->path != GUARD_NEVER) write_entry(m, dict, slot->key, slot->value);
      }
      m->path = path;
      if (source->inner) dict->inner = source->inner;
    } else if (source->kind == VALUE_LIST || source->kind == VALUE_GENERATOR) {
      iterate(m, source, &(Visitor){write_pair, dict});
    } else if (source->kind != VALUE_NONE) {
      dict->inner = source->kind == VALUE_OPAQUE ? source : value_opaque(m, DEPENDS_UNSEEN);
      forget_constants(m, &dict->fields);
      if (dict->class_) forget_constants(m, &dict->class_->fields);
    }
  }
  split_end(&split);
}

static bool builds_something(const Slot *slot) {
  return slot && slot->value && (slot->value->kind == VALUE_CLASS || slot->value->kind == VALUE_FUNCTION);
}

// Of a long table of classes or factories, the one that the key names by default stands for all, or else the first few.
static Value *read_among_many(Machine *m, Value *dict, Value *key) {
  enum { MOST_CANDIDATES = 2 };
  const Slot *named = preset_text(key) ? map_get(&dict->fields, preset_text(key)) : NULL;
  GuardedValues found = {0};
  Guard left = GUARD_ALWAYS;
  for (unsigned i = 0; i < dict->fields.entries.count && found.count < MOST_CANDIDATES; i++) {
    const Slot *slot = dict->fields.entries.items[i].value;
    if (!builds_something(slot) || (named && slot != named)) continue;
    Guard equal = guard_and(m->guards, left, are_equal(m, key, slot->key));
    PUSH(m->arena, found, ((Guarded){equal, slot->value}));
    left = guard_without(m->guards, left, equal);
  }
  PUSH(m->arena, found, ((Guarded){left, value_opaque(m, DEPENDS_UNSEEN)}));
  return choice_narrow(m, choice_of(m, found));
}

// The value under a key that is none of the dict's own, but that may equal one of them.
static Value *read_by_comparison(Machine *m, Value *dict, Value *key, Value *fallback) {
  GuardedValues found = {0};
  Guard left = GUARD_ALWAYS;
  for (unsigned i = 0; i < dict->fields.entries.count; i++) {
    const Slot *slot = dict->fields.entries.items[i].value;
    if (!slot->value || (value_is_constant(key) && value_is_constant(slot->key))) continue;
    if (found.count == MOST_KEYS_TO_TRY) return read_among_many(m, dict, key);
    Guard equal = guard_and(m->guards, left, are_equal(m, key, slot->key));
    if (!machine_can(m, equal)) continue;
    PUSH(m->arena, found, ((Guarded){equal, slot->value}));
    left = guard_without(m->guards, left, equal);
    if (guard_larger_than(m->guards, left, LARGEST_PATH)) return value_opaque(m, DEPENDS_UNSEEN);
  }
  // A program asks a registry for what is in it.
  if (dict->kind == VALUE_DICT && dict->registry && found.count && !value_is_constant(key)) fallback = NULL;
  if (dict->inner && (!found.count || fallback))
    fallback = opaque_member(m, dict->inner, key_of(m, key), key->kind == VALUE_STRING ? key->text : NULL);
  if (fallback)
    PUSH(m->arena, found, ((Guarded){left, fallback}));
  else if (!found.count)
    return value_opaque(m, DEPENDS_UNSEEN);
  else
    found.items[found.count - 1].guard = guard_or(m->guards, found.items[found.count - 1].guard, left);
  return choice_narrow(m, choice_of(m, found));
}

static Value *read_entry(Machine *m, Value *dict, Value *key, Value *fallback) {
  if (dict->kind == VALUE_DICT && dict->registry && !map_get(&dict->fields, key_of(m, key)))
    registry_fill(m, dict, key);
  const Slot *slot = map_get(&dict->fields, key_of(m, key));
  if (!slot || !slot->value || !machine_can(m, slot->defined)) return read_by_comparison(m, dict, key, fallback);
  Value *value = choice_narrow(m, slot->value);
  return fallback ? choice_between(m, slot->defined, value, fallback) : value;
}

Value *dict_read(Machine *m, Value *dict, Value *key, Value *fallback) {
  Split split = split_begin(m, key);
  while (split_next(&split)) split_give(&split, read_entry(m, dict, side_road_text(m, split.value), fallback));
  return split_end(&split);
}

void dict_remove(Machine *m, Value *dict, Value *key) {
  Split split = split_begin(m, key);
  while (split_next(&split)) {
    Slot *slot = map_get(&dict->fields, key_of(m, split.value));
    if (slot) slot_remove(m, slot);
  }
  split_end(&split);
}

static void fill_missing_entry(Machine *m, Value *dict, Value *key) {
  // Things that are sorted into lists by some property of theirs stay in sight.
  bool sorts = key->kind == VALUE_OPAQUE && dict->factory->kind == VALUE_NATIVE && dict->factory->native &&
               dict->fields.entries.count < 2 && strcmp(dict->factory->native->name, "to_list") == 0;
  if (sorts && !dict->inner && !map_get(&dict->fields, key)) {
    *slot_in(m, &dict->fields, key) = (Slot){.value = list_new(m), .defined = m->path, .key = key};
    return;
  }
  if (sorts && !dict->inner) return;
  if (!value_is_constant(key) && !dict->inner) dict->inner = value_opaque(m, DEPENDS_UNSEEN);
  if (dict->inner) return;
  Guard path = m->path;
  m->path = guard_without(m->guards, path, dict_has(m, dict, key));
  if (m->path != GUARD_NEVER) write_entry(m, dict, key, call_with(m, dict->factory, NULL, NULL));
  m->path = path;
}

Guard dict_has(Machine *m, Value *dict, Value *key) {
  key = side_road_text(m, key);
  const Slot *own = map_get(&dict->fields, key_of(m, key));
  Guard has = own && own->value ? own->defined : GUARD_NEVER;
  if (dict->inner || (!own && dict->fields.entries.count > MOST_KEYS_TO_TRY && !value_is_constant(key)))
    return guard_or(m->guards, has, open_question(m, dict, key_of(m, key)));
  for (unsigned i = 0; !own && !value_is_constant(key) && i < dict->fields.entries.count; i++)
    has = guard_abbreviate(
        m->guards, guard_or(m->guards, has, are_equal(m, key, ((Slot *)dict->fields.entries.items[i].value)->key)),
        LARGEST_PATH);
  return has;
}

// The items that exist on this path, or all of them where none does.
static GuardedValues present_items(Machine *m, const Value *list, bool *exact) {
  GuardedValues present = {0};
  *exact = !list->open;
  for (unsigned i = 0; i < list->items.count; i++) {
    Guarded item = list->items.items[i];
    if (item.guard != m->path && !machine_can(m, item.guard)) continue;
    *exact &= item.guard == m->path || machine_must(m, item.guard);
    PUSH(m->arena, present, item);
  }
  if (present.count || !list->items.count) return present;
  return list->items;
}

static unsigned slice_bound(const Value *bound, unsigned count, unsigned otherwise) {
  if (bound->kind != VALUE_NUMBER) return otherwise;
  double at = bound->thing.constant < 0 ? bound->thing.constant + count : bound->thing.constant;
  return at > 0 ? (unsigned)fmin(at, count) : 0;
}

static Value *list_slice(Machine *m, GuardedValues items, bool exact, const Value *slice) {
  const Guarded *parts = slice->items.items;
  bool reverses = parts[0].value == m->none && parts[1].value == m->none && parts[2].value->kind == VALUE_NUMBER &&
                  parts[2].value->thing.constant == -1;
  exact &=
      value_is_constant(parts[0].value) && value_is_constant(parts[1].value) && (parts[2].value == m->none || reverses);
  unsigned from = exact ? slice_bound(parts[0].value, items.count, 0) : 0;
  unsigned to = exact ? slice_bound(parts[1].value, items.count, items.count) : items.count;
  Value *result = list_new(m);
  result->open = !exact;
  for (unsigned i = from; i < to; i++) PUSH(m->arena, result->items, items.items[i]);
  if (reverses) list_reverse(m, result);
  return result;
}

static Value *list_item(Machine *m, Value *list, Value *index) {
  bool exact = false;
  GuardedValues items = present_items(m, list, &exact);
  if (value_is_slice(m, index)) return list_slice(m, items, exact, index);
  if (!items.count) return value_opaque(m, DEPENDS_UNSEEN);
  if (index->kind == VALUE_NUMBER) {
    double at = index->thing.constant < 0 ? index->thing.constant + items.count : index->thing.constant;
    if (at >= 0 && at < items.count) return choice_narrow(m, items.items[(unsigned)at].value);
    if (exact) return m->absent;
  }
  Slot *picked = slot_in(m, &list->fields, key_of(m, index));
  if (!picked->value || list->open) picked->value = choice_among(m, items);
  return choice_narrow(m, picked->value);
}

static Value *opaque_item_at(Machine *m, Value *container, Value *index) {
  // A branch of a tree of gradients has been through all that the tree has.
  if (index->kind == VALUE_STRING && container->unwritten) return container;
  if (index->kind == VALUE_STRING) return opaque_member(m, container, index->text, index->text);
  if (index->kind == VALUE_NUMBER) {
    bool is_new = container->thing.preset && !map_get(&container->fields, key_of(m, index));
    Value *item = opaque_member(m, container, key_of(m, index), NULL);
    if (is_new)
      item->thing.preset =
          datum_member(container->thing.preset, name_of(arena_format(m->arena, "%g", index->thing.constant)));
    if (container->launched) item->base = container;
    return item;
  }
  Inputs by = {0};
  inputs_add(m, &by, index);
  Value *item = opaque_member(m, container, index, NULL);
  item->thing.depends |= by.depends & (DEPENDS_LOOP | DEPENDS_RANK | DEPENDS_DATA | DEPENDS_UNSEEN);
  item->origins = origin_join(m, item->origins, origin_detach(m, by.origins));
  if (index->is_mask) item->thing.depends |= by.depends & DEPENDS_SHARD;
  item->thing.of_tokens = container->thing.of_tokens;
  item->is_selection = index->is_mask && value_is_tensor(container);
  if (!value_is_slice(m, index) || by.depends & ~(unsigned)DEPENDS_LOOP)
    item->thing.depends &= ~(unsigned)DEPENDS_UNEVEN;
  // As in `x[i, :lengths[i]]`.
  bool starts_with_counter = index->kind == VALUE_LIST && !value_is_slice(m, index) && index->items.count &&
                             index->items.items[0].value->thing.tick && !value_is_tensor(index->items.items[0].value);
  if (value_is_tensor(container) &&
      (starts_with_counter || (by.depends & DEPENDS_LOOP && !(by.depends & DEPENDS_DATA))))
    item->thing.depends = (item->thing.depends & ~(unsigned)DEPENDS_BATCH) | DEPENDS_PIECE;
  return item;
}

static Value *item_at(Machine *m, Value *container, Value *index) {
  switch (container->kind) {
  case VALUE_DICT:
    if (container->factory) fill_missing_entry(m, container, index);
    return dict_read(m, container, index, NULL);
  case VALUE_LIST: return list_item(m, container, index);
  case VALUE_OPAQUE: return opaque_item_at(m, container, index);
  case VALUE_INSTANCE: {
    Value *method = attribute_of_class(m, container, m->names.getitem);
    return method ? call_with(m, method, index, NULL) : opaque_item_at(m, container, index);
  }
  case VALUE_CLASS: {
    Value *lookup = class_hook(m, container, "_class_getitem");
    return lookup ? call_with(m, lookup, index, NULL) : container;
  }
  case VALUE_NONE:
  case VALUE_ABSENT: return m->absent;
  default: return value_derive_from(m, container, index);
  }
}

static Value *read_one(Machine *m, Value *container, Value *index) {
  Value *item = item_at(m, container, index);
  if (container->shape && item->kind == VALUE_OPAQUE && !item->shape) item->shape = shape_of_item(m, container, index);
  rank_slice_of_index(m, item, container, index);
  window_of_index(m, item, container, index);
  return item;
}

Value *index_read(Machine *m, Value *container, Value *index) {
  if (container->kind != VALUE_CHOICE && index->kind != VALUE_CHOICE) return read_one(m, container, index);
  Split split = split_begin(m, container->kind == VALUE_CHOICE ? container : index);
  while (split_next(&split)) {
    split_give(&split, container->kind == VALUE_CHOICE ? index_read(m, split.value, index)
                                                       : read_one(m, container, split.value));
  }
  return split_end(&split);
}

static void write_list_slice(Machine *m, Value *list, const Value *slice, Value *values) {
  Value *copy = iterable_to_list(m, values);
  bool is_whole = slice->items.items[0].value == m->none && slice->items.items[1].value == m->none;
  if (is_whole) builtin_method_call(m, list, name_of("clear"), &(Arguments){0});
  list->open |= !is_whole || copy->open;
  list_extend(m, list, copy);
}

static void write_list_item(Machine *m, Value *list, const Value *index, Value *value) {
  if (index->kind != VALUE_NUMBER || !list_is_exact(m, list) || !(index->thing.constant >= 0) ||
      index->thing.constant >= list->items.count) {
    // It takes the place of some item, so the list has one length on all ranks.
    Guard path = m->path;
    m->path = guard_forget(m->guards, path, DEPENDS_DIVERGES);
    list->open = true;
    list_append(m, list, value);
    m->path = path;
    return;
  }
  Guarded *item = &list->items.items[(unsigned)index->thing.constant];
  Slot slot = {.value = item->value, .defined = item->guard};
  slot_write(m, &slot, value);
  item->value = slot.value;
  value_hold(m, list, value, true);
}

// As in `for name, loss in losses.items(): losses[name] = reduced(loss)`, which leaves none of the rank's own.
static bool reduces_each_entry(Machine *m, const Value *table, const Value *key, Value *value) {
  if (!m->pass || !(table->thing.depends & key->thing.depends & DEPENDS_SHARD)) return false;
  Inputs inputs = {0};
  inputs_add(m, &inputs, value);
  return !(inputs.depends & DEPENDS_SHARD) && trace_origins(m->trace, inputs.origins, EVENT_COMBINE, false).count;
}

static void write_one(Machine *m, Value *container, Value *index, Value *value) {
  Value *method = container->kind == VALUE_INSTANCE ? attribute_of_class(m, container, m->names.setitem) : NULL;
  if (method) {
    call_with(m, method, index, value);
  } else if (container->kind == VALUE_DICT) {
    dict_write(m, container, index, value);
  } else if (container->kind == VALUE_LIST) {
    (value_is_slice(m, index) ? write_list_slice : write_list_item)(m, container, index, value);
  } else if (index->kind == VALUE_STRING) {
    attribute_write(m, container, index->text, value);
  } else if (container->is_gradient && !container->unwritten && value_is_slice(m, index)) {
    bool is_whole = index->items.items[0].value == m->none && index->items.items[1].value == m->none;
    if (is_whole && value_is_constant(value)) opaque_method_call(m, container, name_of("zero_"), &(Arguments){0}, true);
    tensor_overwrite(m, container, choice_narrow(m, value));
  } else if (container->kind == VALUE_OPAQUE) {
    value_hold(m, container, value, true);
    // A buffer takes in whatever is stored in it, but settings that a file overrides are still settings.
    if (container->thing.depends == DEPENDS_CONFIG && !container->harmless) return;
    Value *filled = value_derive_from(m, reduces_each_entry(m, container, index, value) ? value : container, value);
    filled->thing.depends &= ~(unsigned)DEPENDS_CLOCK;
    if (filled->origins != container->origins) value_replace(m, container, filled);
  }
}

// As in `group["lr"] = peak * (1 - step / total)`.
static void note_schedule_by_hand(Machine *m, Value *index, Value *rate) {
  if (index->kind != VALUE_STRING || index->text != m->names.rate || !m->last_quotient || machine_in_model(m)) return;
  Inputs inputs = {0};
  inputs_add(m, &inputs, rate);
  if (!(inputs.depends & DEPENDS_PROGRESS)) return;
  const Thing *quotient = &m->last_quotient->thing;
  record(m, (Event){.kind = EVENT_PROGRESS,
                    .other = quotient->operands[0],
                    .amount = quotient->operands[1],
                    .how = HOW_BY_HAND});
  m->last_quotient = NULL;
}

void index_write(Machine *m, Value *container, Value *index, Value *value) {
  note_schedule_by_hand(m, index, value);
  Split split = split_begin(m, container);
  while (split_next(&split)) write_one(m, split.value, choice_narrow(m, index), value);
  split_end(&split);
}

Value *dict_entry(const Value *dict, const char *name) {
  const Slot *slot = dict->kind == VALUE_DICT ? map_get(&dict->fields, name_of(name)) : NULL;
  return slot ? slot->value : NULL;
}
