// A set of words that may also admit a few others. It saves interning the many words of a text that nobody asks for.
#pragma once

#include "base/hash.h"

#include <stdbool.h>

enum { SIEVE_BITS = 1 << 15 };

// All zeroes is an empty one.
typedef struct {
  uint8_t bits[SIEVE_BITS / 8];
} Sieve;

static inline void sieve_add(Sieve *sieve, const char *word) {
  uint32_t bit = hash_bytes(word, strlen(word)) % SIEVE_BITS;
  sieve->bits[bit / 8] |= 1U << bit % 8;
}

static inline bool sieve_admits(const Sieve *sieve, const char *word, size_t length) {
  uint32_t bit = hash_bytes(word, length) % SIEVE_BITS;
  return sieve->bits[bit / 8] >> bit % 8 & 1;
}
