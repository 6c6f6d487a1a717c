// Our own regular expressions, over bytes, compiled to machine code by PCRE2. `^` and `$` match at every line.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Regex Regex;

// A pattern that does not compile is a fault of the build, and ends the process with exit code 2.
Regex *regex_new(const char *pattern);
void regex_free(Regex *regex);

// Whether the pattern matches anywhere in the text, which need have no terminator. Safe to call from any thread.
bool regex_search(const Regex *regex, const char *text, size_t length);
