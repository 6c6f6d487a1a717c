// Where Python's words and strings end. `text` must have a terminator at `length`, as a Source's has.
#pragma once

#include "source/source.h"

enum { NOT_CLOSED = -1 };

// How a string literal opens.
typedef struct {
  uint32_t content; // the offset after the opening quotes
  uint32_t width;   // of the quotes: 1 or 3
  char mark;
  bool is_raw, is_format;
} Quote;

static inline bool lexical_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool lexical_is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\r'; }
static inline bool lexical_is_quote(char c) { return c == '"' || c == '\''; }
static inline bool lexical_is_word(char c) {
  return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || lexical_is_digit(c) || (c & 0x80);
}

static inline uint32_t lexical_word_end(const char *text, uint32_t at) {
  while (lexical_is_word(text[at])) at++;
  return at;
}

// Steps over blanks and backslash continuations.
uint32_t lexical_skip_blanks(const char *text, uint32_t at);
// The offset of the next line end, or of the end of the text.
uint32_t lexical_line_end(const Source *source, uint32_t at);
bool lexical_equals(const char *text, Span span, const char *word);

// Reads the quotes at `at`, and the prefix before them.
Quote lexical_quote(const char *text, uint32_t at);
// The offset after a string's closing quotes, or NOT_CLOSED.
int64_t lexical_string_end(const Source *source, Quote quote);

// For taking apart an f-string that is known to be closed.
// From literal text to the next field's `{`, or to the closing quotes.
uint32_t lexical_text_end(const Source *source, Quote quote, uint32_t at);
// From a field's `{` to after its `}`. `*code_end` is set to where its format specification starts, or to the `}`.
uint32_t lexical_field_end(const Source *source, Quote quote, uint32_t at, uint32_t *code_end);
