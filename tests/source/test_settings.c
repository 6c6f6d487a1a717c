#include "source/settings.h"
#include "tests/support.h"

#include <stdlib.h>
#include <unistd.h>

static const char *read_text(Arena *arena, const char *text, Settings *settings) {
  char path[] = "/tmp/ranklint-settings-XXXXXX";
  int descriptor = mkstemp(path);
  assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
  close(descriptor);
  Strings rule_names = {0};
  PUSH(arena, rule_names, "a-rule");
  const char *problem = settings_read(arena, path, "/", &rule_names, settings);
  unlink(path);
  return problem;
}

static void values_arrive_as_they_were_meant(void **state) {
  Settings settings = {0};
  assert_null(read_text(*state,
                        "'select' = [ # none\n]\n"
                        "exclude = ['a\\b', \"\\u00e9\\t\\\"\", \"\"\"\nc\\\n  d\"\"\", '']\n"
                        "lr-scaling = 'sqrt'\n"
                        "[framework-versions]\n"
                        "keras = 2.10\n"
                        "torch = '2.1.0+cu118'",
                        &settings));
  assert_true(settings.has_select && !settings.select.count);
  const char *const excluded[] = {"a\\b", "é\t\"", "cd", ""};
  assert_int_equal(settings.exclude.count, COUNT_OF(excluded));
  for (size_t i = 0; i < COUNT_OF(excluded); i++) assert_string_equal(settings.exclude.items[i], excluded[i]);
  assert_int_equal(settings.lr_scaling, LR_SCALING_SQRT);
  assert_int_equal(settings.versions.count, 2);
  assert_string_equal(settings.versions.items[0].framework, "keras");
  assert_int_equal(settings.versions.items[0].minor, 10);
  assert_int_equal(settings.versions.items[1].major, 2);
  assert_int_equal(settings.versions.items[1].minor, 1);
}

static void any_text_is_read_or_refused_with_a_line(void **state) {
  static const char *const pieces[] = {"select",   "exclude",    "framework-versions",
                                       "keras",    " = ",        "[",
                                       "]",        "{",          "}",
                                       "\"",       "'",          "\"\"\"",
                                       "\\u",      "\n",         ".",
                                       ",",        "3",          "#",
                                       "'a-rule'", "exclude = ["};
  for (unsigned round = 0; round < 1500; round++) {
    Settings settings = {0};
    const char *problem = read_text(*state, random_text(*state, pieces, COUNT_OF(pieces), 8), &settings);
    if (problem)
      assert_in_range(strtol(problem + strcspn(problem, ":") + 1, NULL, 10), 1, 9);
    else
      assert_string_equal(settings.folder, "/tmp");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(values_arrive_as_they_were_meant),
      ARENA_TEST(any_text_is_read_or_refused_with_a_line),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
