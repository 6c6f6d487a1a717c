#include "driver/selection.h"

#include "base/suggest.h"

#include <string.h>

static const char ALL[] = "ALL";

Strings selectable_names(Arena *arena) {
  Strings names = {0};
  for (unsigned i = 0; i < rule_count; i++) PUSH(arena, names, rules[i]->name);
  for (unsigned i = 0; i < rule_family_count; i++) PUSH(arena, names, rule_families[i]);
  PUSH(arena, names, ALL);
  return names;
}

static const char *family_of(const char *rule) {
  for (unsigned i = 0; i < rule_count; i++)
    if (strcmp(rules[i]->name, rule) == 0) return rules[i]->family;
  return rule;
}

static bool names_rule(const Strings *list, const char *rule) {
  return strings_contain(list, rule) || strings_contain(list, family_of(rule)) || strings_contain(list, ALL);
}

static bool is_selected(const char *rule, const Settings *settings, const SelectionFlags *flags) {
  if (names_rule(&flags->ignore, rule)) return false;
  if (names_rule(&flags->extend_select, rule)) return true;
  if (flags->select.count) return names_rule(&flags->select, rule);
  return (!settings->has_select || names_rule(&settings->select, rule)) && !names_rule(&settings->ignore, rule);
}

const char *select_rules(Arena *arena, const Settings *settings, const SelectionFlags *flags, Selection *selection) {
  Strings known = selectable_names(arena);
  const Strings lists[] = {flags->select, flags->extend_select, flags->ignore};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    for (unsigned j = 0; j < lists[i].count; j++)
      if (!strings_contain(&known, lists[i].items[j]))
        return suggest_unknown(arena, "rule", lists[i].items[j], known.items, known.count - 1);

  for (unsigned i = 0; i < rule_count; i++)
    if (is_selected(rules[i]->name, settings, flags)) PUSH(arena, *selection, rules[i]);
  return NULL;
}

Selection selection_of_all(Arena *arena) {
  Selection all = {0};
  for (unsigned i = 0; i < rule_count; i++) PUSH(arena, all, rules[i]);
  return all;
}

bool selection_has(Selection selection, const char *rule) {
  for (unsigned i = 0; i < selection.count; i++)
    if (strcmp(selection.items[i]->name, rule) == 0) return true;
  return false;
}

bool selection_adjust(const Settings *settings, Finding *finding) {
  // A rule's own setting overrules its family's.
  const char *const names[] = {family_of(finding->rule), finding->rule};
  for (size_t name = 0; name < COUNT_OF(names); name++)
    for (unsigned i = 0; i < settings->severities.count; i++) {
      const RuleSeverity *chosen = &settings->severities.items[i];
      if (strcmp(chosen->rule, names[name]) == 0) finding->severity = severity_named(chosen->severity);
    }
  for (unsigned i = 0; i < settings->per_file_ignores.count; i++) {
    const FileIgnores *ignores = &settings->per_file_ignores.items[i];
    if (names_rule(&ignores->rules, finding->rule) &&
        globs_cover(ignores->files, settings->folder, source_file(finding->place.source)) != ignores->is_negated)
      return false;
  }
  return true;
}
