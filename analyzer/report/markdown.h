// Writing users' text into Markdown so that it stays text.
#pragma once

#include "base/arena.h"

// A code span that shows this text on one line, also in a table's cell. In one, GitHub and GitLab make no link,
// mention, emoji or formula.
const char *markdown_code(Arena *arena, const char *text);
