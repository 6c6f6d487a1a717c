// Writing one JSON object as a line of standard output. No library does it, since the runtime must build with nothing
// but a compiler.
#pragma once

// Starts the object, with the field "event". Keys must need no escapes.
void line_start(const char *event);
void line_end(void);

void line_text(const char *key, const char *text);
void line_integer(const char *key, int value);
// JSON has no NaN or infinity, and a run with a bug may well diverge. Those are written as null.
void line_number(const char *key, double value);
void line_numbers(const char *key, const float *values, int count);

// An array or an object within the line: `bracket` opens or closes it. Inside an array, `key` is NULL.
void line_open(const char *key, char bracket);
void line_close(char bracket);
