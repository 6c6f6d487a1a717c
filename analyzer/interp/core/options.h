// What a run is given.
#pragma once

#include "ir/program.h"
#include "source/launch.h"
#include "source/override.h"
#include "source/settings.h"

#include <stdatomic.h>

// Says whether a stretch of source can hold training code.
typedef bool (*TextFilter)(const void *context, const char *text, size_t length);

typedef struct {
  Program *program;
  const Settings *settings;
  Strings roots;            // the project's folders; no file of settings is read outside them
  TextFilter worth_running; // picks the functions and classes to run although nothing calls them
  const void *filter_context;
  const atomic_bool *stop; // ends the run as a spent budget would; may be NULL
  struct Probe *probe;     // filled in as the run goes, for the trial of a fix; may be NULL
  Launches *launches;      // may be NULL
  Overrides overrides;
  bool follows_launch; // the arguments that the launch scripts give the program take the place of defaults too
  bool takes_defaults; // a test that a default answers is taken to come out so
} InterpretOptions;
