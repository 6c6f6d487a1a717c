#include "report/suppress.h"

#include "base/text.h"
#include "report/token.h"
#include "source/discover.h"

#include <ctype.h>
#include <string.h>

static const char MARK[] = "ranklint:";

typedef struct {
  Strings rules;
  Span covers;
  bool whole_file;
} Ignore;

typedef VECTOR(Ignore) Ignores;

// One comment may serve several tools: `# noqa: E501  # ranklint: ignore[...]`.
static void read_comment(Arena *arena, const char *comment, Ignores *ignores) {
  for (const char *at = comment; (at = strstr(at, MARK));) {
    at += strlen(MARK);
    at += strspn(at, " \t");
    Ignore ignore = {.whole_file = starts_with(at, "ignore-file[")};
    if (!ignore.whole_file && !starts_with(at, "ignore[")) continue;
    const char *names = at + strcspn(at, "[") + 1;
    at = strchr(names, ']');
    if (!at) return;
    strings_split(arena, &ignore.rules, names, (size_t)(at - names));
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
      read_comment(arena, arena_string(arena, source->text + at, next - at), ignores);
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

static bool covers_place(Suppressions *suppressions, const char *rule, Place place) {
  Ignores *ignores = map_get(&suppressions->by_source, place.source);
  if (!ignores) {
    ignores = read_ignores(suppressions->arena, place.source);
    map_put(suppressions->arena, &suppressions->by_source, place.source, ignores);
  }
  for (unsigned i = 0; i < ignores->count; i++) {
    const Ignore *ignore = &ignores->items[i];
    bool is_inside = place.span.start >= ignore->covers.start && place.span.start < ignore->covers.end;
    if ((ignore->whole_file || is_inside) && strings_contain(&ignore->rules, rule)) return true;
  }
  return false;
}

bool suppressions_cover(Suppressions *suppressions, const Finding *finding) {
  for (unsigned i = 0; i < finding->notes.count; i++)
    if (covers_place(suppressions, finding->rule, finding->notes.items[i].place)) return true;
  return covers_place(suppressions, finding->rule, finding->place);
}
