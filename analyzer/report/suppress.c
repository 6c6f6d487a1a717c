#include "report/suppress.h"

#include "base/name.h"
#include "report/token.h"
#include "source/discover.h"

#include <ctype.h>
#include <string.h>

static const char MARK[] = "ranklint:";

// One comment may serve several tools: `# noqa: E501  # ranklint: ignore[...]`.
static void read_comment(Arena *arena, const Source *source, Span span, Ignores *ignores) {
  const char *comment = arena_string(arena, source->text + span.start, span.end - span.start);
  for (const char *at = comment; (at = strstr(at, MARK));) {
    Ignore ignore = {.comment = span, .text.start = span.start + (uint32_t)(at - comment)};
    at += strlen(MARK);
    at += strspn(at, " \t");
    if (!starts_with(at, "ignore")) continue;
    ignore.whole_file = starts_with(at, "ignore-file");
    at += strlen(ignore.whole_file ? "ignore-file" : "ignore");
    const char *end = *at == '[' ? strchr(at, ']') : NULL;
    if (end) strings_split(arena, &ignore.rules, at + 1, (size_t)(end - at - 1));
    if (end) at = end + 1;
    ignore.text.end = span.start + (uint32_t)(at - comment);
    ignore.is_used = NEW_ARRAY(arena, bool, ignore.rules.count + 1);
    PUSH(arena, *ignores, ignore);
  }
}

static Ignores *read_ignores(Arena *arena, const Source *source) {
  Ignores *ignores = NEW(arena, Ignores);
  if (!strstr(source->text, MARK)) return ignores;
  unsigned depth = 0, placed = 0;
  uint32_t statement_start = 0;
  bool has_code = false, is_c = is_c_path(source->path);
  for (uint32_t at = 0, next; at <= source->length; at = next) {
    char byte = source->text[at];
    next = token_end(source, at);
    if (token_is_comment(source, at)) {
      read_comment(arena, source, (Span){at, next}, ignores);
    } else if (!byte || (byte == '\n' && has_code && !depth)) {
      for (; placed < ignores->count; placed++) ignores->items[placed].covers = (Span){statement_start, next};
      statement_start = next;
      has_code = false;
    } else if (!isspace((unsigned char)byte)) {
      has_code = true;
      if (strchr(is_c ? "([" : "([{", byte)) depth++;
      if (strchr(is_c ? ")]" : ")]}", byte) && depth) depth--;
    }
  }
  return ignores;
}

Ignores *suppressions_of(Suppressions *suppressions, const Source *source) {
  // An entry point and an import may each have their own copy of a file.
  Name path = name_of(source->path);
  Ignores *ignores = map_get(&suppressions->by_path, path);
  if (!ignores)
    map_put(suppressions->arena, &suppressions->by_path, path, ignores = read_ignores(suppressions->arena, source));
  return ignores;
}

static bool covers_place(Suppressions *suppressions, const char *rule, Place place) {
  const Ignores *ignores = suppressions_of(suppressions, place.source);
  bool is_covered = false;
  for (unsigned i = 0; i < ignores->count; i++) {
    const Ignore *ignore = &ignores->items[i];
    bool is_inside = place.span.start >= ignore->covers.start && place.span.start < ignore->covers.end;
    for (unsigned j = 0; (ignore->whole_file || is_inside) && j < ignore->rules.count; j++)
      if (strcmp(ignore->rules.items[j], rule) == 0) is_covered = ignore->is_used[j] = true;
  }
  return is_covered;
}

bool suppressions_cover(Suppressions *suppressions, const Finding *finding) {
  bool is_covered = covers_place(suppressions, finding->rule, finding->place);
  for (unsigned i = 0; i < finding->notes.count; i++)
    is_covered |= covers_place(suppressions, finding->rule, finding->notes.items[i].place);
  return is_covered;
}
