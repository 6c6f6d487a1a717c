#include "source/source.h"

// From a file's bytes to a Source, by Python's rules (PEP 263).
#include "base/text.h"
#include "base/utf8.h"
#include "source/discover.h"
#include "source/file.h"

#include <ctype.h>
#include <iconv.h>
#include <string.h>

enum { LONGEST_ENCODING_NAME = 40, LONGEST_CHARACTER = 4 };

static const char BOM[] = "\xEF\xBB\xBF";
static const char BINARY[] = "binary file (it holds a NUL byte)";

// Lower case, with "-" for "_", as Python compares the names of encodings.
static const char *encoding_name(Arena *arena, const char *text) {
  size_t length = 0;
  while (length < LONGEST_ENCODING_NAME && text[length] &&
         (isalnum((unsigned char)text[length]) || strchr("-_.", text[length])))
    length++;
  char *name = arena_string(arena, text, length);
  for (char *at = name; *at; at++) *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
  return name;
}

// The encoding that a comment on the first line declares, or one on the second if the first holds no code; or NULL.
static const char *declared_encoding(Arena *arena, const char *text) {
  for (int line = 0; line < 2; line++) {
    text += strspn(text, " \t\f");
    if (*text != '#' && *text != '\n') return NULL;
    const char *end = text + strcspn(text, "\n");
    while ((text = memmem(text, (size_t)(end - text), "coding", strlen("coding")))) {
      text += strlen("coding");
      if (*text != ':' && *text != '=') continue;
      const char *name = encoding_name(arena, text + 1 + strspn(text + 1, " \t"));
      if (*name) return name;
    }
    text = *end ? end + 1 : end;
  }
  return NULL;
}

// Editors add suffixes, as in "utf-8-unix".
static bool is_named(const char *encoding, const char *name) {
  size_t length = strlen(name);
  return strncmp(encoding, name, length) == 0 && (!encoding[length] || encoding[length] == '-');
}

static bool is_utf8(const char *encoding) { return is_named(encoding, "utf-8") || is_named(encoding, "utf8"); }

static const char *name_for_iconv(const char *encoding) {
  static const char *const aliases[][2] = {
      {"latin-1", "ISO-8859-1"},     {"iso-8859-1", "ISO-8859-1"},
      {"iso-latin-1", "ISO-8859-1"}, {"latin", "ISO-8859-1"},
      {"mac-roman", "MACINTOSH"},    {"macroman", "MACINTOSH"},
      {"shift-jis", "CP932"},        {"sjis", "CP932"}, // iconv's own Shift JIS turns a backslash into a yen sign
  };
  for (size_t i = 0; i < COUNT_OF(aliases); i++)
    if (is_named(encoding, aliases[i][0])) return aliases[i][1];
  return encoding;
}

static const char *malformed_at(Arena *arena, const Source *source, size_t offset, const char *encoding) {
  return arena_format(arena, "line %u is not valid %s", source_position(source, (uint32_t)offset).line, encoding);
}

// Returns the new size.
static size_t normalise_line_ends(char *text, size_t size) {
  char *out = memchr(text, '\r', size);
  if (!out) return size;
  for (const char *in = out; in < text + size; in++) {
    if (*in == '\r' && in[1] == '\n') continue;
    *out++ = (char)(*in == '\r' ? '\n' : *in);
  }
  *out = '\0';
  return (size_t)(out - text);
}

// Returns the problem, or NULL.
static const char *convert_to_utf8(Arena *arena, Source *source, const char *encoding) {
  iconv_t converter = iconv_open("UTF-8", name_for_iconv(encoding));
  if ((intptr_t)converter == -1) return arena_format(arena, "unknown encoding \"%s\"", encoding);
  size_t input_left = source->length, room = input_left * LONGEST_CHARACTER;
  char *input = (char *)source->text, *text = arena_alloc(arena, room + 1), *output = text;
  bool failed = iconv(converter, &input, &input_left, &output, &room) == (size_t)-1;
  if (!failed) iconv(converter, NULL, NULL, &output, &room); // some converters hold back the last character
  iconv_close(converter);
  if (failed) return malformed_at(arena, source, source->length - input_left, encoding);
  size_t size = (size_t)(output - text); // an encoding such as UTF-7 can hide a NUL or a CR
  if (memchr(text, '\0', size)) return BINARY;
  source->text = text;
  source->encoding = name_for_iconv(encoding);
  source->length = (uint32_t)normalise_line_ends(text, size);
  return NULL;
}

// Works in place on `text`, which has a terminator. Returns the problem, or NULL.
static const char *decode(Arena *arena, Source *source, char *text, size_t size) {
  if (memchr(text, '\0', size)) return BINARY;
  size_t bom_length = strncmp(text, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
  source->text = text + bom_length;
  source->length = (uint32_t)normalise_line_ends(text + bom_length, size - bom_length);

  // A C compiler takes any bytes in comments and strings.
  for (size_t valid = 0; is_c_path(source->path); text[bom_length + valid] = '?') {
    valid += utf8_valid_length(source->text + valid, source->length - valid);
    if (valid == source->length) return NULL;
  }
  const char *encoding = declared_encoding(arena, source->text);
  if (encoding && !is_utf8(encoding)) {
    if (bom_length) return arena_format(arena, "it starts with a UTF-8 mark but declares \"%s\"", encoding);
    return convert_to_utf8(arena, source, encoding);
  }
  size_t valid = utf8_valid_length(source->text, source->length);
  return valid < source->length ? malformed_at(arena, source, valid, "UTF-8") : NULL;
}

static Source *source_of(Arena *arena, const char *path, FileContents contents, const char **problem) {
  Source *source = NEW(arena, Source);
  source->path = arena_string(arena, path, strlen(path));
  *problem = contents.data ? decode(arena, source, contents.data, contents.size) : contents.problem;
  return *problem ? NULL : source;
}

Source *source_decode(Arena *arena, const char *path, const char *bytes, size_t size, const char **problem) {
  FileContents contents = {.size = size, .problem = "too large"};
  if (size <= SOURCE_SIZE_LIMIT) contents.data = arena_string(arena, bytes, size);
  return source_of(arena, path, contents, problem);
}

Source *source_read(Arena *arena, const char *path, const char **problem) {
  return source_of(arena, path, file_read(arena, path), problem);
}

const char *text_by_its_mark(Arena *arena, const char *bytes, size_t size) {
  char *text = arena_string(arena, bytes, size);
  if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF")) {
    Source source = {.text = text, .length = (uint32_t)size};
    return convert_to_utf8(arena, &source, "UTF-16") ? "" : source.text;
  }
  normalise_line_ends(text, size);
  return starts_with(text, BOM) ? text + strlen(BOM) : text;
}
