#include "report/terminal.h"

#include "base/arena.h"
#include "base/utf8.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

static bool steers_layout(uint32_t character) {
  return character == 0x061C || character == 0x200E || character == 0x200F ||
         (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

// GitHub Actions obeys a line of a log that starts with "::", or that holds "##[".
static bool commands_runner(const char *text, size_t at, size_t length) {
  bool is_command = text[at] == ':' ? length - at >= 2 && text[at + 1] == ':' && at <= strspn(text, " \t")
                                    : length - at >= 3 && memcmp(text + at, "##[", 3) == 0;
  return is_command && getenv("GITHUB_ACTIONS");
}

// Our output is UTF-8 whatever the user's locale, so the widths must come from a UTF-8 one.
static unsigned columns_of(uint32_t character) {
  static _Thread_local locale_t utf8;
  if (character < 0x80) return 1;
  if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "en_US.UTF-8", NULL);
  locale_t previous = uselocale(utf8);
  int columns = wcwidth((wchar_t)character);
  uselocale(previous);
  return columns < 0 ? 1 : (unsigned)columns;
}

static unsigned write_spelled(FILE *out, const char *text, size_t length, bool is_log) {
  unsigned columns = 0;
  for (size_t at = 0, size; at < length; at += size ? size : 1) {
    uint32_t character;
    size = utf8_decode(text + at, length - at, &character);
    char spelled[16] = "";
    if (character == '\t' || character == '\n')
      snprintf(spelled, sizeof spelled, "%s", character == '\t' ? "    " : "\\n");
    else if (!size || character < ' ' || (character >= 0x7F && character < 0xA0) ||
             (is_log && commands_runner(text, at, length)))
      snprintf(spelled, sizeof spelled, "\\x%02x", (unsigned)character);
    else if (steers_layout(character) || character == 0xFFFE || character == 0xFFFF)
      snprintf(spelled, sizeof spelled, "\\u%04x", (unsigned)character);

    if (out) fwrite(*spelled ? spelled : text + at, 1, *spelled ? strlen(spelled) : size, out);
    columns += *spelled ? (unsigned)strlen(spelled) : columns_of(character);
  }
  return columns;
}

unsigned terminal_write(FILE *out, const char *text, size_t length) { return write_spelled(out, text, length, true); }

void terminal_write_escaped(FILE *out, const char *text, const char *specials, const char *const *escapes) {
  while (*text) {
    size_t length = strcspn(text, specials);
    write_spelled(out, text, length, false);
    text += length;
    if (*text) fputs(escapes[strchr(specials, *text++) - specials], out);
  }
}

bool terminal_is_capable(FILE *out) {
  const char *kind = getenv("TERM");
  return isatty(fileno(out)) && !(kind && strcmp(kind, "dumb") == 0);
}

void terminal_style(FILE *out, bool has_color, Style style) {
  static const char *const codes[] = {
      [STYLE_PLAIN] = "0",     [STYLE_BOLD] = "0;1",  [STYLE_RED] = "1;31", [STYLE_GREEN] = "1;32",
      [STYLE_YELLOW] = "1;33", [STYLE_BLUE] = "1;34", [STYLE_CYAN] = "1;36"};
  if (has_color) fprintf(out, "\033[%sm", codes[style]);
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
