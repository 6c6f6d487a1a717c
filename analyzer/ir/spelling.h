// A definition written out again from its IR, in the usual layout of Python, for patterns that are given as text. It
// has no comment and no docstring, and of its strings only those that could be names.
#pragma once

#include "ir/ir.h"

// Both lower every function that they meet.
const char *spelling_of_function(Arena *arena, Function *function);
const char *spelling_of_node(Arena *arena, const Node *node);
