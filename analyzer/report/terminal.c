#include "report/terminal.h"

#include "base/arena.h"
#include "base/utf8.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static bool steers_layout(uint32_t character) {
  return character == 0x061C || character == 0x200E || character == 0x200F ||
         (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

// Our output is UTF-8 whatever the user's locale, so the widths must come from a UTF-8 one.
static unsigned columns_of(uint32_t character) {
  static _Thread_local locale_t utf8;
  if (character < 0x80) return 1;
  if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  locale_t previous = uselocale(utf8);
  int columns = wcwidth((wchar_t)character);
  uselocale(previous);
  return columns < 0 ? 1 : (unsigned)columns;
}

unsigned terminal_write(FILE *out, const char *text, size_t length) {
  unsigned columns = 0;
  for (size_t at = 0, size; at < length; at += size ? size : 1) {
    uint32_t character;
    size = utf8_decode(text + at, length - at, &character);
    char spelled[16] = "";
    if (character == '\t' || character == '\n')
      snprintf(spelled, sizeof spelled, "%s", character == '\t' ? "    " : "\\n");
    else if (!size || character < ' ' || (character >= 0x7F && character < 0xA0))
      snprintf(spelled, sizeof spelled, "\\x%02x", (unsigned)character);
    else if (steers_layout(character))
      snprintf(spelled, sizeof spelled, "\\u%04x", (unsigned)character);

    if (out) fwrite(*spelled ? spelled : text + at, 1, *spelled ? strlen(spelled) : size, out);
    columns += *spelled ? (unsigned)strlen(spelled) : columns_of(character);
  }
  return columns;
}

void terminal_line(FILE *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *line = checked_realloc(NULL, length + 1);
  va_start(arguments, format);
  vsnprintf(line, length + 1, format, arguments);
  va_end(arguments);
  terminal_write(out, line, length);
  fputc('\n', out);
  free(line);
}
