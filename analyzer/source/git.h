// Reading an older commit, and what is tracked. Only Git's object store and index are asked, so none of a repository's
// hooks, filters or monitors run, and nothing is fetched.
#pragma once

#include "base/text.h"

// The nearest folder from `folder` upwards that has a `.git`, or NULL.
const char *git_root(Arena *arena, const char *folder);

// Where the repository at `root` keeps what its worktrees share, such as `info/exclude`.
const char *git_common_folder(Arena *arena, const char *root);
// The files in the index that are among these files and folders, all as absolute paths. None where Git cannot tell.
Strings git_tracked(Arena *arena, const char *root, Strings paths);

// Both of these return the problem, or NULL.

// Finds the commit at which HEAD left `ref`. A problem says what to fetch.
const char *git_fork_point(Arena *arena, const char *root, const char *ref, const char **commit);

// Writes the commit's source files, and those in `also`, whose paths start at the root, into the empty `folder`.
// A submodule gets links to the files that it has now.
const char *git_export(Arena *arena, const char *root, const char *commit, const Strings *also, const char *folder);
