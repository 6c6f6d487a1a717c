// Parsing one translation unit with libclang, on a machine that may lack the headers that it includes.
#pragma once

#include "c/clang.h"
#include "c/text.h"
#include "c/tree.h"

typedef struct {
  const char *path, *text;
  char *code; // as text_code gives it, and with what the preprocessor skips blanked too
  uint32_t length;
  COutline outline;
  CXFile file;
  VECTOR(uint32_t) errors; // their offsets
} ParsedFile;

typedef struct {
  Arena *arena;
  CXTranslationUnit unit;
  VECTOR(ParsedFile) files; // the user's; the first is the one that is compiled
  CXFile standins;
  Strings includes; // of all those files, each once
  bool is_cpp;
  bool has_own_library; // a small header of ours stands in for the standard C++ library
  const char *gap;      // the first thing that libclang did not understand, or NULL
} Parse;

// Fills `parse`, whose `arena` and `has_own_library` must be set. Returns the problem, or NULL. With our own library it
// is a problem too if the real one might do better.
const char *parse_request(Parse *parse, const Tree *request);

// The user's file that holds the location, or NULL. A macro counts where it is used, its arguments where they stand.
ParsedFile *parse_locate(const Parse *parse, CXSourceLocation location, uint32_t *offset);
// "line 3: MESSAGE", with the name of the file if that is a header.
const char *parse_gap_text(const Parse *parse, const ParsedFile *file, uint32_t offset, const char *message);
