// Which of a project's files a file may import, guessed from the text of its import lines.
// The guess errs towards too many: it only picks entry points, and the front end resolves imports exactly.
#pragma once

#include "source/source.h"

typedef struct ImportIndex ImportIndex;
typedef VECTOR(unsigned) FileNumbers;

// A file's number is its position in `paths`. The index lives in `arena`.
ImportIndex *import_index_new(Arena *arena, const char *const *paths, unsigned count);

// The files that `source` may import; one may come twice. Safe to call from any thread.
FileNumbers import_index_scan(const ImportIndex *index, Arena *arena, const Source *source);
