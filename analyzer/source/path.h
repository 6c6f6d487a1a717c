// Paths as text. Unless a comment says otherwise they are absolute and normalised: no ".", ".." or repeated "/".
#pragma once

#include "base/arena.h"

#include <stdbool.h>

// Normalises `path`, which if relative starts at `folder`. Symbolic links are not resolved.
const char *path_join(Arena *arena, const char *folder, const char *path);
// NULL for "/".
const char *path_parent(Arena *arena, const char *path);
// The last component; it points into `path`, which may be relative.
const char *path_name(const char *path);

// What follows `folder` and its slash in `path`: "" for the folder itself, NULL for a path outside it.
const char *path_below(const char *folder, const char *path);
// The deepest folder that holds both `folder` and `path`, or is one of them.
const char *path_common(Arena *arena, const char *folder, const char *path);
// The way from `folder` to `path`, with no "./" in front.
const char *path_relative(Arena *arena, const char *folder, const char *path);

// The folder for temporary files, as the user names it: it may be relative.
const char *path_temporary(void);
// Whether `folder` has an entry called `name` on the disk.
bool path_holds(Arena *arena, const char *folder, const char *name);
// Makes the folders above `path` that are missing. On failure returns false and sets `errno`.
bool path_make_parents(Arena *arena, const char *path);
