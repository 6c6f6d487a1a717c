// Stepping through source in a way that tells code from strings and comments.
#pragma once

#include "source/source.h"

// The end of the string, the comment or the line continuation that starts at `offset`; for any other byte,
// `offset` + 1. A comment ends before its line end, and so does a string that is never closed.
uint32_t token_end(const Source *source, uint32_t offset);
bool token_is_comment(const Source *source, uint32_t offset);
