#include "report/patch.h"

#include "base/utf8.h"
#include "python/code.h"
#include "python/ipynb.h"

#include <stdlib.h>
#include <string.h>

static bool edits_equal(const Edit *a, const Edit *b) {
  return place_compare(a->place, b->place) == 0 && strcmp(a->text, b->text) == 0;
}

bool edits_clash(const Edit *a, const Edit *b) {
  if (strcmp(source_file(a->place.source), source_file(b->place.source)) != 0 || edits_equal(a, b)) return false;
  return a->place.span.start <= b->place.span.end && b->place.span.start <= a->place.span.end;
}

// Whether the bytes decode to `text`, as the file that holds `source`.
static bool decodes_to(Arena *arena, FileContents bytes, const Source *source, const char *text) {
  const char *problem;
  const Source *now = bytes.data ? code_decode(arena, source_file(source), bytes.data, bytes.size, &problem) : NULL;
  return now && strcmp(source_written(now), text) == 0;
}

bool patch_fits(Arena *arena, FileContents bytes, const Source *source) {
  return decodes_to(arena, bytes, source, source_written(source));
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

static RawEdit locate_in_notebook(Arena *arena, const Edit *edit) {
  const Notebook *notebook = edit->place.source->notebook;
  Span span = edit->place.span;
  const Cell *cell = notebook_cell_at(notebook, span.start);
  if (!cell || !cell->json || span.start < cell->span.start || span.end > cell->span.end) return (RawEdit){0};
  return (RawEdit){ipynb_position(notebook, span.start).offset, ipynb_position(notebook, span.end).offset,
                   ipynb_spell(arena, notebook, span.start, edit->text)};
}

RawEdit patch_locate(Arena *arena, FileContents bytes, const Edit *edit) {
  const Source *source = edit->place.source;
  if (source->notebook) return locate_in_notebook(arena, edit);
  long start = raw_offset(bytes, source, edit->place.span.start), end = raw_offset(bytes, source, edit->place.span.end);
  if (start < 0 || end < start || (size_t)end > bytes.size) return (RawEdit){0};
  const char *line_end = line_end_at(arena, bytes.data, (size_t)start);
  char *text = arena_alloc(arena, strlen(edit->text) * strlen(line_end) + 1), *out = text;
  for (const char *at = edit->text; *at; at++) {
    if (*at == '\n')
      out = stpcpy(out, line_end);
    else
      *out++ = *at;
  }
  return (RawEdit){(size_t)start, (size_t)end, text};
}

// The edits are in order. The result has no data if one cannot be made, or overlaps another.
static FileContents spliced(Arena *arena, const char *text, size_t size, const RawEdit *edits, unsigned count) {
  size_t room = size + 1, done = 0;
  for (unsigned i = 0; i < count; i++) {
    if (!edits[i].bytes || edits[i].end > size || (i && edits[i].start < edits[i - 1].end)) return (FileContents){0};
    room += strlen(edits[i].bytes);
  }
  char *result = arena_alloc(arena, room), *out = result;
  for (unsigned i = 0; i < count; done = edits[i++].end) {
    memcpy(out, text + done, edits[i].start - done);
    out = stpcpy(out + (edits[i].start - done), edits[i].bytes);
  }
  memcpy(out, text + done, size - done);
  return (FileContents){.data = result, .size = (size_t)(out - result) + size - done};
}

FileContents patch_apply(Arena *arena, FileContents bytes, const Edit *edits, unsigned count) {
  Edit *sorted = arena_copy(arena, edits, count * sizeof *edits);
  qsort(sorted, count, sizeof *sorted, compare_edits);
  RawEdit *in_bytes = NEW_ARRAY(arena, RawEdit, count), *in_text = NEW_ARRAY(arena, RawEdit, count);
  unsigned kept = 0;
  for (unsigned i = 0; i < count; i++) {
    if (i && edits_equal(&sorted[i - 1], &sorted[i])) continue;
    in_bytes[kept] = patch_locate(arena, bytes, &sorted[i]);
    in_text[kept++] = (RawEdit){sorted[i].place.span.start, sorted[i].place.span.end, sorted[i].text};
  }
  const Source *source = edits[0].place.source;
  const char *written = source_written(source);
  FileContents raw = spliced(arena, bytes.data, bytes.size, in_bytes, kept);
  FileContents meant = spliced(arena, written, strlen(written), in_text, kept);
  if (meant.data && decodes_to(arena, raw, source, meant.data)) return raw;
  return (FileContents){.problem = "the edit cannot be written in the file's encoding"};
}
