#include "python/parser_heap.h"

#include "base/arena.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tree_sitter/api.h>

enum { GRAIN = 16, SMALL_CLASSES = 32, CLASSES = SMALL_CLASSES + 64, CHUNK_SIZE = 1 << 20 };

// Stands before each allocation.
typedef union Header {
  size_t size_class;
  union Header *next_free;
} Header;

typedef struct Chunk {
  struct Chunk *previous;
} Chunk;

typedef struct {
  bool is_active;
  char *next;
  size_t room;
  Chunk *overflow;
  Header *free_lists[CLASSES];
} Heap;

static _Thread_local Heap heap;
// Each thread keeps its first chunk, whose pages are then mapped and warm for the next parse.
static pthread_key_t first_chunk;

// Small classes step by the grain, and the others double.
static size_t class_size(size_t size_class) {
  return size_class <= SMALL_CLASSES ? size_class * GRAIN
                                     : (size_t)SMALL_CLASSES * GRAIN << (size_class - SMALL_CLASSES);
}

static size_t class_of(size_t size) {
  size += sizeof(Header);
  if (size <= class_size(SMALL_CLASSES)) return (size + GRAIN - 1) / GRAIN;
  size_t size_class = SMALL_CLASSES;
  while (class_size(size_class) < size) size_class++;
  return size_class;
}

static Header *carve(size_t size) {
  if (size > heap.room) {
    heap.room = size > CHUNK_SIZE ? size : CHUNK_SIZE;
    Chunk *chunk = checked_realloc(NULL, sizeof(Chunk) + heap.room);
    chunk->previous = heap.overflow;
    heap.overflow = chunk;
    heap.next = (char *)(chunk + 1);
  }
  Header *header = (Header *)heap.next;
  heap.next += size;
  heap.room -= size;
  return header;
}

static void *heap_malloc(size_t size) {
  if (!heap.is_active) return checked_realloc(NULL, size);
  size_t size_class = class_of(size);
  Header *header = heap.free_lists[size_class];
  if (header)
    heap.free_lists[size_class] = header->next_free;
  else
    header = carve(class_size(size_class));
  header->size_class = size_class;
  return header + 1;
}

static void heap_free(void *memory) {
  if (!heap.is_active || !memory) {
    free(memory);
    return;
  }
  Header *header = (Header *)memory - 1, **list = &heap.free_lists[header->size_class];
  header->next_free = *list;
  *list = header;
}

static void *heap_calloc(size_t count, size_t size) { return memset(heap_malloc(count * size), 0, count * size); }

static void *heap_realloc(void *memory, size_t size) {
  if (!heap.is_active) return checked_realloc(memory, size);
  if (!memory) return heap_malloc(size);
  size_t room = class_size(((Header *)memory - 1)->size_class) - sizeof(Header);
  if (size <= room) return memory;
  void *grown = memcpy(heap_malloc(size), memory, room);
  heap_free(memory);
  return grown;
}

void parser_heap_install(void) {
  pthread_key_create(&first_chunk, free);
  ts_set_allocator(heap_malloc, heap_calloc, heap_realloc, heap_free);
}

void parser_heap_begin(void) {
  char *chunk = pthread_getspecific(first_chunk);
  if (!chunk) {
    chunk = checked_realloc(NULL, CHUNK_SIZE);
    pthread_setspecific(first_chunk, chunk);
  }
  heap = (Heap){.is_active = true, .next = chunk, .room = CHUNK_SIZE};
}

void parser_heap_end(void) {
  for (Chunk *chunk = heap.overflow, *previous; chunk; chunk = previous) {
    previous = chunk->previous;
    free(chunk);
  }
  heap.is_active = false;
}
