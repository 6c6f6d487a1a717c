#include "python/magics.h"

#include "base/text.h"
#include "python/lexical.h"

#include <string.h>

typedef struct {
  Source cell;
  char *code;
} Blanker;

static bool is_one_of(const char *text, uint32_t at, const char *const *words, unsigned count) {
  Span word = {at, lexical_word_end(text, at)};
  for (unsigned i = 0; i < count; i++)
    if (lexical_equals(text, word, words[i])) return true;
  return false;
}

static uint32_t skip_spaces(const char *text, uint32_t at) { return at + (uint32_t)strspn(text + at, " \t"); }

// Leaves `stand_in` at the start, so that a block or an assignment keeps its body.
static uint32_t blank(const Blanker *blanker, Span span, const char *stand_in) {
  for (uint32_t at = span.start; at < span.end; at++)
    if (blanker->code[at] != '\n') blanker->code[at] = (char)(*stand_in ? *stand_in++ : ' ');
  return span.end;
}

static uint32_t command_end(const Source *cell, uint32_t at) {
  uint32_t end = lexical_line_end(cell, at);
  while (end < cell->length && cell->text[end - 1] == '\\') end = lexical_line_end(cell, end + 1);
  return end;
}

// `%time train()` does run its statement. Returns where that starts, or 0 for any other magic.
static uint32_t timed_code(const char *text, uint32_t at) {
  static const char *const compound[] = {"for", "while", "if", "with", "try", "def", "class", "async"};
  if (!starts_with(text + at, "%time ")) return 0;
  at = skip_spaces(text, at + (uint32_t)strlen("%time "));
  return lexical_is_word(text[at]) && !is_one_of(text, at, compound, COUNT_OF(compound)) ? at : 0;
}

// IPython takes `pip install x` for `%pip install x`.
static bool is_bare_magic(const char *text, uint32_t at) {
  static const char *const names[] = {"cat",   "cd",    "conda", "cp",  "env", "load_ext", "ls",  "matplotlib",
                                      "mamba", "mkdir", "mv",    "pip", "rm",  "rmdir",    "run", "uv"};
  if (!is_one_of(text, at, names, COUNT_OF(names))) return false;
  uint32_t end = lexical_word_end(text, at), next = skip_spaces(text, end);
  return next > end && (lexical_is_word(text[next]) || (text[next] && strchr("-/.~$\"'", text[next]))) &&
         text[next + 1] != '=' && !starts_with(text + next, "if ");
}

static bool asks_for_help(const Source *cell, uint32_t at) {
  while (lexical_is_word(cell->text[at]) || cell->text[at] == '.' || cell->text[at] == '*') at++;
  return cell->text[at] == '?';
}

// Takes what stands at the start of a statement, or after its `=`. Returns where Python goes on.
static uint32_t blank_line_magic(const Blanker *blanker, uint32_t at, bool is_value) {
  const Source *cell = &blanker->cell;
  const char *text = cell->text;
  uint32_t code = timed_code(text, at);
  if (code) return blank(blanker, (Span){at, code}, is_value ? "" : "0;");
  bool is_magic =
      text[at] == '!' || text[at] == '%' || (!is_value && (is_bare_magic(text, at) || asks_for_help(cell, at)));
  return is_magic ? blank(blanker, (Span){at, command_end(cell, at)}, is_value ? "_" : "0") : at;
}

// What a cell leaves open must not swallow the cells after it, so it becomes a syntax error of its own.
static uint32_t spoil_rest(const Blanker *blanker, uint32_t at) {
  return blank(blanker, (Span){at, blanker->cell.length}, "$");
}

static void blank_line_magics(const Blanker *blanker, uint32_t at) {
  const Source *cell = &blanker->cell;
  const char *text = cell->text;
  uint32_t depth = 0, outermost = 0;
  at = blank_line_magic(blanker, skip_spaces(text, at), false);
  while (at < cell->length) {
    char byte = text[at];
    if (byte == '#') {
      at = lexical_line_end(cell, at);
    } else if (lexical_is_quote(byte)) {
      Quote quote = lexical_quote(text, at);
      int64_t end = lexical_string_end(cell, quote);
      at = end != NOT_CLOSED ? (uint32_t)end : quote.width == 3 ? spoil_rest(blanker, at) : lexical_line_end(cell, at);
    } else if (!depth && (byte == '\n' || byte == '=')) {
      at = blank_line_magic(blanker, skip_spaces(text, at + 1), byte == '=');
    } else {
      if (strchr("([{", byte) && !depth++) outermost = at;
      if (strchr(")]}", byte) && depth) depth--;
      at += byte == '\\' && text[at + 1] ? 2 : 1;
    }
  }
  if (depth) spoil_rest(blanker, outermost);
}

// Takes `-a train.py` and `"my train.py"`.
static void read_file_name(Arena *arena, const char *words, CellMagic *magic) {
  while (*(words += strspn(words, " \t")) && *words != '\n') {
    bool is_quoted = lexical_is_quote(*words);
    size_t length = strcspn(words + is_quoted, is_quoted ? "\"'\n" : " \t\n");
    const char *word = arena_string(arena, words + is_quoted, length);
    if (strcmp(word, "-a") == 0 || strcmp(word, "--append") == 0)
      magic->appends = true;
    else if (!magic->file)
      magic->file = word;
    words += is_quoted + length;
    words += is_quoted && lexical_is_quote(*words);
  }
}

// Databricks gives a cell its language with one percent sign. Elsewhere `%sql` with a query is a line magic.
static bool is_in_another_language(const char *text) {
  static const char *const always[] = {"md", "scala", "r", "sh", "fs"}, *const if_alone[] = {"sql"};
  uint32_t at = (uint32_t)strspn(text, " \t\n");
  if (text[at++] != '%') return false;
  return is_one_of(text, at, always, COUNT_OF(always)) || (is_one_of(text, at, if_alone, COUNT_OF(if_alone)) &&
                                                           text[skip_spaces(text, lexical_word_end(text, at))] == '\n');
}

CellMagic magics_blank(Arena *arena, const char *text, char *code) {
  static const char *const running[] = {"capture", "debug", "local",  "prun", "px",
                                        "pyspark", "time",  "timeit", "wandb"};
  static const char *const writing[] = {"writefile", "file"};
  const Blanker blanker = {{.text = text, .length = (uint32_t)strlen(text)}, code};
  CellMagic magic = {0};
  if (is_in_another_language(text)) {
    blank(&blanker, (Span){0, blanker.cell.length}, "");
    return (CellMagic){.hides_code = true};
  }
  // The body of a magic may start with another.
  for (uint32_t at; starts_with(text + (at = magic.body + (uint32_t)strspn(text + magic.body, " \t\n")), "%%");) {
    uint32_t name = at + 2, end = lexical_line_end(&blanker.cell, at);
    magic.body = end + (end < blanker.cell.length);
    magic.hides_code = !is_one_of(text, name, running, COUNT_OF(running));
    blank(&blanker, (Span){at, magic.hides_code ? blanker.cell.length : end}, "");
    if (is_one_of(text, name, writing, COUNT_OF(writing)))
      read_file_name(arena, text + lexical_word_end(text, name), &magic);
    if (magic.hides_code) return magic;
  }
  blank_line_magics(&blanker, magic.body);
  return magic;
}
