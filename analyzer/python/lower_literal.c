// Lowers numbers and strings, whose text the parser never saw.
#include "python/lower.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 127 };

static double integer_value(const char *digits, int base) {
  double value = 0;
  for (; *digits && *digits != 'l'; digits++) value = value * base + (*digits - '0');
  return value;
}

const Node *lower_number(Lowering *lowering, const Syntax *number) {
  Span span = number->span;
  if (span.end - span.start > LONGEST_NUMBER || (lowering->text[span.end - 1] | ' ') == 'j')
    return node_new(lowering, NODE_UNKNOWN, span);
  char digits[LONGEST_NUMBER + 1] = {0};
  for (uint32_t at = span.start, length = 0; at < span.end; at++)
    if (lowering->text[at] != '_') digits[length++] = (char)(lowering->text[at] | ' ');

  Node *node = node_new(lowering, NODE_NUMBER, span);
  switch (digits[1]) {
  case 'o': node->number = integer_value(digits + 2, 8); break;
  case 'b': node->number = integer_value(digits + 2, 2); break;
  default: node->number = strtod(digits, NULL); // hexadecimal too
  }
  return node;
}

// Literal text, gathered across adjacent strings. One byte more than is kept shows whether the cut splits a character.
typedef struct {
  char bytes[IR_LONGEST_STRING + 1];
  size_t length;
  Span span;
} Text;

static void append(Lowering *lowering, Text *text, Span span) {
  if (!text->length) text->span.start = span.start;
  text->span.end = span.end;
  size_t size = span.end - span.start, room = sizeof text->bytes - text->length;
  if (size > room) size = room;
  memcpy(text->bytes + text->length, lowering->text + span.start, size);
  text->length += size;
}

static const Node *take_text(Lowering *lowering, Text *text, Span span) {
  size_t length = text->length;
  if (length > IR_LONGEST_STRING)
    for (length = IR_LONGEST_STRING; length && (text->bytes[length] & 0xC0) == 0x80;) length--;
  text->length = 0;
  return node_named(lowering, NODE_STRING, span, name_intern(text->bytes, length));
}

static void add_text(Lowering *lowering, Text *text, NodeList *pieces) {
  if (text->length) PUSH(lowering->arena, *pieces, take_text(lowering, text, text->span));
}

static void add_string(Lowering *lowering, const Syntax *string, Text *text, NodeList *pieces) {
  const Syntax *open = string->first, *close = string->last;
  if (open->next == close) append(lowering, text, (Span){open->span.end, close->span.start});
  for (const Syntax *piece = open->next; piece != close; piece = piece->next) {
    if (piece->kind != SYNTAX_INTERPOLATION) {
      append(lowering, text, piece->span);
      continue;
    }
    add_text(lowering, text, pieces);
    PUSH(lowering->arena, *pieces, lower_expression(lowering, piece->first));
  }
}

const Node *lower_string(Lowering *lowering, const Syntax *string) {
  if (lowering->text[string->span.start] == '`')
    return node_new(lowering, NODE_UNKNOWN, string->span); // Python 2's repr
  Text text = {.length = 0};
  NodeList pieces = {0};
  if (string->kind == SYNTAX_STRING)
    add_string(lowering, string, &text, &pieces);
  else
    for (const Syntax *part = string->first; part; part = part->next) add_string(lowering, part, &text, &pieces);
  if (!pieces.count) return take_text(lowering, &text, string->span);
  add_text(lowering, &text, &pieces);
  return node_with_items(lowering, NODE_FORMAT, string->span, pieces);
}
