// The last resort for a type that no stand-in can mend, such as `Grid<float, 2>::iterator`: it is overwritten with the
// type that stands for anything. Otherwise libclang would drop the whole function that takes it, and each call of that.
#pragma once

#include "c/parse.h"

// Returns whether the error at `offset` is about a type, and `file->text` has changed. All offsets stay as they are.
bool erase_type(Arena *arena, ParsedFile *file, const char *message, uint32_t offset);
