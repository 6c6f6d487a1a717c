#include "c/precompile.h"

#include "c/headers.h"
#include "c/reader.h"
#include "source/file.h"
#include "source/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER_PATH OWN_FOLDER "/precompiled.h"

static const char *path_of(Arena *arena, int descriptor) { return arena_format(arena, "/proc/self/fd/%d", descriptor); }

// libclang saves only by name. The file is unlinked at once, so that no later crash can leave it behind.
static int save(Arena *arena, CXTranslationUnit unit) {
  char *folder = arena_format(arena, "%s/ranklint-XXXXXX", path_temporary());
  if (!mkdtemp(folder)) return -1;
  const char *path = arena_format(arena, "%s/standard.pch", folder);
  int descriptor = clang.saveTranslationUnit(unit, path, 0) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  unlink(path);
  rmdir(folder);
  return descriptor;
}

static bool has_errors(CXTranslationUnit unit) {
  for (unsigned i = 0, count = clang.getNumDiagnostics(unit); i < count; i++)
    if (clang.getDiagnosticSeverity(clang.getDiagnostic(unit, i)) >= CXDiagnostic_Error) return true;
  return false;
}

// Returns a descriptor of the result, or -1.
static int precompile(Arena *arena, CXIndex index, Strings headers, Strings flags) {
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
    return -1;
  int descriptor = has_errors(unit) ? -1 : save(arena, unit);
  clang.disposeTranslationUnit(unit);
  return descriptor;
}

// The first byte goes last, and so tells that the copy is whole.
static bool copy_file(Arena *arena, int from, int to) {
  FileContents bytes = file_read_up_to(arena, path_of(arena, from), SIZE_MAX);
  return bytes.size && pwrite(to, bytes.data + 1, bytes.size - 1, 1) == (ssize_t)bytes.size - 1 &&
         pwrite(to, bytes.data, 1, 0) == 1;
}

// Whichever reader comes first fills the file that they all share.
static bool fill_shared_file(Arena *arena, CXIndex index, Strings headers, Strings flags) {
  int shared = open(path_of(arena, READER_SHARED_FILE), O_RDWR | O_CLOEXEC); // anew, for a lock of its own
  if (shared < 0) return false;
  char first = 0;
  bool is_filled = false;
  struct stat status;
  if (fstat(shared, &status) == 0 && S_ISREG(status.st_mode) && flock(shared, LOCK_EX) == 0) {
    is_filled = pread(shared, &first, 1, 0) == 1 && first;
    if (!is_filled) is_filled = copy_file(arena, precompile(arena, index, headers, flags), shared);
  }
  close(shared);
  return is_filled;
}

const char *precompile_standard_headers(const Parse *parse, CXIndex index, Strings flags, unsigned common_flags) {
  Arena *arena = parse->arena;
  if (access(path_of(arena, STDIN_FILENO), F_OK) != 0) return NULL;
  bool has_only_folders = true;
  for (unsigned i = common_flags; i < flags.count; i++) has_only_folders &= starts_with(flags.items[i], "-I");

  // LibTorch brings nearly all that its programs use, so one set of headers serves them all.
  bool shares = has_only_folders && headers_include_libtorch(parse);
  if (shares) flags.count = common_flags;
  Strings headers = headers_standard(parse, !shares);
  if (shares) return fill_shared_file(arena, index, headers, flags) ? path_of(arena, READER_SHARED_FILE) : NULL;
  int descriptor = headers.count ? precompile(arena, index, headers, flags) : -1;
  return descriptor < 0 ? NULL : path_of(arena, descriptor);
}
