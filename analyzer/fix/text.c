#include "fix/text.h"

#include "base/text.h"
#include "python/lexical.h"
#include "report/token.h"
#include "source/discover.h"

#include <ctype.h>
#include <string.h>

bool source_is_python(const Source *source) { return !is_c_path(source->path); }

const char *place_text(Arena *arena, Place place) {
  return arena_string(arena, place.source->text + place.span.start, place.span.end - place.span.start);
}

bool place_is(Place place, const char *text) {
  return place.source && place.span.end - place.span.start == strlen(text) && place_ends_with(place, text);
}

bool place_ends_with(Place place, const char *suffix) {
  size_t length = strlen(suffix);
  return place.span.end - place.span.start >= length &&
         !memcmp(place.source->text + place.span.end - length, suffix, length);
}

Place place_find(Place place, const char *word) {
  uint32_t length = (uint32_t)strlen(word);
  for (uint32_t at = place.span.start; place.source && at + length <= place.span.end; at++) {
    const char *text = place.source->text + at;
    if (memcmp(text, word, length) == 0 && !(at && lexical_is_word(*word) && lexical_is_word(text[-1])) &&
        !(lexical_is_word(word[length - 1]) && lexical_is_word(text[length])))
      return (Place){place.source, {at, at + length}};
  }
  return (Place){0};
}

Place place_start(Place place) { return (Place){place.source, {place.span.start, place.span.start}}; }

Place place_end(Place place) { return (Place){place.source, {place.span.end, place.span.end}}; }

// The end of the comment, string or single character at `at`.
static uint32_t skip_piece(Place place, uint32_t at) {
  uint32_t end = token_end(place.source, at);
  return end < place.span.end ? end : place.span.end;
}

static int nesting_change(char c) { return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}'); }

// Leaves out white space and comments at both ends.
static Place trimmed(const Source *source, uint32_t start, uint32_t end) {
  Place whole = {source, {start, end}};
  Span code = {end, end};
  for (uint32_t at = start, next; at < end; at = next) {
    next = skip_piece(whole, at);
    if (token_is_comment(source, at) || isspace((unsigned char)source->text[at]) || source->text[at] == '\\') continue;
    code = (Span){at < code.start ? at : code.start, next};
  }
  return (Place){source, code};
}

CallText text_call(Place place) {
  CallText call = {0};
  if (!place.source || !place_ends_with(place, ")")) return call;
  int depth = 0;
  uint32_t start = 0;
  for (uint32_t at = place.span.start; at < place.span.end; at = skip_piece(place, at)) {
    char c = place.source->text[at];
    depth += nesting_change(c);
    if (c == '(' && depth == 1) {
      call = (CallText){.found = true, .callee = trimmed(place.source, place.span.start, at)};
      start = at + 1;
    } else if (call.found && ((c == ',' && depth == 1) || (c == ')' && depth == 0)) && start) {
      Place argument = trimmed(place.source, start, at);
      if (call.count == MOST_ARGUMENTS) return (CallText){0};
      if (argument.span.start < argument.span.end) call.arguments[call.count++] = argument;
      start = c == ',' ? at + 1 : 0;
    }
  }
  return call;
}

// Where the value of a keyword argument starts, or 0.
static uint32_t after_keyword(Place argument) {
  const char *text = argument.source->text;
  uint32_t at = lexical_word_end(text, argument.span.start);
  while (text[at] == ' ') at++;
  return at > argument.span.start && text[at] == '=' && text[at + 1] != '=' ? at + 1 : 0;
}

Place call_argument(const CallText *call, unsigned position, const char *name) {
  for (unsigned i = 0; i < call->count; i++) {
    Place argument = call->arguments[i];
    uint32_t value = after_keyword(argument);
    if (argument.source->text[argument.span.start] == '*' && source_is_python(argument.source)) break;
    if (!value && i == position) return argument;
    Place keyword = value && name ? place_find(argument, name) : (Place){0};
    if (keyword.source && keyword.span.start == argument.span.start)
      return trimmed(argument.source, value, argument.span.end);
  }
  return (Place){0};
}

Place argument_value(Place argument) {
  uint32_t value = after_keyword(argument);
  return value ? trimmed(argument.source, value, argument.span.end) : argument;
}

OperationText text_operation(Place place, char op) {
  OperationText operation = {0};
  int depth = 0;
  for (uint32_t at = place.span.start; place.source && at < place.span.end; at = skip_piece(place, at)) {
    const char *text = place.source->text + at;
    depth += nesting_change(*text);
    if (depth || *text != op || at == place.span.start || text[1] == op || text[-1] == op ||
        token_is_comment(place.source, at))
      continue;
    bool in_place = text[1] == '=';
    operation = (OperationText){true, in_place, trimmed(place.source, place.span.start, at),
                                trimmed(place.source, at + 1 + in_place, place.span.end)};
    if (in_place) break;
  }
  return operation;
}

bool text_is_factor(Place place) {
  int depth = 0;
  for (uint32_t at = place.span.start; at < place.span.end; at = skip_piece(place, at)) {
    char c = place.source->text[at];
    bool is_exponent_sign = c == '-' && at > place.span.start + 1 && place.source->text[at - 1] == 'e' &&
                            isdigit((unsigned char)place.source->text[place.span.start]);
    if (!depth && !nesting_change(c) && !lexical_is_word(c) && c != '.' && !is_exponent_sign) return false;
    depth += nesting_change(c);
  }
  return true;
}

bool text_is_product(Place place) {
  for (const char *op = "*/"; *op; op++) {
    OperationText operation = text_operation(place, *op);
    if (operation.found && !operation.in_place)
      return text_is_product(operation.left) && text_is_product(operation.right);
  }
  return text_is_factor(place);
}

Place text_with_brackets(Place expression) {
  const char *text = expression.source->text;
  uint32_t open = expression.span.start, close = expression.span.end;
  while (open && isspace((unsigned char)text[open - 1])) open--;
  while (isspace((unsigned char)text[close])) close++;
  if (!open-- || text[open] != '(' || text[close] != ')') return expression;
  uint32_t before = open;
  while (before && text[before - 1] == ' ') before--;
  bool follows_return = before < open && before >= 6 && starts_with(text + before - 6, "return");
  bool is_call = before && (lexical_is_word(text[before - 1]) || strchr(")]>", text[before - 1])) && !follows_return;
  return is_call ? expression : (Place){expression.source, {open, close + 1}};
}

bool text_takes_product(Place place) {
  const char *text = place.source->text;
  uint32_t before = place.span.start, after = place.span.end;
  while (before && text[before - 1] == ' ') before--;
  while (text[after] == ' ') after++;
  bool loose_before = !before || strchr("=([,+-\n", text[before - 1]) || lexical_is_word(text[before - 1]);
  return loose_before && strchr(")],+-#;\n", text[after]);
}

const char *text_indentation(Arena *arena, Place statement) {
  Span line = source_line(statement.source, statement.span.start);
  const char *start = statement.source->text + line.start;
  size_t length = statement.span.start - line.start;
  return strspn(start, " \t") >= length ? arena_string(arena, start, length) : NULL;
}

uint32_t text_logical_line_end(const Source *source, uint32_t start) {
  uint32_t at = start;
  for (int depth = 0; at < source->length && (depth > 0 || source->text[at] != '\n'); at = token_end(source, at))
    depth += nesting_change(source->text[at]);
  return at;
}

bool text_ends_line(Place statement) {
  const Source *source = statement.source;
  uint32_t at = statement.span.end, line_end = lexical_line_end(source, at);
  if (at && source->text[at - 1] == '\n') return true;
  at += (uint32_t)strspn(source->text + at, source_is_python(source) ? " \t" : " \t;");
  while (at < line_end && token_is_comment(source, at)) at = lexical_skip_blanks(source->text, token_end(source, at));
  return at == line_end;
}

Place text_trailing_comment(Place statement) {
  const Source *source = statement.source;
  uint32_t at = statement.span.end + (uint32_t)strspn(source->text + statement.span.end, " \t;");
  if (at >= source->length || !token_is_comment(source, at)) return (Place){0};
  return (Place){source, {at, lexical_line_end(source, at)}};
}

static uint32_t depth_of(Place code) { return code.span.start - source_line(code.source, code.span.start).start; }

// The code of the first logical line from `at` on that has some; empty at the end of the text.
static Place code_from(const Source *source, uint32_t at) {
  for (uint32_t end; at < source->length; at = end + 1) {
    Place code = trimmed(source, at, end = text_logical_line_end(source, at));
    if (code.span.start < code.span.end) return code;
  }
  return (Place){source, {source->length, source->length}};
}

const char *text_function_around(Arena *arena, Place place) {
  const char *text = place.source->text;
  Span line = source_line(place.source, place.span.start);
  for (size_t depth = strspn(text + line.start, " \t"); depth && line.start;) {
    line = source_line(place.source, line.start - 1);
    size_t own = strspn(text + line.start, " \t");
    uint32_t start = line.start + (uint32_t)own;
    if (own >= depth || !lexical_is_word(text[start])) continue;
    depth = own;
    if (starts_with(text + start, "async ")) start += (uint32_t)strlen("async ");
    if (!starts_with(text + start, "def ")) continue;
    start = lexical_skip_blanks(text, start + (uint32_t)strlen("def"));
    return lexical_is_word(text[start]) ? arena_string(arena, text + start, lexical_word_end(text, start) - start)
                                        : NULL;
  }
  return NULL;
}

Place text_first_in_block(Place place) {
  const Source *source = place.source;
  Place header = code_from(source, source_line(source, place.span.start).start);
  return place_ends_with(header, ":") ? code_from(source, header.span.end) : (Place){0};
}

Place text_header_of_lone(Place statement) {
  const Source *source = statement.source;
  Place header = {0};
  for (Place code = code_from(source, 0); code.span.start < statement.span.start;
       code = code_from(source, code.span.end))
    header = code;
  Place next = code_from(source, statement.span.end);
  bool has_sibling = next.span.start < next.span.end && depth_of(next) >= depth_of(statement);
  return header.source && place_ends_with(header, ":") && !has_sibling ? header : (Place){0};
}

bool text_block_goes_on(Place header, Place statement) {
  Place next = code_from(statement.source, statement.span.end);
  Place word = {next.source, {next.span.start, lexical_word_end(next.source->text, next.span.start)}};
  return depth_of(next) == depth_of(header) && (place_is(word, "else") || place_is(word, "elif"));
}

Place text_statement_of_line(Place place) {
  const Source *source = place.source;
  Place code = trimmed(source, source_line(source, place.span.start).start, source_line(source, place.span.end).end);
  code.span.end -= place_ends_with(code, ";");
  return code;
}
