// Parses the lines of one scope: a module's top level or one function, without the functions inside it.
#pragma once

#include "python/syntax.h"

typedef struct {
  Arena *arena;
  uint32_t first;            // the index of its first line
  const Syntax **statements; // by line, from `first`
  uint32_t first_error;      // an offset, or NO_ERROR
} ParsedScope;

ParsedScope scope_parse_module(const Outline *outline);
// `header` is the index of the `def` line.
ParsedScope scope_parse_function(const Outline *outline, uint32_t header);
void scope_free(ParsedScope *scope);

// The statement that condense_line made of a line. NULL if it has a syntax error, or nothing to parse.
static inline const Syntax *scope_statement(const ParsedScope *scope, uint32_t line) {
  return scope->statements[line - scope->first];
}
