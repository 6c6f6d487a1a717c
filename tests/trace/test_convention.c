#include "base/embedded.h"
#include "tests/support.h"
#include "trace/convention.h"

static void only_whole_words_match(void **state) {
  (void)state;
  assert_true(conventions_of("is_main") & NAMES_SWITCH);
  assert_false(conventions_of("domain") & NAMES_SWITCH);
  assert_false(conventions_of("best_score") & NAMES_SWITCH);
  assert_false(conventions_of("interval") & NAMES_VALIDATION);
  assert_false(conventions_of("generate") & NAMES_RATE);
  assert_false(conventions_of(NULL));
}

static void words_are_cut_in_every_style(void **state) {
  (void)state;
  const char *names[] = {"train_loader", "trainLoader", "TRAIN_LOADER", "trainloader", "train2", "DDPTrain"};
  for (unsigned i = 0; i < COUNT_OF(names); i++) assert_true(conventions_of(names[i]) & NAMES_TRAINING);
  assert_true(conventions_of("per_device_batch_size") & NAMES_BATCH_SIZE);
  assert_true(conventions_of("optimizers") & NAMES_OPTIMIZER);
  assert_true(conventions_of("ngpus") & NAMES_RANK_COUNT);
}

static void some_entries_are_whole_names(void **state) {
  (void)state;
  assert_true(conventions_of("LOCAL_RANK") & NAMES_RANK);
  assert_false(conventions_of("lora_rank") & NAMES_RANK);
}

static void every_heading_is_known_and_has_its_bit(void **state) {
  const char *text = embedded_find("frameworks/conventions.txt")->text;
  Conventions next = 1, all = 0;
  for (const char *line = text; (line = strchr(line, '\n'));) {
    size_t length = strcspn(++line, " \n");
    if (!length || line[length - 1] != ':') continue;
    assert_int_equal(convention_named(arena_string(*state, line, length - 1)), next);
    all |= next;
    next <<= 1;
  }
  assert_true(all & NAMES_NOISE);
}
int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_whole_words_match),
      cmocka_unit_test(words_are_cut_in_every_style),
      cmocka_unit_test(some_entries_are_whole_names),
      ARENA_TEST(every_heading_is_known_and_has_its_bit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
