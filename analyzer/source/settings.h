// What the user configured, in pyproject.toml, in ranklint.toml or on the command line.
#pragma once

#include "base/arena.h"

typedef VECTOR(const char *) Strings;

typedef enum { LR_SCALING_UNSET, LR_SCALING_OFF, LR_SCALING_LINEAR, LR_SCALING_SQRT } LrScaling;

typedef struct {
  const char *framework; // as imported: "keras", "torch"
  int major, minor;
} FrameworkVersion;

typedef struct {
  Strings select, ignore, exclude;
  LrScaling lr_scaling;
  VECTOR(FrameworkVersion) versions;
} Settings;
