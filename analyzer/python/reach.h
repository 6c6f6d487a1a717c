// Whether running a script can come to the code of certain files. Imports bind lazily, so a statement of another module
// runs only when a name that it binds is read. Following the names is far cheaper than running the script.
//
// The answer may be yes in vain, but never no in error. So whatever way the interpreter has into a module
// (interp/python/import.c, interp/core/scope.c) must have its like here.
#pragma once

#include "ir/program.h"

typedef struct Reach Reach;
typedef bool (*SourceFilter)(const void *context, const Source *source);

// `is_sought` picks the files. The modules of `program` must outlive the result.
Reach *reach_new(Program *program, SourceFilter is_sought, const void *context);
void reach_free(Reach *reach);

// Whether `entry` may run a statement of a sought file, other than a plain import. Safe to call from any thread.
bool reach_from(Reach *reach, const Module *entry);
