// The syntax trees of one scope's lines: a module's top level or one function, without the functions inside it.
#pragma once

#include "python/outline.h"
#include "python/shape.h"

// A ShapeNode, placed in the source and linked to its family.
typedef struct Syntax {
  SyntaxKind kind;
  Operator op_before;
  Span span;
  uint8_t colons_before;
  bool has_comma, has_from;
  struct Syntax *first, *last, *next; // its children, and its next sibling
} Syntax;

typedef struct {
  Arena *arena;
  uint32_t first;            // the index of its first line
  const Syntax **statements; // by line, from `first`
  uint32_t first_error;      // an offset, or NO_ERROR
  Excess excess;
} ParsedScope;

ParsedScope syntax_parse_module(const Outline *outline);
// `header` is the index of the `def` line.
ParsedScope syntax_parse_function(const Outline *outline, uint32_t header);
// One simple statement.
ParsedScope syntax_parse_line(const Outline *outline, uint32_t index);
void syntax_free(ParsedScope *scope);

// The statement that condense_line made of a line. NULL if it has a syntax error, or nothing to parse.
static inline const Syntax *syntax_statement(const ParsedScope *scope, uint32_t line) {
  return scope->statements[line - scope->first];
}

// Counts `first` and the siblings after it.
static inline unsigned syntax_count(const Syntax *first) {
  unsigned count = 0;
  for (; first; first = first->next) count++;
  return count;
}
