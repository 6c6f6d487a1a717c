#include "python/annotation.h"

#include "python/lexical.h"

static bool is_one_of(const char *text, Span word, const char *const *names) {
  while (*names && !lexical_equals(text, word, *names)) names++;
  return *names;
}

Name annotation_class(const char *text, Span span) {
  static const char *const wrappers[] = {"Optional", "Union", "Annotated", "Final", "Required", "Suppress", NULL};
  static const char *const plain[] = {"int", "float", "bool", "str", "list", "dict", "tuple", "set", "type", NULL};
  Span found = {0, 0};
  bool has_metadata = false;
  for (uint32_t at = span.start; at < span.end && !(has_metadata && found.end); at++) {
    if (text[at] == '#') return NULL;
    if (!lexical_is_word(text[at])) continue;
    Span dotted = {at, at}, last = dotted;
    for (; at < span.end && (lexical_is_word(text[at]) || text[at] == '.'); at++)
      if (text[at] == '.') last.start = at + 1;
    dotted.end = last.end = at;
    if (is_one_of(text, last, wrappers) || lexical_equals(text, last, "None")) {
      has_metadata |= lexical_equals(text, last, "Annotated");
      continue;
    }
    if (is_one_of(text, last, plain)) return NULL;
    if (found.end) continue;
    found = dotted;
    // The arguments of a generic class say nothing about its own methods.
    if (text[at] == '[') break;
  }
  return found.end ? name_intern(text + found.start, found.end - found.start) : NULL;
}
