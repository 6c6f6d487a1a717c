#include "lsp/state.h"
#include "lsp/uri.h"
#include "tests/support.h"

static void a_point_never_splits_a_character_or_a_line_end(void **state) {
  (void)state;
  static const char text[] = "a🚂b\r\nc";
  static const struct {
    Point point;
    Encoding encoding;
    size_t offset;
  } cases[] = {{{0, 2}, ENCODING_UTF16, 1}, {{0, 3}, ENCODING_UTF16, 5},  {{0, 3}, ENCODING_UTF8, 1},
               {{0, 5}, ENCODING_UTF8, 5},  {{0, 99}, ENCODING_UTF16, 6}, {{2, 0}, ENCODING_UTF8, 9}};
  size_t offset;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    assert_true(point_offset(cases[i].point, text, strlen(text), cases[i].encoding, &offset));
    assert_int_equal(offset, cases[i].offset);
  }
  assert_false(point_offset((Point){2, 1}, text, strlen(text), ENCODING_UTF8, &offset));
  assert_false(point_offset((Point){3, 0}, text, strlen(text), ENCODING_UTF8, &offset));
}

static void uris(void **state) {
  Arena *arena = *state;
  assert_string_equal(uri_of_path(arena, "/a b/#%é"), "file:///a%20b/%23%25%C3%A9");
  assert_string_equal(uri_to_path(arena, "file:///a%20b/../%23%25%c3%a9%"), "/#%é%");
  assert_string_equal(uri_to_path(arena, "file://localhost/a"), "/a");
  assert_null(uri_to_path(arena, "file://other/a"));
  assert_null(uri_to_path(arena, "file:///a%00"));
  assert_null(uri_to_path(arena, "untitled:/a"));
}

static void the_users_text_stays_text_in_markdown(void **state) {
  Arena *arena = *state;
  assert_string_equal(hover_markdown(arena, "`nets[0]` is *off*"), "`nets[0]` is \\*off\\*");
  assert_string_equal(hover_markdown(arena, "`a`![b](c)\n<d>`"), "`a`\\!\\[b\\](c) \\<d\\>\\`");
  assert_string_equal(hover_markdown(arena, "`a``[b](c)`"), "`a`\\`\\[b\\](c)\\`");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_point_never_splits_a_character_or_a_line_end), ARENA_TEST(uris),
                                     ARENA_TEST(the_users_text_stays_text_in_markdown)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
