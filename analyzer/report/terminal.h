// Writing users' text so that it stays text: it can neither steer a terminal nor forge a line of output.
#pragma once

#include <stddef.h>
#include <stdio.h>

// Writes `length` bytes, with control characters, changes of direction and malformed UTF-8 spelled out, as in "\x1b",
// and a tab as four spaces. Returns the number of columns that they take. `out` may be NULL, only to measure.
unsigned terminal_write(FILE *out, const char *text, size_t length);

// Formats, writes the whole result as terminal_write does, and ends the line.
void terminal_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
