// The values of a settings file, as a tree. A datum never changes once it is built, so trees share their parts.
#pragma once

#include "base/map.h"
#include "base/name.h"
#include "source/source.h"

typedef enum {
  DATUM_UNKNOWN, // such as `${oc.env:HOME}`, or what has a tag of the program's own
  DATUM_NONE,
  DATUM_BOOL,
  DATUM_NUMBER,
  DATUM_TEXT,
  DATUM_FILE, // a path object, the open file or its content; `text` is the path
  DATUM_LIST,
  DATUM_TABLE,
} DatumKind;

typedef struct Datum Datum;
struct Datum {
  DatumKind kind;
  Place place;   // where it is written
  double number; // 0 or 1 for a bool
  Name text;
  Map members;          // of Datum, by name; a list's names are "0", "1"...
  const Datum *written; // of the result of datum_interpolate: the tree as it was before
};

Datum *datum_new(Arena *arena, DatumKind kind, Place place);
Datum *datum_text(Arena *arena, DatumKind kind, const char *text, Place place);
void datum_put(Arena *arena, Datum *table, Name key, const Datum *member);
void datum_append(Arena *arena, Datum *list, const Datum *item);

// NULL where there is none. `datum` may be NULL.
const Datum *datum_member(const Datum *datum, Name key);
// Whether it is a number, or a text that Python's `float` takes.
bool datum_number(const Datum *datum, double *number);
// A value as Python would print it; NULL for a list, a table, an unknown value or NULL.
const char *datum_spelling(Arena *arena, const Datum *datum);

// Tables are merged at every depth; otherwise `later` wins. Either may be NULL.
const Datum *datum_merge(Arena *arena, const Datum *earlier, const Datum *later);
// Replaces each `${a.b}` and `${.sibling}`, as OmegaConf does. What needs a resolver, or itself, is unknown.
const Datum *datum_interpolate(Arena *arena, const Datum *root);
