// Reading the text of a span that a fix is about to edit. Brackets, strings and comments are all that it knows.
#pragma once

#include "source/source.h"

enum { MOST_ARGUMENTS = 16 };

typedef struct {
  bool found;
  Place callee;
  Place arguments[MOST_ARGUMENTS];
  unsigned count;
} CallText;

typedef struct {
  bool found;
  bool in_place; // `left op= right`
  Place left, right;
} OperationText;

bool source_is_python(const Source *source);
const char *place_text(Arena *arena, Place place);
bool place_is(Place place, const char *text);
bool place_ends_with(Place place, const char *suffix);
// The first occurrence of `word` in the place that is no part of a longer name; with no source where there is none.
Place place_find(Place place, const char *word);
// The empty place at the start or at the end.
Place place_start(Place place);
Place place_end(Place place);

// The call that ends where `place` does.
CallText text_call(Place place);
// The value of `name=...`, or else the positional argument; with no source where there is neither.
Place call_argument(const CallText *call, unsigned position, const char *name);
// The value of the argument, without its keyword.
Place argument_value(Place argument);
// Splits `left op right` at its last `op` outside brackets.
OperationText text_operation(Place place, char op);
// Whether the text can be a factor with no brackets around it.
bool text_is_factor(Place place);
// Whether it can take one more factor or divisor with no brackets around it.
bool text_is_product(Place place);
// The expression with the brackets that stand around it and belong to no call; or else the expression.
Place text_with_brackets(Place expression);
// Whether a product can stand in its place with no brackets around it.
bool text_takes_product(Place place);

// What stands before the statement on its line, or NULL if that is more than white space.
const char *text_indentation(Arena *arena, Place statement);
// The first line end from `start` on that is in no bracket or string, and is not continued.
uint32_t text_logical_line_end(const Source *source, uint32_t start);
// Whether only a comment follows it on its last line.
bool text_ends_line(Place statement);
// The comment that follows the statement on its last line; with no source where there is none.
Place text_trailing_comment(Place statement);
// In Python: the name of the innermost function around the place, or NULL.
const char *text_function_around(Arena *arena, Place place);
// In Python: the first line of code in the block whose header holds `place`.
Place text_first_in_block(Place place);
// In Python: the header, with its colon, of the block whose only statement this is; else with no source.
Place text_header_of_lone(Place statement);
// In Python: whether an `else` or its kin goes on from the block that ends with the statement and has this header.
bool text_block_goes_on(Place header, Place statement);
// In C: the code on the lines that the place touches, without its last semicolon.
Place text_statement_of_line(Place place);
