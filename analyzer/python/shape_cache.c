#include "python/shape_cache.h"

#include "base/hash.h"
#include "python/shape_parts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { BUCKETS = 1 << 15, MOST_BYTES = 32 << 20 };

typedef struct Entry {
  const struct Entry *next;
  const char *text;
  uint32_t hash, length;
  Shape shape;
} Entry;

// Entries are only ever added at the head of a chain, so readers need no lock. A race may add one twice.
static _Atomic(const Entry *) buckets[BUCKETS];
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static Arena *storage;
static size_t stored_bytes;

static void remember(Entry entry) {
  size_t node_bytes = entry.shape.count * sizeof(ShapeNode), size = sizeof(Entry) + entry.length + node_bytes;
  pthread_mutex_lock(&adding);
  if (stored_bytes + size <= MOST_BYTES) {
    if (!storage) storage = arena_new();
    stored_bytes += size;
    entry.next = atomic_load(&buckets[entry.hash % BUCKETS]);
    entry.text = arena_copy(storage, entry.text, entry.length);
    entry.shape.nodes = arena_copy(storage, entry.shape.nodes, node_bytes);
    atomic_store(&buckets[entry.hash % BUCKETS], arena_copy(storage, &entry, sizeof entry));
  }
  pthread_mutex_unlock(&adding);
}

static Shape find_or_parse(Arena *arena, ShapeText statement) {
  const char *text = statement.text;
  uint32_t length = statement.length, hash = hash_bytes(text, length);
  for (const Entry *entry = atomic_load(&buckets[hash % BUCKETS]); entry; entry = entry->next)
    if (entry->hash == hash && entry->length == length && memcmp(entry->text, text, length) == 0) return entry->shape;
  Shape shape = shape_from_parts(arena, statement, find_or_parse);
  if (!shape.count) shape = shape_parse(arena, text, length);
  remember((Entry){.text = text, .hash = hash, .length = length, .shape = shape});
  return shape;
}

Shape shape_cache_parse(Arena *arena, const char *text, uint32_t length) {
  return find_or_parse(arena, (ShapeText){.text = text, .length = length});
}
