#include "source/prefilter.h"

#include "base/arena.h"
#include "base/embedded.h"
#include "base/regex.h"

#include <string.h>

// The JIT searches for a pattern's literal start with vector instructions, but walks an alternation byte by byte.
// So a dozen patterns apart take less than half the time of one that joins them.
struct Prefilter {
  Arena *arena;
  VECTOR(Regex *) triggers;
};

Prefilter *prefilter_new(const char *path) {
  Arena *arena = arena_new();
  Prefilter *prefilter = NEW(arena, Prefilter);
  prefilter->arena = arena;
  const char *line = embedded_find(path)->text;
  while (*(line += strspn(line, "\r\n"))) {
    size_t length = strcspn(line, "\r\n");
    if (*line != '#') PUSH(arena, prefilter->triggers, regex_new(arena_string(arena, line, length)));
    line += length;
  }
  return prefilter;
}

void prefilter_add_import(Prefilter *prefilter, const char *package) {
  const char *pattern = arena_format(prefilter->arena, "(?:import|from) +%s\\b", package);
  PUSH(prefilter->arena, prefilter->triggers, regex_new(pattern));
}

void prefilter_free(Prefilter *prefilter) {
  for (unsigned i = 0; i < prefilter->triggers.count; i++) regex_free(prefilter->triggers.items[i]);
  arena_free(prefilter->arena);
}

bool prefilter_matches(const void *prefilter, const char *text, size_t length) {
  const Prefilter *filter = prefilter;
  for (unsigned i = 0; i < filter->triggers.count; i++)
    if (regex_search(filter->triggers.items[i], text, length)) return true;
  return false;
}
