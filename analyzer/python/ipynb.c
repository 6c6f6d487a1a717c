#include "python/ipynb.h"

#include "base/text.h"
#include "base/utf8.h"
#include "python/cells.h"
#include "source/file.h"
#include "source/json_stream.h"
#include "source/overlay.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_WORD = 64, LONGEST_ESCAPE = 6, REPLACEMENT_CHARACTER = 0xFFFD };

static const char BLANKS[] = " \t\r\n";
static const char ESCAPE_LETTERS[] = "bfnrt\"\\/", ESCAPED[] = "\b\f\n\r\t\"\\/";

// A place in the value of a "source", which is a string or a list of strings.
typedef struct {
  const char *at; // inside a string, or at its closing quote
  bool is_malformed;
} Spelling;

static Spelling spelling_of(const char *json) {
  if (*json == '[') json += 1 + strspn(json + 1, BLANKS);
  return *json == '"' ? (Spelling){json + 1, false} : (Spelling){"\"", *json != ']'};
}

// Moves on to the next string that has a character. Returns false where there is none.
static bool has_more(Spelling *spelling) {
  while (*spelling->at == '"') {
    const char *next = spelling->at + 1 + strspn(spelling->at + 1, BLANKS);
    if (*next != ',') {
      spelling->is_malformed |= *next && *next != ']';
      return false;
    }
    next += 1 + strspn(next + 1, BLANKS);
    spelling->is_malformed |= *next != '"';
    if (spelling->is_malformed) return false;
    spelling->at = next + 1;
  }
  return *spelling->at && !spelling->is_malformed;
}

// The number in `\uXXXX`, or -1.
static long code_unit(const char *at) {
  char digits[5] = {0};
  if (at[0] != '\\' || at[1] != 'u') return -1;
  for (int i = 0; i < 4; i++)
    if (!isxdigit((unsigned char)(digits[i] = at[2 + i]))) return -1;
  return strtol(digits, NULL, 16);
}

// Takes a byte or an escape, and writes the at most four bytes that it stands for. Returns their number.
static unsigned take_character(Spelling *spelling, char *out) {
  const char *at = spelling->at, *letter = at[0] == '\\' && at[1] ? strchr(ESCAPE_LETTERS, at[1]) : NULL;
  long unit = code_unit(at);
  if (unit < 0) {
    spelling->is_malformed |= at[0] == '\\' && !letter;
    *out = (char)(letter ? ESCAPED[letter - ESCAPE_LETTERS] : *at);
    spelling->at += letter ? 2 : 1;
    return 1;
  }
  spelling->at += LONGEST_ESCAPE;
  long low = unit >= 0xD800 && unit < 0xDC00 ? code_unit(spelling->at) : -1;
  if (low >= 0xDC00 && low < 0xE000) {
    spelling->at += LONGEST_ESCAPE;
    unit = 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
  }
  return utf8_encode(!unit || (unit >= 0xD800 && unit < 0xE000) ? REPLACEMENT_CHARACTER : (uint32_t)unit, out);
}

// NULL where it is neither a string nor a list of them.
static const char *text_of(Arena *arena, const char *json) {
  char *text = arena_alloc(arena, strlen(json) + 1), *out = text;
  Spelling spelling = spelling_of(json);
  while (has_more(&spelling)) out += take_character(&spelling, out);
  return spelling.is_malformed ? NULL : text;
}

typedef struct {
  Arena *arena;
  JsonStream *stream;
  VECTOR(Cell) cells;
  size_t code_size;
  bool has_cells;
  const char *language, *problem;
} Reader;

static const char *take_word(Reader *reader) {
  const char *json = json_stream_take(reader->stream, LONGEST_WORD);
  return json ? text_of(reader->arena, json) : NULL;
}

static void read_cell(Reader *reader, uint32_t number) {
  Cell cell = {.number = number};
  const char *kind = NULL;
  bool is_too_large = false;
  for (const char *key; (key = json_stream_next_key(reader->stream));) {
    if (strcmp(key, "\"cell_type\"") == 0) {
      kind = take_word(reader);
    } else if (strcmp(key, "\"source\"") == 0 && (!kind || strcmp(kind, "code") == 0)) {
      cell.json_start = json_stream_position(reader->stream);
      cell.json = json_stream_take(reader->stream, SOURCE_SIZE_LIMIT - reader->code_size);
      is_too_large = !cell.json;
      if (cell.json) cell.json = arena_string(reader->arena, cell.json, strlen(cell.json));
    } else {
      json_stream_skip(reader->stream);
    }
  }
  if (!kind || strcmp(kind, "code") != 0) return;
  if (is_too_large) reader->problem = "its code is larger than 16 MiB";
  if (!cell.json) return;
  reader->code_size += strlen(cell.json);
  cell.text = text_of(reader->arena, cell.json);
  if (cell.text)
    PUSH(reader->arena, reader->cells, cell);
  else
    reader->problem = arena_format(reader->arena, "the source of cell %u is not text", number);
}

static void read_cells(Reader *reader) {
  reader->has_cells = true;
  reader->cells.count = 0; // of a key that comes twice, the last counts
  for (uint32_t number = 1; json_stream_next_item(reader->stream); number++) {
    if (json_stream_enter(reader->stream, '{'))
      read_cell(reader, number);
    else
      json_stream_skip(reader->stream);
  }
}

static void read_language(Reader *reader, const char *wanted) {
  for (const char *key; (key = json_stream_next_key(reader->stream));) {
    if (strcmp(key, wanted) == 0)
      reader->language = take_word(reader);
    else
      json_stream_skip(reader->stream);
  }
}

static void read_metadata(Reader *reader) {
  for (const char *key; (key = json_stream_next_key(reader->stream));) {
    const char *wanted = strcmp(key, "\"kernelspec\"") == 0      ? "\"language\""
                         : strcmp(key, "\"language_info\"") == 0 ? "\"name\""
                                                                 : NULL;
    if (wanted && json_stream_enter(reader->stream, '{'))
      read_language(reader, wanted);
    else
      json_stream_skip(reader->stream);
  }
}

// Returns the problem, or NULL.
static const char *read_document(Reader *reader) {
  JsonStream *stream = reader->stream;
  bool is_object = json_stream_enter(stream, '{');
  for (const char *key; is_object && (key = json_stream_next_key(stream));) {
    if (strcmp(key, "\"cells\"") == 0 && json_stream_enter(stream, '['))
      read_cells(reader);
    else if (strcmp(key, "\"metadata\"") == 0 && json_stream_enter(stream, '{'))
      read_metadata(reader);
    else
      json_stream_skip(stream);
  }
  if (json_stream_error(stream)) return file_problem(reader->arena, json_stream_error(stream));
  if (!is_object || json_stream_failed(stream))
    return arena_format(reader->arena, "not a notebook: line %u is not valid JSON", json_stream_position(stream).line);
  if (!reader->has_cells) return "not a notebook of format 4: it has no list of cells";
  const char *language = reader->language;
  if (language && *language && strncasecmp(language, "python", strlen("python")) != 0 &&
      !starts_with(language, "ipython") && !text_holds_any(language, "pyspark"))
    return arena_format(reader->arena, "a notebook in %s, not Python", language);
  return reader->problem;
}

static Source *source_of(Arena *arena, const char *path, JsonStream *stream, const char **problem) {
  Reader reader = {.arena = arena, .stream = stream};
  *problem = read_document(&reader);
  json_stream_free(stream);
  return *problem ? NULL : notebook_from_cells(arena, path, reader.cells.items, reader.cells.count, problem);
}

Source *ipynb_decode(Arena *arena, const char *path, const char *bytes, size_t size, const char **problem) {
  return source_of(arena, path, json_stream_of_bytes(bytes, size), problem);
}

Source *ipynb_read(Arena *arena, const char *path, const char **problem) {
  FileContents overlay = overlay_peek(path);
  if (overlay.data) return ipynb_decode(arena, path, overlay.data, overlay.size, problem);
  size_t size;
  int descriptor = file_open(arena, path, &size, problem);
  if (descriptor < 0) return NULL;
  Source *source = source_of(arena, path, json_stream_of_file(descriptor), problem);
  close(descriptor);
  return source;
}

RawPosition ipynb_position(const Notebook *notebook, uint32_t offset) {
  const Cell *cell = notebook_cell_at(notebook, offset);
  RawPosition position = cell->json_start;
  if (cell->span.start == cell->span.end) return position;
  Spelling spelling = spelling_of(cell->json);
  char character[4];
  for (uint32_t at = cell->span.start; has_more(&spelling) && at < offset;) {
    at += take_character(&spelling, character);
    if (*character != '\r' || !has_more(&spelling)) continue;
    Spelling after = spelling; // "\r\n" is one line end
    take_character(&after, character);
    if (*character == '\n') spelling = after;
  }
  for (const char *at = cell->json; at < spelling.at; at++, position.offset++) {
    position.line += *at == '\n';
    position.column = *at == '\n' ? 1 : position.column + !utf8_continues(*at);
  }
  return position;
}

// What ends a line and starts the next. Jupyter gives each line a string of its own.
static const char *line_break(Arena *arena, const char *json) {
  const char *line_end = strstr(json, "\\r\\n\"") ? "\\r\\n" : "\\n";
  if (*json != '[') return strstr(json, "\\r\\n") ? "\\r\\n" : "\\n";
  Spelling first = spelling_of(json);
  for (char character[4]; *first.at != '"';) take_character(&first, character);
  const char *before = first.at[1] == ',' ? first.at + 2 : json + 1;
  return arena_format(arena, "%s\",%.*s\"", line_end, (int)strspn(before, BLANKS), before);
}

const char *ipynb_spell(Arena *arena, const Notebook *notebook, uint32_t offset, const char *text) {
  const char *line_end = line_break(arena, notebook_cell_at(notebook, offset)->json);
  char *spelled = arena_alloc(arena, strlen(text) * (strlen(line_end) + LONGEST_ESCAPE) + 1), *out = spelled;
  for (; *text; text++) {
    const char *escaped = *text == '/' ? NULL : strchr(ESCAPED, *text);
    if (*text == '\n')
      out = stpcpy(out, line_end);
    else if (escaped)
      *out++ = '\\', *out++ = ESCAPE_LETTERS[escaped - ESCAPED];
    else if ((unsigned char)*text < ' ')
      out += snprintf(out, LONGEST_ESCAPE + 1, "\\u%04x", (unsigned)*text);
    else
      *out++ = *text;
  }
  return spelled;
}
