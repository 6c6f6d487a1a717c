// What the user configured, in pyproject.toml, in ranklint.toml or on the command line.
#pragma once

#include "base/text.h"

typedef enum { LR_SCALING_UNSET, LR_SCALING_OFF, LR_SCALING_LINEAR, LR_SCALING_SQRT } LrScaling;

typedef struct {
  const char *framework; // as imported: "keras", "torch"
  int major, minor;
} FrameworkVersion;

typedef struct {
  const char *folder; // of the settings file, where `exclude` starts; NULL if there is no such file
  bool has_select;    // without it, every rule is selected
  Strings select, ignore, exclude;
  LrScaling lr_scaling;
  VECTOR(FrameworkVersion) versions;
} Settings;

// Both of these fill zeroed `settings`, and accept only `rule_names` under select and ignore. They return NULL, or the
// first problem as "PATH:LINE: what is wrong", with the path relative to `working_folder`.

// Reads [tool.ranklint] of a file called pyproject.toml, and the top level of any other.
const char *settings_read(Arena *arena, const char *path, const char *working_folder, const Strings *rule_names,
                          Settings *settings);
// Reads the nearest ranklint.toml, or pyproject.toml with a [tool.ranklint], from `folder` upwards. There may be none.
const char *settings_find(Arena *arena, const char *folder, const char *working_folder, const Strings *rule_names,
                          Settings *settings);
