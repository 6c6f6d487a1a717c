#include "python/condense.h"

#include "python/lexical.h"
#include "python/shape.h"

#include <stdlib.h>
#include <string.h>

static void grow(Condensed *out) {
  out->capacity = out->capacity ? out->capacity * 2 : 1024;
  out->text = checked_realloc(out->text, out->capacity);
  out->origins = checked_realloc(out->origins, out->capacity * sizeof(Span));
}

static inline void put(Condensed *out, char c, Span origin) {
  if (out->length == out->capacity) grow(out);
  out->text[out->length] = c;
  out->origins[out->length++] = origin;
}

static void put_text(Condensed *out, const char *text, Span origin) {
  for (; *text; text++) put(out, *text, origin);
}

static void copy(Condensed *out, const char *text, Span span) {
  for (uint32_t at = span.start; at < span.end; at++) put(out, text[at], (Span){at, at + 1});
}

// Soft keywords are left out on purpose: the grammar takes `type(x).y = 1` for a type alias.
static bool is_keyword(const char *text, Span word) {
  static const char *const by_length[][9] = {
      [2] = {"in", "if", "is", "or", "as"},
      [3] = {"not", "and", "for", "del", "def", "try"},
      [4] = {"None", "True", "else", "from", "with", "elif", "pass"},
      [5] = {"False", "raise", "yield", "await", "async", "break", "class", "while"},
      [6] = {"return", "import", "lambda", "assert", "global", "except"},
      [8] = {"continue", "nonlocal"},
  };
  size_t length = word.end - word.start;
  if (length >= COUNT_OF(by_length)) return false;
  for (const char *const *keyword = by_length[length]; *keyword; keyword++)
    if (**keyword == text[word.start] && memcmp(*keyword, text + word.start, length) == 0) return true;
  return false;
}

static bool is_ascii(const char *text, Span span) {
  char bits = 0;
  for (uint32_t at = span.start; at < span.end; at++) bits = (char)(bits | text[at]);
  return !(bits & 0x80);
}

static bool is_string_prefix(const char *text, Span word) {
  return lexical_is_quote(text[word.end]) && word.end - word.start <= 2 &&
         strspn(text + word.start, "rbuftRBUFT") == word.end - word.start;
}

// Two characters of one class other than 0 may run together into another token.
static int joining_class(char c) {
  if (lexical_is_word(c) || lexical_is_quote(c) || c == '.') return 1;
  return c == '(' || c == ')' || c == '[' || c == ']' || c == '{' || c == '}' || c == ',' ? 0 : 2;
}

static void put_code(Condensed *out, const Source *source, Span span);

static void put_format_pieces(Condensed *out, const Source *source, Quote quote, uint32_t end) {
  for (uint32_t at = quote.content; at < end;) {
    uint32_t field = lexical_text_end(source, quote, at), code_end;
    if (field > at) put(out, 'z', (Span){at, field});
    if (field >= end) break;
    at = lexical_field_end(source, quote, field, &code_end);
    put_text(out, "{ ", (Span){field, field + 1});
    put_code(out, source, (Span){field + 1, code_end});
    put(out, '}', (Span){at - 1, at});
  }
}

// The string starts at `start`, and its quotes at `at`. Returns its end.
static uint32_t put_string(Condensed *out, const Source *source, uint32_t start, uint32_t at) {
  Quote quote = lexical_quote(source->text, at);
  int64_t found = lexical_string_end(source, quote);
  if (found == NOT_CLOSED) return put(out, '?', (Span){at, at + 1}), at + 1;
  uint32_t end = (uint32_t)found;
  put_text(out, quote.is_format ? "f\"" : "\"", (Span){start, quote.content});
  if (quote.is_format) put_format_pieces(out, source, quote, end - quote.width);
  put(out, '"', (Span){end - quote.width, end});
  return end;
}

static bool is_plain_name(const char *text, Span word) {
  return word.end > word.start && !lexical_is_digit(text[word.start]) && !lexical_is_quote(text[word.end]) &&
         !is_keyword(text, word) && is_ascii(text, word);
}

static bool follows_dot(const Condensed *out) {
  uint32_t end = out->length;
  if (end && out->text[end - 1] == ' ') end--;
  return end && out->text[end - 1] == '.';
}

static uint32_t dotted_name_end(const char *text, uint32_t end) {
  for (unsigned parts = 1; parts < MOST_DOTTED_PARTS && text[end] == '.'; parts++) {
    Span part = {end + 1, lexical_word_end(text, end + 1)};
    if (!is_plain_name(text, part)) break;
    end = part.end;
  }
  return end;
}

static uint32_t put_number(Condensed *out, const char *text, Span number) {
  if (text[number.end] == '.') number.end = lexical_word_end(text, number.end + 1);
  if (number.start + strspn(text + number.start, "0123456789.") == number.end)
    put(out, '0', number);
  else
    copy(out, text, number);
  return number.end;
}

// Returns the end of the name, keyword, number or prefixed string at `at`.
static uint32_t put_word(Condensed *out, const Source *source, uint32_t at) {
  const char *text = source->text;
  Span word = {at, lexical_word_end(text, at)};
  if (is_string_prefix(text, word)) return put_string(out, source, at, word.end);
  if (lexical_is_digit(text[at])) return put_number(out, text, word);
  if (is_keyword(text, word) || !is_ascii(text, word)) return copy(out, text, word), word.end;
  if (!out->keeps_dots && !follows_dot(out)) word.end = dotted_name_end(text, word.end);
  put(out, 'z', word);
  return word.end;
}

static void put_code(Condensed *out, const Source *source, Span span) {
  const char *text = source->text;
  bool after_gap = false;
  for (uint32_t at = span.start; at < span.end;) {
    char c = text[at];
    if (lexical_is_blank(c) || c == '\n' || c == '\\' || c == '#') {
      at = c == '#' ? lexical_line_end(source, at) : at + 1;
      while (text[at] == ' ') at++;
      after_gap = true;
      continue;
    }
    // Adjacent strings need a gap too, or their quotes would read as a triple one.
    if ((after_gap || lexical_is_quote(c)) && out->length && joining_class(c) &&
        joining_class(c) == joining_class(out->text[out->length - 1]))
      put(out, ' ', (Span){at, at});
    after_gap = false;
    if (lexical_is_word(c)) {
      at = put_word(out, source, at);
    } else if (lexical_is_quote(c)) {
      at = put_string(out, source, at, at);
    } else {
      put(out, shape_spelling(c), (Span){at, at + 1});
      at++;
    }
  }
}

// Type parameters mean nothing to us, and the grammar does not know their defaults.
static uint32_t skip_type_parameters(const Source *source, uint32_t start, uint32_t end) {
  const char *text = source->text;
  if (text[start] != '[') return start;
  unsigned depth = 0;
  for (int64_t at = start; at != NOT_CLOSED && at < end;) {
    char c = text[at];
    if (c == '[') depth++;
    if (c == ']' && --depth == 0) return (uint32_t)at + 1;
    if (lexical_is_quote(c))
      at = lexical_string_end(source, lexical_quote(text, (uint32_t)at));
    else
      at = c == '#' ? lexical_line_end(source, (uint32_t)at) : at + 1;
  }
  return start;
}

// Python 2's `print x` and `exec x`. Returns where the rest of the statement starts.
static uint32_t put_old_keyword(Condensed *out, const char *text, uint32_t at) {
  if (text[at] != 'p' && text[at] != 'e') return at;
  Span word = {at, lexical_word_end(text, at)};
  if (!lexical_equals(text, word, "print") && !lexical_equals(text, word, "exec")) return at;
  if (strchr("(=.,:;#\n", text[lexical_skip_blanks(text, word.end)])) return at;
  copy(out, text, word);
  return word.end;
}

static bool is_needed(const Line *line) {
  return !line->is_broken && line->kind != LINE_EMPTY && line->kind != LINE_ELSE && line->kind != LINE_TRY &&
         line->kind != LINE_FINALLY;
}

bool condense_line(Condensed *out, const Outline *outline, const Line *line) {
  static const struct {
    const char *before, *after;
  } frames[] = {
      [LINE_SIMPLE] = {"", "\n"},
      [LINE_TYPE_ALIAS] = {"", "\n"},
      [LINE_DECORATOR] = {"if ", ":0\n"},
      [LINE_IF] = {"if ", ":0\n"},
      [LINE_ELIF] = {"if ", ":0\n"},
      [LINE_WHILE] = {"if ", ":0\n"},
      [LINE_FOR] = {"for ", ":0\n"},
      [LINE_WITH] = {"with ", ":0\n"},
      [LINE_EXCEPT] = {"try:0\nexcept ", ":0\n"},
      [LINE_MATCH] = {"for z in ", ":0\n"},
      [LINE_CASE] = {"match 0:\n case ", ":0\n"},
      [LINE_DEF] = {"def ", ":0\n"},
      [LINE_CLASS] = {"class ", ":0\n"},
  };
  if (!is_needed(line)) return false;
  const Source *source = outline->source;
  out->length = 0;
  out->keeps_dots = line->kind == LINE_CASE || outline_is_import(outline, line);
  Span code = {line->rest, line->span.end};
  put_text(out, frames[line->kind].before, (Span){line->span.start, line->span.start});
  if (line->kind == LINE_SIMPLE) code.start = put_old_keyword(out, source->text, code.start);
  if (line->kind == LINE_EXCEPT && source->text[code.start] == '*') code.start++;
  if (line->kind == LINE_DEF || line->kind == LINE_CLASS || line->kind == LINE_TYPE_ALIAS) {
    Span name = outline_name(outline, line);
    put_code(out, source, name);
    uint32_t after = lexical_skip_blanks(source->text, name.end);
    code.start = source->text[after] == '[' ? skip_type_parameters(source, after, code.end) : name.end;
  }
  put_code(out, source, code);
  put_text(out, frames[line->kind].after, (Span){code.end, code.end});
  return true;
}

static void insert(Condensed *out, uint32_t at, char c, Span origin) {
  put(out, c, origin);
  size_t moved = out->length - 1 - at;
  memmove(out->text + at + 1, out->text + at, moved);
  memmove(out->origins + at + 1, out->origins + at, moved * sizeof(Span));
  out->text[at] = c;
  out->origins[at] = origin;
}

static bool enclose_starred_values(Condensed *out, const Line *line) {
  if (line->kind != LINE_SIMPLE && line->kind != LINE_FOR) return false;
  const char *text = out->text;
  uint32_t start = 0, end = out->length - (uint32_t)strlen(line->kind == LINE_FOR ? ":0\n" : "\n");
  bool has_star = false;
  for (uint32_t at = 0, depth = 0, next; at < end; at = next) {
    Span word = {at, lexical_word_end(text, at)};
    next = word.end > at ? word.end : at + 1;
    depth += (strchr("([{", text[at]) != NULL) - (strchr(")]}", text[at]) != NULL);
    if (depth) continue;
    bool assigns = text[at] == '=' && text[at + 1] != '=' && at && !strchr("=<>!", text[at - 1]);
    if (assigns || lexical_equals(text, word, "return") || lexical_equals(text, word, "yield") ||
        (line->kind == LINE_FOR && !start && lexical_equals(text, word, "in")))
      start = next, has_star = false;
    has_star |= text[at] == '*' && (at <= start + 1 || text[at - 1] == ',');
  }
  if (!has_star) return false;
  insert(out, end, ')', out->origins[end - 1]);
  insert(out, start, '(', out->origins[start]);
  return true;
}

static bool drop_stars_of_indices(Condensed *out) {
  uint64_t in_index = 0; // a bit for each open bracket, the innermost lowest
  bool has_star = false;
  for (uint32_t at = 1; at < out->length; at++) {
    char c = out->text[at], before = out->text[at - 1];
    if (strchr("([{", c)) in_index = in_index << 1 | (c == '[' && strchr("z)]", before));
    if (strchr(")]}", c)) in_index >>= 1;
    if (c == '*' && in_index & 1 && (before == '[' || before == ',')) out->text[at] = ' ', has_star = true;
  }
  return has_star;
}

// Python 3.14 needs no brackets around several exceptions, unless they get a name.
static bool enclose_exceptions(Condensed *out) {
  uint32_t start = (uint32_t)strlen("try:0\nexcept "), end = out->length - (uint32_t)strlen(":0\n");
  if (memmem(out->text, out->length, " as ", strlen(" as "))) return false;
  insert(out, end, ')', out->origins[end - 1]);
  insert(out, start, '(', out->origins[start]);
  return true;
}

bool condense_mend(Condensed *out, const Line *line) {
  if (line->kind == LINE_EXCEPT) return enclose_exceptions(out);
  bool is_mended = drop_stars_of_indices(out);
  return enclose_starred_values(out, line) || is_mended;
}

void condense_free(Condensed *condensed) {
  free(condensed->text);
  free(condensed->origins);
}
