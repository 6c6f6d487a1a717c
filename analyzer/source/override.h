// `--set NAME=VALUE`: a value that takes the place of a setting's default.
#pragma once

#include "source/datum.h"

typedef struct {
  const char *typed;  // the name as it was typed
  Name name;          // dotted, with underscores for dashes
  const Datum *value; // has no place
} Override;

typedef VECTOR(Override) Overrides;

// Returns false unless the text is NAME=VALUE. The value is a number, a truth value or None if it looks like one.
bool override_parse(Arena *arena, const char *text, Override *override);
// A copy of the tree with the value at the override's path from the root; or NULL if the tree has nothing there.
// `old` is set to what it had.
const Datum *override_tree(Arena *arena, const Datum *root, const Override *override, const Datum **old);
