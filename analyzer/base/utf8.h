// Reading and writing UTF-8.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Jansson has a function of this name, which clashes with ours where it is linked in.
#define utf8_encode ranklint_utf8_encode

// Decodes the first of `size` > 0 bytes' characters and returns its length in bytes, or 0 where it is malformed.
unsigned utf8_decode(const char *text, size_t size, uint32_t *character);
// Writes at most four bytes, and returns how many.
unsigned utf8_encode(uint32_t character, char *out);
// The length of the longest prefix that is well formed.
size_t utf8_valid_length(const char *text, size_t size);

static inline bool utf8_continues(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }
