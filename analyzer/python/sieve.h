// A set of words that may also admit a few others. It saves interning the many words of a text that nobody asks for.
#pragma once

#include "base/hash.h"

#include <stdbool.h>

// A word, by its hash. It is never 0.
typedef uint32_t WordKey;

static inline WordKey word_key(const char *word, size_t length) { return hash_bytes(word, length) | 1U << 31; }

enum { SIEVE_BITS = 1 << 15 };

// All zeroes is an empty one.
typedef struct {
  uint8_t bits[SIEVE_BITS / 8];
} Sieve;

static inline void sieve_add(Sieve *sieve, WordKey key) { sieve->bits[key % SIEVE_BITS / 8] |= 1U << key % 8; }
static inline bool sieve_admits(const Sieve *sieve, WordKey key) {
  return sieve->bits[key % SIEVE_BITS / 8] >> key % 8 & 1;
}
