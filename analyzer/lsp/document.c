#include "lsp/document.h"

#include "base/text.h"
#include "source/discover.h"
#include "source/notebook.h"

#include <stdlib.h>
#include <string.h>

static const char BOM[] = "\xEF\xBB\xBF";

Document *document_new(const char *uri, const char *path) {
  Arena *arena = arena_new();
  Document *document = NEW(arena, Document);
  *document = (Document){.arena = arena,
                         .uri = arena_string(arena, uri, strlen(uri)),
                         .path = arena_string(arena, path, strlen(path)),
                         .lag = LAG_OVERDUE};
  return document;
}

Document *document_copy(const Document *document) {
  Document *copy = document_new(document->uri, document->path);
  for (unsigned i = 0; i < document->buffers.count; i++)
    PUSH(copy->arena, copy->buffers, buffer_copy(document->buffers.items[i]));
  return copy;
}

void document_drop_result(Document *document) {
  if (document->result) arena_free(document->result->report.arena);
  document->result = NULL;
  document->is_told = false;
}

void document_free(Document *document) {
  document_drop_result(document);
  for (unsigned i = 0; i < document->buffers.count; i++) buffer_free(document->buffers.items[i]);
  free(document->shown.data);
  arena_free(document->arena);
}

static FileContents notebook_contents(const Document *document) {
  json_t *cells = json_array();
  for (unsigned i = 0; i < document->buffers.count; i++) {
    const Buffer *buffer = document->buffers.items[i];
    bool runs = buffer->is_code && !buffer->is_foreign;
    json_array_append_new(cells, json_pack("{ss ss%}", "cell_type", runs ? "code" : "raw", "source", buffer->text,
                                           runs ? buffer->size : 0));
  }
  json_t *notebook = json_pack("{si s{} so}", "nbformat", 4, "metadata", "cells", cells);
  size_t size = json_dumpb(notebook, NULL, 0, JSON_COMPACT);
  char *data = checked_realloc(NULL, size + 1);
  data[json_dumpb(notebook, data, size, JSON_COMPACT)] = '\0';
  json_decref(notebook);
  return (FileContents){.data = data, .size = size};
}

// The editor has decoded the text already, so a `coding:` comment must not have it decoded again.
static void disarm_coding_comment(char *text) {
  for (int line = 0; line < 2 && *text; line++) {
    char *end = text + strcspn(text, "\r\n"), *first = text + strspn(text, " \t\f");
    for (char *word = first; *first == '#' && (word = memmem(word, (size_t)(end - word), "coding", 6));) *word = 'C';
    text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
  }
}

FileContents document_contents(const Document *document) {
  if (is_notebook_path(document->path)) return notebook_contents(document);
  const Buffer *buffer = document->buffers.items[0];
  char *data = memcpy(checked_realloc(NULL, buffer->size + 1), buffer->text, buffer->size + 1);
  if (!is_c_path(document->path)) disarm_coding_comment(data + (starts_with(data, BOM) ? strlen(BOM) : 0));
  return (FileContents){.data = data, .size = buffer->size};
}

void document_catch_up(Document *document, FileContents contents) {
  if (document->shown.data != contents.data) free(document->shown.data);
  document->shown = contents;
  document->lag = LAG_NONE;
  for (unsigned i = 0; i < document->buffers.count; i++) document->buffers.items[i]->move_count = 0;
}

static const Cell *cell_of(Place place) {
  return place.source->notebook ? notebook_cell_at(place.source->notebook, place.span.start) : NULL;
}

static uint32_t clamped(uint32_t offset, Span within) {
  return offset < within.start ? within.start : offset > within.end ? within.end : offset;
}

Range place_range(Place place, Encoding encoding) {
  const Cell *cell = cell_of(place);
  Span whole = cell ? cell->span : (Span){0, place.source->length};
  uint32_t start = clamped(place.span.start, whole), end = clamped(place.span.end, (Span){start, whole.end});
  const char *text = source_written(place.source);
  Point first = point_after((Point){0, 0}, text + whole.start, start - whole.start, encoding);
  return (Range){first, point_after(first, text + start, end - start, encoding)};
}

Spot document_locate(const Document *document, Place place) {
  const Cell *cell = cell_of(place);
  unsigned index = cell ? cell->number - 1 : 0;
  if (index >= document->buffers.count) return (Spot){0};
  Buffer *buffer = document->buffers.items[index];
  Range range = place_range(place, buffer->encoding);
  if (!cell && starts_with(buffer->text, BOM)) // a source has none
    range = range_moved(range, (Move){.new_end = point_after((Point){0, 0}, BOM, strlen(BOM), buffer->encoding)});
  bool was_empty = point_compare(range.start, range.end) == 0;
  for (unsigned i = 0; i < buffer->move_count; i++) range = range_moved(range, buffer->moves[i]);
  return (Spot){was_empty || point_compare(range.start, range.end) ? buffer : NULL, range};
}
