#include "report/json_text.h"

#include "base/utf8.h"

#include <string.h>

enum { REPLACEMENT_CHARACTER = 0xFFFD, REPLACEMENT_LENGTH = 3 };

const char *well_formed(Arena *arena, const char *text) {
  size_t length = strlen(text);
  if (utf8_valid_length(text, length) == length) return text;
  char *repaired = arena_alloc(arena, length * REPLACEMENT_LENGTH + 1), *out = repaired;
  for (size_t at = 0, size; at < length; at += size ? size : 1) {
    uint32_t character;
    size = utf8_decode(text + at, length - at, &character);
    out += utf8_encode(size ? character : REPLACEMENT_CHARACTER, out);
  }
  return repaired;
}

void write_document(json_t *document, FILE *out) {
  json_dumpf(document, out, JSON_INDENT(2) | JSON_ENSURE_ASCII);
  fputc('\n', out);
  json_decref(document);
}
