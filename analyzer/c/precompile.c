#include "c/precompile.h"

#include "base/embedded.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEADER_PATH "/ranklint-headers/standard.h"

// <cassert> means something else after each change of NDEBUG.
static bool is_standard(const char *include) {
  return !include[strspn(include, "abcdefghijklmnopqrstuvwxyz_")] && strcmp(include, "cassert") != 0;
}

static void add_includes(Arena *arena, const char *code, Strings *headers) {
  Strings includes = text_outline(arena, code).includes;
  for (unsigned i = 0; i < includes.count; i++) {
    const char *include = includes.items[i];
    if (is_standard(include) && !strings_contain(headers, include)) PUSH(arena, *headers, include);
    if (starts_with(include, "torch/"))
      add_includes(arena, text_code(arena, embedded_find("frameworks/_c/include/torch/torch.h")->text), headers);
  }
}

// libclang saves only by name. The file is unlinked at once, so that no crash can leave it behind.
static const char *save(Arena *arena, CXTranslationUnit unit) {
  const char *temporary = getenv("TMPDIR");
  char *folder = arena_format(arena, "%s/ranklint-XXXXXX", temporary && *temporary ? temporary : "/tmp");
  if (!mkdtemp(folder)) return NULL;
  const char *path = arena_format(arena, "%s/standard.pch", folder);
  int descriptor = clang.saveTranslationUnit(unit, path, 0) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  unlink(path);
  rmdir(folder);
  const char *lasting = arena_format(arena, "/proc/self/fd/%d", descriptor);
  return access(lasting, R_OK) == 0 ? lasting : NULL;
}

static bool has_errors(CXTranslationUnit unit) {
  for (unsigned i = 0, count = clang.getNumDiagnostics(unit); i < count; i++)
    if (clang.getDiagnosticSeverity(clang.getDiagnostic(unit, i)) >= CXDiagnostic_Error) return true;
  return false;
}

const char *precompile_standard_headers(const Parse *parse, CXIndex index, Strings flags) {
  Arena *arena = parse->arena;
  Strings headers = {0};
  for (unsigned i = 0; i < parse->files.count; i++) add_includes(arena, parse->files.items[i].code, &headers);
  if (!headers.count) return NULL;
  const char *text = "";
  for (unsigned i = 0; i < headers.count; i++)
    text = arena_format(arena, "%s#if __has_include(<%s>)\n#include <%s>\n#endif\n", text, headers.items[i],
                        headers.items[i]);
  struct CXUnsavedFile file = {HEADER_PATH, text, strlen(text)};
  CXTranslationUnit unit;
  if (clang.parseTranslationUnit2(index, HEADER_PATH, flags.items, (int)flags.count, &file, 1,
                                  CXTranslationUnit_Incomplete | CXTranslationUnit_ForSerialization |
                                      CXTranslationUnit_SkipFunctionBodies,
                                  &unit))
    return NULL;
  const char *path = has_errors(unit) ? NULL : save(arena, unit);
  clang.disposeTranslationUnit(unit);
  return path;
}
