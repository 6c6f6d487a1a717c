// Runs a program on abstract values and records what a rank does.
#pragma once

#include "ir/program.h"
#include "source/settings.h"

#include <stdatomic.h>

typedef struct Trace Trace;

// Says whether a stretch of source can hold training code.
typedef bool (*TextFilter)(const void *context, const char *text, size_t length);

typedef struct {
  Program *program;
  const Settings *settings;
  TextFilter worth_running; // picks the functions and classes to run although nothing calls them
  const void *filter_context;
  const atomic_bool *stop; // ends the run as a spent budget would; may be NULL
} InterpretOptions;

// Runs `entry` as the main script. Needs INTERPRET_STACK_SIZE of stack. The caller frees the trace with trace_free.
Trace *interpret(const Module *entry, const InterpretOptions *options);

// Whether a model can ask the module `ranklint` for this name.
bool interpret_has_intrinsic(const char *name);

enum { INTERPRET_STACK_SIZE = 256 * 1024 * 1024 };
