#include "base/utf8.h"
#include "tests/support.h"

static void every_character_survives_a_round_trip(void **state) {
  char *bytes = arena_alloc(*state, 4);
  for (uint32_t character = 0, decoded; character <= 0x10FFFF; character++) {
    unsigned length = utf8_encode(character, bytes);
    bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
    assert_int_equal(utf8_decode(bytes, length, &decoded), is_surrogate ? 0 : length);
    if (!is_surrogate) assert_int_equal(decoded, character);
  }
}

static void a_fault_is_found_at_any_offset(void **state) {
  static const char *const faults[] = {"\x80", "\xC0\xAF", "\xE0\x80\xAF", "\xE2\x82", "\xF4\x90\x80\x80", "\xFF"};
  for (int offset = 0; offset < 100; offset++)
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
      const char *text = arena_format(*state, "%*s%s%40s", offset, "", faults[i], "");
      assert_int_equal(utf8_valid_length(text, strlen(text)), offset);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(every_character_survives_a_round_trip),
      ARENA_TEST(a_fault_is_found_at_any_offset),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
