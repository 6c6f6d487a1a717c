// A Python file as IR. Its top level is lowered at once, and each function when its code is first asked for.
#pragma once

#include "ir/ir.h"
#include "python/outline.h"

#include <pthread.h>

typedef struct Folder Folder;

typedef struct {
  Module module;
  Folder *folder;  // what `from . import x` looks in; NULL for a framework model
  bool is_package; // an `__init__.py`, or a folder without one
  Outline outline;

  pthread_mutex_t lock; // held while lowering, never while parsing; guards the rest
  Arena *arena;
  VECTOR(Function *) functions; // every `def` met so far
  uint32_t first_error;
  Excess excess;
} PythonModule;

// `source` must outlive the module, and shape_prepare must have been called.
PythonModule *python_module_new(const Source *source);
void python_module_free(PythonModule *module);

// What one simple statement comes to, without the function around it. Safe to call from any thread.
Nodes python_module_lower_line(PythonModule *module, uint32_t index);

// For lowering, which holds the lock.
// Makes the function of the `def` at line `header`.
Function *python_module_add_function(PythonModule *module, uint32_t header);
void python_module_note_error(PythonModule *module, uint32_t offset);
