// Which of a project's files a file may import, guessed from the text of its import lines.
// The guess errs towards too many: it only picks entry points, and the front end resolves imports exactly.
#pragma once

#include "source/source.h"

typedef struct ImportIndex ImportIndex;

typedef struct {
  unsigned number;
  bool is_hidden; // by the model of its package, so the import does not lead there
} ImportedFile;

typedef VECTOR(ImportedFile) ImportedFiles;

// Says which packages have a model. It is called from any thread.
typedef struct {
  bool (*has_model)(void *context, const char *package);
  void *context;
} Models;

// A file's number is its position in `paths`. The index lives in `arena`.
ImportIndex *import_index_new(Arena *arena, const char *const *paths, unsigned count, Models models);

// The files that `source` may import; one may come twice. Safe to call from any thread.
ImportedFiles import_index_scan(const ImportIndex *index, Arena *arena, const Source *source);
