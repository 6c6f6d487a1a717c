#include "lsp/buffer.h"

#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

static char *copy_of(const char *text, size_t size) {
  char *copy = memcpy(checked_realloc(NULL, size + 1), text, size);
  copy[size] = '\0';
  return copy;
}

Buffer *buffer_new(const char *uri, const char *text, size_t size, Encoding encoding) {
  Buffer *buffer = checked_realloc(NULL, sizeof *buffer);
  *buffer = (Buffer){.uri = copy_of(uri, strlen(uri)),
                     .text = copy_of(text, size),
                     .size = size,
                     .encoding = encoding,
                     .is_code = true};
  return buffer;
}

Buffer *buffer_copy(const Buffer *buffer) {
  Buffer *copy = buffer_new(buffer->uri, buffer->text, buffer->size, buffer->encoding);
  copy->version = buffer->version;
  copy->is_code = buffer->is_code;
  copy->is_foreign = buffer->is_foreign;
  return copy;
}

void buffer_free(Buffer *buffer) {
  json_decref(buffer->diagnostics);
  json_decref(buffer->hints);
  json_decref(buffer->lenses);
  free(buffer->uri);
  free(buffer->text);
  free(buffer->moves);
  free(buffer);
}

Range buffer_range(const Buffer *buffer, size_t start, size_t end) {
  Point first = point_after((Point){0, 0}, buffer->text, start, buffer->encoding);
  return (Range){first, point_after(first, buffer->text + start, end - start, buffer->encoding)};
}

// Some editors send whole lines, or the whole text. Only what differs counts as moved.
static void replace(Buffer *buffer, size_t start, size_t end, const char *text, size_t size) {
  Difference part = buffer_difference(&(Buffer){.text = buffer->text + start, .size = end - start}, text, size);
  end = start + part.old_end;
  start += part.start;
  text += part.start;
  size = part.new_end - part.start;
  Range replaced = buffer_range(buffer, start, end);
  buffer->moves = checked_realloc(buffer->moves, (buffer->move_count + 1) * sizeof(Move));
  buffer->moves[buffer->move_count++] = (Move){replaced, point_after(replaced.start, text, size, buffer->encoding)};

  size_t new_size = buffer->size - (end - start) + size;
  if (new_size > buffer->size) buffer->text = checked_realloc(buffer->text, new_size + 1);
  memmove(buffer->text + start + size, buffer->text + end, buffer->size - end + 1);
  memcpy(buffer->text + start, text, size);
  buffer->size = new_size;
}

bool buffer_edit(Buffer *buffer, Range range, const char *text, size_t size) {
  size_t start, end;
  if (!point_offset(range.start, buffer->text, buffer->size, buffer->encoding, &start) ||
      !point_offset(range.end, buffer->text, buffer->size, buffer->encoding, &end) || end < start)
    return false;
  replace(buffer, start, end, text, size);
  return true;
}

static bool is_boundary(const char *text, size_t size, size_t at) {
  return !at || at == size || !(utf8_continues(text[at]) || (text[at] == '\n' && text[at - 1] == '\r'));
}

Difference buffer_difference(const Buffer *buffer, const char *text, size_t size) {
  const char *old = buffer->text;
  size_t shorter = size < buffer->size ? size : buffer->size, head = 0, tail = 0;
  while (head < shorter && old[head] == text[head]) head++;
  while (!is_boundary(old, buffer->size, head) || !is_boundary(text, size, head)) head--;
  while (tail < shorter - head && old[buffer->size - tail - 1] == text[size - tail - 1]) tail++;
  while (!is_boundary(old, buffer->size, buffer->size - tail) || !is_boundary(text, size, size - tail)) tail--;
  return (Difference){head, buffer->size - tail, size - tail};
}

void buffer_set_text(Buffer *buffer, const char *text, size_t size) { replace(buffer, 0, buffer->size, text, size); }

const char *buffer_with_line_ends(const Buffer *buffer, Arena *arena, const char *text) {
  const char *line_end = strpbrk(buffer->text, "\r\n");
  if (!line_end || *line_end == '\n') return text;
  char *converted = arena_alloc(arena, 2 * strlen(text) + 1);
  for (char *out = converted; *text; text++) {
    if (*text == '\n') *out++ = '\r';
    if (*text != '\n' || line_end[1] == '\n') *out++ = *text;
  }
  return converted;
}
