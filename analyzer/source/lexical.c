#include "source/lexical.h"

#include <string.h>

static size_t step(const char *at) { return at[0] == '\\' && at[1] ? 2 : 1; }

static const char *string_end(const char *start) {
  size_t quotes = start[1] == start[0] && start[2] == start[0] ? 3 : 1;
  const char *at = start + quotes;
  for (; *at && (*at != '\n' || quotes == 3); at += step(at))
    if (strncmp(at, start, quotes) == 0) return at + quotes;
  return at;
}

uint32_t lexical_skip(const Source *source, uint32_t offset) {
  const char *at = source->text + offset;
  if (*at == '"' || *at == '\'') return (uint32_t)(string_end(at) - source->text);
  return offset + (uint32_t)(*at == '#' ? strcspn(at, "\n") : step(at));
}
