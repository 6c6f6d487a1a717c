#include "report/markdown.h"

#include "report/terminal.h"

#include <stdlib.h>
#include <string.h>

const char *markdown_code(Arena *arena, const char *text) {
  // A backtick would end the span and a bar the cell. Renderers disagree on how either is escaped, so they are spelled
  // out, as control characters are.
  static const char *const escapes[] = {"'", "\\x7c"};
  char *shown = NULL;
  size_t size = 0;
  FILE *memory = *text ? open_memstream(&shown, &size) : NULL;
  if (!memory) return "";
  terminal_write_escaped(memory, text, "`|", escapes);
  fclose(memory);
  const char *span = arena_format(arena, "`%s`", shown);
  free(shown);
  return span;
}
