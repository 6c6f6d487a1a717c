#include "source/settings.h"

#include "base/embedded.h"
#include "base/regex.h"
#include "base/suggest.h"
#include "source/environment.h"
#include "source/file.h"
#include "source/path.h"
#include "source/toml.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// The keys from KEY_VERSIONS on are tables.
typedef enum {
  KEY_SELECT,
  KEY_IGNORE,
  KEY_EXCLUDE,
  KEY_FORCE_EXCLUDE,
  KEY_FAIL_ON,
  KEY_REQUIRE_WHOLE,
  KEY_BASELINE,
  KEY_SRC,
  KEY_MODEL_PATHS,
  KEY_ENVIRONMENT,
  KEY_C_FLAGS,
  KEY_LR_SCALING,
  KEY_VERSIONS,
  KEY_PER_FILE_IGNORES,
  KEY_SEVERITY,
  KEY_COUNT,
} Key;
static const char *const KEYS[KEY_COUNT] = {
    "select",  "ignore",      "exclude",     "force-exclude", "fail-on",    "require-whole",      "baseline",
    "src",     "model-paths", "environment", "c-flags",       "lr-scaling", "framework-versions", "per-file-ignores",
    "severity"};

enum { LARGEST_VERSION = 9999 };

// Each function that takes a Loader returns the problem that it found, or NULL.
typedef struct {
  Arena *arena;
  const Source *source;
  const char *shown_path;
  const Strings *rule_names;
  Settings *settings;
  Strings seen[KEY_COUNT]; // the members of a table, and "" for any other key
} Loader;

static const char *problem_at(const Loader *loader, uint32_t offset, const char *message) {
  uint32_t line = source_position(loader->source, offset).line;
  return arena_format(loader->arena, "%s:%u: %s", loader->shown_path, line, message);
}

static const char *unknown(const Loader *loader, const TomlValue *at, const char *kind, const char *word,
                           const char *const *known, unsigned count) {
  return problem_at(loader, at->offset, suggest_unknown(loader->arena, kind, word, known, count));
}

static const char *wrong(const Loader *loader, const TomlValue *at, const char *key, const char *complaint) {
  return problem_at(loader, at->offset, arena_format(loader->arena, "\"%s\" %s", key, complaint));
}

// `rules` may be NULL, for a list of any strings.
static const char *read_list(const Loader *loader, const char *key, const TomlValue *value, const Strings *rules,
                             Strings *list) {
  if (value->kind != TOML_ARRAY) return wrong(loader, value, key, "must be a list of strings");
  for (unsigned i = 0; i < value->items.count; i++) {
    const TomlValue *item = &value->items.items[i];
    if (item->kind != TOML_STRING) return wrong(loader, item, key, "must be a list of strings");
    if (rules && !strings_contain(rules, item->text))
      return unknown(loader, item, "rule", item->text, rules->items, rules->count);
    PUSH(loader->arena, *list, item->text);
  }
  return NULL;
}

static const char *read_choice(const Loader *loader, const char *key, const TomlValue *value, const char *const *names,
                               unsigned count, int *choice) {
  if (value->kind == TOML_STRING) {
    *choice = strings_find(names, count, value->text);
    return *choice < 0 ? unknown(loader, value, key, value->text, names, count) : NULL;
  }
  const char *complaint = "must be";
  for (unsigned i = 0; i < count; i++)
    complaint = arena_format(loader->arena, "%s%s \"%s\"", complaint, !i ? "" : i + 1 < count ? "," : " or", names[i]);
  return wrong(loader, value, key, complaint);
}

static const char *read_lr_scaling(const Loader *loader, const TomlValue *value) {
  static const char *const names[] = {"off", "linear", "sqrt"};
  static const LrScaling meanings[] = {LR_SCALING_OFF, LR_SCALING_LINEAR, LR_SCALING_SQRT};
  int choice = 0;
  const char *problem = read_choice(loader, KEYS[KEY_LR_SCALING], value, names, COUNT_OF(names), &choice);
  if (!problem) loader->settings->lr_scaling = meanings[choice];
  return problem;
}

static const char *read_fail_on(const Loader *loader, const TomlValue *value) {
  static const char *const names[] = {"warning", "error"};
  int choice = 0;
  const char *problem = read_choice(loader, KEYS[KEY_FAIL_ON], value, names, COUNT_OF(names), &choice);
  loader->settings->fail_only_on_errors = choice > 0;
  return problem;
}

static const char *read_require_whole(const Loader *loader, const TomlValue *value) {
  Settings *settings = loader->settings;
  if (value->kind == TOML_BOOLEAN) {
    settings->requires_all_whole = strcmp(value->text, "true") == 0;
    return NULL;
  }
  if (value->kind != TOML_ARRAY)
    return wrong(loader, value, KEYS[KEY_REQUIRE_WHOLE], "must be true, false or a list of patterns");
  Strings patterns = {0};
  const char *problem = read_list(loader, KEYS[KEY_REQUIRE_WHOLE], value, NULL, &patterns);
  Globs *globs = globs_new(loader->arena, settings->folder, NULL);
  for (unsigned i = 0; i < patterns.count; i++) {
    globs_add_pattern(loader->arena, globs, patterns.items[i]);
    PUSH(loader->arena, settings->whole_paths, path_join(loader->arena, settings->folder, patterns.items[i]));
  }
  settings->whole = globs;
  return problem;
}

static const char *read_paths(const Loader *loader, Key key, const TomlValue *value, Strings *paths) {
  const char *problem = read_list(loader, KEYS[key], value, NULL, paths);
  for (unsigned i = 0; i < paths->count && !problem; i++) {
    const char *written = paths->items[i];
    paths->items[i] = path_join(loader->arena, loader->settings->folder, written);
    struct stat status;
    int error = stat(paths->items[i], &status) != 0 ? errno : key == KEY_SRC && !S_ISDIR(status.st_mode) ? ENOTDIR : 0;
    if (error)
      problem = wrong(loader, &value->items.items[i], KEYS[key],
                      arena_format(loader->arena, "names \"%s\": %s", written, file_problem(loader->arena, error)));
  }
  return problem;
}

static const char *read_environment(const Loader *loader, const TomlValue *value) {
  const char *key = KEYS[KEY_ENVIRONMENT];
  Settings *settings = loader->settings;
  settings->reads_no_packages = value->kind == TOML_BOOLEAN && strcmp(value->text, "false") == 0;
  if (settings->reads_no_packages) return NULL;
  if (value->kind != TOML_STRING) return wrong(loader, value, key, "must be the path of a folder, or false");
  settings->packages = environment_packages(loader->arena, path_join(loader->arena, settings->folder, value->text));
  if (settings->packages) return NULL;
  return wrong(loader, value, key,
               arena_format(loader->arena, "names \"%s\", which has no site-packages folder", value->text));
}

// Other flags could write files or load plug-ins.
static const char *read_c_flags(const Loader *loader, const TomlValue *value) {
  static const char *const options[] = {"-D", "-U", "-I", "-isystem", "-iquote", "-std="};
  Strings *flags = &loader->settings->c_flags;
  const char *problem = read_list(loader, KEYS[KEY_C_FLAGS], value, NULL, flags);
  for (unsigned i = 0; i < flags->count && !problem; i++) {
    const char *flag = flags->items[i], *complaint = NULL;
    bool is_apart = strcmp(flag, "-include") == 0 || strings_find(options, COUNT_OF(options), flag) >= 0;
    bool is_known = is_apart;
    for (size_t j = 0; j < COUNT_OF(options); j++) is_known |= starts_with(flag, options[j]);
    if (!is_known) complaint = "takes only -D, -U, -I, -isystem, -iquote, -include and -std=, not";
    if (is_apart && i + 1 == flags->count) complaint = "lacks a value for";
    if (complaint)
      problem = wrong(loader, &value->items.items[i], KEYS[KEY_C_FLAGS],
                      arena_format(loader->arena, "%s \"%s\"", complaint, flag));
    i += is_apart;
  }
  return problem;
}

static const char *read_file_ignores(const Loader *loader, const char *pattern, const TomlValue *value) {
  Globs *files = globs_new(loader->arena, loader->settings->folder, NULL);
  FileIgnores ignores = {.files = files, .is_negated = *pattern == '!'};
  globs_add_pattern(loader->arena, files, pattern + ignores.is_negated);
  const char *problem = read_list(loader, pattern, value, loader->rule_names, &ignores.rules);
  PUSH(loader->arena, loader->settings->per_file_ignores, ignores);
  return problem;
}

static const char *read_severity(const Loader *loader, const char *rule, const TomlValue *value) {
  static const char *const names[] = {"error", "warning", "advice"};
  const Strings *rules = loader->rule_names;
  if (strcmp(rule, "ALL") == 0) return wrong(loader, value, KEYS[KEY_SEVERITY], "takes single rules, not \"ALL\"");
  if (!strings_contain(rules, rule)) return unknown(loader, value, "rule", rule, rules->items, rules->count);
  int choice = 0;
  const char *problem = read_choice(loader, KEYS[KEY_SEVERITY], value, names, COUNT_OF(names), &choice);
  if (!problem) PUSH(loader->arena, loader->settings->severities, ((RuleSeverity){rule, names[choice]}));
  return problem;
}

Strings settings_frameworks(Arena *arena) {
  Strings names = {0};
  for (size_t i = 0; i < embedded_file_count; i++) {
    const char *below = path_below("frameworks", embedded_files[i].path);
    if (!below || !ends_with(below, ".py")) continue;
    const char *name = arena_string(arena, below, strcspn(below, "/."));
    if (!strings_contain(&names, name)) PUSH(arena, names, name);
  }
  return names;
}

// Takes "3", "3.5" and "2.1.0+cu118".
static bool parse_version(const char *text, FrameworkVersion *version) {
  if (!isdigit((unsigned char)text[0])) return false;
  char *rest;
  long major = strtol(text, &rest, 10), minor = 0;
  if (*rest) {
    if (rest[0] != '.' || !isdigit((unsigned char)rest[1])) return false;
    minor = strtol(rest + 1, NULL, 10);
  }
  version->major = (int)major;
  version->minor = (int)minor;
  return major <= LARGEST_VERSION && minor <= LARGEST_VERSION;
}

static const char *read_version(const Loader *loader, const char *framework, const TomlValue *value) {
  Strings known = settings_frameworks(loader->arena);
  if (!strings_contain(&known, framework))
    return unknown(loader, value, "framework", framework, known.items, known.count);
  FrameworkVersion version = {.framework = framework};
  if (!value->text || !parse_version(value->text, &version))
    return wrong(loader, value, framework, "must be a version such as \"3.5\"");
  PUSH(loader->arena, loader->settings->versions, version);
  return NULL;
}

// `member` is the key inside a table.
static const char *read_value(const Loader *loader, Key key, const char *member, const TomlValue *value) {
  Settings *settings = loader->settings;
  settings->has_select |= key == KEY_SELECT;
  switch (key) {
  case KEY_SELECT: return read_list(loader, KEYS[key], value, loader->rule_names, &settings->select);
  case KEY_IGNORE: return read_list(loader, KEYS[key], value, loader->rule_names, &settings->ignore);
  case KEY_EXCLUDE: return read_list(loader, KEYS[key], value, NULL, &settings->exclude);
  case KEY_FORCE_EXCLUDE:
    if (value->kind != TOML_BOOLEAN) return wrong(loader, value, KEYS[key], "must be true or false");
    settings->force_exclude = strcmp(value->text, "true") == 0;
    return NULL;
  case KEY_FAIL_ON: return read_fail_on(loader, value);
  case KEY_REQUIRE_WHOLE: return read_require_whole(loader, value);
  case KEY_BASELINE:
    if (value->kind != TOML_STRING) return wrong(loader, value, KEYS[key], "must be the path of a file");
    settings->baseline = path_join(loader->arena, settings->folder, value->text);
    return NULL;
  case KEY_SRC: return read_paths(loader, key, value, &settings->source_roots);
  case KEY_MODEL_PATHS: return read_paths(loader, key, value, &settings->model_paths);
  case KEY_ENVIRONMENT: return read_environment(loader, value);
  case KEY_C_FLAGS: return read_c_flags(loader, value);
  case KEY_LR_SCALING: return read_lr_scaling(loader, value);
  case KEY_VERSIONS: return read_version(loader, member, value);
  case KEY_PER_FILE_IGNORES: return read_file_ignores(loader, member, value);
  default: return read_severity(loader, member, value);
  }
}

// `path` holds the `depth` > 0 parts of the key that lie below our table.
static const char *read_setting(Loader *loader, const char *const *path, unsigned depth, const TomlValue *value) {
  int key = strings_find(KEYS, KEY_COUNT, path[0]);
  if (key < 0) return unknown(loader, value, "setting", path[0], KEYS, KEY_COUNT);
  bool is_table = key >= KEY_VERSIONS;
  if (is_table && depth == 1)
    return value->kind == TOML_TABLE ? NULL : wrong(loader, value, KEYS[key], "must be a table");
  const char *member = is_table ? path[1] : "";
  if (strings_contain(&loader->seen[key], member)) return wrong(loader, value, path[is_table], "is set twice");
  PUSH(loader->arena, loader->seen[key], member);
  const TomlValue table = {.kind = TOML_TABLE, .offset = value->offset}; // what a longer dotted key makes
  return read_value(loader, (Key)key, member, depth > 1U + is_table ? &table : value);
}

static const char *read_entries(Loader *loader, bool is_pyproject) {
  TomlEntries entries = {0};
  uint32_t error_offset;
  if (!toml_read(loader->arena, loader->source, &entries, &error_offset))
    return problem_at(loader, error_offset, "this is not valid TOML");

  const char *folder = path_parent(loader->arena, loader->source->path);
  unsigned skipped = is_pyproject ? 2 : 0;
  if (!is_pyproject) loader->settings->folder = folder;
  for (unsigned i = 0; i < entries.count; i++) {
    Strings key = entries.items[i].key;
    const TomlValue *value = &entries.items[i].value;
    if (is_pyproject && (key.count < 2 || strcmp(key.items[0], "tool") != 0 || strcmp(key.items[1], "ranklint") != 0))
      continue;
    loader->settings->folder = folder;
    const char *problem = NULL;
    if (key.count > skipped)
      problem = read_setting(loader, key.items + skipped, key.count - skipped, value);
    else if (value->kind != TOML_TABLE)
      problem = wrong(loader, value, "tool.ranklint", "must be a table");
    if (problem) return problem;
  }
  return NULL;
}

// Whether "ranklint" stands in a key, and not only in a list of dependencies.
static bool may_hold_our_table(FileContents contents) {
  Regex *key = regex_new("\\.[ \\t]*[\"']?ranklint\\b|ranklint[\"']?[ \\t]*(?:\\.|=(?!=))");
  bool found = regex_search(key, contents.data, contents.size);
  regex_free(key);
  return found;
}

const char *settings_read(Arena *arena, const char *path, const char *working_folder, const Strings *rule_names,
                          Settings *settings) {
  Loader loader = {.arena = arena, .rule_names = rule_names, .settings = settings};
  loader.shown_path = path_relative(arena, working_folder, path);
  bool is_pyproject = strcmp(path_name(path), "pyproject.toml") == 0;
  FileContents contents = file_read(arena, path);
  if (contents.data && is_pyproject && !may_hold_our_table(contents)) return NULL;
  if (contents.data) loader.source = source_decode(arena, path, contents.data, contents.size, &contents.problem);
  if (!loader.source) return arena_format(arena, "%s: %s", loader.shown_path, contents.problem);
  return read_entries(&loader, is_pyproject);
}

const char *settings_find(Arena *arena, const char *folder, const char *working_folder, const Strings *rule_names,
                          Settings *settings) {
  static const char *const names[] = {"ranklint.toml", "pyproject.toml"};
  for (; folder; folder = path_parent(arena, folder))
    for (size_t i = 0; i < COUNT_OF(names); i++) {
      if (!path_holds(arena, folder, names[i])) continue;
      const char *path = path_join(arena, folder, names[i]);
      const char *problem = settings_read(arena, path, working_folder, rule_names, settings);
      if (problem || settings->folder) return problem;
    }
  return NULL;
}
