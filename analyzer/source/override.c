#include "source/override.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const Datum *value_of(Arena *arena, const char *text, Place place) {
  if (strcmp(text, "None") == 0 || strcmp(text, "null") == 0) return datum_new(arena, DATUM_NONE, place);
  bool is_true = strcasecmp(text, "true") == 0, is_bool = is_true || strcasecmp(text, "false") == 0;
  char *end;
  double number = strtod(text, &end);
  if (!is_bool && (end == text || *end || !isfinite(number))) return datum_text(arena, DATUM_TEXT, text, place);
  Datum *datum = datum_new(arena, is_bool ? DATUM_BOOL : DATUM_NUMBER, place);
  datum->number = is_bool ? is_true : number;
  return datum;
}

static Override override_of(Arena *arena, const char *typed, size_t length, const Datum *value) {
  char *name = arena_string(arena, typed, length);
  Override override = {.typed = arena_string(arena, typed, length), .value = value};
  for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
  override.name = name_of(name);
  return override;
}

bool override_parse(Arena *arena, const char *text, Override *override) {
  const char *equals = strchr(text, '='), *start = text + strspn(text, "-+");
  if (!equals || equals == start) return false;
  *override = override_of(arena, start, (size_t)(equals - start), value_of(arena, equals + 1, (Place){0}));
  return true;
}

static bool is_flag(const char *word) { return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1])); }

// What follows a flag, up to the next option or the shell's own syntax.
static bool is_value(const char *word) { return !is_flag(word) && !strpbrk(word, "=<>|&") && strcmp(word, "$?") != 0; }

Overrides overrides_of_words(Arena *arena, Strings words, Place place) {
  Overrides overrides = {0};
  for (unsigned i = 0; i < words.count; i++) {
    const char *word = words.items[i], *name = word + strspn(word, "-+"), *equals = strchr(name, '=');
    if (!*name || name == equals || *name == '$' || !(equals || is_flag(word))) continue;
    unsigned values = 0;
    while (!equals && i + 1 + values < words.count && is_value(words.items[i + 1 + values])) values++;
    const char *text = equals ? equals + 1 : values ? words.items[i + 1] : "true";
    bool is_unknown =
        values > 1 || strchr(text, '$') || (!equals && !values && i + 1 < words.count && !is_flag(words.items[i + 1]));
    const Datum *value = is_unknown ? datum_new(arena, DATUM_UNKNOWN, place) : value_of(arena, text, place);
    PUSH(arena, overrides, override_of(arena, name, equals ? (size_t)(equals - name) : strlen(name), value));
    i += values;
  }
  return overrides;
}

static const Datum *replaced(Arena *arena, const Datum *table, const char *path, const Datum *value,
                             const Datum **old) {
  size_t length = strcspn(path, ".");
  Name key = name_intern(path, length);
  const Datum *member = table->kind == DATUM_TABLE ? datum_member(table, key) : NULL;
  *old = member;
  // A whole section is no value.
  if (member)
    member = path[length]                  ? replaced(arena, member, path + length + 1, value, old)
             : member->kind == DATUM_TABLE ? NULL
                                           : value;
  if (!member) return NULL;
  Datum *change = datum_new(arena, DATUM_TABLE, table->place);
  datum_put(arena, change, key, member);
  return datum_merge(arena, table, change);
}

const Datum *override_tree(Arena *arena, const Datum *root, const Override *override, const Datum **old) {
  const Datum *changed = replaced(arena, root->written ? root->written : root, override->name, override->value, old);
  return changed && root->written ? datum_interpolate(arena, changed) : changed;
}
