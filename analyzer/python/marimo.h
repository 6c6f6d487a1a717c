// marimo's notebooks: Python files in which each cell is a function that takes what it reads and returns what it
// defines.
#pragma once

#include "ir/ir.h"

// The module's body with the cells' own statements in their place, each after the cells that it reads. Any other body
// is returned as it is.
const Node *marimo_flatten(Arena *arena, const Node *body);
