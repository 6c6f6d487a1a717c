#include "python/lexical.h"

#include <string.h>

enum { DEEPEST_FIELD = 32 };

uint32_t lexical_skip_blanks(const char *text, uint32_t at) {
  for (;;) {
    while (lexical_is_blank(text[at])) at++;
    if (text[at] != '\\' || text[at + 1] != '\n') return at;
    at += 2;
  }
}

uint32_t lexical_line_end(const Source *source, uint32_t at) {
  const char *end = memchr(source->text + at, '\n', source->length - at);
  return end ? (uint32_t)(end - source->text) : source->length;
}

bool lexical_equals(const char *text, Span span, const char *word) {
  size_t length = span.end - span.start;
  return text[span.start] == word[0] && strncmp(text + span.start, word, length) == 0 && !word[length];
}

Quote lexical_quote(const char *text, uint32_t at) {
  Quote quote = {.mark = text[at], .width = text[at + 1] == text[at] && text[at + 2] == text[at] ? 3 : 1};
  quote.content = at + quote.width;
  Quote prefixed = quote;
  for (uint32_t before = at; before > 0 && lexical_is_word(text[before - 1]); before--) {
    char letter = (char)(text[before - 1] | ' ');
    if (at - before == 2 || !strchr("rbuft", letter)) return quote; // a keyword, as in `if"x"`
    prefixed.is_raw |= letter == 'r';
    prefixed.is_format |= letter == 'f' || letter == 't';
  }
  return prefixed;
}

static bool closes(const char *at, Quote quote) {
  return at[0] == quote.mark && (quote.width == 1 || (at[1] == quote.mark && at[2] == quote.mark));
}

// Most of a file's string text is docstrings, which memchr crosses fastest.
static int64_t long_string_end(const Source *source, Quote quote) {
  const char *start = source->text + quote.content, *end = source->text + source->length;
  for (const char *at = start; (at = memchr(at, quote.mark, (size_t)(end - at))); at++) {
    if (!closes(at, quote)) continue;
    const char *escapes = at;
    while (escapes > start && escapes[-1] == '\\') escapes--;
    if ((at - escapes) % 2 == 0) return at + quote.width - source->text;
  }
  return NOT_CLOSED;
}

static uint32_t escape_end(const Source *source, Quote quote, uint32_t at) {
  const char *text = source->text;
  if (at + 1 == source->length || text[at + 1] == '{' || text[at + 1] == '}') return at + 1;
  bool names_character = !quote.is_raw && text[at + 1] == 'N' && text[at + 2] == '{';
  return at + (names_character ? 3 : 2);
}

uint32_t lexical_text_end(const Source *source, Quote quote, uint32_t at) {
  const char *text = source->text;
  while (at < source->length) {
    char c = text[at];
    if (c == '\\') {
      at = escape_end(source, quote, at);
    } else if (c == '{' && quote.is_format) {
      if (text[at + 1] != '{') break;
      at += 2;
    } else if (closes(text + at, quote) || (c == '\n' && quote.width == 1)) {
      break;
    } else {
      at++;
    }
  }
  return at;
}

static int64_t string_end(const Source *source, Quote quote, unsigned depth);

// From the start of a field's expression to the `:` or `}` that ends it.
static int64_t field_code_end(const Source *source, int64_t at, unsigned depth) {
  for (unsigned brackets = 0; at != NOT_CLOSED && at < source->length;) {
    char c = source->text[at];
    if (!brackets && (c == ':' || c == '}')) return at;
    if (c == '(' || c == '[' || c == '{') brackets++;
    if ((c == ')' || c == ']' || c == '}') && brackets-- == 0) break;
    if (lexical_is_quote(c))
      at = string_end(source, lexical_quote(source->text, (uint32_t)at), depth + 1);
    else
      at = c == '#' ? lexical_line_end(source, (uint32_t)at) : at + 1;
  }
  return NOT_CLOSED;
}

static int64_t field_end(const Source *source, Quote quote, int64_t at, uint32_t *code_end, unsigned depth) {
  if (depth > DEEPEST_FIELD) return NOT_CLOSED;
  at = field_code_end(source, at + 1, depth);
  *code_end = (uint32_t)at;
  while (at != NOT_CLOSED && at < source->length && !closes(source->text + at, quote)) {
    if (source->text[at] == '}') return at + 1;
    uint32_t inner_code_end;
    at = source->text[at] == '{' ? field_end(source, quote, at, &inner_code_end, depth + 1) : at + 1;
  }
  return NOT_CLOSED;
}

static int64_t string_end(const Source *source, Quote quote, unsigned depth) {
  if (quote.width == 3 && !quote.is_format) return long_string_end(source, quote);
  for (int64_t at = quote.content; at != NOT_CLOSED;) {
    at = lexical_text_end(source, quote, (uint32_t)at);
    if (closes(source->text + at, quote)) return at + quote.width;
    if (source->text[at] != '{') break;
    uint32_t code_end;
    at = field_end(source, quote, at, &code_end, depth);
  }
  return NOT_CLOSED;
}

int64_t lexical_string_end(const Source *source, Quote quote) { return string_end(source, quote, 0); }

uint32_t lexical_field_end(const Source *source, Quote quote, uint32_t at, uint32_t *code_end) {
  return (uint32_t)field_end(source, quote, at, code_end, 0);
}
