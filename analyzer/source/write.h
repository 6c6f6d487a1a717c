// Replacing a file's contents so that a failure leaves the old ones whole.
#pragma once

#include "source/file.h"

// Keeps the mode, the owner and all links. Returns the problem, or NULL. It is a problem if the file no longer holds
// `expected`.
const char *file_replace(Arena *arena, const char *path, FileContents expected, FileContents contents);
// Replaces the file in the same way whatever it holds, or makes it.
const char *file_store(Arena *arena, const char *path, FileContents contents);
