// From byte offsets to lines and columns.
#include "base/text.h"
#include "base/utf8.h"
#include "source/notebook.h"

#include <string.h>

Span source_line(const Source *source, uint32_t offset) {
  if (offset > source->length) offset = source->length;
  Span line = {offset, offset + (uint32_t)strcspn(source->text + offset, "\n")};
  while (line.start && source->text[line.start - 1] != '\n') line.start--;
  return line;
}

const char *source_file(const Source *source) { return source->notebook ? source->notebook->path : source->path; }
const char *source_written(const Source *source) { return source->notebook ? source->notebook->text : source->text; }

Position source_position(const Source *source, uint32_t offset) {
  const Cell *cell = source->notebook ? notebook_cell_at(source->notebook, offset) : NULL;
  Span whole = cell ? cell->span : (Span){0, source->length};
  const char *at = source_written(source) + whole.start;
  const char *end = at + (offset < whole.start ? 0 : (offset < whole.end ? offset : whole.end) - whole.start);
  Position position = {1, 1, cell ? cell->number : 0};
  for (const char *line_end; (line_end = memchr(at, '\n', (size_t)(end - at))); at = line_end + 1) position.line++;
  for (; at < end; at++) position.column += !utf8_continues(*at);
  return position;
}

const char *position_text(Arena *arena, Position position) {
  const char *in_text = arena_format(arena, "%u:%u", position.line, position.column);
  return position.cell ? arena_format(arena, "cell %u:%s", position.cell, in_text) : in_text;
}

static int compare_offsets(uint32_t a, uint32_t b) { return (a > b) - (a < b); }

int place_compare(Place a, Place b) {
  if (!a.source || !b.source) return (a.source != NULL) - (b.source != NULL);
  int order = a.source == b.source ? 0 : strcmp(source_file(a.source), source_file(b.source));
  if (!order) order = compare_offsets(a.span.start, b.span.start);
  return order ? order : compare_offsets(a.span.end, b.span.end);
}

bool span_holds(const Source *source, Span span, const char *bytes, size_t length) {
  return text_find(source->text + span.start, span.end - span.start, bytes, length) != NULL;
}
