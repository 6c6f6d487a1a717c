// libclang, loaded when it is first needed. `clang.getCursorKind` stands for `clang_getCursorKind`.
#pragma once

#include "base/arena.h"
#include "c/clang_functions.h"
#include "c/clang_types.h"

#define CLANG_MEMBER(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
typedef struct {
  CLANG_FUNCTIONS(CLANG_MEMBER)
} Clang;

extern Clang clang;

// Looks where the variable RANKLINT_LIBCLANG says, or else in the environment that holds ranklint, in the active Python
// or conda one, and in the system's folders. Returns the problem, or NULL.
const char *clang_load(Arena *arena);
// The folder of the headers that come with a compiler, such as <stddef.h>; or NULL. PyPI's libclang has none.
const char *clang_compiler_headers(Arena *arena);
// Copies the string and disposes of it.
const char *clang_text(Arena *arena, CXString string);
