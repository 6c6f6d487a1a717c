// A fast hash of bytes, for tables in memory. It differs between machines, so it must never be stored.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t hash_bytes(const char *bytes, size_t size) {
  const uint64_t odd = 0x9E3779B97F4A7C15U;
  uint64_t hash = size, word = 0;
  if (size >= sizeof word) {
    for (size_t at = 0; at + sizeof word < size; at += sizeof word) {
      memcpy(&word, bytes + at, sizeof word);
      hash = (hash ^ word) * odd;
      hash ^= hash >> 32;
    }
    memcpy(&word, bytes + size - sizeof word, sizeof word);
  } else if (size >= sizeof(uint32_t)) {
    uint32_t first, last;
    memcpy(&first, bytes, sizeof first);
    memcpy(&last, bytes + size - sizeof last, sizeof last);
    word = (uint64_t)first << 32 | last;
  } else if (size) {
    word = (uint64_t)(uint8_t)bytes[0] << 24 | (uint64_t)(uint8_t)bytes[size / 2] << 16 |
           (uint64_t)(uint8_t)bytes[size - 1] << 8;
  }
  hash = (hash ^ word) * odd;
  return (uint32_t)(((hash ^ hash >> 32) * odd) >> 32);
}
