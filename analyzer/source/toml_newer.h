// TOML 1.1, for a grammar that knows 1.0.
#pragma once

#include "source/source.h"

// A text of the same length, in which what 1.1 adds is written in a way that 1.0 allows. It is only for parsing: the
// values are to be read from the source.
const char *toml_as_older(Arena *arena, const Source *source);
