// Huge and mangled texts neither crash the front end nor break what ir.h promises, which lower_text checks.
#include "lowered.h"

// Lowers `before`, `opening` many times, `middle`, `closing` as many times, and then a last statement that must
// survive.
static unsigned error_line_of(const char *before, const char *opening, const char *middle, const char *closing,
                              unsigned count) {
  char *text;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  fputs(before, out);
  for (unsigned i = 0; i < count; i++) fputs(opening, out);
  fputs(middle, out);
  for (unsigned i = 0; i < count; i++) fputs(closing, out);
  fputs("\nlast = 1\n", out);
  fclose(out);
  Lowered lowered = lower_text(text, length);
  assert_string_equal(strrchr(lowered.ir, '('), "(= last 1)");
  free(lowered.ir);
  free(text);
  return lowered.error_line;
}

static void brackets_nest_as_deep_as_in_python(void **state) {
  (void)state;
  assert_int_equal(error_line_of("", "[", "", "]", 200), 0);
  assert_int_equal(error_line_of("", "(", "", ")", 20000), 1);
  assert_int_equal(error_line_of("", "f'{", "a", "}'", 20000), 1);
}

static void long_chains_are_cut(void **state) {
  (void)state;
  assert_int_equal(error_line_of("", "a + ", "a", "", 200000), 0);
  assert_int_equal(error_line_of("", "a < ", "a", "", 5000), 0);
  assert_int_equal(error_line_of("", "a.b().", "a", "", 5000), 0);
  assert_int_equal(error_line_of("", "not ", "a", "", 5000), 0);
  assert_int_equal(error_line_of("", "lambda: ", "a", "", 5000), 0);
  assert_int_equal(error_line_of("[a", " for a in a", "]", "", 5000), 0);
  assert_int_equal(error_line_of("with ", "a, ", "a: b", "", 5000), 0);
  assert_int_equal(error_line_of("if a: b\n", "elif a: b\n", "else: b", "", 5000), 0);
  assert_int_equal(error_line_of("match a:\n", " case b if c: d\n", "", "", 5000), 0);
  assert_int_equal(error_line_of("match a:\n case ", "1 | ", "1: b", "", 5000), 0);
  assert_int_equal(error_line_of("match a:\n case ", "a.", "a: b", "", 5000), 0);
}

static void nested_comparisons_do_not_multiply(void **state) {
  (void)state;
  assert_int_equal(error_line_of("", "(a < ", "a", " < a)", 100), 0);
}

static void long_runs_of_lines(void **state) {
  (void)state;
  assert_int_equal(error_line_of("if a:\n  b\n", "  # note\n", "  c", "", 100000), 0);
  assert_int_equal(error_line_of("", "f(\n", "", "", 100000), 1);
  assert_int_equal(error_line_of("", "a $ ", "", "", 100000), 1);
}

static const char sample[] =
    "import os.path as p\nfrom .. import (a, b)\n"
    "@wrap(1)\nclass A[T](B, k=1):\n"
    "  '''doc'''\n"
    "  async def f(self, a: int = 0x1, *b, c=lambda x: -x, **d) -> T:\n"
    "    with a as (b, c), d:  # note\n"
    "      for i, *j in {k: v async for k, v in d if k}: yield f'{i!r:>{j}} \\n' 'x'\n"
    "    try: x = y = a[1:2, ::3] if 0 < b <= 1. else (n := [*b])\n"
    "    except E as e: raise\n"
    "    finally: del a; print >>b, c\n"
    "match a, b:\n  case [1, *c] | {'k': C(d, e=-1)} as f if f: global g\n  case _: g += \\\n 1\n"
    "while not a:\n  if b: break\n  elif c: return\n  else: type X = int\n";

static unsigned below(uint64_t *seed, size_t limit) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)((*seed >> 33) % limit);
}

// Replaces a short run with a few bytes from elsewhere in the sample.
static size_t mutate(char *text, size_t length, uint64_t *seed) {
  size_t removed = below(seed, 6), added = below(seed, 8), at = below(seed, length - removed + 1);
  memmove(text + at + added, text + at + removed, length - at - removed + 1);
  memcpy(text + at, sample + below(seed, sizeof sample - added), added);
  return length - removed + added;
}

static void mutated_text_lowers_the_same_twice(void **state) {
  (void)state;
  enum { ROUNDS = 3000, MOST_MUTATIONS = 6 };
  assert_int_equal(error_line_of(sample, "", "", "", 0), 0);
  uint64_t seed = 1;
  unsigned spoiled = 0;
  for (unsigned round = 0; round < ROUNDS; round++) {
    char text[sizeof sample + MOST_MUTATIONS * 8UL];
    size_t length = sizeof sample - 1;
    memcpy(text, sample, sizeof sample);
    for (unsigned i = 0; i <= round % MOST_MUTATIONS; i++) length = mutate(text, length, &seed);
    if (round % 4 == 0) length = below(&seed, length);
    char *exact = strndup(text, length); // so that a sanitizer sees any read past the terminator
    Lowered parsed = lower_text(exact, length), remembered = lower_text(exact, length);
    assert_string_equal(parsed.ir, remembered.ir);
    assert_int_equal(parsed.error_line, remembered.error_line);
    spoiled += parsed.error_line != 0;
    free(parsed.ir);
    free(remembered.ir);
    free(exact);
  }
  assert_in_range(spoiled, ROUNDS / 2, ROUNDS - 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(brackets_nest_as_deep_as_in_python), cmocka_unit_test(long_chains_are_cut),
      cmocka_unit_test(nested_comparisons_do_not_multiply), cmocka_unit_test(long_runs_of_lines),
      cmocka_unit_test(mutated_text_lowers_the_same_twice),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
