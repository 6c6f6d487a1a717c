#include "python/outline.h"

#include "base/text.h"
#include "python/lexical.h"

#include <stdlib.h>

enum { DEEPEST_BRACKET = 200, TAB_STOP = 8 }; // both as in CPython
enum { MOST_STATEMENTS = 250 * 1000 };

typedef struct {
  uint32_t header, indent;
  uint32_t body_indent; // 0 until the block has a line
} OpenBlock;

typedef struct {
  Outline outline;
  const char *text;
  uint32_t capacity;
  Arena *scratch;
  VECTOR(OpenBlock) blocks;
  uint32_t indent;         // of the statement being read
  uint32_t top_indent;     // of the last one that is in no block
  uint32_t unclosed_until; // brackets that open before here are suspect; remembering it keeps the scan linear
  uint32_t reckless_strings;
} Scan;

typedef struct {
  const char *word;
  LineKind kind;
} Keyword;

static void note_error(Scan *scan, uint32_t offset) {
  if (offset < scan->outline.first_error) scan->outline.first_error = offset;
}

static void break_line(Scan *scan, Line *line, uint32_t offset) {
  line->is_broken = true;
  note_error(scan, offset);
}

// Moves `*at` from the start of a line to its first character.
static uint32_t read_indent(const char *text, uint32_t *at) {
  uint32_t indent = 0, next = *at;
  for (;; next++) {
    if (text[next] == ' ')
      indent++;
    else if (text[next] == '\t')
      indent += TAB_STOP - indent % TAB_STOP;
    else if (lexical_is_blank(text[next]))
      indent = 0;
    else
      break;
  }
  *at = next;
  return indent;
}

static uint32_t trim_end(const char *text, uint32_t start, uint32_t end) {
  while (end > start && lexical_is_blank(text[end - 1])) end--;
  return end;
}

static bool starts_only_statements(const char *text, uint32_t at) {
  static const char *const words[] = {"def",  "class", "return", "import", "while",    "try",    "except", "finally",
                                      "elif", "with",  "raise",  "break",  "continue", "assert", "del",    "pass"};
  Span word = {at, lexical_word_end(text, at)};
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (lexical_equals(text, word, words[i])) return true;
  return false;
}

// Returns the offset after the string at `at`, or after as much as a string that is not closed spoils.
static uint32_t skip_string(Scan *scan, Line *line, uint32_t at) {
  enum { MOST_RECKLESS_STRINGS = 64 };
  const Source *source = scan->outline.source;
  Quote quote = lexical_quote(scan->text, at);
  int64_t end = lexical_string_end(source, quote);
  if (end != NOT_CLOSED) return (uint32_t)end;
  break_line(scan, line, at);
  // Each search for the end of such a string may have crossed the whole file.
  bool is_reckless = quote.is_format || quote.width == 3;
  if (is_reckless && ++scan->reckless_strings > MOST_RECKLESS_STRINGS) return source->length;
  return is_reckless ? lexical_line_end(source, at) : lexical_text_end(source, quote, quote.content);
}

// The state of the search for a statement's end.
typedef struct {
  uint32_t depth, outermost; // of the open brackets
  uint32_t lambdas;          // in a header, each takes a colon of its own
  uint32_t likely_end;       // the line end at which to stop if the brackets never close, or 0
} Nesting;

// Called at a line end inside brackets. Says whether they will never close.
static bool is_unclosed(Scan *scan, const Line *line, Nesting *nesting, uint32_t line_end, uint32_t *next) {
  const char *text = scan->text;
  *next = line_end;
  if (line_end == scan->outline.source->length) return true;
  ++*next;
  uint32_t indent = read_indent(text, next);
  char first = text[*next];
  if (first == '\n' || first == '#' || first == ')' || first == ']' || first == '}') return false;
  bool opens_block = line->kind >= LINE_IF && text[line_end - 1] == ':';
  if (!nesting->likely_end && (indent <= scan->indent || opens_block)) nesting->likely_end = line_end;
  if (!nesting->likely_end) return false;
  return line_end < scan->unclosed_until || starts_only_statements(text, *next);
}

static uint32_t skip_plain_text(const char *text, uint32_t at) {
  static const bool stops[256] = {
      [0] = true,   ['\n'] = true, ['#'] = true, ['"'] = true, ['\''] = true, ['('] = true, [')'] = true,
      ['['] = true, [']'] = true,  ['{'] = true, ['}'] = true, ['\\'] = true, [';'] = true};
  while (!stops[(unsigned char)text[at]]) at++;
  return at;
}

// Returns the offset of the line end, comment, `;` or header's colon that ends the statement.
static uint32_t find_end(Scan *scan, Line *line, uint32_t at, bool is_header) {
  const char *text = scan->text;
  const Source *source = scan->outline.source;
  Nesting nesting = {0};
  for (;;) {
    if (!is_header || nesting.depth) at = skip_plain_text(text, at);
    switch (at == source->length ? '\n' : text[at]) {
    case '(':
    case '[':
    case '{':
      if (nesting.depth++ == 0) nesting.outermost = at, nesting.likely_end = 0;
      if (nesting.depth > DEEPEST_BRACKET) {
        break_line(scan, line, at);
        excess_note(&scan->outline.excess, (Excess){TOO_DEEP, at});
      }
      at++;
      break;
    case ')':
    case ']':
    case '}':
      if (nesting.depth)
        nesting.depth--;
      else
        break_line(scan, line, at);
      at++;
      break;
    case '"':
    case '\'': at = skip_string(scan, line, at); break;
    case '\\':
      if (text[at + 1] != '\n') break_line(scan, line, at);
      at += text[at + 1] == '\n' ? 2 : 1;
      break;
    case '#':
      if (!nesting.depth) return at;
      at = lexical_line_end(source, at);
      break;
    case '\n': {
      uint32_t line_end = at;
      if (!nesting.depth) return at;
      if (!is_unclosed(scan, line, &nesting, line_end, &at)) break;
      break_line(scan, line, nesting.outermost);
      if (line_end > scan->unclosed_until) scan->unclosed_until = line_end;
      return nesting.likely_end ? nesting.likely_end : line_end;
    }
    case ';':
      if (!nesting.depth) return at;
      at++;
      break;
    case ':':
      if (text[at + 1] != '=' && nesting.lambdas-- == 0) return at;
      at++;
      break;
    default: {
      Span word = {at, lexical_word_end(text, at)};
      if (lexical_equals(text, word, "lambda")) nesting.lambdas++;
      at = word.end > at ? word.end : at + 1;
    }
    }
  }
}

static LineKind keyword_kind(const char *text, Span word) {
  static const Keyword keywords[] = {
      {"if", LINE_IF},       {"def", LINE_DEF},    {"else", LINE_ELSE},       {"elif", LINE_ELIF},
      {"for", LINE_FOR},     {"with", LINE_WITH},  {"class", LINE_CLASS},     {"while", LINE_WHILE},
      {"try", LINE_TRY},     {"pass", LINE_EMPTY}, {"except", LINE_EXCEPT},   {"finally", LINE_FINALLY},
      {"match", LINE_MATCH}, {"case", LINE_CASE},  {"type", LINE_TYPE_ALIAS},
  };
  for (size_t i = 0; i < COUNT_OF(keywords); i++)
    if (text[word.start] == keywords[i].word[0] && lexical_equals(text, word, keywords[i].word))
      return keywords[i].kind;
  return LINE_SIMPLE;
}

static bool is_inside_match(const Scan *scan) {
  if (!scan->blocks.count) return false;
  return scan->outline.lines[scan->blocks.items[scan->blocks.count - 1].header].kind == LINE_MATCH;
}

static bool starts_with_name(const char *text, uint32_t at) {
  Span word = {at, lexical_word_end(text, at)};
  char after = text[lexical_skip_blanks(text, word.end)];
  return word.end > at && (after == '=' || after == '[') && !lexical_equals(text, word, "in") &&
         !lexical_equals(text, word, "is");
}

// Sets `kind` and `rest` from the first word. A `match` may yet turn out to be a name.
static void classify(const Scan *scan, Line *line) {
  const char *text = scan->text;
  Span word = {line->span.start, lexical_word_end(text, line->span.start)};
  bool is_async = lexical_equals(text, word, "async");
  if (is_async) {
    word.start = lexical_skip_blanks(text, word.end);
    word.end = lexical_word_end(text, word.start);
  }
  LineKind kind = keyword_kind(text, word);
  if (text[word.start] == '@') kind = LINE_DECORATOR, word.end++;
  uint32_t rest = lexical_skip_blanks(text, word.end);
  if (kind == LINE_SIMPLE || (is_async && kind != LINE_DEF && kind != LINE_FOR && kind != LINE_WITH)) return;
  if (kind == LINE_CASE && !is_inside_match(scan)) return;
  if (kind == LINE_TYPE_ALIAS && !starts_with_name(text, rest)) return;
  line->kind = kind;
  line->rest = rest;
}

// Reads a simple statement up to the offset that it returns.
static uint32_t read_simple(Scan *scan, Line *line) {
  const char *text = scan->text;
  uint32_t at = line->rest;
  uint32_t quote = at + (text[at] == 'r');
  bool starts_with_string = line->kind == LINE_SIMPLE && lexical_is_quote(text[quote]);
  if (starts_with_string) at = skip_string(scan, line, quote);
  uint32_t end = find_end(scan, line, at, false);
  line->span.end = trim_end(text, line->span.start, end);
  if (starts_with_string && line->span.end == at && !line->is_broken) line->kind = LINE_EMPTY;
  if (line->kind == LINE_EMPTY && end > at && line->span.end > at) break_line(scan, line, at);
  if (line->kind != LINE_MATCH) return end;

  if (text[line->span.end - 1] == ':') return --line->span.end, end;
  line->kind = LINE_SIMPLE;
  line->rest = line->span.start;
  return end;
}

// Reads a header and its colon, up to the offset that it returns.
static uint32_t read_header(Scan *scan, Line *line) {
  uint32_t end = find_end(scan, line, line->rest, true);
  line->span.end = trim_end(scan->text, line->span.start, end);
  bool is_bare = line->kind == LINE_ELSE || line->kind == LINE_TRY || line->kind == LINE_FINALLY;
  if (is_bare && end > line->rest) break_line(scan, line, line->rest);
  if (scan->text[end] == ':') return end + 1;
  break_line(scan, line, line->span.end);
  return end;
}

static uint32_t add_line(Scan *scan, Line line) {
  Outline *outline = &scan->outline;
  if (outline->count == scan->capacity) {
    scan->capacity = scan->capacity ? scan->capacity * 2 : outline->source->length / 64 + 16;
    outline->lines = checked_realloc(outline->lines, scan->capacity * sizeof(Line));
  }
  line.next = outline->count + 1;
  outline->lines[outline->count] = line;
  return outline->count++;
}

static bool ends_line(const Scan *scan, uint32_t at) {
  return at == scan->outline.source->length || scan->text[at] == '\n' || scan->text[at] == '#';
}

// Reads the statements of one logical line, and returns where its comment or line end is.
static uint32_t read_statements(Scan *scan, uint32_t at) {
  uint32_t first = scan->outline.count;
  while (!ends_line(scan, at = lexical_skip_blanks(scan->text, at))) {
    if (scan->outline.count == MOST_STATEMENTS) {
      excess_note(&scan->outline.excess, (Excess){"too many statements, starting", at});
      return scan->outline.source->length;
    }
    Line line = {.span.start = at, .rest = at};
    classify(scan, &line);
    if (line.kind >= LINE_DECORATOR && scan->outline.count > first) line.kind = LINE_SIMPLE, line.rest = at;
    at = line.kind < LINE_IF || line.kind == LINE_MATCH ? read_simple(scan, &line) : read_header(scan, &line);
    if (line.span.end == line.span.start) break_line(scan, &line, at);
    add_line(scan, line);
    if (scan->text[at] == ';') at++;
  }
  if (scan->outline.count == first || scan->outline.lines[first].kind < LINE_IF) return at;
  if (scan->outline.count > first + 1)
    scan->outline.lines[first].next = scan->outline.count;
  else
    PUSH(scan->scratch, scan->blocks, ((OpenBlock){.header = first, .indent = scan->indent}));
  return at;
}

// Closes the blocks that a line at `at` is outside of. A line at an odd depth joins the innermost one left.
static void enter_line(Scan *scan, uint32_t at) {
  for (; scan->blocks.count; scan->blocks.count--) {
    OpenBlock *block = &scan->blocks.items[scan->blocks.count - 1];
    if (scan->indent > block->indent) {
      if (!block->body_indent) block->body_indent = scan->indent;
      if (block->body_indent != scan->indent) note_error(scan, at);
      return;
    }
    Line *header = &scan->outline.lines[block->header];
    header->next = scan->outline.count;
    if (!block->body_indent) note_error(scan, header->span.start);
  }
  if (!scan->outline.count) {
    scan->top_indent = scan->indent;
    scan->outline.starts_indented = scan->indent;
  }
  if (scan->indent > scan->top_indent)
    note_error(scan, at);
  else
    scan->top_indent = scan->indent;
}

// An exported notebook keeps some magics and shell commands as they were typed.
static uint32_t read_magic(Scan *scan, uint32_t at) {
  uint32_t end = lexical_line_end(scan->outline.source, at);
  add_line(scan, (Line){.span = {at, end}, .rest = at, .kind = LINE_EMPTY});
  return end;
}

Outline outline_scan(const Source *source) {
  bool has_magics = starts_with(source->text, "# Databricks notebook source");
  Scan scan = {.outline = {.source = source, .first_error = NO_ERROR}, .text = source->text, .scratch = arena_new()};
  for (uint32_t at = 0; at < source->length; at++) {
    scan.indent = read_indent(scan.text, &at);
    if (!ends_line(&scan, lexical_skip_blanks(scan.text, at))) {
      enter_line(&scan, at);
      at = has_magics && (scan.text[at] == '%' || scan.text[at] == '!') ? read_magic(&scan, at)
                                                                        : read_statements(&scan, at);
    }
    if (scan.text[at] != '\n') at = lexical_line_end(source, at);
  }
  scan.indent = 0;
  enter_line(&scan, source->length);
  arena_free(scan.scratch);
  return scan.outline;
}

void outline_free(Outline *outline) { free(outline->lines); }

bool outline_is_import(const Outline *outline, const Line *line) {
  const char *text = outline->source->text;
  uint32_t at = line->span.start;
  if (text[at] != 'i' && text[at] != 'f') return false;
  Span word = {at, lexical_word_end(text, at)};
  return lexical_equals(text, word, "import") || lexical_equals(text, word, "from");
}

Span outline_extent(const Outline *outline, uint32_t index) {
  const Line *line = &outline->lines[index];
  return (Span){line->span.start, outline->lines[line->next - 1].span.end};
}

Span outline_name(const Outline *outline, const Line *line) {
  return (Span){line->rest, lexical_word_end(outline->source->text, line->rest)};
}
