// Lists of patterns in the syntax of .gitignore, which `exclude` uses too.
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef struct Globs Globs;

// An empty list. Its patterns that hold a slash start at `folder`; the others match a name anywhere.
// `outer`, which may be NULL, decides where none of them matches.
Globs *globs_new(Arena *arena, const char *folder, const Globs *outer);
// Adds each line of `text`. A later pattern wins over an earlier one.
void globs_add(Arena *arena, Globs *globs, const char *text);

// Adds one pattern as a user writes it in a setting or a flag, where it may start with "./" or be absolute.
void globs_add_pattern(Arena *arena, Globs *globs, const char *pattern);

// Whether the absolute `path` itself is left out; the folders above it are not tested. `globs` may be NULL.
bool globs_exclude(const Globs *globs, const char *path, bool is_folder);
// Whether `path`, or a folder between `top` and it, is left out.
bool globs_cover(const Globs *globs, const char *top, const char *path);
