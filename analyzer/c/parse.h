// Parsing one translation unit with libclang, on a machine that may lack the headers that it includes.
#pragma once

#include "c/clang.h"
#include "c/text.h"
#include "c/tree.h"

typedef struct {
  const char *path, *text;
  char *code; // as text_code gives it, and with what the preprocessor skips blanked too
  uint32_t length;
  CXFile file;
  VECTOR(uint32_t) errors; // their offsets
} ParsedFile;

typedef struct {
  Arena *arena;
  CXTranslationUnit unit;
  VECTOR(ParsedFile) files; // the user's; the first is the one that is compiled
  bool is_cpp;
  const char *gap; // the first thing that libclang did not understand, or NULL
} Parse;

// Fills `parse`, whose arena must be set. Returns the problem, or NULL.
const char *parse_request(Parse *parse, const Tree *request);

// The user's file that holds the location, or NULL. A macro counts where it is used, its arguments where they stand.
ParsedFile *parse_locate(const Parse *parse, CXSourceLocation location, uint32_t *offset);
