// The values that the user asks about take the place of defaults, and of the constants that the program names.
#include "interp/core/core.h"

#include <string.h>

void overrides_collect(Machine *m) {
  Overrides launched = m->options->follows_launch ? trace_launch(m->trace).arguments : (Overrides){0};
  for (unsigned i = 0; i < launched.count; i++) PUSH(m->arena, m->overrides, &launched.items[i]);
  for (unsigned i = 0; i < m->options->overrides.count; i++)
    PUSH(m->arena, m->overrides, &m->options->overrides.items[i]);
}

static bool is_launched(const Override *override) { return override->value->place.source; }

// A parser that knows the flag has taken it.
static bool is_left(const Machine *m, const Override *override) {
  return !is_launched(override) || !map_get(&m->flags, name_of(override->typed));
}

void override_note_use(Machine *m, const Override *override) {
  if (!map_get(&m->trace->given.overridden, override)) map_put(m->arena, &m->trace->given.overridden, override, "");
}

// `replaced` may be NULL.
static void note_replacement(Machine *m, const Override *override, const Datum *replaced) {
  override_note_use(m, override);
  if (replaced && replaced->kind == DATUM_NUMBER && override->value->kind == DATUM_TEXT)
    map_put(m->arena, &m->trace->given.overridden, override, "it takes a number");
}

static void note_name(Machine *m, Name name) { map_put(m->arena, &m->trace->given.settings, name, m); }

// Whether `a.b` names the member `b` of something called `a`. `end` is where the part to compare ends.
static bool ends_in(const char *dotted, const char *end, Name name, const Thing *owner) {
  const char *start = end;
  while (start > dotted && start[-1] != '.') start--;
  if (!name || name_intern(start, (size_t)(end - start)) != name) return false;
  if (start == dotted) return true;
  const Holder *first = owner ? owner->holders : NULL;
  while (first && first->next) first = first->next;
  return owner && ends_in(dotted, start - 1, owner->label, first ? first->thing : NULL);
}

static const Datum *override_for(Machine *m, const Thing *owner, Name name, const Datum *replaced, bool is_setting) {
  note_name(m, name);
  const Datum *value = NULL;
  for (unsigned i = 0; i < m->overrides.count; i++) {
    const Override *override = m->overrides.items[i];
    if (is_launched(override) && !(is_setting && is_left(m, override))) continue;
    if (!ends_in(override->name, override->name + strlen(override->name), name, owner)) continue;
    note_replacement(m, override, replaced);
    value = override->value;
  }
  return value;
}

const Datum *override_settings(Machine *m, const Datum *preset) {
  for (unsigned i = 0; preset && preset->kind == DATUM_TABLE && i < m->overrides.count; i++) {
    if (!is_left(m, m->overrides.items[i])) continue;
    const Datum *replaced, *changed = override_tree(m->arena, preset, m->overrides.items[i], &replaced);
    if (changed) note_replacement(m, m->overrides.items[i], replaced);
    if (changed) preset = changed;
  }
  return preset;
}

void override_member(Machine *m, const Value *owner, Name name, Value *member) {
  const Datum *preset = member->thing.preset;
  if (!m->overrides.count || owner->kind != VALUE_OPAQUE || value_is_tensor(owner) ||
      !(owner->thing.depends & (DEPENDS_CONFIG | DEPENDS_UNSEEN)) || (preset && preset->kind == DATUM_TABLE))
    return;
  const Datum *value = override_for(m, &owner->thing, name, preset, owner->thing.depends == DEPENDS_CONFIG);
  if (value) member->thing.preset = value;
}

Value *override_constant(Machine *m, Name name, Value *constant) {
  if (!m->overrides.count || machine_in_model(m) || !value_is_constant(constant) || constant->thing.operands[0] ||
      (constant->thing.label && constant->kind >= VALUE_NUMBER && constant->thing.label != name))
    return constant;
  const Datum *value = override_for(m, NULL, name, preset_of(m, constant),
                                    m->frame->scope->kind == SCOPE_MODULE && m->frame->scope->module == m->entry &&
                                        !m->flags.entries.count);
  switch (value ? value->kind : DATUM_UNKNOWN) {
  case DATUM_NONE: return m->none;
  case DATUM_BOOL: return value_bool(m, value->number != 0);
  case DATUM_NUMBER: return value_number(m, value->number);
  case DATUM_TEXT: return value_string(m, value->text);
  default: return constant;
  }
}
