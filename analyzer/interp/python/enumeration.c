// Enumerations. A member is a constant that knows its class, so that a setting which equals one equals no other.
#include "interp/python/python.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// A longer one is a table of data, whose members stay plain values.
enum { MOST_MEMBERS = 64 };

static Value *lowered_name(Machine *m, Name name) {
  char *text = arena_string(m->arena, name, strlen(name));
  for (char *at = text; *at; at++) *at = (char)tolower((unsigned char)*at);
  return value_string(m, name_of(text));
}

static bool is_like(Machine *m, Value *class_, const char *trait) {
  return class_member(m, class_, name_of(trait), NULL) == m->yes;
}

// What `auto()` gives after the number `last`.
static Value *automatic_value(Machine *m, Value *class_, Name name, double last) {
  if (class_member(m, class_, name_of("_generate_next_value_"), NULL)) return value_opaque(m, DEPENDS_UNSEEN);
  if (is_like(m, class_, "_is_text")) return lowered_name(m, name);
  return value_number(m, is_like(m, class_, "_is_flag") ? fmax(1, 2 * last) : last + 1);
}

static void set_field(Machine *m, Value *object, const char *name, Value *value) {
  *slot_in(m, &object->fields, name_of(name)) = (Slot){.value = value, .defined = GUARD_ALWAYS};
}

static Value *member_new(Machine *m, Value *class_, Value *name, Value *value) {
  Value *member = value->kind == VALUE_STRING   ? value_string(m, value->text)
                  : value->kind == VALUE_NUMBER ? value_number(m, value->thing.constant)
                                                : lowered_name(m, name->text);
  member->class_ = class_;
  set_field(m, member, "name", name);
  set_field(m, member, "value", value);
  return member;
}

void enumeration_define(Machine *m, Value *class_) {
  Values names = class_field_names(m, class_);
  Scope *scope = class_->type.scope;
  Value *members = value_new(m, VALUE_DICT), *automatic = class_member(m, class_, name_of("_automatic"), NULL);
  if (names.count > MOST_MEMBERS) members->inner = value_opaque(m, DEPENDS_UNSEEN);
  double last = 0;
  for (unsigned i = 0; i < names.count && !members->inner; i++) {
    Name name = names.items[i]->text;
    Slot *slot = name[0] == '_' ? NULL : scope_find(m, scope, name);
    Value *value = slot ? scope_read(m, scope, slot) : NULL;
    // A function is a method, and an earlier member gets a second name.
    if (!value || value->kind == VALUE_FUNCTION || value->kind >= VALUE_PROPERTY || value->class_ == class_) continue;
    if (value->kind == VALUE_INSTANCE && value->class_ == automatic) value = automatic_value(m, class_, name, last);
    if (value->kind == VALUE_NUMBER) last = value->thing.constant;
    slot->value = member_new(m, class_, names.items[i], value);
    *slot_in(m, &members->fields, name) = (Slot){.value = slot->value, .defined = GUARD_ALWAYS, .key = names.items[i]};
  }
  *slot_in(m, &scope->slots, name_of("__members__")) = (Slot){.value = members, .defined = GUARD_ALWAYS};
}

bool value_is_enum_member(const Value *value) {
  return (value->kind == VALUE_STRING || value->kind == VALUE_NUMBER) && value->class_;
}
