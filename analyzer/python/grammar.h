// What Python refuses although tree-sitter's grammar accepts it, such as `f(input=x, y)`. An analysis is better off
// reading such code, but a fix must not write it.
#pragma once

#include "source/source.h"

typedef VECTOR(uint32_t) Offsets;

// Where the source breaks Python's grammar, in no order. Of the errors that tree-sitter sees too, only the first.
Offsets python_grammar_faults(Arena *arena, const Source *source);
