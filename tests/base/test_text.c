#include "base/text.h"
#include "tests/support.h"

static void finds_what_memmem_finds(void **state) {
  (void)state;
  for (unsigned round = 0; round < 20000; round++) {
    char text[70] = {0}, word[8] = {0};
    size_t size = random_below(sizeof text), length = random_below(sizeof word);
    for (size_t i = 0; i < size; i++) text[i] = random_below(2) ? 'a' : 'b';
    for (size_t i = 0; i < length; i++) word[i] = random_below(2) ? 'a' : 'b';
    assert_ptr_equal(text_find(text, size, word, length), memmem(text, size, word, length));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(finds_what_memmem_finds)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
