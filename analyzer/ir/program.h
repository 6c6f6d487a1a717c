// How the interpreter reaches the other files of a program, without knowing a front end.
#pragma once

#include "ir/ir.h"
#include "source/data_file.h"

// How the habits of a program's language differ from Python's.
typedef struct {
  bool spells_out_training; // it does by hand what a framework would, so any function may train, in many steps
  bool exits_by_calling;    // a failed check ends in a call, of `exit` or of a function that makes one
} Dialect;

typedef enum {
  QUERY_DECORATED, // the definitions with the word `name` in a decorator
  QUERY_SUBCLASS,  // the classes with `name` among their bases
  QUERY_KEYWORD,   // the names that are passed as the argument `name`
  QUERY_METHOD,    // the classes that define the method `name`
  QUERY_CLASS,     // the classes that are called `name`
  QUERY_KINDS,
} QueryKind;

typedef struct {
  QueryKind kind;
  Name name;
  Name defined;    // only what has this name; or NULL
  bool must_train; // only from files that seem to hold a training step
  unsigned most;   // where there are more in all, none is given
} Query;

// A name to read in a module. It is found from the text, so it may prove to be something else.
typedef struct {
  const Module *module;
  Name name;
} Lead;

enum { MOST_LEADS = 6 };

typedef struct {
  Lead items[MOST_LEADS]; // the most typical first
  unsigned count, total;
} Leads;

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
  // Looks through the whole package that `near` is a part of. May be NULL.
  Leads (*search)(Program *program, const Module *near, Query query);
};
