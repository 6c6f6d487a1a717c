// Runs a program on abstract values and records what a rank does.
#pragma once

#include "interp/core/options.h"

typedef struct Trace Trace;

// Runs `entry` as the main script. Needs INTERPRET_STACK_SIZE of stack. The caller frees the trace with trace_free.
Trace *interpret(const Module *entry, const InterpretOptions *options);

// Whether a model can ask the module `ranklint` for this name.
bool interpret_has_intrinsic(const char *name);

enum { INTERPRET_STACK_SIZE = 256 * 1024 * 1024 };
