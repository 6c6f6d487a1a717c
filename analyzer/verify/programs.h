// Finding the programs that `ranklint verify` starts.
#pragma once

#include "base/text.h"

// The running program's folder, or NULL. After `pip install` it also holds that environment's Python and tools.
const char *own_folder(Arena *arena);
// That folder, and then those of the PATH.
Strings program_folders(Arena *arena);
// The program's path in `folder`, or NULL if it is not there.
const char *program_in(Arena *arena, const char *folder, const char *name);
// Its path in the first of program_folders that has it, or NULL.
const char *program_find(Arena *arena, const char *name);

// Appends the parts of `text` between any of the `separators`, and leaves out empty ones.
void append_parts(Arena *arena, Strings *parts, const char *text, const char *separators);
