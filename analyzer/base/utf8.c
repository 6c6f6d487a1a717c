#include "base/utf8.h"

#include <string.h>

unsigned utf8_decode(const char *text, size_t size, uint32_t *character) {
  static const uint32_t smallest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
  unsigned char first = (unsigned char)text[0];
  *character = first;
  if (first < 0x80) return 1;
  unsigned length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
  if (first < 0xC0 || first > 0xF4 || length > size) return 0;
  uint32_t value = first & (0x7FU >> length);
  for (unsigned i = 1; i < length; i++) {
    if (!utf8_continues(text[i])) return 0;
    value = value << 6 | ((unsigned char)text[i] & 0x3F);
  }
  bool is_surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < smallest_of_length[length] || value > 0x10FFFF || is_surrogate) return 0;
  *character = value;
  return length;
}

unsigned utf8_encode(uint32_t character, char *out) {
  static const unsigned char first_of_length[] = {0, 0, 0xC0, 0xE0, 0xF0};
  unsigned length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
  for (unsigned i = length - 1; i > 0; i--, character >>= 6) out[i] = (char)(0x80 | (character & 0x3F));
  out[0] = (char)(first_of_length[length] | character);
  return length;
}

size_t utf8_valid_length(const char *text, size_t size) {
  size_t at = 0;
  while (at < size) {
    uint64_t words[4]; // source is nearly all ASCII, which passes many bytes at a time
    if (size - at >= sizeof words) {
      memcpy(words, text + at, sizeof words);
      if (!((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U)) {
        at += sizeof words;
        continue;
      }
    }
    uint32_t character;
    unsigned length = utf8_decode(text + at, size - at, &character);
    if (!length) break;
    at += length;
  }
  return at;
}
