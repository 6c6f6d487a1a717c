// Rewrites a line of an outline as a short text that parses to the same tree.
//
// Comments and spacing go; a name, even a dotted one, becomes `z`, a number `0` and a string `""`. Lowering reads them
// from the source. So there is less to parse, and many lines come out the same.
// A header gets a stand-in body, which makes it a statement of its own.
//
//     elif args.total > limit("steps"):  # why        ->        if z>z(""):0
#pragma once

#include "python/outline.h"

// A longer dotted name is masked only this far.
enum { MOST_DOTTED_PARTS = 6 };

typedef struct {
  char *text;
  Span *origins; // for each byte of `text`, what it stands for in the source
  uint32_t length, capacity;
  bool keeps_dots; // in imports and patterns, a dotted name is no attribute
} Condensed;

// Replaces the text of `out`, which starts as all zeroes. Returns false if the line holds nothing for the parser.
bool condense_line(Condensed *out, const Outline *outline, const Line *line);
// The grammar refuses `x = a, *[b]`, `a[*(b)]` and `except A, B, C`. Adds brackets or drops a star, or returns false.
bool condense_mend(Condensed *out, const Line *line);
void condense_free(Condensed *condensed);
