// Which files may use code of some others. A package that merely passes a name on does not, and so those who import it
// do only if they take that name.
#pragma once

#include "python/imports.h"

// Both arrays have an item for each of `count` files. `uses` is true at first for the files that are asked about.
void borrowers_mark(Arena *arena, const Loans *loans, bool *uses, unsigned count);
