// Reading a TOML file as a flat list of keys and values.
#pragma once

#include "base/text.h"
#include "source/source.h"

typedef enum { TOML_STRING, TOML_NUMBER, TOML_BOOLEAN, TOML_ARRAY, TOML_TABLE, TOML_OTHER } TomlKind;

typedef struct TomlValue {
  TomlKind kind;
  uint32_t offset;  // where it starts in the source
  const char *text; // a string's content, or a number or a boolean as it is written
  VECTOR(struct TomlValue) items;
} TomlValue;

// `key` is whole, from the top of the file. A table has an entry of its own, ahead of those of its members.
typedef struct {
  Strings key;
  TomlValue value;
} TomlEntry;

typedef VECTOR(TomlEntry) TomlEntries;

// Appends the entries in the file's order. On a syntax error, returns false and gives its offset.
bool toml_read(Arena *arena, const Source *source, TomlEntries *entries, uint32_t *error_offset);
