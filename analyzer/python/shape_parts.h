// Puts a shape together from smaller ones. Long statements are nearly all distinct, but their arguments are not:
//
//     z=z(z[0],z=z+0)        is made of        z=z()    z(z[0])    z(z=z+0)
#pragma once

#include "python/shape.h"

// A condensed statement, of which only the brackets from `first_bracket` on may be taken apart.
typedef struct {
  const char *text;
  uint32_t length, first_bracket;
} ShapeText;

// What shape_parse would give, with `parse` for the parts. It has no nodes if there are no parts, or one has an error.
Shape shape_from_parts(Arena *arena, ShapeText statement, Shape (*parse)(Arena *arena, ShapeText part));
