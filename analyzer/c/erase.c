#include "c/erase.h"

#include <string.h>

#define ANY "__any"

static bool is_about_a_type(const char *message) {
  static const char *const starts[] = {"no type named", "no template named", "unknown type name"};
  for (unsigned i = 0; i < COUNT_OF(starts); i++)
    if (starts_with(message, starts[i])) return true;
  return false;
}

// Where the arguments that close at `end` open, or those that hold `end`; or NULL.
static const char *opening_before(const char *code, const char *end) {
  for (unsigned depth = 1; end > code && !strchr(";{}()", *--end);) {
    depth += *end == '>';
    if (*end == '<' && !--depth) return end;
  }
  return NULL;
}

static const char *start_of_name(const char *code, const char *at) {
  while (at && at > code && (is_word_byte(at[-1]) || at[-1] == ':' || (at[-1] == '>' && *at == ':')))
    at = at[-1] == '>' ? opening_before(code, at - 1) : at - 1;
  return at;
}

static const char *end_of_name(const char *at) {
  for (unsigned depth = 0; *at && !strchr(";{}()", *at); at++) {
    if (!depth && !is_word_byte(*at) && *at != ':' && *at != '<') return at;
    depth += *at == '<';
    if (*at == '>' && !--depth && at[1] != ':') return at + 1;
  }
  return *at == ')' ? at : NULL;
}

bool erase_type(Arena *arena, ParsedFile *file, const char *message, uint32_t offset) {
  const char *at = file->code + offset;
  if (starts_with(message, "template argument for template type parameter must be a type"))
    at = opening_before(file->code, at);
  else if (!is_about_a_type(message))
    return false;
  const char *start = at ? start_of_name(file->code, at) : NULL, *end = start ? end_of_name(start) : NULL;
  if (!end || (size_t)(end - start) < strlen(ANY) || starts_with(file->text + (start - file->code), ANY)) return false;
  char *text = arena_string(arena, file->text, file->length), *name = text + (start - file->code);
  for (size_t i = 0; i < (size_t)(end - start); i++)
    if (i < strlen(ANY) || name[i] != '\n') name[i] = (char)(i < strlen(ANY) ? ANY[i] : ' ');
  file->text = text;
  return true;
}
