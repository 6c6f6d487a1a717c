#include "base/map.h"

#include <stdint.h>

enum { SCANNED_ENTRIES = 8 }; // most maps are this small, and need no index

static unsigned *index_cell(const Map *map, const void *key) {
  unsigned mask = map->index_size - 1;
  unsigned at = (unsigned)(((uint64_t)(uintptr_t)key * 0x9E3779B97F4A7C15U) >> 32) & mask;
  while (map->index[at] && map->entries.items[map->index[at] - 1].key != key) at = (at + 1) & mask;
  return &map->index[at];
}

// The key's position, counted from 1; or 0.
static unsigned find(const Map *map, const void *key) {
  if (map->index) return *index_cell(map, key);
  for (unsigned i = 0; i < map->entries.count; i++)
    if (map->entries.items[i].key == key) return i + 1;
  return 0;
}

void *map_get(const Map *map, const void *key) {
  unsigned position = find(map, key);
  return position ? map->entries.items[position - 1].value : NULL;
}

void map_put(Arena *arena, Map *map, const void *key, void *value) {
  unsigned position = find(map, key);
  if (position) {
    map->entries.items[position - 1].value = value;
    return;
  }
  PUSH(arena, map->entries, ((MapEntry){key, value}));
  unsigned count = map->entries.count;
  if (count <= SCANNED_ENTRIES) return;
  if (count * 2 <= map->index_size) {
    *index_cell(map, key) = count;
    return;
  }
  map->index_size = map->index_size ? map->index_size * 4 : SCANNED_ENTRIES * 8;
  map->index = NEW_ARRAY(arena, unsigned, map->index_size);
  for (unsigned i = 0; i < count; i++) *index_cell(map, map->entries.items[i].key) = i + 1;
}
