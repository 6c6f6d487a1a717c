#include "interp/core/core.h"

// Objects are worth more alternatives than numbers: losing one loses sight of its events.
enum { MOST_UNSEEN_ALTERNATIVES = 3, MOST_PLAIN_ALTERNATIVES = 8, MOST_ALTERNATIVES = 16 };
enum { LARGEST_IN_A_HELPER = 4 };

static bool same_value(const Value *a, const Value *b) {
  if (a == b) return true;
  if (a->kind != b->kind) return false;
  if (a->kind == VALUE_NUMBER) return a->thing.constant == b->thing.constant && a->thing.role == b->thing.role;
  if (a->kind == VALUE_METHOD) return a->bound.function == b->bound.function && a->bound.receiver == b->bound.receiver;
  return a->kind == VALUE_STRING && a->text == b->text;
}

// A guard that is large already will be abbreviated to the paths that the others leave, so it need not grow further.
static Guard widened(Machine *m, Guard guard, Guard more) {
  return guard_larger_than(m->guards, guard, 2 * LARGEST_PATH) ? guard : guard_or(m->guards, guard, more);
}

static void add_flat(Machine *m, GuardedValues *flat, Guard guard, Value *value) {
  if (guard == GUARD_NEVER || value->kind == VALUE_ABSENT) return;
  if (value->kind == VALUE_CHOICE) {
    for (unsigned i = 0; i < value->items.count; i++)
      add_flat(m, flat, guard_and(m->guards, guard, value->items.items[i].guard), value->items.items[i].value);
    return;
  }
  for (unsigned i = 0; i < flat->count; i++) {
    if (!same_value(flat->items[i].value, value)) continue;
    flat->items[i].guard = widened(m, flat->items[i].guard, guard);
    return;
  }
  PUSH(m->arena, *flat, ((Guarded){guard, value}));
}

Guard branch_condition(Machine *m, Guard condition) {
  condition = side_road_decide(m, condition);
  unsigned largest = m->frame->limits[PURPOSE_HELP] ? LARGEST_IN_A_HELPER : LARGEST_GUARD;
  if (guard_larger_than(m->guards, condition, largest))
    condition = guard_abbreviate(m->guards, guard_simplify(m->guards, condition, m->path), largest);
  Guard taken = guard_and(m->guards, m->path, condition);
  if (taken == m->path || taken == GUARD_NEVER) return taken != GUARD_NEVER;
  return guard_larger_than(m->guards, taken, LARGEST_PATH) ? guard_abbreviate(m->guards, condition, 1) : condition;
}

Guard branch_join(Machine *m, Guard entry, Guard a, Guard b) {
  Guard joined = guard_or(m->guards, a, b);
  if (joined == entry || a == GUARD_NEVER || b == GUARD_NEVER ||
      !guard_larger_than(m->guards, joined, 2 * LARGEST_PATH))
    return joined;
  return guard_and(m->guards, entry, guard_abbreviate(m->guards, joined, 0));
}

// The alternatives with large guards share, in an unknown way, the paths that the others leave.
static void abbreviate_alternatives(Machine *m, GuardedValues alternatives) {
  bool large[MOST_ALTERNATIVES + 2];
  unsigned waiting = 0;
  for (unsigned i = 0; i < alternatives.count; i++)
    waiting += large[i] = guard_larger_than(m->guards, alternatives.items[i].guard, LARGEST_GUARD);
  Guard left = GUARD_ALWAYS;
  for (unsigned i = 0; waiting && i < alternatives.count; i++) {
    if (large[i]) continue;
    Guard rest = guard_without(m->guards, left, alternatives.items[i].guard);
    if (guard_larger_than(m->guards, rest, LARGEST_GUARD))
      large[i] = ++waiting;
    else
      left = rest;
  }
  for (unsigned i = 0; waiting && i < alternatives.count; i++) {
    if (!large[i]) continue;
    Guard *guard = &alternatives.items[i].guard;
    *guard = --waiting ? guard_and(m->guards, left, guard_abbreviate(m->guards, *guard, 0)) : left;
    left = guard_without(m->guards, left, *guard);
  }
}

static Guard union_of(Machine *m, GuardedValues values) {
  Guard all = GUARD_NEVER;
  for (unsigned i = 0; i < values.count; i++) all = widened(m, all, values.items[i].guard);
  return all;
}

static bool is_bool(const Value *value) { return value->kind == VALUE_BOOL; }

static Value *fuse_bools(Machine *m, GuardedValues bools) {
  Guard truth = GUARD_NEVER;
  for (unsigned i = 0; i < bools.count; i++)
    truth = widened(m, truth, guard_and(m->guards, bools.items[i].guard, bools.items[i].value->truth));
  if (guard_larger_than(m->guards, truth, 2 * LARGEST_PATH)) return value_bool(m, truth);
  Guard covered = union_of(m, bools);
  return value_bool(
      m, guard_larger_than(m->guards, covered, 2 * LARGEST_PATH) ? truth : guard_simplify(m->guards, truth, covered));
}

static bool is_loss_like(const Value *value) {
  return value->kind == VALUE_OPAQUE && !value->thing.tracked && !value->current && !value->thing.product &&
         (value->ledger || value->thing.depends & DEPENDS_OUTPUT);
}

static bool is_plain(const Value *value) {
  if (value->kind == VALUE_OPAQUE) return !value->thing.tracked && !value->may_be_model;
  return value_is_constant(value) || value->kind == VALUE_BOOL;
}

static bool is_unseen_object(const Value *value) {
  return value->kind == VALUE_OPAQUE && value->may_be_model && !value_is_tensor(value);
}

static bool is_anything(const Value *value) { return value->kind != VALUE_NONE; }

// The values become one unknown, which may stand for any of them.
static Value *blur(Machine *m, GuardedValues values) {
  Inputs inputs = {.depends = DEPENDS_UNSEEN, .opaque = true};
  for (unsigned i = 0; i < values.count; i++) inputs_add(m, &inputs, values.items[i].value);
  Value *blurred = value_derive(m, inputs);
  blurred->thing.is_blurred = true;
  blurred->made_with = values.items[0].value->made_with;
  for (unsigned i = 0; i < values.count; i++) {
    if (!values.items[i].value->made_with) blurred->made_with = NULL;
    value_hold(m, blurred, values.items[i].value, false);
    blurred->may_be_model |= !is_plain(values.items[i].value);
  }
  return blurred;
}

// Replaces the alternatives that `matches` picks by one, if there are more than `allowed`.
static void fuse(Machine *m, GuardedValues *flat, bool (*matches)(const Value *), unsigned allowed,
                 Value *(*into_one)(Machine *, GuardedValues)) {
  unsigned count = 0;
  for (unsigned i = 0; i < flat->count; i++) count += matches(flat->items[i].value);
  if (count <= allowed) return;
  Guarded room[MOST_ALTERNATIVES];
  GuardedValues picked = {.items = room, .capacity = MOST_ALTERNATIVES};
  unsigned kept = 0;
  for (unsigned i = 0; i < flat->count; i++) {
    if (matches(flat->items[i].value))
      PUSH(m->arena, picked, flat->items[i]);
    else
      flat->items[kept++] = flat->items[i];
  }
  flat->items[kept] = (Guarded){union_of(m, picked), into_one(m, picked)};
  flat->count = kept + 1;
}

static Value *choice_new(Machine *m, const Guarded *alternatives, unsigned count) {
  Value *choice = value_new(m, VALUE_CHOICE);
  choice->items = (GuardedValues){arena_copy(m->arena, alternatives, count * sizeof(Guarded)), count, count};
  return choice;
}

Value *choice_of(Machine *m, GuardedValues alternatives) {
  if (alternatives.count == 1) return alternatives.items[0].value;
  Guarded room[MOST_ALTERNATIVES];
  GuardedValues flat = {.items = room, .capacity = MOST_ALTERNATIVES};
  for (unsigned i = 0; i < alternatives.count; i++)
    add_flat(m, &flat, alternatives.items[i].guard, alternatives.items[i].value);
  m->steps += flat.count;
  fuse(m, &flat, is_bool, 1, fuse_bools);
  fuse(m, &flat, is_loss_like, 1, tensor_fuse);
  fuse(m, &flat, is_plain, MOST_PLAIN_ALTERNATIVES, blur);
  fuse(m, &flat, is_unseen_object, MOST_UNSEEN_ALTERNATIVES, blur);
  fuse(m, &flat, is_anything, MOST_ALTERNATIVES, blur);
  if (flat.count <= 1) return flat.count ? flat.items[0].value : m->absent;
  abbreviate_alternatives(m, flat);
  return choice_new(m, flat.items, flat.count);
}

Value *choice_between(Machine *m, Guard test, Value *then, Value *otherwise) {
  if (then == otherwise || machine_must(m, test)) return then;
  if (!machine_can(m, test)) return otherwise;
  Guarded both[] = {{test, then}, {guard_not(test), otherwise}};
  return choice_narrow(m, choice_of(m, (GuardedValues){both, 2, 2}));
}

Value *choice_among(Machine *m, GuardedValues items) {
  if (items.count > MOST_PLAIN_ALTERNATIVES) return blur(m, items);
  GuardedValues picked = {0};
  Guard left = GUARD_ALWAYS;
  for (unsigned i = 0; i < items.count; i++) {
    Guard guard = left;
    if (i + 1 < items.count) guard = guard_and(m->guards, left, guard_atom(m->guards, DEPENDS_UNSEEN));
    left = guard_without(m->guards, left, guard);
    PUSH(m->arena, picked, ((Guarded){guard, items.items[i].value}));
  }
  return choice_narrow(m, choice_of(m, picked));
}

// An operation narrows the same choice several times over.
static uint32_t possible_alternatives(Machine *m, Value *choice) {
  if (choice->narrowed_on == m->path) return choice->possible;
  choice->narrowed_on = m->path;
  choice->possible = 0;
  for (unsigned i = 0; i < choice->items.count; i++)
    choice->possible |= (uint32_t)machine_can(m, choice->items.items[i].guard) << i;
  return choice->possible;
}

Value *choice_narrow(Machine *m, Value *value) {
  if (value->current) return choice_narrow(m, value->current);
  if (value->kind != VALUE_CHOICE) return value;
  enum { ROOM = MOST_ALTERNATIVES + 2 };
  Guarded possible[ROOM];
  unsigned count = 0;
  bool replaced = false, holds_on_all_paths = true;
  uint32_t allowed = possible_alternatives(m, value);
  for (unsigned i = 0; i < value->items.count && count < ROOM; i++) {
    Guarded item = value->items.items[i];
    if (!(allowed >> i & 1U)) continue;
    replaced |= item.value->current != NULL;
    for (const Value *later = item.value; later; later = later->current)
      holds_on_all_paths &= later->kind != VALUE_CHOICE;
    possible[count++] = (Guarded){item.guard, choice_narrow(m, item.value)};
  }
  if (count <= 1) return count ? possible[0].value : m->absent;
  if (replaced) {
    Value *now = choice_of(m, (GuardedValues){possible, count, ROOM});
    // Tensors that are fused must stay one, or an operation in place would change a copy that nothing holds.
    if (is_loss_like(now) && holds_on_all_paths && count == value->items.count) value->current = now;
    return now;
  }
  if (count == value->items.count) return value;
  Value *narrowed = choice_new(m, possible, count);
  narrowed->narrowed_on = m->path;
  narrowed->possible = (1U << count) - 1;
  return narrowed;
}

// Otherwise each test of an option would be a formula over all the ways in which the options may have been read.
Value *choice_of_settings(Value *choice) {
  Value *seen = NULL;
  for (unsigned i = 0; i < choice->items.count; i++) {
    Value *own = choice->items.items[i].value;
    if (own->kind != VALUE_OPAQUE) return choice;
    if (own->thing.depends & DEPENDS_UNSEEN) continue;
    if (seen || own->thing.depends != DEPENDS_CONFIG) return choice;
    seen = own;
  }
  return seen && thing_named(&seen->thing, NAMES_SETTINGS) ? seen : choice;
}

void slot_write(Machine *m, Slot *slot, Value *value) {
  Guard rest = GUARD_NEVER;
  if (slot->value && slot->defined != m->path) rest = guard_without(m->guards, slot->defined, m->path);
  slot->guessed = false;
  if (!slot->value) slot->since = m->steps;
  if (rest == GUARD_NEVER) {
    slot->value = value;
    slot->defined = m->path;
    return;
  }
  slot->defined = guard_or(m->guards, slot->defined, m->path);
  // It is read only where it is defined, so the conditions that led to its first write need not be repeated.
  Guard written = guard_simplify(m->guards, m->path, slot->defined);
  Guarded both[] = {{guard_not(written), slot->value}, {written, value}};
  if (value != slot->value) slot->value = choice_of(m, (GuardedValues){both, 2, 2});
  if (guard_larger_than(m->guards, slot->defined, LARGEST_PATH)) slot->defined = GUARD_ALWAYS;
}

void slot_remove(Machine *m, Slot *slot) {
  Guard left = guard_without(m->guards, slot->defined, m->path);
  if (!guard_larger_than(m->guards, left, LARGEST_PATH)) slot->defined = left;
}

Slot *slot_in(Machine *m, Map *slots, const void *key) {
  Slot *slot = map_get(slots, key);
  if (slot) return slot;
  slot = NEW(m->arena, Slot);
  map_put(m->arena, slots, key, slot);
  return slot;
}

void value_replace(Machine *m, Value *tensor, Value *replacement) {
  if (tensor->kind != VALUE_OPAQUE || tensor->current || tensor->thing.tracked || tensor->thing.role) return;
  // The copies keep the chain of replacements from ever leading back to `tensor`.
  Value *before = tensor_copy(m, tensor);
  replacement = choice_narrow(m, replacement);
  if (replacement == tensor) return;
  record_overwrite(m, tensor, replacement);
  // A flag that some path reduces is taken to be reduced wherever it is read.
  before->is_verdict &= replacement->is_verdict;
  // So is a number, where the path is too long to tell later that it is the same.
  Inputs after = {0};
  inputs_add(m, &after, replacement);
  if (guard_depends(m->guards, m->path) & DEPENDS_UNSEEN && !(after.depends & DEPENDS_SHARD))
    before->thing.depends &= ~(unsigned)DEPENDS_SHARD;
  if (tensor->base && tensor->thing.depends & ~after.depends & DEPENDS_SHARD) {
    tensor->base->thing.depends &= ~(unsigned)DEPENDS_SHARD;
    tensor->base->is_verdict = false;
  }
  Slot slot = {.value = before, .defined = GUARD_ALWAYS};
  slot_write(m, &slot, replacement);
  if (slot.value->kind == VALUE_CHOICE)
    for (unsigned i = 0; i < slot.value->items.count; i++)
      if (slot.value->items.items[i].value == tensor) return;
  tensor->current = slot.value;
}

Split split_begin(Machine *m, Value *value) {
  return (Split){.machine = m, .whole = choice_narrow(m, value), .entry = m->path, .exit = m->path};
}

// Splits within splits would multiply the path's size by that of each guard.
static Guard path_of_alternative(Machine *m, Guard entry, Guard guard) {
  if (guard_larger_than(m->guards, entry, 2 * LARGEST_PATH)) guard = guard_abbreviate(m->guards, guard, 1);
  return guard_and(m->guards, entry, guard);
}

bool split_next(Split *split) {
  Machine *m = split->machine;
  if (split->whole->kind != VALUE_CHOICE) {
    split->value = split->whole;
    split->branch = split->entry;
    if (split->next++) split->exit = m->path;
    return split->next == 1;
  }
  if (split->next && m->path != split->branch)
    split->exit = guard_without(m->guards, split->exit, guard_without(m->guards, split->branch, m->path));
  while (split->next < split->whole->items.count) {
    Guarded item = split->whole->items.items[split->next++];
    bool keeps_path = split->needs_no_path && split->needs_no_path(item.value, split->context);
    m->path = split->branch = keeps_path ? split->entry : path_of_alternative(m, split->entry, item.guard);
    split->value = item.value;
    if (m->path != GUARD_NEVER) return true;
  }
  return false;
}

void split_give(Split *split, Value *result) {
  Machine *m = split->machine;
  if (m->path == GUARD_NEVER) return;
  // The alternative's own guard is enough, and is far smaller than the path.
  Guard guard = split->whole->kind == VALUE_CHOICE ? split->whole->items.items[split->next - 1].guard : GUARD_ALWAYS;
  PUSH(m->arena, split->results, ((Guarded){guard, result}));
}

Value *split_end(Split *split) {
  split->machine->path = split->exit;
  return choice_of(split->machine, split->results);
}
