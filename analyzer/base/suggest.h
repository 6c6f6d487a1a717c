// What the user probably meant to type.
#pragma once

#include "base/arena.h"

// The one of `count` names that is closest to `word`; the first of equals. NULL only when there are no names.
const char *suggest_nearest(const char *word, const char *const *names, unsigned count);

// A whole complaint, as in: unknown rule "x"; did you mean "y"?
const char *suggest_unknown(Arena *arena, const char *kind, const char *word, const char *const *names, unsigned count);
