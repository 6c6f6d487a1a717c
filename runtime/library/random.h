// Random numbers as pure functions of their keys, so that every rank and every device draws the same ones.
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define ON_ANY_DEVICE static inline __host__ __device__
#else
#define ON_ANY_DEVICE static inline
#endif

typedef enum { STREAM_FEATURES, STREAM_TASK, STREAM_WEIGHTS, STREAM_DROPOUT, STREAM_ORDER } RandomStream;

// SplitMix64's mixing function.
ON_ANY_DEVICE uint64_t random_mix(uint64_t bits) {
  bits += 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31);
}

ON_ANY_DEVICE uint64_t random_bits(RandomStream stream, uint64_t seed, uint64_t position) {
  return random_mix(random_mix(random_mix(stream) ^ seed) ^ position);
}

// In [0, 1).
ON_ANY_DEVICE float random_uniform(RandomStream stream, uint64_t seed, uint64_t position) {
  return (float)(random_bits(stream, seed, position) >> 40) / (float)(1 << 24);
}

// In [-1, 1).
ON_ANY_DEVICE float random_signed(RandomStream stream, uint64_t seed, uint64_t position) {
  return 2 * random_uniform(stream, seed, position) - 1;
}
