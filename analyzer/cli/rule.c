// `ranklint rule`
#include "base/embedded.h"
#include "base/suggest.h"
#include "cli/arguments.h"
#include "driver/selection.h"

#include <stdio.h>
#include <string.h>

// Every line starts with a rule's name, for scripts that read the list.
static void list_family(const char *family) {
  size_t width = 0;
  for (unsigned i = 0; i < rule_count; i++)
    if (strlen(rules[i]->name) > width) width = strlen(rules[i]->name);
  for (unsigned i = 0; i < rule_count; i++)
    if (strcmp(rules[i]->family, family) == 0)
      printf("%-*s  %-7s  %s [%s]\n", (int)width, rules[i]->name, severity_name(rules[i]->severity), rules[i]->summary,
             family);
}

static ExitCode explain_rule(Arena *arena, const char *name) {
  if (strings_find(rule_families, rule_family_count, name) >= 0) {
    list_family(name);
    return EXIT_CLEAN;
  }
  Strings names = selectable_names(arena);
  if (strings_find(names.items, rule_count, name) < 0)
    return complain(suggest_unknown(arena, "rule", name, names.items, rule_count));
  const EmbeddedFile *page = embedded_find(arena_format(arena, "rules/%s.md", name));
  if (!page) return complain(arena_format(arena, "this build has no page for %s", name));
  fputs(page->text, stdout);
  return EXIT_CLEAN;
}

ExitCode command_rule(Arena *arena, Strings words) {
  const Usage usage = {.introduction = "List the rules by family, or explain one.\n\nUsage: ranklint rule [RULE]\n"};
  Strings names = {0};
  ExitCode code;
  if (!arguments_read(arena, &usage, words, &names, &code)) return code;
  if (names.count > 1) return complain("rule takes one name, or none to list them all");
  if (names.count) return explain_rule(arena, names.items[0]);
  for (unsigned i = 0; i < rule_family_count; i++) list_family(rule_families[i]);
  return EXIT_CLEAN;
}
