// Jansson keeps no positions, so the stream walks the structure, and Jansson decodes each string.
#include "source/data_formats.h"

#include "base/text.h"
#include "source/json_stream.h"

#include <jansson.h>
#include <string.h>

typedef struct {
  Arena *arena;
  const Source *source;
  JsonStream *stream;
  unsigned values;
  const char *problem;
} Reader;

static const char *string_of(Arena *arena, const char *written) {
  json_t *json = json_loads(written, JSON_DECODE_ANY, NULL);
  const char *text = json_is_string(json) ? arena_format(arena, "%s", json_string_value(json)) : NULL;
  json_decref(json);
  return text;
}

static const Datum *read_scalar(Reader *reader, Place place) {
  static const char *const words[] = {"false", "true", "null", "NaN", "Infinity", "-Infinity"}; // as Python reads them
  static const DatumKind kinds[COUNT_OF(words)] = {DATUM_BOOL, DATUM_BOOL, DATUM_NONE};
  const char *written = json_stream_take(reader->stream, DATA_SIZE_LIMIT);
  if (!written || json_stream_failed(reader->stream)) return NULL;
  int word = strings_find(words, COUNT_OF(words), written);
  if (word < 0 && *written != '"') return data_number(reader->arena, written, place);
  const char *text = word < 0 ? string_of(reader->arena, written) : NULL;
  if (text) return datum_text(reader->arena, DATUM_TEXT, text, place);
  Datum *datum = datum_new(reader->arena, word < 0 ? DATUM_UNKNOWN : kinds[word], place);
  datum->number = word == 1;
  return datum;
}

static const Datum *read_value(Reader *reader, unsigned depth) {
  uint32_t offset = (uint32_t)json_stream_position(reader->stream).offset;
  Place place = {reader->source, {offset, offset}};
  if (depth > DATA_DEEPEST_NESTING) reader->problem = "values are nested too deeply";
  if (++reader->values > DATA_MOST_VALUES) reader->problem = "too many values";
  if (reader->problem) return NULL;
  if (json_stream_enter(reader->stream, '[')) {
    Datum *list = datum_new(reader->arena, DATUM_LIST, place);
    while (json_stream_next_item(reader->stream)) {
      const Datum *item = read_value(reader, depth + 1);
      if (!item) return NULL;
      datum_append(reader->arena, list, item);
    }
    return list;
  }
  if (!json_stream_enter(reader->stream, '{')) return read_scalar(reader, place);
  Datum *table = datum_new(reader->arena, DATUM_TABLE, place);
  for (const char *written; (written = json_stream_next_key(reader->stream));) {
    const char *key = string_of(reader->arena, written);
    const Datum *member = read_value(reader, depth + 1);
    if (!member) return NULL;
    if (key) datum_put(reader->arena, table, name_of(key), member);
  }
  return table;
}

const Datum *data_of_json(Arena *arena, const Source *source, const char **problem) {
  Reader reader = {.arena = arena, .source = source, .stream = json_stream_of_bytes(source->text, source->length)};
  const Datum *root = read_value(&reader, 0);
  RawPosition end = json_stream_position(reader.stream);
  if (json_stream_failed(reader.stream) || end.offset < source->length) root = NULL;
  json_stream_free(reader.stream);
  if (!root)
    *problem = arena_format(arena, "%s on line %u", reader.problem ? reader.problem : "invalid JSON", end.line);
  return root;
}
