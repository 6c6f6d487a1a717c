// A map from pointers (often names) to pointers, in an arena. All zeroes is an empty map.
#pragma once

#include "base/arena.h"

typedef struct {
  const void *key;
  void *value;
} MapEntry;

// `entries.items` is in order of insertion, so that walking a map never depends on addresses.
typedef struct {
  VECTOR(MapEntry) entries;
  unsigned *index, index_size;
} Map;

// Returns NULL for a key that is absent.
void *map_get(const Map *map, const void *key);
void map_put(Arena *arena, Map *map, const void *key, void *value);
