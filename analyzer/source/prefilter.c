#include "source/prefilter.h"

#include "base/arena.h"
#include "base/embedded.h"
#include "base/regex.h"

#include <stdlib.h>
#include <string.h>

struct Prefilter {
  Regex *triggers;
};

Prefilter *prefilter_new(void) {
  Arena *scratch = arena_new();
  const char *pattern = "", *line = embedded_find("frameworks/triggers.txt")->text;
  while (*(line += strspn(line, "\r\n"))) {
    size_t length = strcspn(line, "\r\n");
    if (*line != '#') pattern = arena_format(scratch, "%s%s%.*s", pattern, *pattern ? "|" : "", (int)length, line);
    line += length;
  }
  Prefilter *prefilter = checked_realloc(NULL, sizeof(Prefilter));
  prefilter->triggers = regex_new(pattern);
  arena_free(scratch);
  return prefilter;
}

void prefilter_free(Prefilter *prefilter) {
  regex_free(prefilter->triggers);
  free(prefilter);
}

bool prefilter_matches(const void *prefilter, const char *text, size_t length) {
  return regex_search(((const Prefilter *)prefilter)->triggers, text, length);
}
