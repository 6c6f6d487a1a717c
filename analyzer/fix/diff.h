// Unified diffs.
#pragma once

#include "source/file.h"

#include <stdbool.h>
#include <stdio.h>

// Writes the bytes as they are, so that `patch` applies them; on a terminal, control characters are spelled out.
void diff_write(Arena *arena, FILE *out, const char *path, FileContents before, FileContents after, bool has_color);
