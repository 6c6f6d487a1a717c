// Bytes that stand in for files on disk, for the whole process. Change them only while nothing is being analysed.
#pragma once

#include "source/file.h"

// Keeps both pointers. Contents with no data take the overlay away.
void overlay_set(const char *path, FileContents contents);
// A copy of the overlay for `path`, with no data where there is none.
FileContents overlay_read(Arena *arena, const char *path);
// The overlay itself, which the caller must not change.
FileContents overlay_peek(const char *path);
