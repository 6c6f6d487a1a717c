// Hydra's composition: one tree of settings from a config and those that its `defaults` list names.
#pragma once

#include "source/datum.h"

typedef struct {
  // The config with this name, such as "model/small", or NULL.
  const Datum *(*find)(void *context, const char *name);
  void *context;
  // The option that the command line gives a group, or NULL. The function may be NULL.
  const Datum *(*chosen)(void *context, const char *group);
  // The name of the group's first option that is no trial, or NULL. The function may be NULL.
  const char *(*first_option)(void *context, const char *group);
} ConfigFinder;

// Returns NULL if there is no such config. One that it names and that is missing is left out.
const Datum *compose_config(Arena *arena, const char *name, ConfigFinder finder);
