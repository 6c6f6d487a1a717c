// What every unit test needs: cmocka, an arena, and random numbers that are the same in every run.
#pragma once

#include "base/arena.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static inline int open_arena(void **state) {
  *state = arena_new();
  return 0;
}

static inline int close_arena(void **state) {
  arena_free(*state);
  return 0;
}

// A test whose `*state` is a fresh arena.
#define ARENA_TEST(test) cmocka_unit_test_setup_teardown(test, open_arena, close_arena)

static inline unsigned random_below(unsigned limit) {
  static uint64_t seed = 1;
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)(seed >> 33) % limit;
}

// Up to `most` of `pieces`, one after another.
static inline const char *random_text(Arena *arena, const char *const *pieces, unsigned count, unsigned most) {
  const char *text = "";
  for (unsigned left = random_below(most + 1); left; left--)
    text = arena_format(arena, "%s%s", text, pieces[random_below(count)]);
  return text;
}
