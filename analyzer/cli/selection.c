#include "cli/selection.h"

#include "base/suggest.h"

static const char ALL[] = "ALL";

Strings selectable_names(Arena *arena) {
  Strings names = {0};
  for (unsigned i = 0; i < rule_count; i++) PUSH(arena, names, rules[i]->name);
  PUSH(arena, names, ALL);
  return names;
}

static bool names_rule(const Strings *list, const Rule *rule) {
  return strings_contain(list, rule->name) || strings_contain(list, ALL);
}

static bool is_selected(const Rule *rule, const Settings *settings, const SelectionFlags *flags) {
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
    if (is_selected(rules[i], settings, flags)) PUSH(arena, *selection, rules[i]);
  return NULL;
}
