// Telling from its text alone whether source can hold training code, so that most files need no parse.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Prefilter Prefilter;

// Compiles the patterns of an embedded file, such as frameworks/triggers.txt.
Prefilter *prefilter_new(const char *path);
// Also matches a file that imports this package, whose name is made of letters, digits and "_".
void prefilter_add_import(Prefilter *prefilter, const char *package);
// The pattern must outlive the prefilter.
void prefilter_add_pattern(Prefilter *prefilter, const char *pattern);
void prefilter_free(Prefilter *prefilter);

// Takes a Prefilter, untyped so that it can serve as a callback. Safe to call from any thread.
bool prefilter_matches(const void *prefilter, const char *text, size_t length);
