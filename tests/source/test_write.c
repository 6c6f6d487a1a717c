#include "source/write.h"
#include "tests/support.h"

#include <stdlib.h>
#include <unistd.h>

static FileContents contents_of(Arena *arena, const char *text) {
  return (FileContents){.data = arena_string(arena, text, strlen(text)), .size = strlen(text)};
}

static void a_file_that_changed_meanwhile_is_left_alone(void **state) {
  char path[] = "/tmp/ranklint-test-XXXXXX";
  int descriptor = mkstemp(path);
  assert_int_equal(write(descriptor, "theirs", 6), 6);
  close(descriptor);
  assert_string_equal(file_replace(*state, path, contents_of(*state, "before"), contents_of(*state, "ours")),
                      "the file has changed since it was read");
  assert_string_equal(file_read(*state, path).data, "theirs");
  assert_null(file_replace(*state, path, contents_of(*state, "theirs"), contents_of(*state, "ours")));
  assert_string_equal(file_read(*state, path).data, "ours");
  unlink(path);
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(a_file_that_changed_meanwhile_is_left_alone)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
