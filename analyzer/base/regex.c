#include "base/regex.h"

#include "base/arena.h"

#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct Regex {
  pcre2_code *code;
};

Regex *regex_new(const char *pattern) {
  int error;
  PCRE2_SIZE offset;
  pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE, &error, &offset, NULL);
  if (!code) {
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(error, message, sizeof message);
    fprintf(stderr, "ranklint: %s, at byte %zu of the pattern %s\n", (const char *)message, offset, pattern);
    _exit(2);
  }
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); // where the system forbids it, matching is only slower
  Regex *regex = checked_realloc(NULL, sizeof(Regex));
  regex->code = code;
  return regex;
}

void regex_free(Regex *regex) {
  pcre2_code_free(regex->code);
  free(regex);
}

bool regex_search(const Regex *regex, const char *text, size_t length) {
  pcre2_match_data *match = pcre2_match_data_create(1, NULL);
  int result = pcre2_match(regex->code, (PCRE2_SPTR)text, length, 0, 0, match, NULL);
  pcre2_match_data_free(match);
  return result >= 0;
}
