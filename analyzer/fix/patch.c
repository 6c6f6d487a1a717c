#include "fix/patch.h"

#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

typedef VECTOR(char) Bytes;

static void append(Arena *arena, Bytes *bytes, const char *data, size_t size) {
  for (size_t i = 0; i < size; i++) PUSH(arena, *bytes, data[i]);
}

static bool edits_equal(const Edit *a, const Edit *b) {
  return place_compare(a->place, b->place) == 0 && strcmp(a->text, b->text) == 0;
}

bool edits_clash(const Edit *a, const Edit *b) {
  if (strcmp(a->place.source->path, b->place.source->path) != 0 || edits_equal(a, b)) return false;
  return a->place.span.start <= b->place.span.end && b->place.span.start <= a->place.span.end;
}

static bool is_ascii(const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    if ((unsigned char)text[i] >= 0x80) return false;
  return true;
}

static size_t line_end_length(const char *at) { return at[0] == '\r' ? 1 + (at[1] == '\n') : at[0] == '\n'; }

// Where the decoded `offset` lies in the bytes, or -1 where their encoding does not let us tell.
static long raw_offset(FileContents bytes, const Source *source, uint32_t offset) {
  Position position = source_position(source, offset);
  size_t start = strncmp(bytes.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  for (uint32_t line = 1; line < position.line; line++) {
    start += strcspn(bytes.data + start, "\r\n");
    start += line_end_length(bytes.data + start);
  }
  size_t size = strcspn(bytes.data + start, "\r\n");
  Span line = source_line(source, offset);
  const char *text = source->text;
  bool same = size == line.end - line.start && memcmp(bytes.data + start, text + line.start, size) == 0;
  if (same || is_ascii(text + line.start, offset - line.start)) return (long)(start + offset - line.start);
  if (is_ascii(text + offset, line.end - offset)) return (long)(start + size - (line.end - offset));
  return size == source_position(source, line.end).column - 1 ? (long)(start + position.column - 1) : -1;
}

// That of the line at `offset`, or of the file's first line.
static const char *line_end_at(Arena *arena, const char *data, size_t offset) {
  const char *end = strpbrk(data + offset, "\r\n");
  if (!end) end = strpbrk(data, "\r\n");
  return end ? arena_string(arena, end, line_end_length(end)) : "\n";
}

static int compare_edits(const void *a, const void *b) {
  int order = place_compare(((const Edit *)a)->place, ((const Edit *)b)->place);
  return order ? order : strcmp(((const Edit *)a)->text, ((const Edit *)b)->text);
}

FileContents patch_apply(Arena *arena, FileContents bytes, const Edit *edits, unsigned count) {
  const FileContents unencodable = {.problem = "the edit cannot be written in the file's encoding"};
  Edit *sorted = arena_copy(arena, edits, count * sizeof *edits);
  qsort(sorted, count, sizeof *sorted, compare_edits);
  const Source *source = edits[0].place.source;
  Bytes raw = {0}, decoded = {0};
  size_t raw_done = 0, decoded_done = 0;
  for (unsigned i = 0; i < count; i++) {
    if (i && edits_equal(&sorted[i - 1], &sorted[i])) continue;
    Span span = sorted[i].place.span;
    long start = raw_offset(bytes, source, span.start), end = raw_offset(bytes, source, span.end);
    if (start < (long)raw_done || end < start || (size_t)end > bytes.size || span.start < decoded_done)
      return unencodable;
    append(arena, &raw, bytes.data + raw_done, (size_t)start - raw_done);
    append(arena, &decoded, source->text + decoded_done, span.start - decoded_done);
    append(arena, &decoded, sorted[i].text, strlen(sorted[i].text));
    const char *line_end = line_end_at(arena, bytes.data, (size_t)start);
    for (const char *at = sorted[i].text; *at; at++)
      append(arena, &raw, *at == '\n' ? line_end : at, *at == '\n' ? strlen(line_end) : 1);
    raw_done = (size_t)end;
    decoded_done = span.end;
  }
  append(arena, &raw, bytes.data + raw_done, bytes.size - raw_done + 1);
  append(arena, &decoded, source->text + decoded_done, source->length - decoded_done + 1);

  const char *problem = NULL;
  const Source *result = source_decode(arena, source->path, raw.items, raw.count - 1, &problem);
  if (!result || !decoded.items || strcmp(result->text, decoded.items) != 0) return unencodable;
  return (FileContents){.data = raw.items, .size = raw.count - 1};
}
