#include "source/path.h"
#include "tests/support.h"

static void joining_normalises(void **state) {
  assert_string_equal(path_join(*state, "/a/b", "./c//d/../e/"), "/a/b/c/e");
  assert_string_equal(path_join(*state, "/a/b", "/x/..y"), "/x/..y");
  assert_string_equal(path_join(*state, "/a", "../../.."), "/");
  assert_null(path_parent(*state, "/"));
}

static void a_longer_name_is_not_below(void **state) {
  assert_null(path_below("/a/b", "/a/bc"));
  assert_string_equal(path_below("/", "/a"), "a");
  assert_string_equal(path_common(*state, "/a/b", "/a/bc/d"), "/a");
  assert_string_equal(path_relative(*state, "/a/b", "/a/bc/d.py"), "../bc/d.py");
}

static void the_relative_way_leads_there(void **state) {
  static const char *const pieces[] = {"a", "b", "/", "/", ".", "/.."};
  for (unsigned round = 0; round < 3000; round++) {
    const char *folder = path_join(*state, "/", random_text(*state, pieces, COUNT_OF(pieces), 10));
    const char *path = path_join(*state, "/", random_text(*state, pieces, COUNT_OF(pieces), 10));
    const char *way = path_relative(*state, folder, path);
    assert_string_equal(path_join(*state, folder, way), path);
    assert_true(way[0] != '/' && strncmp(way, "./", 2) != 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(joining_normalises),
      ARENA_TEST(a_longer_name_is_not_below),
      ARENA_TEST(the_relative_way_leads_there),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
