// What Linux and macOS do in different ways.
#pragma once

#include "base/arena.h"

#include <stdio.h>

// The path of the running program, with links resolved; or NULL.
const char *system_program(Arena *arena);
// A path that starts the running program again, if possible even after its file was replaced.
const char *system_program_to_start(Arena *arena);
char **system_environment(void);
// An empty file with no name, for reading and writing, that no child inherits unasked. NULL on failure.
FILE *system_scratch_file(void);
