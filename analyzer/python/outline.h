// The pre-scan: one fast pass that splits a file into statements and nests them by indentation.
// It lets the parser skip function bodies, and confines a syntax error to its own statement.
#pragma once

#include "source/source.h"

#define NO_ERROR UINT32_MAX

typedef enum {
  LINE_SIMPLE,
  LINE_EMPTY, // `pass` or a docstring
  LINE_TYPE_ALIAS,
  LINE_DECORATOR,
  // The rest are headers of blocks.
  LINE_IF,
  LINE_ELIF,
  LINE_ELSE,
  LINE_WHILE,
  LINE_FOR,
  LINE_WITH,
  LINE_TRY,
  LINE_EXCEPT,
  LINE_FINALLY,
  LINE_MATCH,
  LINE_CASE,
  LINE_DEF,
  LINE_CLASS,
} LineKind;

// A simple statement or the header of a block, however many lines of the file it takes.
typedef struct {
  Span span;      // a header's leaves out the colon
  uint32_t rest;  // where the text after the keyword or the `@` starts
  uint32_t next;  // the index of the first line after this one's block, which is the lines in between
  LineKind kind;  //
  bool is_broken; // not worth parsing: a bracket, a string or the colon is amiss
} Line;

// The first code that lies past one of our limits. All zeroes is none.
typedef struct {
  const char *reason;
  uint32_t offset;
} Excess;

static inline void excess_note(Excess *first, Excess excess) {
  if (excess.reason && (!first->reason || excess.offset < first->offset)) *first = excess;
}

#define TOO_DEEP "nested too deeply"

typedef struct {
  const Source *source;
  Line *lines;
  uint32_t count;
  uint32_t first_error; // an offset, or NO_ERROR
  Excess excess;
  bool starts_indented; // as a block does that was cut out of a file; its top level may then step further out
} Outline;

Outline outline_scan(const Source *source);
void outline_free(Outline *outline);

bool outline_is_import(const Outline *outline, const Line *line);
// From the start of a line to the end of its block.
Span outline_extent(const Outline *outline, uint32_t index);
// The word that a `def`, a `class` or a type alias names.
Span outline_name(const Outline *outline, const Line *line);
