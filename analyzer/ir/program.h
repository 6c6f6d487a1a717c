// How the interpreter reaches the other files of a program, without knowing a front end.
#pragma once

#include "ir/ir.h"
#include "source/data_file.h"

// How the habits of a program's language differ from Python's.
typedef struct {
  bool spells_out_training; // it does by hand what a framework would, so any function may train, in many steps
  bool exits_by_calling;    // a failed check ends in a call, of `exit` or of a function that makes one
} Dialect;

typedef struct Program Program;

// Every function is safe to call from any thread, and gives the same pointer for the same module.
// A folder with no `__init__.py` is a module with an empty body.
struct Program {
  Dialect dialect;
  // Resolves the dotted `name` (with `level` leading dots) as written in `importer`, when `entry` is the script that
  // runs. A framework model wins over the project's own files. Returns NULL for a module that we cannot see.
  const Module *(*import)(Program *program, const Module *entry, const Module *importer, Name name, unsigned level);
  // The module `name` directly inside `package`, or NULL.
  const Module *(*submodule)(Program *program, const Module *package, Name name);
  // The framework model with this dotted name, or NULL.
  const Module *(*model)(Program *program, Name name);
  // The module of an installed package that has no model and is worth reading, or NULL. The function may be NULL.
  const Module *(*installed)(Program *program, Name name);
  // The file of settings at this absolute path. NULL for a front end whose programs load none.
  DataFile (*data)(Program *program, const char *path, DataFormat format);
};
