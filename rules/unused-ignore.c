#include "base/suggest.h"
#include "fix/draft.h"
#include "rules/rules.h"

#include <string.h>

static const char *unknown_rule(Arena *arena, const char *name) {
  Strings names = {0};
  for (unsigned i = 0; i < rule_count; i++) PUSH(arena, names, rules[i]->name);
  return strings_contain(&names, name) ? NULL : suggest_unknown(arena, "rule", name, names.items, names.count);
}

// Only a comment that is this and nothing else. Unsafe, since a run on other files may still need it.
static void offer_removal(Findings *out, Finding *finding, const Ignore *ignore) {
  const Source *source = finding->place.source;
  Span gone = ignore->comment;
  Span line = source_line(source, gone.start);
  const char *rest = arena_string(out->arena, source->text + ignore->text.end, gone.end - ignore->text.end);
  if (ignore->rules.count > 1 || strchr(rest, '#') || gone.end > line.end ||
      gone.start + strspn(source->text + gone.start, "#/ \t") != ignore->text.start)
    return;
  while (gone.start > line.start && strchr(" \t", source->text[gone.start - 1])) gone.start--;
  if (gone.start == line.start && gone.end < source->length) gone.end++;
  Draft draft = draft_in_any_language(out, false, (Intent){0}, "remove the comment");
  draft_replace(&draft, (Place){source, gone}, "");
  draft_offer(&draft, finding);
}

static void check_ignore(const Source *source, const Ignore *ignore, const Strings *ran, Findings *out) {
  Place place = {source, ignore->text};
  if (!ignore->rules.count)
    findings_add(out, place, "this comment names no rule, so it silences nothing")->help = "write `ignore[rule-name]`";
  for (unsigned i = 0; i < ignore->rules.count; i++) {
    const char *name = ignore->rules.items[i];
    const char *complaint = unknown_rule(out->arena, name);
    if (complaint) {
      findings_add(out, place, complaint);
    } else if (!ignore->is_used[i] && strings_contain(ran, name) && strcmp(name, unused_ignore.name) != 0) {
      Finding *finding = findings_add(out, place, arena_format(out->arena, "there is no `%s` here to silence", name));
      finding->help = "remove it";
      offer_removal(out, finding, ignore);
    }
  }
}

void check_ignores(Suppressions *suppressions, const Source *source, const Strings *ran, Findings *out) {
  const Ignores *ignores = suppressions_of(suppressions, source);
  for (unsigned i = 0; i < ignores->count; i++) check_ignore(source, &ignores->items[i], ran, out);
}

const Rule unused_ignore = {
    .name = "unused-ignore",
    .family = "comment",
    .summary = "An ignore comment silences nothing",
    .severity = SEVERITY_ADVICE,
};
