// Remembers the shapes that were parsed, for all threads and for the life of the process.
// With names and literals masked, most statements have a shape that was seen before, such as `z=z(z,z)`.
#pragma once

#include "python/shape.h"

// The same as shape_parse. The result lives at least as long as `arena`.
Shape shape_cache_parse(Arena *arena, const char *text, uint32_t length);
