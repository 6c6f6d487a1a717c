// Finds an expression by which a statement could refer to an object. It looks at the variables as the run left them,
// so a fix that uses it must still be checked.
#include "interp/core/core.h"
#include "trace/query.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_CHAIN = 4, MOST_VISITS = 4000 };

typedef struct {
  Trace *trace;
  const Statement *statement;
  Things wanted;
  unsigned visits;
} Search;

static Values alternatives_of(Search *search, Values values) {
  Values flat = {0};
  for (unsigned i = 0; i < values.count; i++) {
    Value *value = values.items[i];
    if (value->kind != VALUE_CHOICE) PUSH(search->trace->arena, flat, value);
    for (unsigned j = 0; value->kind == VALUE_CHOICE && j < value->items.count; j++)
      if (guard_meets(search->trace->guards, search->statement->path, value->items.items[j].guard))
        PUSH(search->trace->arena, flat, value->items.items[j].value);
  }
  return flat;
}

static bool is_wanted(const Search *search, const Value *value, bool or_holds) {
  for (unsigned i = 0; i < search->wanted.count; i++)
    if (or_holds ? thing_within(search->wanted.items[i], &value->thing, true)
                 : search->wanted.items[i] == &value->thing)
      return true;
  return false;
}

static bool is_usable(const Search *search, const Slot *slot) {
  return slot && slot->value && slot->since <= search->statement->step;
}

static bool is_plain_word(const char *text) {
  for (const char *at = text; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '_') return false;
  return *text != '\0';
}

// How the member is written after its owner, or NULL where the program cannot reach it.
static const char *member_text(const Search *search, const Value *owner, const void *key, const Slot *slot) {
  Arena *arena = search->trace->arena;
  if (!is_usable(search, slot)) return NULL;
  if (owner->kind == VALUE_DICT)
    return slot->key->kind == VALUE_STRING && is_plain_word(key) ? arena_format(arena, "[\"%s\"]", (Name)key) : NULL;
  if (slot->guessed && slot->value->thing.label != key) return NULL;
  bool is_ours = owner->kind == VALUE_INSTANCE && class_is_model(owner->class_) && *(Name)key == '_';
  return is_ours || !is_plain_word(key) ? NULL : arena_format(arena, ".%s", (Name)key);
}

static Naming search_in(Search *search, const char *text, Values values, unsigned depth);

static Naming search_members(Search *search, const char *text, Values owners, const Value *holder, unsigned depth) {
  for (unsigned i = 0; i < holder->fields.entries.count; i++) {
    MapEntry entry = holder->fields.entries.items[i];
    const char *member = member_text(search, holder, entry.key, entry.value);
    Values members = {0};
    for (unsigned j = 0; member && j < owners.count; j++) {
      const Slot *slot = map_get(&owners.items[j]->fields, entry.key);
      if (is_usable(search, slot)) PUSH(search->trace->arena, members, slot->value);
    }
    bool is_partial = members.count != owners.count;
    if (!member || (is_partial && (depth > 1 || *member != '.'))) continue;
    Naming naming = search_in(search, arena_format(search->trace->arena, "%s%s", text, member), members, depth - 1);
    naming.may_be_missing |= is_partial;
    naming.may_be_other |= is_partial;
    if (naming.text) return naming;
  }
  return (Naming){0};
}

// Looks exactly `depth` members below `text`.
static Naming search_in(Search *search, const char *text, Values values, unsigned depth) {
  if (++search->visits > MOST_VISITS) return (Naming){0};
  Values possible = alternatives_of(search, values);
  Naming naming = {0};
  for (unsigned i = 0; i < possible.count; i++) {
    const Value *value = possible.items[i];
    bool has_members = value->kind == VALUE_INSTANCE || value->kind == VALUE_DICT || value->kind == VALUE_OPAQUE;
    if (depth && has_members && is_wanted(search, value, true))
      return search_members(search, text, possible, value, depth);
    if (is_wanted(search, value, false))
      naming.text = text;
    else if (value->kind == VALUE_NONE)
      naming.may_be_none = true;
    else
      naming.may_be_other = true;
  }
  return depth ? (Naming){0} : naming;
}

static bool is_hidden(const Scope *inner, const Scope *scope, Name name) {
  for (; inner != scope; inner = inner->parent)
    if (inner->kind != SCOPE_CLASS && map_get(&inner->slots, name)) return true;
  return false;
}

// A variable that only some paths set would raise on the others, unless the statement needs it anyway.
static bool is_always_set(Trace *trace, const Statement *statement, Name name, const Slot *slot) {
  Span line = source_line(statement->place.source, statement->place.span.start);
  return memmem(statement->place.source->text + line.start, line.end - line.start, name, strlen(name)) ||
         !trace_is_feasible(trace, guard_without(trace->guards, statement->path, slot->defined));
}

Naming find_name(Trace *trace, const Statement *statement, Things wanted, unsigned least_depth) {
  Search search = {trace, statement, wanted, 0};
  for (unsigned depth = least_depth; depth < LONGEST_CHAIN; depth++) {
    for (const Scope *scope = statement->scope; scope; scope = scope->parent) {
      for (unsigned i = 0; i < scope->slots.entries.count && scope->kind != SCOPE_CLASS; i++) {
        Name name = scope->slots.entries.items[i].key;
        Slot *slot = scope->slots.entries.items[i].value;
        if (!is_usable(&search, slot) || is_hidden(statement->scope, scope, name)) continue;
        Naming naming = search_in(&search, name, (Values){&slot->value, 1, 1}, depth);
        if (naming.text && is_always_set(trace, statement, name, slot)) return naming;
      }
    }
  }
  return (Naming){0};
}

// A setting that is merely named like the number may count machines, or be -1.
static bool is_number_of_job(const Value *value, Role role) {
  const Thing *thing = &value->thing;
  if (value->kind != VALUE_OPAQUE || thing->role != role || thing->depends & (DEPENDS_CONFIG | DEPENDS_UNSEEN))
    return false;
  return role == ROLE_WORLD ? thing->extent != EXTENT_MACHINE : thing->extent == EXTENT_JOB;
}

static bool holds_number(const Search *search, const Slot *slot, Role role) {
  return is_usable(search, slot) && !slot->guessed && is_number_of_job(slot->value, role) &&
         guard_implies(search->trace->guards, search->statement->path, slot->defined);
}

const char *find_number(Trace *trace, const Statement *statement, Role role) {
  Search search = {.trace = trace, .statement = statement};
  const char *field = NULL;
  for (const Scope *scope = statement->scope; scope; scope = scope->parent) {
    for (unsigned i = 0; i < scope->slots.entries.count && scope->kind != SCOPE_CLASS; i++) {
      Name name = scope->slots.entries.items[i].key;
      const Slot *slot = scope->slots.entries.items[i].value;
      if (!is_usable(&search, slot) || is_hidden(statement->scope, scope, name)) continue;
      if (holds_number(&search, slot, role)) return name;
      const Map *fields = &slot->value->fields;
      bool is_users = slot->value->kind == VALUE_INSTANCE && !class_is_model(slot->value->class_);
      for (unsigned j = 0; !field && is_users && j < fields->entries.count; j++) {
        MapEntry entry = fields->entries.items[j];
        const char *member =
            holds_number(&search, entry.value, role) ? member_text(&search, slot->value, entry.key, entry.value) : NULL;
        if (member) field = arena_format(trace->arena, "%s%s", name, member);
      }
    }
  }
  return field;
}
