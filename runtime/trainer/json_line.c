#include "trainer/json_line.h"

#include "library/failure.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool needs_comma;

static void start_value(const char *key) {
  if (needs_comma) putchar(',');
  if (key) printf("\"%s\":", key);
  needs_comma = true;
}

void line_open(const char *key, char bracket) {
  start_value(key);
  putchar(bracket);
  needs_comma = false;
}

void line_close(char bracket) {
  putchar(bracket);
  needs_comma = true;
}

void line_start(const char *event) {
  needs_comma = false;
  line_open(NULL, '{');
  line_text("event", event);
}

void line_end(void) {
  puts("}");
  if (fflush(stdout) != 0 || ferror(stdout)) runtime_fail("cannot write the output");
}

void line_text(const char *key, const char *text) {
  start_value(key);
  putchar('"');
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    printf(*at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
  putchar('"');
}

void line_integer(const char *key, int value) {
  start_value(key);
  printf("%d", value);
}

void line_number(const char *key, double value) {
  start_value(key);
  char digits[32];
  snprintf(digits, sizeof digits, "%.9g", value); // enough to get a float back
  if (isfinite(value))
    printf("%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
  else
    fputs("null", stdout);
}

void line_numbers(const char *key, const float *values, int count) {
  line_open(key, '[');
  for (int i = 0; i < count; i++) line_number(NULL, values[i]);
  line_close(']');
}
