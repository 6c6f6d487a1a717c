// Rewrites the lines of an outline as the shortest text that parses to the same tree.
//
// The parser pays for every byte, so comments and spacing go, each name becomes one letter and each string loses its
// content; lowering reads them from the source. A header gets a stand-in body, which makes it a statement of its own.
//
//     elif total > limit("steps"):  # why        ->        if z>z(""):0
#pragma once

#include "python/outline.h"

typedef struct {
  char *text;
  Span *origins; // for each byte of `text`, what it stands for in the source
  uint32_t length, capacity;
} Condensed;

// Whether the line holds anything for the parser.
bool condense_is_needed(const Line *line);
// Appends the line as one statement. All zeroes is an empty Condensed.
void condense_line(Condensed *out, const Outline *outline, const Line *line);
void condense_free(Condensed *condensed);
