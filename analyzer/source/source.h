// A decoded source file, and places in it.
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Notebook Notebook;

typedef struct {
  const char *path; // absolute and normalised; for a framework model, its path below frameworks/
  const char *text; // valid UTF-8 with "\n" line ends, no BOM, and a terminator
  uint32_t length;
  bool is_model;            // one of our framework models, and so never the place of a finding
  bool is_installed;        // in a package of the project's environment, and so no such place either
  const char *encoding;     // of its file; NULL for UTF-8
  const Notebook *notebook; // that it is a part of, or NULL; see source/notebook.h
} Source;

// Byte offsets into `Source.text`; `end` is exclusive.
typedef struct {
  uint32_t start, end;
} Span;

typedef struct {
  const Source *source; // NULL for no place
  Span span;
} Place;

// All count from 1; the column is in characters. In a notebook, the line is one of the cell.
typedef struct {
  uint32_t line, column;
  uint32_t cell; // 0 outside a notebook
} Position;

enum { SOURCE_SIZE_LIMIT = 16 * 1024 * 1024 }; // in bytes; what is larger is data, not a program

// Reads and decodes a file as Python would. On failure returns NULL and sets `*problem` to the cause, which lives
// as long as the arena.
Source *source_read(Arena *arena, const char *path, const char **problem);
// The same for bytes that are already in memory.
Source *source_decode(Arena *arena, const char *path, const char *bytes, size_t size, const char **problem);

// The text of a file that is no program, as pip reads one: UTF-16 if it starts with that mark, and else UTF-8. It has
// "\n" line ends and no mark, and is empty if its UTF-16 is malformed.
const char *text_by_its_mark(Arena *arena, const char *bytes, size_t size);

// The path of the file that holds the source, and the text as its author sees it. They differ from `path` and `text`
// only in a notebook.
const char *source_file(const Source *source);
const char *source_written(const Source *source);

Position source_position(const Source *source, uint32_t offset);
// "12:5", or in a notebook "cell 3:12:5".
const char *position_text(Arena *arena, Position position);
// The line that holds `offset`, without its line end.
Span source_line(const Source *source, uint32_t offset);

// Whether these `length` bytes stand in the span, be it in code or in a comment.
bool span_holds(const Source *source, Span span, const char *bytes, size_t length);

// Orders places by file, start and end, as strcmp would. No place comes first.
int place_compare(Place a, Place b);
