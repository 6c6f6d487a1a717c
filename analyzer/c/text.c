#include "c/text.h"

#include "base/name.h"

#include <string.h>
#include <strings.h>

size_t word_length(const char *text) {
  size_t length = 0;
  while (is_word_byte(text[length])) length++;
  return length;
}

const char *skip_blanks(const char *text) { return text + strspn(text, " \t\n\f\\"); }

bool text_has_any(const char *text, size_t length, const char *words) {
  while (*words) {
    size_t size = strcspn(words, "|");
    for (size_t at = 0; at + size <= length; at++)
      if (strncasecmp(text + at, words, size) == 0) return true;
    words += size + (words[size] == '|');
  }
  return false;
}

bool text_is_any(const char *text, const char *words) {
  for (size_t length = strlen(text); *words;) {
    size_t size = strcspn(words, "|");
    if (size == length && memcmp(text, words, size) == 0) return true;
    words += size + (words[size] == '|');
  }
  return false;
}

void text_add_words(Arena *arena, Map *words, const char *text) {
  for (size_t length; *text; text += length ? length : 1)
    if ((length = word_length(text))) map_put(arena, words, name_intern(text, length), words);
}

static char *blank(char *from, const char *to) {
  for (; from < to; from++)
    if (*from != '\n') *from = ' ';
  return from;
}

static const char *after(const char *text, const char *end_mark) {
  const char *end = strstr(text, end_mark);
  return end ? end + strlen(end_mark) : text + strlen(text);
}

static char *blank_quoted(char *quote) {
  const char *end = quote + 1;
  while (*end && *end != *quote && *end != '\n') end += *end == '\\' && end[1] ? 2 : 1;
  char *closing = blank(quote + 1, end);
  return closing + (*closing != '\0');
}

char *text_code(Arena *arena, const char *text) {
  char *code = arena_string(arena, text, strlen(text));
  for (char *at = code; *(at += strcspn(at, "/\"'#"));) {
    bool follows_digit = at > code && isxdigit((unsigned char)at[-1]);
    if (starts_with(at, "//"))
      at = blank(at, at + strcspn(at, "\n"));
    else if (starts_with(at, "/*"))
      at = blank(at, after(at + 2, "*/"));
    else if (*at == '#' && starts_with(skip_blanks(at + 1), "include"))
      at += strcspn(at, "\"\n"), at += *at == '"' ? 1 + strcspn(at + 1, "\"\n") : 0, at += *at == '"';
    else if (starts_with(at, "\"(") && at > code && at[-1] == 'R')
      at = blank(at, after(at, ")\""));
    else if (*at == '"' || (*at == '\'' && !follows_digit))
      at = blank_quoted(at);
    else
      at++;
  }
  return code;
}

static bool is_switch(const char *word, size_t length) {
  return *word != '_' && text_has_any(word, length, "mpi|nccl|multi_gpu|multigpu|multi_node|distributed") &&
         !text_has_any(word, length, "no_|disable|without|skip|compil|version|major|minor|debug|ompi_|mpich") &&
         strncmp(word + length - 2, "_H", 2) != 0 &&
         (!(starts_with(word, "MPI_") || starts_with(word, "NCCL_")) ||
          text_has_any(word, length, "enabled|support|found|available"));
}

// Returns the end of the directive.
static const char *read_directive(Arena *arena, COutline *outline, const char *at) {
  const char *end = at + strcspn(at, "\n");
  while (*end && end[-1] == '\\') end += 1 + strcspn(end + 1, "\n");
  at += 1 + strspn(at + 1, " \t");
  const char *rest = at + word_length(at);
  rest += strspn(rest, " \t");
  if (starts_with(at, "include") && (*rest == '"' || *rest == '<'))
    PUSH(arena, outline->includes, name_intern(rest + 1, strcspn(rest + 1, "\">\n")));
  if (starts_with(at, "define")) PUSH(arena, outline->macros, name_intern(rest, word_length(rest)));
  for (size_t length; (starts_with(at, "if") || starts_with(at, "elif")) && rest < end; rest += length ? length : 1) {
    length = word_length(rest);
    if (length && is_switch(rest, length)) PUSH(arena, outline->switches, name_intern(rest, length));
  }
  return end;
}

// A constructor's initialisers stand between its parameters and its body, so the first name of a declaration counts.
COutline text_outline(Arena *arena, const char *code) {
  COutline outline = {0};
  Name declared = NULL;
  bool opens_scope = false;
  unsigned depth = 0;
  for (const char *at = code; *at;) {
    size_t length = word_length(at);
    if (*at == '#') {
      at = read_directive(arena, &outline, at);
    } else if (length) {
      bool is_called = *skip_blanks(at + length) == '(';
      if (is_called && depth) PUSH(arena, outline.calls, name_intern(at, length));
      if (is_called && !depth && !declared && !starts_with(at, "__")) declared = name_intern(at, length);
      opens_scope |= !depth && (starts_with(at, "namespace") || starts_with(at, "extern"));
      at += length;
    } else {
      if (*at == '{' && declared) PUSH(arena, outline.definitions, declared);
      if (*at == '{' && (declared || !opens_scope)) depth++;
      if (*at == '}' && depth) depth--;
      if (strchr("{};", *at)) declared = NULL, opens_scope = false;
      at++;
    }
  }
  outline.has_main = strings_contain(&outline.definitions, "main");
  return outline;
}

// The start of the kernel's name, with its scope and its template arguments.
static size_t kernel_start(const char *code, size_t end) {
  size_t at = end;
  while (at && strchr(" \t\n\\", code[at - 1])) at--;
  for (int depth = 0; at && !strchr(";{}", code[at - 1]); at--) {
    char byte = code[at - 1];
    bool closes = byte == '>' || (byte == ')' && (depth || !is_word_byte(code[at])));
    if (!depth && !closes && !is_word_byte(byte) && byte != '#' &&
        !(byte == ':' && (code[at] == ':' || (at > 1 && code[at - 2] == ':'))))
      break;
    depth += closes - (byte == '<' || byte == '(');
  }
  return at;
}

static char *append(char *out, const char *text, size_t length) { return (char *)memcpy(out, text, length) + length; }

char *text_without_launches(Arena *arena, const char *text, const char *code) {
  char *plain = arena_string(arena, text, strlen(text));
  size_t done = 0;
  for (const char *open; (open = strstr(code + done, "<<<"));) {
    const char *close = strstr(open, ">>>");
    if (!close) break;
    size_t name_end = (size_t)(open - code), start = kernel_start(code, name_end);
    size_t shape_length = (size_t)(close - open) - 3;
    bool is_launch = start >= done && start < name_end && !memchr(open, ';', shape_length + 3);
    done = is_launch ? (size_t)(close - code) + 3 : name_end + 3;
    if (!is_launch) continue;
    char *out = append(plain + start, "$(", 2);
    out = append(out, text + name_end + 3, shape_length);
    out = append(out, "),  ", 4);
    memcpy(out, text + start, name_end - start);
  }
  return plain;
}
