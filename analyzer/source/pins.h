// The versions of frameworks that a project's lock and requirements files pin.
#pragma once

#include "source/settings.h"

// Adds a version for each of `frameworks` that has none in the settings, from the nearest folder between `folder` and
// `top` that pins its first two numbers. A lock file wins over requirements. A framework that is pinned to two versions
// gets none, and a file that cannot be read says nothing.
void pins_complete(Arena *arena, const char *folder, const char *top, const Strings *frameworks, Settings *settings);
