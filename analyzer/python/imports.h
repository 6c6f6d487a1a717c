// Which of a project's files a file may import, guessed from the text of its import lines.
// The guess errs towards too many: it only picks entry points, and the front end resolves imports exactly.
#pragma once

#include "python/sieve.h"
#include "source/source.h"

typedef struct ImportIndex ImportIndex;
typedef VECTOR(unsigned) FileNumbers;

// A name that a file takes from another.
typedef struct {
  unsigned lender;
  WordKey name;      // 0 for the module itself, or for all its names
  WordKey passed_as; // where a package only passes it on, under this name; else 0
} Loan;

typedef VECTOR(Loan) Loans;

typedef struct {
  FileNumbers files; // one may come twice
  Loans loans;       // none from a file that the model of its package hides
} Imports;

// Says which packages have a model. It is called from any thread.
typedef struct {
  bool (*has_model)(void *context, const char *package);
  void *context;
} Models;

// A file's number is its position in `paths`. The index lives in `arena`.
ImportIndex *import_index_new(Arena *arena, const char *const *paths, unsigned count, Models models);

// These are safe to call from any thread.
Imports import_index_scan(const ImportIndex *index, Arena *arena, const Source *source);
// The lenders of the registries that the file adds to, or else of the classes that it derives from.
FileNumbers imports_hosts(Arena *arena, const Source *source, Loans loans, bool of_bases);
