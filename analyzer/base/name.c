#include "base/name.h"

#include "base/arena.h"
#include "base/hash.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { BUCKETS = 1 << 17 };

typedef struct Entry {
  const struct Entry *next;
  uint32_t hash, length;
  char text[];
} Entry;

// Entries are only ever added at the head of a chain, so readers need no lock.
static _Atomic(const Entry *) buckets[BUCKETS];
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static Arena *storage;
static atomic_size_t stored_bytes;

static Name find(const Entry *entry, uint32_t hash, const char *text, size_t length) {
  for (; entry; entry = entry->next)
    if (entry->hash == hash && entry->length == length && memcmp(entry->text, text, length) == 0) return entry->text;
  return NULL;
}

Name name_intern(const char *text, size_t length) {
  uint32_t hash = hash_bytes(text, length);
  _Atomic(const Entry *) *bucket = &buckets[hash % BUCKETS];
  Name name = find(atomic_load(bucket), hash, text, length);
  if (name) return name;

  pthread_mutex_lock(&adding);
  name = find(atomic_load(bucket), hash, text, length);
  if (!name) {
    if (!storage) storage = arena_new();
    Entry *entry = arena_alloc(storage, sizeof(Entry) + length + 1);
    atomic_fetch_add(&stored_bytes, sizeof(Entry) + length + 1);
    *entry = (Entry){.next = atomic_load(bucket), .hash = hash, .length = (uint32_t)length};
    memcpy(entry->text, text, length);
    atomic_store(bucket, entry);
    name = entry->text;
  }
  pthread_mutex_unlock(&adding);
  return name;
}

Name name_of(const char *text) { return name_intern(text, strlen(text)); }

size_t names_size(void) { return atomic_load(&stored_bytes); }

void names_forget(void) {
  for (size_t i = 0; i < BUCKETS; i++) atomic_store(&buckets[i], NULL);
  arena_free(storage);
  storage = NULL;
  atomic_store(&stored_bytes, 0);
}
