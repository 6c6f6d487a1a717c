#include "c/clang.h"

#include "base/system.h"
#include "source/path.h"

#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

Clang clang;
static const char *loaded_path;

#ifdef __APPLE__
#define LIBRARY "libclang.dylib"
#else
#define LIBRARY "libclang.so"
#endif
#define APPLE_TOOLS "/Library/Developer/CommandLineTools/usr"

// Numbers count by their value, so llvm-18 is later than llvm-9.
static bool is_later(const char *a, const char *b) {
  size_t at = 0;
  while (a[at] && a[at] == b[at]) at++;
  while (at && isdigit((unsigned char)a[at - 1])) at--;
  unsigned long left = strtoul(a + at, NULL, 10), right = strtoul(b + at, NULL, 10);
  return left != right ? left > right : strcmp(a, b) > 0;
}

// Of several versions, the newest. NULL where nothing matches.
static const char *newest(Arena *arena, const char *pattern) {
  glob_t found;
  if (glob(pattern, 0, NULL, &found)) return NULL;
  const char *best = found.gl_pathv[0];
  for (size_t i = 1; i < found.gl_pathc; i++)
    if (is_later(found.gl_pathv[i], best)) best = found.gl_pathv[i];
  best = arena_string(arena, best, strlen(best));
  globfree(&found);
  return best;
}

static const char *load_from(Arena *arena, const char *path) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library) return arena_format(arena, "cannot load libclang: %s", dlerror());
#define CLANG_BIND(result, name, ...) {"clang_" #name, (void **)&clang.name},
  const struct {
    const char *name;
    void **address;
  } functions[] = {CLANG_FUNCTIONS(CLANG_BIND)};
  for (size_t i = 0; i < COUNT_OF(functions); i++) {
    *functions[i].address = dlsym(library, functions[i].name);
    if (!*functions[i].address) return arena_format(arena, "%s is not libclang 14 or later", path);
  }
  loaded_path = path;
  return NULL;
}

static const char *own_prefix(Arena *arena) {
  const char *program = system_program(arena);
  return program ? path_join(arena, program, "../..") : NULL;
}

static const char *as_pattern(Arena *arena, const char *path) {
  char *pattern = arena_alloc(arena, 2 * strlen(path) + 1);
  for (char *out = pattern; *path; *out++ = *path++)
    if (strchr("*?[\\", *path)) *out++ = '\\';
  return pattern;
}

const char *clang_load(Arena *arena) {
  const char *chosen = getenv("RANKLINT_LIBCLANG");
  if (chosen && *chosen) return load_from(arena, chosen);
  static const char *const places[] = {
      ("lib*/python*/*-packages/clang/native/" LIBRARY),
      ("clang/native/" LIBRARY), // pip install --target
      ("lib/" LIBRARY "*"),
      ("opt/llvm/lib/" LIBRARY), // Homebrew
      "lib/llvm-*/lib/libclang.so.1",
      "lib/*-linux-gnu/libclang-[0-9]*.so.1",
      "lib64/libclang.so*",
  };
  const char *prefixes[] = {
      own_prefix(arena), getenv("VIRTUAL_ENV"), getenv("CONDA_PREFIX"), "/usr/local", "/usr", "/opt/homebrew",
      APPLE_TOOLS};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    for (size_t j = 0; prefixes[i] && *prefixes[i] && j < COUNT_OF(places); j++) {
      const char *path = newest(arena, arena_format(arena, "%s/%s", as_pattern(arena, prefixes[i]), places[j]));
      if (path && !load_from(arena, path)) return NULL;
    }
  }
  if (!load_from(arena, LIBRARY)) return NULL;
  return "libclang is not installed: run `pip install libclang`, `apt-get install libclang1` or `conda install "
         "libclang`";
}

const char *clang_compiler_headers(Arena *arena) {
  const char *patterns[] = {path_join(arena, "/", arena_format(arena, "%s/../clang/*/include/stddef.h", loaded_path)),
                            "/usr/lib/gcc/*/*/include/stddef.h", "/usr/lib/llvm-*/lib/clang/*/include/stddef.h",
                            (APPLE_TOOLS "/lib/clang/*/include/stddef.h")};
  for (size_t i = 0; i < COUNT_OF(patterns); i++) {
    const char *header = newest(arena, patterns[i]);
    if (header) return path_parent(arena, header);
  }
  return NULL;
}

const char *clang_text(Arena *arena, CXString string) {
  const char *text = clang.getCString(string);
  text = text ? arena_string(arena, text, strlen(text)) : "";
  clang.disposeString(string);
  return text;
}
