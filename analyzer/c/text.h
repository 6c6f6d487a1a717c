// What the text of a C, C++ or CUDA file tells without a parse.
#pragma once

#include "base/map.h"
#include "base/text.h"

#include <ctype.h>

static inline bool is_word_byte(char byte) { return isalnum((unsigned char)byte) || byte == '_'; }
size_t word_length(const char *text);
// Skips white space, and the backslashes that continue a line.
const char *skip_blanks(const char *text);
// Whether the text contains one of the words, in any case. They are separated by "|".
bool text_has_any(const char *text, size_t length, const char *words);
// Whether it is one of the words, exactly.
bool text_is_any(const char *text, const char *words);
// Makes each word of the text, interned, a key of the map.
void text_add_words(Arena *arena, Map *words, const char *text);

// A copy with blanks in place of comments and of what stands between quotes, except on #include lines.
// The functions below take such code.
char *text_code(Arena *arena, const char *text);

typedef struct {
  Strings includes;    // as written, without the quotes
  Strings definitions; // the last names of the functions that it defines outside classes
  Strings calls;       // the names that it calls; one may come twice
  Strings macros;      // that it defines
  Strings switches;    // the macros that it tests and whose names say that they turn distribution on
  bool has_main;
} COutline;

// All the strings are interned.
COutline text_outline(Arena *arena, const char *code);

// Turns each `kernel<<<shape>>>(...)` of `text` into the plain C++ `$(shape), kernel(...)`, of the same length.
char *text_without_launches(Arena *arena, const char *text, const char *code);
