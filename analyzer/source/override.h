// A value that takes the place of a setting's default: from `--set NAME=VALUE`, or from a program's command line.
#pragma once

#include "base/text.h"
#include "source/datum.h"

typedef struct {
  const char *typed;  // the name as it was typed
  Name name;          // dotted, with underscores for dashes
  const Datum *value; // has no place if it is from `--set`
} Override;

typedef VECTOR(Override) Overrides;

// Returns false unless the text is NAME=VALUE. The value is a number, a truth value or None if it looks like one.
bool override_parse(Arena *arena, const char *text, Override *override);
// The options of a command line: `--name value`, `--name=value`, `name=value`, and `--flag`, which is true. A value
// with a "$" in it, and a list of several, is unknown.
Overrides overrides_of_words(Arena *arena, Strings words, Place place);
// A copy of the tree with the value at the override's path from the root; or NULL if the tree has nothing there.
// `old` is set to what it had.
const Datum *override_tree(Arena *arena, const Datum *root, const Override *override, const Datum **old);
