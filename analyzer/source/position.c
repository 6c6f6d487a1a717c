// From byte offsets to lines and columns.
#include "base/utf8.h"
#include "source/source.h"

#include <string.h>

Span source_line(const Source *source, uint32_t offset) {
  if (offset > source->length) offset = source->length;
  Span line = {offset, offset + (uint32_t)strcspn(source->text + offset, "\n")};
  while (line.start && source->text[line.start - 1] != '\n') line.start--;
  return line;
}

Position source_position(const Source *source, uint32_t offset) {
  const char *at = source->text, *end = at + (offset < source->length ? offset : source->length);
  Position position = {1, 1};
  for (const char *line_end; (line_end = memchr(at, '\n', (size_t)(end - at))); at = line_end + 1) position.line++;
  for (; at < end; at++) position.column += !utf8_continues(*at);
  return position;
}

static int compare_offsets(uint32_t a, uint32_t b) { return (a > b) - (a < b); }

int place_compare(Place a, Place b) {
  if (!a.source || !b.source) return (a.source != NULL) - (b.source != NULL);
  int order = a.source == b.source ? 0 : strcmp(a.source->path, b.source->path);
  if (!order) order = compare_offsets(a.span.start, b.span.start);
  return order ? order : compare_offsets(a.span.end, b.span.end);
}
