// Parsers of options: their defaults, and what a command line gives in place of those.
#include "base/text.h"
#include "interp/python/python.h"
#include <string.h>

typedef struct {
  Name option;
  const Datum *alone; // what a flag that takes no value stores; or NULL
} Flag;

// As argparse names it: by the first long flag, or else the first. NULL if we cannot tell.
static Name option_name(Machine *m, const Value *flags) {
  const char *chosen = NULL;
  for (unsigned i = 0; flags->kind == VALUE_LIST && i < flags->items.count; i++) {
    const Value *flag = flags->items.items[i].value;
    if (flag->kind != VALUE_STRING) return NULL;
    if (!chosen || (starts_with(flag->text, "--") && !starts_with(chosen, "--"))) chosen = flag->text;
  }
  if (!chosen) return NULL;
  char *name = arena_format(m->arena, "%s", chosen + strspn(chosen, "-"));
  for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
  return name_of(name);
}

static Value *implied_default(Machine *m, const Value *action) {
  Name name = action ? preset_text(action) : NULL;
  return name == name_of("store_true") ? m->no : name == name_of("store_false") ? m->yes : NULL;
}

// A parser's table is its own, so it may grow in place.
static Datum *table_of(Machine *m, Value *parser) {
  if (!parser->thing.preset) parser->thing.preset = datum_new(m->arena, DATUM_TABLE, m->place);
  return (Datum *)parser->thing.preset;
}

static void note_flags(Machine *m, const Value *flags, Name option, const Value *options) {
  const Value *action = dict_entry(options, "action"), *unset = implied_default(m, action);
  Flag flag = {option, unset ? preset_of(m, unset == m->yes ? m->no : m->yes) : NULL};
  // Any other action stores something else than the value.
  if (action && !unset) flag.alone = datum_new(m->arena, DATUM_UNKNOWN, m->place);
  for (unsigned i = 0; flags->kind == VALUE_LIST && i < flags->items.count; i++) {
    const Value *spelling = flags->items.items[i].value;
    if (spelling->kind == VALUE_STRING)
      map_put(m->arena, &m->flags, name_of(spelling->text + strspn(spelling->text, "-")),
              arena_copy(m->arena, &flag, sizeof flag));
  }
}

FOR_EACH_ALTERNATIVE(declare_option) {
  // A helper that declares hundreds of options is not idle.
  m->progress = m->steps;
  const Value *options = native_argument(m, arguments, 2, NULL), *dest = dict_entry(options, "dest");
  Name name = dest ? preset_text(dest) : option_name(m, native_argument(m, arguments, 1, NULL));
  if (name) note_flags(m, native_argument(m, arguments, 1, NULL), name, options);
  Value *fallback = dict_entry(options, "default");
  if (!fallback) fallback = implied_default(m, dict_entry(options, "action"));
  if (first->kind != VALUE_INSTANCE || !name || !fallback || datum_member(first->thing.preset, name)) return m->none;
  const Datum *preset = preset_of_tree(m, fallback);
  if (preset) datum_put(m->arena, table_of(m, first), name, preset);
  return m->none;
}

FOR_EACH_ALTERNATIVE(declare_defaults) {
  const Datum *given = first->kind == VALUE_INSTANCE ? preset_of_tree(m, native_argument(m, arguments, 1, NULL)) : NULL;
  for (unsigned i = 0; given && i < given->members.entries.count; i++)
    datum_put(m->arena, table_of(m, first), given->members.entries.items[i].key, given->members.entries.items[i].value);
  return m->none;
}

// A list of texts in sight takes the place of the launch's arguments.
static Overrides command_line(Machine *m, const Value *list) {
  if (list->kind != VALUE_LIST) return m->options->follows_launch ? trace_launch(m->trace).arguments : (Overrides){0};
  Strings words = {0};
  for (unsigned i = 0; i < list->items.count; i++) {
    const Value *word = list->items.items[i].value;
    PUSH(m->arena, words, word->kind == VALUE_STRING ? word->text : "$");
  }
  return overrides_of_words(m->arena, words, m->place);
}

NATIVE(parsed) {
  Datum *given = datum_new(m->arena, DATUM_TABLE, m->place);
  Overrides line = command_line(m, native_argument(m, arguments, 1, NULL));
  for (unsigned i = 0; i < line.count; i++) {
    const Flag *flag = map_get(&m->flags, name_of(line.items[i].typed));
    if (!flag) continue;
    Datum *value = arena_copy(m->arena, flag->alone ? flag->alone : line.items[i].value, sizeof *value);
    value->place = line.items[i].value->place;
    datum_put(m->arena, given, flag->option, value);
  }
  const Datum *defaults = preset_of_tree(m, native_argument(m, arguments, 0, NULL));
  return setting_new(m, given->members.entries.count ? datum_merge(m->arena, defaults, given) : defaults);
}

const Native option_natives[] = {
    {"declare_option", declare_option, 0},
    {"declare_defaults", declare_defaults, 0},
    {"parsed", parsed, 0},
    {NULL, NULL, 0},
};
