// The text of a file or of a notebook's cell, as the editor has it.
#pragma once

#include "base/arena.h"
#include "lsp/range.h"

typedef struct {
  char *uri;
  char *text; // UTF-8, with the editor's line ends and a terminator
  size_t size;
  Encoding encoding;
  json_int_t version;
  bool is_code, is_foreign; // of a cell: its kind, and whether its language is another than Python
  Move *moves;              // the edits since the text was last handed to the analysis
  unsigned move_count;
  json_t *diagnostics, *hints, *lenses; // what the editor has been told; NULL since an edit
} Buffer;

// The smallest stretch in which two texts differ: it starts at `start` in both.
typedef struct {
  size_t start, old_end, new_end;
} Difference;

Buffer *buffer_new(const char *uri, const char *text, size_t size, Encoding encoding);
// With no moves, and nothing told.
Buffer *buffer_copy(const Buffer *buffer);
void buffer_free(Buffer *buffer);

// Returns false, and changes nothing, if the range lies outside the text.
bool buffer_edit(Buffer *buffer, Range range, const char *text, size_t size);
void buffer_set_text(Buffer *buffer, const char *text, size_t size);

// It splits no character and no CRLF.
Difference buffer_difference(const Buffer *buffer, const char *text, size_t size);
Range buffer_range(const Buffer *buffer, size_t start, size_t end);
// `text` with the buffer's line ends in place of "\n".
const char *buffer_with_line_ends(const Buffer *buffer, Arena *arena, const char *text);
