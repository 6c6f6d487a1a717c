#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

int strings_find(const char *const *strings, unsigned count, const char *text) {
  for (unsigned i = 0; i < count; i++)
    if (strcmp(strings[i], text) == 0) return (int)i;
  return -1;
}

bool strings_contain(const Strings *strings, const char *text) {
  return strings_find(strings->items, strings->count, text) >= 0;
}

void strings_split(Arena *arena, Strings *strings, const char *text, size_t length) {
  for (size_t start = 0, comma; start < length; start = comma + 1) {
    for (comma = start; comma < length && text[comma] != ',';) comma++;
    size_t end = comma;
    while (start < end && isspace((unsigned char)text[start])) start++;
    while (start < end && isspace((unsigned char)text[end - 1])) end--;
    if (start < end) PUSH(arena, *strings, arena_string(arena, text + start, end - start));
  }
}

const char *percent_encoded(Arena *arena, const char *path) {
  char *encoded = arena_alloc(arena, 3 * strlen(path) + 1), *out = encoded;
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    out += snprintf(out, sizeof "%00", (*at < 0x80 && isalnum(*at)) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
  return encoded;
}

bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

bool ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text), suffix_length = strlen(suffix);
  return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_holds_any(const char *text, const char *parts) {
  for (size_t length; text && *parts; parts += length + (parts[length] == '|')) {
    length = strcspn(parts, "|");
    for (const char *at = text; *at; at++)
      if ((!length || tolower((unsigned char)*at) == tolower((unsigned char)*parts)) &&
          strncasecmp(at, parts, length) == 0)
        return true;
  }
  return false;
}

const char *text_find(const char *text, size_t size, const char *word, size_t length) {
  typedef char Bytes __attribute__((vector_size(16)));
  size_t at = 0;
  for (Bytes first, middle, last; length && size - at >= sizeof(Bytes) + length - 1; at += sizeof(Bytes)) {
    memcpy(&first, text + at, sizeof first);
    memcpy(&middle, text + at + length / 2, sizeof middle);
    memcpy(&last, text + at + length - 1, sizeof last);
    Bytes hits = (Bytes)((first == word[0]) & (middle == word[length / 2]) & (last == word[length - 1]));
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    for (unsigned i = 0; (halves[0] | halves[1]) && i < sizeof(Bytes); i++)
      if (hits[i] && memcmp(text + at + i, word, length) == 0) return text + at + i;
  }
  return memmem(text + at, size - at, word, length);
}
