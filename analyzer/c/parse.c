#include "c/parse.h"

#include "base/embedded.h"
#include "c/precompile.h"
#include "c/standins.h"
#include "source/path.h"

#include <string.h>

// Our headers exist only in memory, under this folder.
#define OWN_FOLDER "/ranklint-headers"
#define EMBEDDED_FOLDER "frameworks/_c/include"

// Each round declares the names that the one before found missing.
enum { MOST_ROUNDS = 4 };

typedef VECTOR(struct CXUnsavedFile) UnsavedFiles;

ParsedFile *parse_locate(const Parse *parse, CXSourceLocation location, uint32_t *offset) {
  CXFile file = NULL;
  clang.getFileLocation(location, &file, NULL, NULL, offset);
  for (unsigned i = 0; file && i < parse->files.count; i++)
    if (clang.File_isEqual(parse->files.items[i].file, file) && *offset <= parse->files.items[i].length)
      return &parse->files.items[i];
  return NULL;
}

static void add_unsaved(Arena *arena, UnsavedFiles *files, const char *path, const char *text) {
  PUSH(arena, *files, ((struct CXUnsavedFile){path, text, strlen(text)}));
}

// Gives the text of the header of ours that stands in for this one, or NULL.
static const char *forwarding_text(const char *include) {
  static const char *const families[][2] = {
      {"torch/", "#include <torch/torch.h>"},
      {"c10", "#include <torch/torch.h>"},
      {"ATen/", "#include <torch/torch.h>"},
      {"cublas", "#include <cublas_v2.h>"},
      {"cudnn", "#include <cudnn.h>"},
      {"cuda", "#include <cuda_runtime.h>"},
      {"curand", "#include <cuda_runtime.h>"},
      {"device_", "#include <cuda_runtime.h>"},
      {"nvtx", "#include <cuda_runtime.h>"},
      {"nvToolsExt", "#include <cuda_runtime.h>"},
      {"nvml", "#include <cuda_runtime.h>"},
      {"cooperative_groups", "#include <cuda_runtime.h>"},
      {"omp.h", ""},
      {"mpi-ext.h", ""},
      {"cblas.h", ""},
  };
  for (size_t i = 0; i < COUNT_OF(families); i++)
    if (starts_with(include, families[i][0])) return families[i][1];
  return NULL;
}

static void add_own_headers(const Parse *parse, UnsavedFiles *files) {
  Arena *arena = parse->arena;
  for (size_t i = 0; i < embedded_file_count; i++) {
    const char *below = path_below(EMBEDDED_FOLDER, embedded_files[i].path);
    if (below) add_unsaved(arena, files, arena_format(arena, OWN_FOLDER "/%s", below), embedded_files[i].text);
  }
  Strings added = {0};
  for (unsigned i = 0; i < parse->files.count; i++) {
    Strings includes = text_outline(arena, parse->files.items[i].code).includes;
    for (unsigned j = 0; j < includes.count; j++) {
      const char *include = includes.items[j], *text = forwarding_text(include);
      if (!text || strings_contain(&added, include) ||
          embedded_find(arena_format(arena, EMBEDDED_FOLDER "/%s", include)))
        continue;
      PUSH(arena, added, include);
      add_unsaved(arena, files, arena_format(arena, OWN_FOLDER "/%s", include), text);
    }
  }
}

static Strings common_flags(Parse *parse) {
  // Old code leans on what new compilers refuse.
  static const char *const always[] = {"-w",
                                       "-ferror-limit=0",
                                       "-fno-spell-checking",
                                       "-fdollars-in-identifiers",
                                       "-Wno-everything",
                                       ("-isystem" OWN_FOLDER)};
  Arena *arena = parse->arena;
  const ParsedFile *file = &parse->files.items[0];
  parse->is_cpp = !ends_with(file->path, ".c");
  Strings flags = {0};
  PUSH(arena, flags, parse->is_cpp ? "-xc++" : "-xc");
  PUSH(arena, flags, parse->is_cpp ? "-std=gnu++17" : "-std=gnu17");
  for (size_t i = 0; i < COUNT_OF(always); i++) PUSH(arena, flags, always[i]);
  const char *compiler_headers = clang_compiler_headers(arena);
  if (compiler_headers) PUSH(arena, flags, arena_format(arena, "-idirafter%s", compiler_headers));
  return flags;
}

static Strings flags_for(Parse *parse, CXIndex index, const Tree *given) {
  Arena *arena = parse->arena;
  const char *path = parse->files.items[0].path;
  Strings own = common_flags(parse);
  unsigned common = own.count;
  bool may_precompile = parse->is_cpp;
  for (unsigned i = 0; i < given->children.count; i++) {
    const char *flag = given->children.items[i]->text;
    // Our headers need C++17, and a C file may be built as C++.
    if (!starts_with(flag, "-std=") || (parse->is_cpp && ends_with(flag, "++20"))) PUSH(arena, own, flag);
    may_precompile &= !starts_with(flag, "-include");
  }
  const char *precompiled = may_precompile ? precompile_standard_headers(parse, index, own, common) : NULL;
  const char *const reuse[] = {"-include-pch", precompiled, "-Xclang", "-fno-validate-pch"};
  Strings flags = {0};
  for (size_t i = 0; precompiled && i < COUNT_OF(reuse); i++) PUSH(arena, flags, reuse[i]);
  PUSH(arena, flags, "-include" OWN_FOLDER "/standins.h");
  if (ends_with(path, ".cu") || ends_with(path, ".cuh")) PUSH(arena, flags, "-include" OWN_FOLDER "/ranklint/device.h");
  for (unsigned i = 0; i < own.count; i++) PUSH(arena, flags, own.items[i]);
  return flags;
}

static const char *gap_text(const Parse *parse, const ParsedFile *file, uint32_t offset, const char *message) {
  uint32_t line = source_position(&(Source){.text = file->text, .length = file->length}, offset).line;
  if (file == parse->files.items) return arena_format(parse->arena, "line %u: %s", line, message);
  return arena_format(parse->arena, "line %u of %s: %s", line, path_name(file->path), message);
}

// Returns whether another round may cure some of the errors.
static bool read_errors(Parse *parse, Standins *standins, bool *has_clash) {
  bool learnt = false;
  parse->gap = NULL;
  for (unsigned i = 0; i < parse->files.count; i++) {
    parse->files.items[i].file = clang.getFile(parse->unit, parse->files.items[i].path);
    parse->files.items[i].errors.count = 0;
  }
  for (unsigned i = 0, count = clang.getNumDiagnostics(parse->unit); i < count; i++) {
    CXDiagnostic diagnostic = clang.getDiagnostic(parse->unit, i);
    uint32_t offset = 0;
    ParsedFile *file = parse_locate(parse, clang.getDiagnosticLocation(diagnostic), &offset);
    if (!file || clang.getDiagnosticSeverity(diagnostic) < CXDiagnostic_Error) continue;
    const char *message = clang_text(parse->arena, clang.getDiagnosticSpelling(diagnostic));
    // Our stand-ins have other sizes than the real types.
    if (starts_with(message, "static_assert") || starts_with(message, "static assertion")) continue;
    *has_clash |= strstr(message, "redefinition") || strstr(message, "is ambiguous");
    PUSH(parse->arena, file->errors, offset);
    if (!parse->gap) parse->gap = gap_text(parse, file, offset, message);
    learnt |= standins_learn(standins, parse, message, file->code + offset);
  }
  return learnt;
}

static void blank_skipped(Parse *parse) {
  const CXSourceRangeList *skipped = clang.getAllSkippedRanges(parse->unit);
  for (unsigned i = 0; i < skipped->count; i++) {
    uint32_t start = 0, end = 0;
    ParsedFile *file = parse_locate(parse, clang.getRangeStart(skipped->ranges[i]), &start);
    // What an include guard skips the second time has been read the first.
    if (!file || parse_locate(parse, clang.getRangeEnd(skipped->ranges[i]), &end) != file ||
        (file != parse->files.items && !strchr(file->code + end, ';') && !memchr(file->code, ';', start)))
      continue;
    if (start < end) memset(file->code + start, ' ', end - start);
  }
}

static bool has_outside_folder(const Parse *parse, Strings flags) {
  for (unsigned i = 0; i < flags.count; i++) {
    bool is_outside = starts_with(flags.items[i], "-I");
    for (unsigned j = 0; j < parse->files.count && is_outside; j++)
      is_outside = !path_below(flags.items[i] + strlen("-I"), parse->files.items[j].path);
    if (is_outside) return true;
  }
  return false;
}

const char *parse_request(Parse *parse, const Tree *request) {
  Arena *arena = parse->arena;
  UnsavedFiles unsaved = {0};
  add_unsaved(arena, &unsaved, OWN_FOLDER "/standins.h", "");
  Trees files = request->children.items[REQUEST_FILES]->children;
  for (unsigned i = 0; i < files.count; i++) {
    const char *path = files.items[i]->text, *text = files.items[i]->children.items[0]->text;
    PUSH(arena, parse->files,
         ((ParsedFile){.path = path, .text = text, .code = text_code(arena, text), .length = (uint32_t)strlen(text)}));
    add_unsaved(arena, &unsaved, path, text);
  }
  if (!parse->files.count) return "there is no file to read";
  add_own_headers(parse, &unsaved);
  CXIndex index = clang.createIndex(true, false); // what is precompiled is left out of the tree
  Strings flags = flags_for(parse, index, request->children.items[REQUEST_FLAGS]);
  Standins standins = {0};
  // Good guesses save a round. They may clash with real headers, though, or with the program's own names.
  bool guesses = parse->is_cpp && !has_outside_folder(parse, flags);
  if (guesses) standins_guess(&standins, parse);
  for (unsigned round = 1;; round++) {
    unsaved.items[0].Contents = standins_header(&standins, parse);
    unsaved.items[0].Length = strlen(unsaved.items[0].Contents);
    if (clang.parseTranslationUnit2(
            index, parse->files.items[0].path, flags.items, (int)flags.count, unsaved.items, unsaved.count,
            CXTranslationUnit_KeepGoing | CXTranslationUnit_DetailedPreprocessingRecord, &parse->unit))
      return "libclang could not parse it";
    bool has_clash = false, may_improve = read_errors(parse, &standins, &has_clash);
    if (guesses && has_clash)
      standins = (Standins){0}, guesses = false, round = 0;
    else if (!may_improve || round == MOST_ROUNDS)
      break;
    clang.disposeTranslationUnit(parse->unit);
  }
  blank_skipped(parse);
  return NULL;
}
