// What can be said against some fixes from the edited text alone.
#pragma once

#include "fix/comparison.h"

// Objects to each change that breaks Python's grammar, or drops a comment along with code.
// `reviews` has one item for each of the revision's fixes.
void compare_texts(Arena *arena, const Revision *revision, Review *reviews);
