#include "base/suggest.h"
#include "tests/support.h"

static const char *const NAMES[] = {"--select", "--extend-select", "--output-format", "--exclude", "--exit-zero"};

static const char *nearest(const char *word) { return suggest_nearest(word, NAMES, COUNT_OF(NAMES)); }

static void any_one_slip_is_undone(void **state) {
  for (unsigned round = 0; round < 500; round++) {
    const char *name = NAMES[random_below(COUNT_OF(NAMES))];
    int at = (int)random_below((unsigned)strlen(name));
    const char *typed = random_below(2) ? "q" : "";
    assert_string_equal(nearest(arena_format(*state, "%.*s%s%s", at, name, typed, name + at + random_below(2))), name);
  }
}

static void a_fragment_finds_its_name(void **state) {
  assert_string_equal(suggest_unknown(*state, "flag", "--format", NAMES, COUNT_OF(NAMES)),
                      "unknown flag \"--format\"; did you mean \"--output-format\"?");
}

static void long_words_and_empty_lists_are_safe(void **state) {
  assert_string_equal(nearest(arena_format(*state, "--exclude%5000d", 1)), "--exclude");
  assert_string_equal(suggest_unknown(*state, "rule", "x", NULL, 0), "unknown rule \"x\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(any_one_slip_is_undone),
      ARENA_TEST(a_fragment_finds_its_name),
      ARENA_TEST(long_words_and_empty_lists_are_safe),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
