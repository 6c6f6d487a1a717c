#include "source/globs.h"
#include "tests/support.h"

#include <fnmatch.h>

static bool excludes(Arena *arena, const char *patterns, const char *path, bool is_folder) {
  Globs *globs = globs_new(arena, "/top", NULL);
  globs_add(arena, globs, patterns);
  return globs_exclude(globs, arena_format(arena, "/top/%s", path), is_folder);
}

static void patterns_mean_what_they_do_to_git(void **state) {
  static const struct {
    const char *patterns, *path;
    bool is_folder, expected;
  } cases[] = {
      {"*.py", "a/b.py", false, true},
      {"/b.py", "a/b.py", false, false},
      {"a/*.py", "a/b/c.py", false, false},
      {"a/**/c.py", "a/c.py", false, true},
      {"**/b/c.py", "a/b/b/c.py", false, true},
      {"a/**", "a", true, false},
      {"a/**", "a/b/c", false, true},
      {"out/", "out", false, false},
      {"out/", "a/out", true, true},
      {"*.py\r\n!b.py\r\n", "b.py", false, false},
      {"!b.py\n*.py", "b.py", false, true},
      {"#a", "#a", false, false},
      {"\\#a", "#a", false, true},
      {"a  ", "a", false, true},
      {"a\\ ", "a ", false, true},
      {"!\n/\n!/\n//\n", "a", true, false},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    if (excludes(*state, cases[i].patterns, cases[i].path, cases[i].is_folder) != cases[i].expected)
      fail_msg("\"%s\" on %s", cases[i].patterns, cases[i].path);
}

static void an_inner_list_wins(void **state) {
  Globs *outer = globs_new(*state, "/top", NULL), *inner = globs_new(*state, "/top/a", outer);
  globs_add(*state, outer, "*.py");
  globs_add(*state, inner, "!/kept.py");
  assert_false(globs_exclude(inner, "/top/a/kept.py", false));
  assert_true(globs_exclude(inner, "/top/a/other.py", false));
}

static void the_shortcuts_agree_with_fnmatch(void **state) {
  static const char *const in_patterns[] = {"a", "b", "*", "?", "[ab]", "[!a]", "\\a"}, *const in_names[] = {"a", "b"};
  for (unsigned round = 0; round < 5000; round++) {
    const char *pattern = random_text(*state, in_patterns, COUNT_OF(in_patterns), 4);
    const char *name = random_text(*state, in_names, COUNT_OF(in_names), 4);
    if (*name) assert_int_equal(excludes(*state, pattern, name, false), fnmatch(pattern, name, 0) == 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(patterns_mean_what_they_do_to_git),
      ARENA_TEST(an_inner_list_wins),
      ARENA_TEST(the_shortcuts_agree_with_fnmatch),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
