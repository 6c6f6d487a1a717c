#include "base/arena.h"

#include "base/pages.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef __has_feature
#define __has_feature(feature) 0 // NOLINT(bugprone-reserved-identifier)
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

enum { FIRST_BLOCK = 4096, ALIGNMENT = 8 };

typedef struct Block {
  struct Block *previous;
  size_t size; // with this header
  alignas(ALIGNMENT) char bytes[];
} Block;

struct Arena {
  Block *blocks;
  char *next;
  size_t room, block_size;
};

static void *or_exit(void *memory) {
  if (memory) return memory;
  fputs("ranklint: out of memory\n", stderr);
  _exit(2);
}

void *checked_realloc(void *memory, size_t size) { return or_exit(realloc(memory, size ? size : 1)); }

void *checked_table(size_t size) { return or_exit(pages_new_table(size)); }

static bool is_borrowed(size_t block_size) { return !IS_SANITIZED && block_size == PAGES_BLOCK_SIZE; }
static bool is_huge(size_t block_size) { return !IS_SANITIZED && block_size >= PAGES_HUGE_SIZE; }

Arena *arena_new(void) {
  Arena *arena = checked_realloc(NULL, sizeof(Arena));
  *arena = (Arena){.block_size = FIRST_BLOCK};
  return arena;
}

void arena_free(Arena *arena) {
  if (!arena) return;
  for (Block *block = arena->blocks, *previous; block; block = previous) {
    previous = block->previous;
    if (is_borrowed(block->size))
      pages_return(block);
    else if (is_huge(block->size))
      pages_free_table(block, block->size);
    else
      free(block);
  }
  free(arena);
}

static char *add_block(Arena *arena, size_t room) {
  size_t size = sizeof(Block) + room;
  Block *block = or_exit(is_borrowed(size) ? pages_borrow() : is_huge(size) ? pages_new_table(size) : malloc(size));
  block->previous = arena->blocks;
  block->size = size;
  arena->blocks = block;
  return block->bytes;
}

static void *take(Arena *arena, size_t size) {
  size = size ? (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : ALIGNMENT;
  if (IS_SANITIZED) return add_block(arena, size); // one block each, so that the sanitizer sees every overrun
  if (size > arena->room) {
    if (size > arena->block_size / 4) return add_block(arena, size);
    if (arena->block_size < PAGES_BLOCK_SIZE) arena->block_size *= 2;
    arena->room = arena->block_size - sizeof(Block);
    arena->next = add_block(arena, arena->room);
  }
  char *memory = arena->next;
  arena->next += size;
  arena->room -= size;
  return memory;
}

void *arena_reserve(Arena *arena, size_t size) { return take(arena, size); }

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
