#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_BLOCK = 4096, LARGEST_BLOCK = 64 * 1024, ALIGNMENT = 8 };

typedef struct Block {
  struct Block *previous;
  alignas(ALIGNMENT) char bytes[];
} Block;

struct Arena {
  Block *blocks;
  char *next;
  size_t room, block_size;
};

void *checked_realloc(void *memory, size_t size) {
  void *result = realloc(memory, size ? size : 1);
  if (result) return result;
  fputs("ranklint: out of memory\n", stderr);
  _exit(2);
}

Arena *arena_new(void) {
  Arena *arena = checked_realloc(NULL, sizeof(Arena));
  *arena = (Arena){.block_size = FIRST_BLOCK};
  return arena;
}

void arena_free(Arena *arena) {
  if (!arena) return;
  for (Block *block = arena->blocks, *previous; block; block = previous) {
    previous = block->previous;
    free(block);
  }
  free(arena);
}

static char *add_block(Arena *arena, size_t size) {
  Block *block = checked_realloc(NULL, sizeof(Block) + size);
  block->previous = arena->blocks;
  arena->blocks = block;
  return block->bytes;
}

static void *take(Arena *arena, size_t size) {
  size = size ? (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : ALIGNMENT;
#ifdef __SANITIZE_ADDRESS__
  return add_block(arena, size); // one block each, so that the sanitizer sees every overrun
#else
  if (size > arena->room) {
    if (size > arena->block_size / 4) return add_block(arena, size);
    if (arena->block_size < LARGEST_BLOCK) arena->block_size *= 2;
    arena->next = add_block(arena, arena->block_size);
    arena->room = arena->block_size;
  }
  char *memory = arena->next;
  arena->next += size;
  arena->room -= size;
  return memory;
#endif
}

void *arena_alloc(Arena *arena, size_t size) { return memset(take(arena, size), 0, size); }

void *arena_copy(Arena *arena, const void *data, size_t size) {
  void *copy = take(arena, size);
  return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
  char *copy = take(arena, length + 1);
  if (length) memcpy(copy, text, length);
  copy[length] = '\0';
  return copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = take(arena, size);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

void *arena_grow(Arena *arena, const void *items, unsigned *capacity, size_t item_size) {
  unsigned used = *capacity;
  *capacity = used ? used * 2 : 4;
  void *grown = take(arena, *capacity * item_size);
  return used ? memcpy(grown, items, used * item_size) : grown;
}
