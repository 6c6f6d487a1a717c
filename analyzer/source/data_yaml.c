// Builds data from libyaml's events. An alias shares its anchor's datum, so it is counted but never copied.
#include "source/data_formats.h"

#include "base/text.h"

#include <string.h>
#include <yaml.h>

typedef struct {
  const Datum *datum;
  unsigned size; // in values
} Anchor;

typedef struct {
  Arena *arena;
  const Source *source;
  yaml_parser_t parser;
  yaml_event_t event;
  Map anchors;
  unsigned values;
  Span line; // the last that was asked for
  size_t line_number;
  const char *problem;
} Reader;

static const Datum *fail(Reader *reader, const char *what, yaml_mark_t mark) {
  if (!reader->problem) reader->problem = arena_format(reader->arena, "%s on line %zu", what, mark.line + 1);
  return NULL;
}

static bool advance(Reader *reader) {
  yaml_event_delete(&reader->event);
  if (!reader->problem && !yaml_parser_parse(&reader->parser, &reader->event)) {
    const char *what = reader->parser.problem ? reader->parser.problem : "out of memory";
    if (reader->parser.error == YAML_READER_ERROR)
      reader->problem = what;
    else
      fail(reader, arena_format(reader->arena, "invalid YAML (%s)", what), reader->parser.problem_mark);
  }
  return !reader->problem;
}

// Events come in the order of their lines.
static Place place_of_event(Reader *reader) {
  for (; reader->line_number < reader->event.start_mark.line && reader->line.end < reader->source->length;
       reader->line_number++)
    reader->line = source_line(reader->source, reader->line.end + 1);
  return (Place){reader->source, reader->line};
}

static const Datum *plain_scalar(Arena *arena, const char *text, Place place) {
  static const char *const nulls[] = {"", "~", "null", "Null", "NULL"};
  static const char *const bools[] = {"false", "true", "False", "True", "FALSE", "TRUE", "no", "yes", "No",
                                      "Yes",   "NO",   "YES",   "off",  "on",    "Off",  "On", "OFF", "ON"};
  if (strings_find(nulls, COUNT_OF(nulls), text) >= 0) return datum_new(arena, DATUM_NONE, place);
  int truth = strings_find(bools, COUNT_OF(bools), text);
  if (truth >= 0) {
    Datum *datum = datum_new(arena, DATUM_BOOL, place);
    datum->number = truth % 2;
    return datum;
  }
  const Datum *number = data_number(arena, text, place);
  return number ? number : datum_text(arena, DATUM_TEXT, text, place);
}

static const Datum *read_scalar(Reader *reader) {
  const char *text = (const char *)reader->event.data.scalar.value, *tag = (const char *)reader->event.data.scalar.tag;
  Place place = place_of_event(reader);
  if (tag && (strcmp(tag, YAML_FLOAT_TAG) == 0 || strcmp(tag, YAML_INT_TAG) == 0 || strcmp(tag, YAML_BOOL_TAG) == 0))
    return plain_scalar(reader->arena, text, place);
  if (tag && strcmp(tag, YAML_STR_TAG) != 0) return datum_new(reader->arena, DATUM_UNKNOWN, place);
  return !tag && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE
             ? plain_scalar(reader->arena, text, place)
             : datum_text(reader->arena, DATUM_TEXT, text, place);
}

static const Datum *read_node(Reader *reader, unsigned depth);

static const Datum *read_list(Reader *reader, unsigned depth) {
  Datum *list = datum_new(reader->arena, DATUM_LIST, place_of_event(reader));
  while (advance(reader) && reader->event.type != YAML_SEQUENCE_END_EVENT)
    datum_append(reader->arena, list, read_node(reader, depth + 1));
  return list;
}

// `<<: *base` or `<<: [*first, *second]`. The table's own keys win, and then the earlier base.
static void inherit(Arena *arena, Datum *table, const Datum *base, bool may_be_list) {
  for (unsigned i = 0; i < base->members.entries.count; i++) {
    MapEntry entry = base->members.entries.items[i];
    if (base->kind == DATUM_LIST && may_be_list) inherit(arena, table, entry.value, false);
    if (base->kind == DATUM_TABLE && !datum_member(table, entry.key)) datum_put(arena, table, entry.key, entry.value);
  }
}

static const Datum *read_table(Reader *reader, unsigned depth) {
  Datum *table = datum_new(reader->arena, DATUM_TABLE, place_of_event(reader));
  while (advance(reader) && reader->event.type != YAML_MAPPING_END_EVENT) {
    Name key = reader->event.type == YAML_SCALAR_EVENT ? name_of((const char *)reader->event.data.scalar.value) : NULL;
    const Datum *value = read_node(reader, depth + 1) && advance(reader) ? read_node(reader, depth + 1) : NULL;
    if (!value || !key) continue;
    if (strcmp(key, "<<") == 0)
      inherit(reader->arena, table, value, true);
    else
      datum_put(reader->arena, table, key, value);
  }
  return table;
}

static const Datum *read_alias(Reader *reader) {
  const Anchor *anchor = map_get(&reader->anchors, name_of((const char *)reader->event.data.alias.anchor));
  if (!anchor) return fail(reader, "an alias of no finished value", reader->event.start_mark);
  reader->values += anchor->size;
  if (reader->values <= DATA_MOST_VALUES) return anchor->datum;
  return fail(reader, "its aliases stand for too many values", reader->event.start_mark);
}

// Starts on the node's first event, and ends on its last.
static const Datum *read_node(Reader *reader, unsigned depth) {
  const yaml_event_t *event = &reader->event;
  if (event->type == YAML_ALIAS_EVENT) return read_alias(reader);
  if (depth > DATA_DEEPEST_NESTING) return fail(reader, "values are nested too deeply", event->start_mark);
  unsigned before = reader->values++;
  if (reader->values > DATA_MOST_VALUES) return fail(reader, "too many values", event->start_mark);
  bool is_scalar = event->type == YAML_SCALAR_EVENT, is_list = event->type == YAML_SEQUENCE_START_EVENT;
  const yaml_char_t *label = is_scalar ? event->data.scalar.anchor
                             : is_list ? event->data.sequence_start.anchor
                                       : event->data.mapping_start.anchor;
  bool has_tag = !is_scalar && (is_list ? event->data.sequence_start.tag : event->data.mapping_start.tag);
  Name anchor = label ? name_of((const char *)label) : NULL;
  const Datum *datum = is_scalar ? read_scalar(reader) : is_list ? read_list(reader, depth) : read_table(reader, depth);
  if (reader->problem) return NULL;
  if (has_tag) datum = datum_new(reader->arena, DATUM_UNKNOWN, datum->place);
  if (anchor)
    map_put(reader->arena, &reader->anchors, anchor,
            arena_copy(reader->arena, &(Anchor){datum, reader->values - before}, sizeof(Anchor)));
  return datum;
}

const Datum *data_of_yaml(Arena *arena, const Source *source, const char **problem) {
  Reader reader = {.arena = arena, .source = source, .line = source_line(source, 0)};
  if (!yaml_parser_initialize(&reader.parser)) {
    *problem = "out of memory";
    return NULL;
  }
  yaml_parser_set_input_string(&reader.parser, (const unsigned char *)source->text, source->length);
  while (advance(&reader) &&
         (reader.event.type == YAML_STREAM_START_EVENT || reader.event.type == YAML_DOCUMENT_START_EVENT))
    continue;
  const Datum *root = reader.problem || reader.event.type == YAML_STREAM_END_EVENT
                          ? datum_new(arena, DATUM_NONE, (Place){source, {0, 0}})
                          : read_node(&reader, 0);
  advance(&reader); // an error may show only after the last value
  yaml_event_delete(&reader.event);
  yaml_parser_delete(&reader.parser);
  *problem = reader.problem;
  return reader.problem ? NULL : root;
}
