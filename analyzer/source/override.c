#include "source/override.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const Datum *value_of(Arena *arena, const char *text) {
  if (strcmp(text, "None") == 0 || strcmp(text, "null") == 0) return datum_new(arena, DATUM_NONE, (Place){0});
  bool is_true = strcasecmp(text, "true") == 0, is_bool = is_true || strcasecmp(text, "false") == 0;
  char *end;
  double number = strtod(text, &end);
  if (!is_bool && (end == text || *end || !isfinite(number))) return datum_text(arena, DATUM_TEXT, text, (Place){0});
  Datum *datum = datum_new(arena, is_bool ? DATUM_BOOL : DATUM_NUMBER, (Place){0});
  datum->number = is_bool ? is_true : number;
  return datum;
}

bool override_parse(Arena *arena, const char *text, Override *override) {
  const char *equals = strchr(text, '='), *start = text + strspn(text, "-+");
  if (!equals || equals == start) return false;
  char *name = arena_string(arena, start, (size_t)(equals - start));
  override->typed = arena_format(arena, "%s", name);
  for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
  override->name = name_of(name);
  override->value = value_of(arena, equals + 1);
  return true;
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
