#include "base/utf8.h"
#include "source/source.h"
#include "tests/support.h"

// The decoded text, or the problem.
static const char *decoded(Arena *arena, const char *bytes) {
  const char *problem;
  const Source *source = source_decode(arena, "/a.py", bytes, strlen(bytes), &problem);
  return source ? source->text : problem;
}

static void line_ends_and_the_mark_are_normalised(void **state) {
  assert_string_equal(decoded(*state, "\xEF\xBB\xBFx\r\ny\rz\n\r\r\n"), "x\ny\nz\n\n\n");
  assert_string_equal(decoded(*state, ""), "");
}

static void a_coding_line_is_obeyed(void **state) {
  assert_string_equal(decoded(*state, "# -*- coding: Latin_1 -*-\n\xE9"), "# -*- coding: Latin_1 -*-\né");
  assert_string_equal(decoded(*state, "#!x\r# fileencoding=cp1251\r\xE6"), "#!x\n# fileencoding=cp1251\nж");
  assert_string_equal(decoded(*state, "# coding: gbk\n\xD6\xD0"), "# coding: gbk\n中");
  assert_string_equal(decoded(*state, "# coding: shift_jis\n'\\n\x93\xFA'"), "# coding: shift_jis\n'\\n日'");
  assert_string_equal(decoded(*state, "# coding: utf-8-unix\né"), "# coding: utf-8-unix\né");
}

static void a_coding_line_counts_only_where_python_looks(void **state) {
  assert_string_equal(decoded(*state, "x = 1\n# coding: latin-1\n\xE9"), "line 3 is not valid UTF-8");
  assert_string_equal(decoded(*state, "#\n#\n# coding: latin-1\n\xE9"), "line 4 is not valid UTF-8");
}

static void each_problem_is_named(void **state) {
  assert_string_equal(decoded(*state, "# coding: klingon\n"), "unknown encoding \"klingon\"");
  assert_string_equal(decoded(*state, "# coding: ascii\n\xE9"), "line 2 is not valid ascii");
  assert_non_null(strstr(decoded(*state, "\xEF\xBB\xBF# coding: latin-1\n"), "UTF-8 mark"));
  const char *problem;
  assert_null(source_decode(*state, "/a.py", "a\0b", 3, &problem));
  assert_non_null(strstr(problem, "binary"));
}

static void whatever_decodes_keeps_the_promises_of_a_source(void **state) {
  static const char *const pieces[] = {
      "\r",    "\n",    "#", " ",    "coding:",      "latin-1", "utf-7",          "utf-16",
      "+AA0-", "+AAA-", "é", "\xE9", "\xEF\xBB\xBF", "x",       "#coding:utf-7\n"};
  for (unsigned round = 0; round < 5000; round++) {
    const char *bytes = random_text(*state, pieces, COUNT_OF(pieces), 8), *problem = NULL;
    const Source *source = source_decode(*state, "/a.py", bytes, strlen(bytes), &problem);
    assert_true(!source != !problem);
    if (!source) continue;
    assert_int_equal(strlen(source->text), source->length);
    assert_int_equal(utf8_valid_length(source->text, source->length), source->length);
    assert_null(strchr(source->text, '\r'));
  }
}

static void columns_count_characters(void **state) {
  const char *problem, *text = "a\né中 = x\n";
  const Source *source = source_decode(*state, "/a.py", text, strlen(text), &problem);
  uint32_t offset = (uint32_t)strcspn(text, "x");
  assert_int_equal(source_position(source, offset).line, 2);
  assert_int_equal(source_position(source, offset).column, 6);
  assert_int_equal(source_position(source, UINT32_MAX).line, 3);
  assert_int_equal(source_line(source, offset).start, 2);
  assert_int_equal(source_line(source, offset).end, offset + 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(line_ends_and_the_mark_are_normalised),           ARENA_TEST(a_coding_line_is_obeyed),
      ARENA_TEST(a_coding_line_counts_only_where_python_looks),    ARENA_TEST(each_problem_is_named),
      ARENA_TEST(whatever_decodes_keeps_the_promises_of_a_source), ARENA_TEST(columns_count_characters),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
