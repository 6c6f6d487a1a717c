#include "base/embedded.h"
#include "source/file.h"
#include "tests/support.h"

static void every_file_equals_the_one_on_disk(void **state) {
  assert_non_null(embedded_find("frameworks/triggers.txt"));
  for (size_t i = 0; i < embedded_file_count; i++) {
    const EmbeddedFile *file = &embedded_files[i];
    assert_ptr_equal(embedded_find(file->path), file);
    FileContents disk = file_read(*state, file->path);
    assert_int_equal(file->length, disk.size);
    assert_string_equal(file->text, disk.data);
  }
}

static void a_prefix_is_not_a_file(void **state) {
  (void)state;
  assert_true(embedded_has_prefix("frameworks/"));
  assert_null(embedded_find("frameworks/"));
  assert_false(embedded_has_prefix("frameworks/triggers/"));
  assert_false(embedded_has_prefix("zzz"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(every_file_equals_the_one_on_disk),
      ARENA_TEST(a_prefix_is_not_a_file),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
