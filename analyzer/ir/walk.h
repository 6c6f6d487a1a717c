// Questions about the IR that need no run. They see no comment and no docstring.
#pragma once

#include "base/map.h"
#include "ir/ir.h"

typedef bool (*NodeTest)(const Node *node, void *context);

// Whether `test` holds for a child, asked in the order of the source. The body of a function is no child.
bool node_any_child(const Node *node, NodeTest test, void *context);
// The name of a variable, a member, a keyword or a named constant, or a string that could be a name; else NULL.
Name node_name(const Node *node);

// Whether some `return` of the function has a value.
bool function_returns_value(Function *function);
// The names that a function in the module declares `global`, each with such a declaration.
Map *module_globals(Arena *arena, const Module *module);
