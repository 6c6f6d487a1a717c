// The standard C++ headers take most of a parse, and a unit is parsed several times. So they are parsed once before
// it, without the bodies of their functions, which we never read.
#pragma once

#include "c/parse.h"

// Returns the path of a precompiled header of all that the files include of the standard library, which lasts as long
// as the process; or NULL. `flags` are those of the unit, without any `-include`; every C++ unit has the first
// `common_flags` of them.
const char *precompile_standard_headers(const Parse *parse, CXIndex index, Strings flags, unsigned common_flags);
