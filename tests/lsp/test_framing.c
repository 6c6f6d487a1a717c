#include "lsp/rpc.h"
#include "tests/support.h"

#include <stdio.h>

// Each body in brackets, "!" for a malformed frame and ">" for an oversized one.
static void frames_of(const char *stream, size_t size, size_t step, char *out) {
  Framer framer = {0};
  *out = '\0';
  for (size_t at = 0; at < size; at += step) {
    framer_feed(&framer, stream + at, at + step < size ? step : size - at);
    for (Frame frame; (frame = framer_next(&framer)).kind != FRAME_PENDING;) {
      out += frame.kind == FRAME_BODY ? sprintf(out, "[%.*s]", (int)frame.size, frame.body)
                                      : sprintf(out, frame.kind == FRAME_OVERSIZED ? ">" : "!");
      message_free(message_read(frame));
    }
  }
  framer_free(&framer);
}

static void frames_do_not_depend_on_the_reads(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"Content-Length: 2\r\n\r\n{}content-length:1\r\nContent-Type: a\r\n\r\n1", "[{}][1]"},
      {"Content-Length: 1\r\n\r\n{\"a\"}Content-Length: 2\r\n\r\n{}", "[{]![{}]"},
      {"junkContent-Length: 2\r\n\r\n{}", "![{}]"},
      {"Content-Length: 67108865\r\n\r\n\"Content-Length: 1\\r\\n\"Content-Length: 0\r\n\r\n", ">[]"},
      {"Content-Length: 2\r\n\r\n{", ""},
  };
  char found[256];
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    for (size_t step = 1; step <= strlen(cases[i][0]); step++) {
      frames_of(cases[i][0], strlen(cases[i][0]), step, found);
      assert_string_equal(found, cases[i][1]);
    }
  }
}

static void nor_do_those_of_a_scrambled_stream(void **state) {
  static const char *const pieces[] = {"Content-Length:",
                                       "Content-Length: 3\r\n\r\n",
                                       "\r\n",
                                       "\r",
                                       " ",
                                       "2",
                                       "999999999",
                                       "\"\\ud83d",
                                       "{}",
                                       "c",
                                       ":",
                                       "\xff"};
  char whole[4096], by_byte[4096];
  for (int round = 0; round < 2000; round++) {
    const char *stream = random_text(*state, pieces, COUNT_OF(pieces), 30);
    frames_of(stream, strlen(stream), sizeof whole, whole);
    frames_of(stream, strlen(stream), 1, by_byte);
    assert_string_equal(whole, by_byte);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(frames_do_not_depend_on_the_reads),
                                     ARENA_TEST(nor_do_those_of_a_scrambled_stream)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
