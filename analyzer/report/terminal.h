// Writing users' text so that it stays text: it can neither steer a terminal nor forge a line of output.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

// Writes `length` bytes, with control characters, changes of direction and malformed UTF-8 spelled out, as in "\x1b",
// and a tab as four spaces. Returns the number of columns that they take. `out` may be NULL, only to measure.
unsigned terminal_write(FILE *out, const char *text, size_t length);

// Formats, writes the whole result as terminal_write does, and ends the line.
void terminal_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Writes as terminal_write does, but each byte that is in `specials` as the escape at the same position.
void terminal_write_escaped(FILE *out, const char *text, const char *specials, const char *const *escapes);

// Whether `out` is a terminal that can show colour and redraw a line.
bool terminal_is_capable(FILE *out);

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_RED, STYLE_GREEN, STYLE_YELLOW, STYLE_BLUE, STYLE_CYAN } Style;

// Sets the style of what follows, if `has_color`.
void terminal_style(FILE *out, bool has_color, Style style);
