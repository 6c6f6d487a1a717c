// What the user configured, in pyproject.toml, in ranklint.toml or on the command line.
#pragma once

#include "base/text.h"
#include "source/globs.h"

typedef enum { LR_SCALING_UNSET, LR_SCALING_OFF, LR_SCALING_LINEAR, LR_SCALING_SQRT } LrScaling;

typedef struct {
  const char *framework; // as imported: "keras", "torch"
  int major, minor;
} FrameworkVersion;

typedef struct {
  const Globs *files;
  bool is_negated; // it holds for all other files
  Strings rules;
} FileIgnores;

typedef struct {
  const char *rule, *severity; // "advice", "warning" or "error"
} RuleSeverity;

typedef struct {
  const char *folder; // of the settings file, where `exclude` starts; NULL if there is no such file
  bool has_select;    // without it, every rule is selected
  Strings select, ignore, exclude;
  bool force_exclude, fail_only_on_errors;
  bool requires_all_whole;
  const Globs *whole;   // or else the programs that must be seen whole; may be NULL
  Strings whole_paths;  // those patterns, as absolute paths
  const char *baseline; // absolute, or NULL
  VECTOR(FileIgnores) per_file_ignores;
  VECTOR(RuleSeverity) severities;
  Strings source_roots, model_paths; // absolute, and on the disk
  const char *packages;              // the site-packages folder of `environment`, or NULL
  bool reads_no_packages;
  Strings c_flags; // their paths start at `folder`
  LrScaling lr_scaling;
  VECTOR(FrameworkVersion) versions;
  VECTOR(FrameworkVersion) lower_bounds; // from requirements such as `>=4.46`
} Settings;

// The names that `framework-versions` takes: the top-level modules of frameworks/.
Strings settings_frameworks(Arena *arena);

// Both of these fill zeroed `settings`, and accept only `rule_names` for rules. They return NULL, or the
// first problem as "PATH:LINE: what is wrong", with the path relative to `working_folder`.

// Reads [tool.ranklint] of a file called pyproject.toml, and the top level of any other.
const char *settings_read(Arena *arena, const char *path, const char *working_folder, const Strings *rule_names,
                          Settings *settings);
// Reads the nearest ranklint.toml, or pyproject.toml with a [tool.ranklint], from `folder` upwards. There may be none.
const char *settings_find(Arena *arena, const char *folder, const char *working_folder, const Strings *rule_names,
                          Settings *settings);
