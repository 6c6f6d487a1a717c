// The prefilter's one pass against its patterns run one by one.
#include "base/embedded.h"
#include "base/regex.h"
#include "source/prefilter.h"
#include "tests/support.h"

static void test_agrees_with_the_patterns_at_every_alignment(void **state) {
  static const char *const pieces[] = {
      " ",         "x",         "\n",       ".backward",   "(",     "strategy.", "run(",   "DistributedSampler",
      "pmap",      "hvd.init(", "def test", "accelerator", ".prep", "are(",      "_step(", "DistributedDataParallel",
      "shard_map", " as "};
  const char *path = "frameworks/triggers.txt";
  VECTOR(Regex *) patterns = {0};
  for (const char *line = embedded_find(path)->text; *line; line += strcspn(line, "\n") + 1)
    if (*line != '#') PUSH(*state, patterns, regex_new(arena_string(*state, line, strcspn(line, "\n"))));
  Prefilter *prefilter = prefilter_new(path);
  unsigned matches = 0, texts = 20000;
  for (unsigned round = 0; round < texts; round++) {
    const char *text = random_text(*state, pieces, COUNT_OF(pieces), 8);
    bool expected = false;
    for (unsigned i = 0; i < patterns.count; i++) expected |= regex_search(patterns.items[i], text, strlen(text));
    assert_int_equal(prefilter_matches(prefilter, text, strlen(text)), expected);
    matches += expected;
  }
  assert_in_range(matches, texts / 10, texts - texts / 10);
  for (unsigned i = 0; i < patterns.count; i++) regex_free(patterns.items[i]);
  prefilter_free(prefilter);
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(test_agrees_with_the_patterns_at_every_alignment)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
