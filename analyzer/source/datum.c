#include "source/datum.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_MERGE = 64, DEEPEST_REFERENCE = 128, MOST_STEPS = 200000, LONGEST_TEXT = 1024 };

Datum *datum_new(Arena *arena, DatumKind kind, Place place) {
  Datum *datum = NEW(arena, Datum);
  datum->kind = kind;
  datum->place = place;
  return datum;
}

Datum *datum_text(Arena *arena, DatumKind kind, const char *text, Place place) {
  if (strlen(text) > LONGEST_TEXT) return datum_new(arena, DATUM_UNKNOWN, place);
  Datum *datum = datum_new(arena, kind, place);
  datum->text = name_of(text);
  return datum;
}

void datum_put(Arena *arena, Datum *table, Name key, const Datum *member) {
  map_put(arena, &table->members, key, (void *)member);
}

void datum_append(Arena *arena, Datum *list, const Datum *item) {
  datum_put(arena, list, name_of(arena_format(arena, "%u", list->members.entries.count)), item);
}

const Datum *datum_member(const Datum *datum, Name key) { return datum ? map_get(&datum->members, key) : NULL; }

const char *datum_spelling(Arena *arena, const Datum *datum) {
  switch (datum ? datum->kind : DATUM_UNKNOWN) {
  case DATUM_NONE: return "None";
  case DATUM_BOOL: return datum->number != 0 ? "True" : "False";
  case DATUM_NUMBER: return arena_format(arena, "%.15g", datum->number);
  case DATUM_TEXT:
  case DATUM_FILE: return datum->text;
  default: return NULL;
  }
}

static Datum *copy_of(Arena *arena, const Datum *datum) {
  Datum *copy = datum_new(arena, datum->kind, datum->place);
  for (unsigned i = 0; i < datum->members.entries.count; i++)
    datum_put(arena, copy, datum->members.entries.items[i].key, datum->members.entries.items[i].value);
  return copy;
}

static const Datum *merge(Arena *arena, const Datum *earlier, const Datum *later, unsigned depth) {
  if (!earlier || !later) return later ? later : earlier;
  if (earlier == later || earlier->kind != DATUM_TABLE || later->kind != DATUM_TABLE || depth > DEEPEST_MERGE)
    return later;
  Datum *merged = copy_of(arena, earlier);
  for (unsigned i = 0; i < later->members.entries.count; i++) {
    MapEntry entry = later->members.entries.items[i];
    datum_put(arena, merged, entry.key, merge(arena, datum_member(earlier, entry.key), entry.value, depth + 1));
  }
  return merged;
}

static const Datum *as_written(const Datum *datum) { return datum && datum->written ? datum->written : datum; }

const Datum *datum_merge(Arena *arena, const Datum *earlier, const Datum *later) {
  return merge(arena, as_written(earlier), as_written(later), 0);
}

// A datum with those that hold it, from which its relative references start.
typedef struct Spot {
  const Datum *datum;
  const struct Spot *outer;
} Spot;

typedef struct {
  Arena *arena;
  unsigned steps, depth;
  Map under_way; // the texts that are being resolved
} Resolver;

static const Datum *resolve(Resolver *resolver, const Spot *spot);

static bool has_reference(const Datum *datum) { return datum->kind == DATUM_TEXT && strstr(datum->text, "${"); }

// What `a.b[0]` comes to below `spot`, or NULL.
static const Datum *find_below(Resolver *resolver, const Spot *spot, const char *path) {
  while (spot->datum && *(path += strspn(path, ".[] "))) {
    size_t length = strcspn(path, ".[] ");
    const Datum *holder = has_reference(spot->datum) ? resolve(resolver, spot) : spot->datum;
    spot = arena_copy(resolver->arena, &(Spot){datum_member(holder, name_intern(path, length)), spot}, sizeof *spot);
    path += length;
  }
  return spot->datum ? resolve(resolver, spot) : NULL;
}

static const Datum *look_up(Resolver *resolver, const Spot *spot, const char *path) {
  if (strpbrk(path, ":$")) return NULL;
  size_t dots = strspn(path, ".");
  for (size_t up = 0; spot->outer && (!dots || up < dots); up++) spot = spot->outer;
  return find_below(resolver, spot, path);
}

static const Datum *substitute(Resolver *resolver, const Spot *spot) {
  const char *done = "", *rest = spot->datum->text;
  for (const char *open; (open = strstr(rest, "${"));) {
    const char *close = strchr(open, '}');
    if (!close || (open > rest && open[-1] == '\\') || strlen(done) > LONGEST_TEXT) return NULL;
    const Datum *found = look_up(resolver, spot, arena_string(resolver->arena, open + 2, (size_t)(close - open - 2)));
    if (open == spot->datum->text && !close[1]) return found;
    const char *piece = datum_spelling(resolver->arena, found);
    if (!piece) return NULL;
    done = arena_format(resolver->arena, "%s%.*s%s", done, (int)(open - rest), rest, piece);
    rest = close + 1;
  }
  return datum_text(resolver->arena, DATUM_TEXT, arena_format(resolver->arena, "%s%s", done, rest), spot->datum->place);
}

static const Datum *resolve_text(Resolver *resolver, const Spot *spot) {
  if (map_get(&resolver->under_way, spot->datum)) return NULL;
  map_put(resolver->arena, &resolver->under_way, spot->datum, resolver);
  const Datum *result = substitute(resolver, spot);
  map_put(resolver->arena, &resolver->under_way, spot->datum, NULL);
  return result;
}

static const Datum *resolve_members(Resolver *resolver, const Spot *spot) {
  Datum *copy = NULL;
  for (unsigned i = 0; i < spot->datum->members.entries.count; i++) {
    MapEntry entry = spot->datum->members.entries.items[i];
    const Datum *member = resolve(resolver, &(Spot){entry.value, spot});
    if (member == entry.value) continue;
    if (!copy) copy = copy_of(resolver->arena, spot->datum);
    datum_put(resolver->arena, copy, entry.key, member);
  }
  return copy ? copy : spot->datum;
}

static const Datum *resolve(Resolver *resolver, const Spot *spot) {
  const Datum *datum = spot->datum, *result = NULL;
  bool is_missing = datum->kind == DATUM_TEXT && strcmp(datum->text, "???") == 0;
  resolver->steps++;
  if (!is_missing && !has_reference(datum) && !datum->members.entries.count) return datum;
  if (!is_missing && resolver->steps < MOST_STEPS && resolver->depth < DEEPEST_REFERENCE) {
    resolver->depth++;
    result = has_reference(datum) ? resolve_text(resolver, spot) : resolve_members(resolver, spot);
    resolver->depth--;
  }
  return result ? result : datum_new(resolver->arena, DATUM_UNKNOWN, datum->place);
}

const Datum *datum_interpolate(Arena *arena, const Datum *root) {
  if (!root) return NULL;
  root = as_written(root);
  Datum *result = arena_copy(arena, resolve(&(Resolver){.arena = arena}, &(Spot){root, NULL}), sizeof *root);
  result->written = root;
  return result;
}

bool datum_number(const Datum *datum, double *number) {
  if (datum && datum->kind == DATUM_NUMBER) *number = datum->number;
  if (!datum || datum->kind != DATUM_TEXT) return datum && datum->kind == DATUM_NUMBER;
  char *end;
  *number = strtod(datum->text, &end);
  return end != datum->text && !*end && isfinite(*number);
}
