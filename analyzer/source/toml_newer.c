#include "source/toml_newer.h"

#include <ctype.h>
#include <string.h>

// Masks the escapes `\e` and `\xHH`, and returns where the string ends.
static char *pass_string(char *at) {
  char quote = *at;
  bool is_long = at[1] == quote && at[2] == quote;
  for (at += is_long ? 3 : 1; *at && (is_long || *at != '\n'); at++) {
    if (*at == quote && !is_long) return at + 1;
    if (*at == quote && at[1] == quote && at[2] == quote) return at + strspn(at, quote == '"' ? "\"" : "'");
    if (*at != '\\' || quote != '"' || !at[1]) continue;
    at++;
    if (*at == 'e' || (*at == 'x' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]))) *at = 't';
  }
  return at;
}

// A time with no seconds becomes an empty list, since no setting is a time. Returns where the value ends.
static char *pass_bare_value(char *at) {
  size_t length = strspn(at, "0123456789-+:.TtZz ");
  while (at[length - 1] == ' ') length--;
  const char *colon = memchr(at, ':', length);
  if (!colon || colon + 3 > at + length || colon[3] == ':') return at + length;
  memset(at, ' ', length);
  at[0] = '[';
  at[length - 1] = ']';
  return at + length;
}

const char *toml_as_older(Arena *arena, const Source *source) {
  char *text = arena_string(arena, source->text, source->length), *comma = NULL;
  VECTOR(char) open = {0};
  for (char *at = text; *at;) {
    // An inline table may now span lines, hold comments, and end with a comma.
    bool is_in_table = open.count && open.items[open.count - 1] == '{';
    if (*at == '#' || *at == '\n') {
      size_t length = *at == '#' ? strcspn(at, "\n") : 1;
      if (is_in_table) memset(at, ' ', length);
      at += length;
      continue;
    }
    if (*at == '}' && comma) *comma = ' ';
    if (*at != ' ' && *at != '\t') comma = *at == ',' ? at : NULL;
    if (*at == '{' || *at == '[') PUSH(arena, open, *at);
    if ((*at == '}' || *at == ']') && open.count) open.count--;
    at = *at == '"' || *at == '\'' ? pass_string(at) : isdigit((unsigned char)*at) ? pass_bare_value(at) : at + 1;
  }
  return text;
}
