// Just enough of Python's lexer to tell code from strings and comments.
#pragma once

#include "source/source.h"

// The end of the string, the comment or the backslash pair that starts at `offset`; for any other byte, `offset` + 1.
// A comment ends before its line end, and so does a one-line string that is never closed.
uint32_t lexical_skip(const Source *source, uint32_t offset);
