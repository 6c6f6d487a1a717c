#include "python/role.h"
#include "source/prefilter.h"
#include "tests/support.h"

static const Source *file(Arena *arena, const char *path, const char *text) {
  const char *problem;
  return source_decode(arena, path, text, strlen(text), &problem);
}

static void cases_make_a_unit_test(void **state) {
  assert_true(role_is_unit_test(file(*state, "/a.py", "class A(\n  tf.test.TestCase):\n  def testStep(self): ...")));
  assert_true(role_is_unit_test(file(*state, "/a.py", "import pytest\ndef test_loss(model): ...")));
  assert_true(role_is_unit_test(file(*state, "/a.py", "def test_loss():\n  assert f()")));
  assert_true(role_is_unit_test(file(*state, "/test_a.py", "def test_loss(model):\n  assert f()")));
}

static void trainers_are_not_unit_tests(void **state) {
  assert_false(role_is_unit_test(file(*state, "/test_train.py", "def test_model(m): ...\ntest_model(net)")));
  assert_false(role_is_unit_test(file(*state, "/test_train.py", "import unittest\ndef test_loop_fn(x): ...")));
  assert_false(role_is_unit_test(file(*state, "/a.py", "def run():\n  assert x\ndef test_net():\n  pass")));
  assert_false(role_is_unit_test(file(*state, "/engine.py", "def test_one_epoch(model):\n  assert model")));
  assert_false(role_is_unit_test(file(*state, "/a.py", "import pytest\nclass M:\n  def test_step(self, x): ...")));
}

static void scripts_are_told_from_libraries(void **state) {
  assert_true(role_has_main_test(file(*state, "/a.py", "x = 1\nif '__main__' == __name__:\n  f()")));
  assert_true(role_acts_at_top_level(file(*state, "/a.py", "import app\napp.run(main)")));
  assert_true(role_acts_at_top_level(file(*state, "/a.py", "for epoch in range(9):  # all\n  train()")));
  assert_false(
      role_acts_at_top_level(file(*state, "/a.py", "log = get()\n@cache()\ndef f():\n  g()\nclass A(B): ...")));
}

static void the_prefilter_reads_only_the_given_length(void **state) {
  (void)state;
  Prefilter *prefilter = prefilter_new("frameworks/triggers.txt");
  const char *text = "total = 1 + 2\nloss.backward()";
  assert_true(prefilter_matches(prefilter, text, strlen(text)));
  assert_false(prefilter_matches(prefilter, text, strcspn(text, "\n")));
  assert_false(prefilter_matches(prefilter, text, 0));
  prefilter_free(prefilter);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(cases_make_a_unit_test),
      ARENA_TEST(trainers_are_not_unit_tests),
      ARENA_TEST(scripts_are_told_from_libraries),
      ARENA_TEST(the_prefilter_reads_only_the_given_length),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
