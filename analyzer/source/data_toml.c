#include "source/data_formats.h"

#include "source/toml.h"

static const Datum *datum_of(Arena *arena, const Source *source, const TomlValue *value) {
  Place place = {source, {value->offset, value->offset}};
  if (value->kind == TOML_STRING) return datum_text(arena, DATUM_TEXT, value->text, place);
  const Datum *number = value->kind == TOML_NUMBER ? data_number(arena, value->text, place) : NULL;
  if (number) return number;
  Datum *datum = datum_new(arena, value->kind == TOML_ARRAY ? DATUM_LIST : DATUM_UNKNOWN, place);
  if (value->kind == TOML_BOOLEAN) *datum = (Datum){.kind = DATUM_BOOL, .place = place, .number = *value->text == 't'};
  for (unsigned i = 0; i < value->items.count; i++)
    datum_append(arena, datum, datum_of(arena, source, &value->items.items[i]));
  return datum;
}

const Datum *data_of_toml(Arena *arena, const Source *source, const char **problem) {
  TomlEntries entries = {0};
  uint32_t offset;
  if (!toml_read(arena, source, &entries, &offset)) {
    *problem = arena_format(arena, "invalid TOML on line %u", source_position(source, offset).line);
    return NULL;
  }
  Datum *root = datum_new(arena, DATUM_TABLE, (Place){source, {0, 0}});
  for (unsigned i = 0; i < entries.count; i++) {
    const TomlEntry *entry = &entries.items[i];
    Datum *table = root;
    for (unsigned j = 0; j < entry->key.count && table->kind == DATUM_TABLE; j++) {
      Name key = name_of(entry->key.items[j]);
      bool is_table = j + 1 < entry->key.count || entry->value.kind == TOML_TABLE;
      Place place = {source, {entry->value.offset, entry->value.offset}};
      if (!datum_member(table, key))
        datum_put(arena, table, key,
                  is_table ? datum_new(arena, DATUM_TABLE, place) : datum_of(arena, source, &entry->value));
      table = map_get(&table->members, key);
    }
  }
  return root;
}
