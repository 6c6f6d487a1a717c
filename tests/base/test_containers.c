#include "base/map.h"
#include "base/name.h"
#include "base/text.h"
#include "tests/support.h"

static void allocations_are_zeroed_aligned_and_apart(void **state) {
  enum { COUNT = 300 };
  unsigned char *blocks[COUNT];
  size_t sizes[COUNT];
  for (unsigned i = 0; i < COUNT; i++) {
    sizes[i] = 1 + random_below(i % 50 ? 100 : 100000);
    blocks[i] = arena_alloc(*state, sizes[i]);
    assert_int_equal((uintptr_t)blocks[i] % sizeof(void *), 0);
    assert_int_equal(blocks[i][0] | blocks[i][sizes[i] - 1], 0);
    memset(blocks[i], (int)(i % 256), sizes[i]);
  }
  for (unsigned i = 0; i < COUNT; i++) {
    assert_int_equal(blocks[i][0], i % 256);
    assert_int_equal(blocks[i][sizes[i] - 1], i % 256);
  }
}

static void a_map_agrees_with_an_array(void **state) {
  enum { KEYS = 700 };
  static char keys[KEYS];
  void *expected[KEYS] = {0};
  VECTOR(const void *) order = {0};
  Map map = {0};
  for (unsigned step = 0; step < 3000; step++) {
    unsigned key = random_below(KEYS), probe = random_below(KEYS);
    if (!expected[key]) PUSH(*state, order, &keys[key]);
    expected[key] = &keys[random_below(KEYS)];
    map_put(*state, &map, &keys[key], expected[key]);
    assert_ptr_equal(map_get(&map, &keys[probe]), expected[probe]);
  }
  assert_int_equal(map.entries.count, order.count);
  for (unsigned i = 0; i < order.count; i++) assert_ptr_equal(map.entries.items[i].key, order.items[i]);
}

static void equal_text_gives_one_name(void **state) {
  assert_ptr_equal(name_of("loss"), name_of(arena_format(*state, "lo%s", "ss")));
  assert_ptr_equal(name_of("loss"), name_intern("losses", 4));
  assert_ptr_not_equal(name_of("loss"), name_of("losses"));
}

static void lists_split_at_commas(void **state) {
  Strings parts = {0};
  const char *text = " a-b ,, c,d]e";
  strings_split(*state, &parts, text, strcspn(text, "]"));
  assert_int_equal(parts.count, 3);
  assert_string_equal(parts.items[0], "a-b");
  assert_string_equal(parts.items[1], "c");
  assert_string_equal(parts.items[2], "d");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(allocations_are_zeroed_aligned_and_apart),
      ARENA_TEST(a_map_agrees_with_an_array),
      ARENA_TEST(equal_text_gives_one_name),
      ARENA_TEST(lists_split_at_commas),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
