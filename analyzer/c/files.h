// The C, C++ and CUDA files of a run, and how they hang together, as far as their text tells.
#pragma once

#include "base/map.h"
#include "c/text.h"
#include "source/source.h"

typedef struct CFile CFile;
typedef VECTOR(CFile *) CFiles;

struct CFile {
  const Source *source;
  Arena *arena;
  const char *code;
  COutline outline;
  bool has_trigger, is_header;
  bool is_included; // by another of the files
};

typedef struct {
  Arena *arena;
  CFiles all;
  Map by_name;     // CFiles, by the last part of the path
  Map definitions; // CFiles, by the names of the functions that they define
} CFileSet;

// Outlines the files in `set->all`, whose `source` and `has_trigger` must be set. The other functions come after it,
// and are safe to call from any thread.
void c_files_index(CFileSet *set);
void c_files_free(CFileSet *set);

// `file` and all that it includes, however indirectly. Adds to `folders` those in which a compiler must look for them;
// the ones that are in it already are preferred.
CFiles c_files_included(const CFileSet *set, Arena *arena, CFile *file, Strings *folders);
// The files that may define the function and have no `main` of their own, nearest to `from` first, and then to
// `program`.
CFiles c_files_defining(const CFileSet *set, Arena *arena, const char *function, const CFile *from,
                        const CFile *program);
// `program` and the files whose functions it calls, however indirectly.
CFiles c_files_called(const CFileSet *set, Arena *arena, CFile *program);
// The files to run: those with a trigger word in them or in a header of theirs, and programs that call into those.
// Those with no `main` count only `with_libraries`.
CFiles c_files_entries(const CFileSet *set, Arena *arena, bool with_libraries);
