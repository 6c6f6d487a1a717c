// Finding the source files of a project.
#pragma once

#include "source/globs.h"

// A source file; or with a `problem`, a folder that could not be listed.
typedef struct {
  const char *path, *problem;
} Found;

typedef VECTOR(Found) FoundList;

bool is_python_path(const char *path);
// C, C++ or CUDA, headers included.
bool is_c_path(const char *path);
bool is_c_header_path(const char *path);

// Appends what lies below `folder`, nearest first and otherwise by name, and stops after `most_folders`. Leaves out
// what `excludes` or a .gitignore names, virtual environments and tools' folders. Links to folders are not followed.
// Returns whether it came to the end.
bool discover_files(Arena *arena, const char *folder, const Globs *excludes, unsigned most_folders, FoundList *found);
// The same for the files whose names pass a test, in place of source files.
bool discover_matching(Arena *arena, const char *folder, const Globs *excludes, unsigned most_folders,
                       bool (*is_wanted)(const char *name), FoundList *found);

// Whether a folder between `top` and `path` is an environment or a tool's, which discover_files leaves out.
bool discover_skips(Arena *arena, const char *top, const char *path);

// The nearest folder from `folder` upwards that marks the top of a project, or NULL.
const char *discover_project(Arena *arena, const char *folder);
