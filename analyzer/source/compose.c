#include "source/compose.h"

#include "base/text.h"

#include <string.h>

enum { DEEPEST_DEFAULTS = 16, MOST_CONFIGS = 256 };

// A package is the place of a config in the result, such as "model.net"; a group is its folder, such as "model/net".
typedef struct {
  const Datum *config;
  const char *package;
} Part;

typedef struct {
  Arena *arena;
  ConfigFinder finder;
  VECTOR(Part) parts; // from the last to be merged to the first, since an `override` acts on what precedes it
  Map overrides;      // of Datum, by "group@package"
  unsigned configs;
  bool needs_an_experiment;
} Composer;

// The config whose `defaults` list is being read.
typedef struct {
  const char *group, *package;
  unsigned depth;
} Parent;

static const char *joined(Arena *arena, const char *first, char separator, const char *second) {
  return *first && *second ? arena_format(arena, "%s%c%s", first, separator, second) : *first ? first : second;
}

static const char *dotted(Arena *arena, const char *group) {
  char *text = arena_format(arena, "%s", group + (*group == '/'));
  for (char *slash = text; (slash = strchr(slash, '/'));) *slash = '.';
  return text;
}

static const char *folder_of(Arena *arena, const char *name) {
  const char *slash = strrchr(name, '/');
  return slash ? arena_string(arena, name, (size_t)(slash - name)) : "";
}

static const char *package_within(Arena *arena, const char *outer, const char *written, const char *group) {
  if (starts_with(written, "_global_")) return written + strlen("_global_") + (written[strlen("_global_")] == '.');
  if (strcmp(written, "_here_") == 0) return outer;
  return strcmp(written, "_group_") == 0 ? dotted(arena, group) : joined(arena, outer, '.', written);
}

// What a comment `# @package NAME` at the top of its file says, or NULL.
static const char *header_package(Arena *arena, const Datum *config) {
  const char *at =
      config->place.source && !ends_with(config->place.source->path, ".py") ? config->place.source->text : "";
  for (; *(at += strspn(at, " \t\n")) == '#'; at += strcspn(at, "\n")) {
    at += strspn(at, "# \t");
    if (!starts_with(at, "@package")) continue;
    at += strlen("@package");
    at += strspn(at, " \t:");
    return arena_string(arena, at, strcspn(at, " \t\n"));
  }
  return NULL;
}

static void add_config(Composer *composer, const char *name, const char *package, bool is_placed, unsigned depth);

static const char *from_root(Arena *arena, const Parent *parent, const char *path) {
  return *path == '/' ? path + 1 : joined(arena, parent->group, '/', path);
}

// Cuts "group@package" in two, and returns the package, or NULL.
static const char *cut_package(char *text) {
  char *at = strchr(text, '@');
  if (at) *at++ = '\0';
  return at;
}

// `- folder/name@package`
static void add_named(Composer *composer, const Parent *parent, const char *entry) {
  Arena *arena = composer->arena;
  char *path = arena_format(arena, "%s", entry);
  const char *written = cut_package(path), *name = from_root(arena, parent, path);
  const char *package = package_within(
      arena, parent->package, written ? written : dotted(arena, folder_of(arena, path)), folder_of(arena, name));
  add_config(composer, name, package, written != NULL, parent->depth + 1);
}

// The config with every value unknown, but for those that say what is built.
static const Datum *targets_of(Arena *arena, const Datum *config) {
  Datum *targets = datum_new(arena, config->kind == DATUM_TABLE ? DATUM_TABLE : DATUM_UNKNOWN, config->place);
  for (unsigned i = 0; config->kind == DATUM_TABLE && i < config->members.entries.count; i++) {
    MapEntry entry = config->members.entries.items[i];
    bool builds = strcmp(entry.key, "_target_") == 0 || strcmp(entry.key, "_partial_") == 0 ||
                  strcmp(entry.key, "_recursive_") == 0;
    datum_put(arena, targets, entry.key, builds ? entry.value : targets_of(arena, entry.value));
  }
  return targets;
}

// `- group: ???` leaves the choice to the command line. One option shows classes that may run, but no default.
static void add_classes_of_any_option(Composer *composer, const Parent *parent, const char *group, const char *package,
                                      bool is_placed) {
  const ConfigFinder *finder = &composer->finder;
  const char *option = finder->first_option ? finder->first_option(finder->context, group) : NULL;
  if (!option) return;
  unsigned first = composer->parts.count;
  add_config(composer, joined(composer->arena, group, '/', option), package, is_placed, parent->depth + 1);
  for (unsigned i = first; i < composer->parts.count; i++)
    composer->parts.items[i].config = targets_of(composer->arena, composer->parts.items[i].config);
}

// `- override group@package: option`, where the option may be a list, or null.
static void add_chosen(Composer *composer, const Parent *parent, const char *key, const Datum *option) {
  Arena *arena = composer->arena;
  const char *blank = strrchr(key, ' ');
  char *path = arena_format(arena, "%s", blank ? blank + 1 : key);
  const char *written = cut_package(path), *group = from_root(arena, parent, path);
  const char *package = package_within(arena, parent->package, written ? written : dotted(arena, path), group);
  Name identity = name_of(arena_format(arena, "%s@%s", group, package));
  const Datum *override = map_get(&composer->overrides, identity);
  if (strstr(key, "override ")) {
    if (!override) map_put(arena, &composer->overrides, identity, (void *)option);
    return;
  }
  if (override) option = override;
  const Datum *chosen = composer->finder.chosen ? composer->finder.chosen(composer->finder.context, group) : NULL;
  if (chosen) option = chosen;
  bool is_open_experiment =
      composer->needs_an_experiment && option->kind == DATUM_NONE && strcmp(group, "experiment") == 0;
  if (is_open_experiment || (option->kind == DATUM_TEXT && strcmp(option->text, "???") == 0)) {
    add_classes_of_any_option(composer, parent, group, package, written != NULL);
    return;
  }
  for (unsigned i = option->kind == DATUM_LIST ? option->members.entries.count : 1; i--;) {
    const Datum *one = option->kind == DATUM_LIST ? option->members.entries.items[i].value : option;
    if (one->kind == DATUM_TEXT || one->kind == DATUM_NUMBER)
      add_config(composer, joined(arena, group, '/', datum_spelling(arena, one)), package, written != NULL,
                 parent->depth + 1);
  }
}

static bool is_self(const Datum *entry) { return entry->kind == DATUM_TEXT && strcmp(entry->text, "_self_") == 0; }

static void add_config(Composer *composer, const char *name, const char *package, bool is_placed, unsigned depth) {
  Arena *arena = composer->arena;
  if (depth > DEEPEST_DEFAULTS || ++composer->configs > MOST_CONFIGS) return;
  const Datum *config = composer->finder.find(composer->finder.context, name);
  if (!config || config->kind != DATUM_TABLE) return;
  const char *group = folder_of(arena, name), *header = is_placed ? NULL : header_package(arena, config);
  Parent parent = {group, header ? package_within(arena, "", header, group) : package, depth};
  const Datum *defaults = datum_member(config, name_of("defaults"));
  unsigned count = defaults && defaults->kind == DATUM_LIST ? defaults->members.entries.count : 0;
  bool names_itself = false;
  for (unsigned i = 0; i < count; i++) names_itself |= is_self(defaults->members.entries.items[i].value);
  if (!names_itself) PUSH(arena, composer->parts, ((Part){config, parent.package}));
  while (count-- && composer->parts.count < MOST_CONFIGS) {
    const Datum *entry = defaults->members.entries.items[count].value;
    if (is_self(entry))
      PUSH(arena, composer->parts, ((Part){config, parent.package}));
    else if (entry->kind == DATUM_TEXT)
      add_named(composer, &parent, entry->text);
    else if (entry->kind == DATUM_TABLE && entry->members.entries.count)
      add_chosen(composer, &parent, entry->members.entries.items[0].key, entry->members.entries.items[0].value);
  }
}

// The config without its `defaults`, inside a table for each part of its package.
static const Datum *placed(Arena *arena, Part part) {
  enum { DEEPEST_PACKAGE = 32 };
  Datum *root = datum_new(arena, DATUM_TABLE, part.config->place), *table = root;
  const char *at = part.package;
  for (unsigned depth = 0; *(at += strspn(at, ".")) && depth < DEEPEST_PACKAGE; depth++, at += strcspn(at, ".")) {
    Datum *inner = datum_new(arena, DATUM_TABLE, part.config->place);
    datum_put(arena, table, name_intern(at, strcspn(at, ".")), inner);
    table = inner;
  }
  for (unsigned i = 0; i < part.config->members.entries.count; i++) {
    MapEntry entry = part.config->members.entries.items[i];
    if (strcmp(entry.key, "defaults") != 0) datum_put(arena, table, entry.key, entry.value);
  }
  return root;
}

static const Datum *compose(Composer composer, const char *name) {
  Arena *arena = composer.arena;
  add_config(&composer, name, dotted(arena, folder_of(arena, name)), false, 0);
  const Datum *root = NULL;
  for (unsigned i = composer.parts.count; i--;) root = datum_merge(arena, root, placed(arena, composer.parts.items[i]));
  return root;
}

const Datum *compose_config(Arena *arena, const char *name, ConfigFinder finder) {
  const Datum *root = compose((Composer){.arena = arena, .finder = finder}, name);
  const Datum *model = datum_member(root, name_of("model"));
  // Where only the experiments have a model, every launch names one.
  if (!model || model->kind == DATUM_NONE) {
    const Datum *tried = compose((Composer){.arena = arena, .finder = finder, .needs_an_experiment = true}, name);
    if (datum_member(datum_member(tried, name_of("model")), name_of("_target_"))) root = tried;
  }
  return datum_interpolate(arena, root);
}
