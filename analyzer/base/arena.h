// Memory that is freed all at once. An arena belongs to one thread at a time.
#pragma once

#include <stddef.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);

// Returns zeroed memory. Like every allocator here, it ends the process with exit code 2 when none is left.
void *arena_alloc(Arena *arena, size_t size);
// The same without the zeroes.
void *arena_reserve(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);
// Copies `length` bytes and adds a terminator.
char *arena_string(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

// `realloc` that never fails, for memory that outlives or outgrows an arena.
void *checked_realloc(void *memory, size_t size);
// The same for pages_new_table.
void *checked_table(size_t size);

#define NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// A growable array in an arena; all zeroes is an empty one.
#define VECTOR(type)                                                                                                   \
  struct {                                                                                                             \
    type *items; /* NOLINT(bugprone-macro-parentheses) */                                                              \
    unsigned count, capacity;                                                                                          \
  }

// Appends `item`, which must not itself change the vector.
#define PUSH(arena, vector, item)                                                                                      \
  do {                                                                                                                 \
    if ((vector).count == (vector).capacity)                                                                           \
      (vector).items = arena_grow(arena, (vector).items, &(vector).capacity, sizeof(__typeof__(*(vector).items)));     \
    (vector).items[(vector).count] = (item);                                                                           \
    (vector).count++;                                                                                                  \
  } while (0)

// Returns a copy of a full array with twice the room.
void *arena_grow(Arena *arena, const void *items, unsigned *capacity, size_t item_size);
