// Lists of strings, and small questions about a string.
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef VECTOR(const char *) Strings;

// The position of `text` among `count` strings, or -1.
int strings_find(const char *const *strings, unsigned count, const char *text);
bool strings_contain(const Strings *strings, const char *text);
// Appends the parts between the commas in `length` bytes of `text`, trimmed, and leaves out empty ones.
void strings_split(Arena *arena, Strings *strings, const char *text, size_t length);
// The path as it stands in a URI.
const char *percent_encoded(Arena *arena, const char *path);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

// Whether one of the parts, which "|" separates, stands anywhere in the text, in any case. The text may be NULL.
bool text_holds_any(const char *text, const char *parts);

// As memmem, which takes several times as long for a short word. Every byte of a project passes through here.
const char *text_find(const char *text, size_t size, const char *word, size_t length);
