#include "c/parse.h"

#include "c/erase.h"
#include "c/headers.h"
#include "c/precompile.h"
#include "c/standins.h"
#include "source/path.h"

#include <string.h>

#define STANDINS_PATH OWN_FOLDER "/standins.h"

// Each round declares the names that the one before found missing.
enum { MOST_ROUNDS = 6 };

// What the errors of one round come to.
typedef struct {
  bool may_improve; // in another round
  bool has_clash;   // perhaps with a guess
  bool blames_library;
} Verdict;

typedef struct {
  ParsedFile *file;
  const char *message;
  uint32_t offset;
} Error;

// To libclang, all files that are not on the disk are equal.
static bool is_same_file(const Parse *parse, CXFile a, CXFile b) {
  return a && b && (a == b || (clang.File_isEqual(a, b) && !clang.File_isEqual(a, parse->standins)));
}

ParsedFile *parse_locate(const Parse *parse, CXSourceLocation location, uint32_t *offset) {
  CXFile file = NULL;
  clang.getFileLocation(location, &file, NULL, NULL, offset);
  for (unsigned i = 0; file && i < parse->files.count; i++)
    if (is_same_file(parse, parse->files.items[i].file, file) && *offset <= parse->files.items[i].length)
      return &parse->files.items[i];
  return NULL;
}

static void add_unsaved(Arena *arena, UnsavedFiles *files, const char *path, const char *text) {
  PUSH(arena, *files, ((struct CXUnsavedFile){path, text, strlen(text)}));
}

static bool is_cuda(const Parse *parse) {
  return ends_with(parse->files.items[0].path, ".cu") || ends_with(parse->files.items[0].path, ".cuh");
}

static Strings common_flags(const Parse *parse) {
  // Old code leans on what new compilers refuse.
  static const char *const always[] = {"-w",
                                       "-ferror-limit=0",
                                       "-fno-spell-checking",
                                       "-fdollars-in-identifiers",
                                       "-Wno-everything",
                                       ("-isystem" OWN_FOLDER)};
  Arena *arena = parse->arena;
  Strings flags = {0};
  PUSH(arena, flags, parse->is_cpp ? "-xc++" : "-xc");
  PUSH(arena, flags, parse->is_cpp ? "-std=gnu++17" : "-std=gnu17");
  for (size_t i = 0; i < COUNT_OF(always); i++) PUSH(arena, flags, always[i]);
  const char *compiler_headers = clang_compiler_headers(arena);
  if (compiler_headers) PUSH(arena, flags, arena_format(arena, "-idirafter%s", compiler_headers));
  return flags;
}

static Strings flags_for(const Parse *parse, CXIndex index, Strings given) {
  Arena *arena = parse->arena;
  Strings own = common_flags(parse);
  unsigned common = own.count;
  bool may_precompile = parse->is_cpp && !parse->has_own_library;
  for (unsigned i = 0; i < given.count; i++) {
    const char *flag = given.items[i];
    // Our headers need C++17, and a C file may be built as C++.
    if (!starts_with(flag, "-std=") || (parse->is_cpp && ends_with(flag, "++20"))) PUSH(arena, own, flag);
    may_precompile &= !starts_with(flag, "-include");
  }
  const char *precompiled = may_precompile ? precompile_standard_headers(parse, index, own, common) : NULL;
  const char *const reuse[] = {"-include-pch", precompiled, "-Xclang", "-fno-validate-pch"};
  Strings flags = {0};
  for (size_t i = 0; precompiled && i < COUNT_OF(reuse); i++) PUSH(arena, flags, reuse[i]);
  if (parse->has_own_library) PUSH(arena, flags, "-nostdinc++");
  PUSH(arena, flags, "-include" STANDINS_PATH);
  if (is_cuda(parse)) PUSH(arena, flags, "-include" OWN_FOLDER "/ranklint/device.h");
  for (unsigned i = 0; i < own.count; i++) PUSH(arena, flags, own.items[i]);
  return flags;
}

const char *parse_gap_text(const Parse *parse, const ParsedFile *file, uint32_t offset, const char *message) {
  uint32_t line = source_position(&(Source){.text = file->text, .length = file->length}, offset).line;
  if (file == parse->files.items) return arena_format(parse->arena, "line %u: %s", line, message);
  return arena_format(parse->arena, "line %u of %s: %s", line, path_name(file->path), message);
}

// Whether the diagnostic, or one of its notes, lies in the file.
static bool points_into(const Parse *parse, CXDiagnostic diagnostic, CXFile file) {
  CXFile own = NULL;
  clang.getFileLocation(clang.getDiagnosticLocation(diagnostic), &own, NULL, NULL, NULL);
  if (is_same_file(parse, own, file)) return true;
  CXDiagnosticSet notes = clang.getChildDiagnostics(diagnostic);
  for (unsigned i = 0, count = clang.getNumDiagnosticsInSet(notes); i < count; i++)
    if (points_into(parse, clang.getDiagnosticInSet(notes, i), file)) return true;
  return false;
}

// Whether the real standard headers might have saved us this error. An installed header may miss one of them too.
static bool blames_library(const Parse *parse, CXDiagnostic diagnostic, const char *message, bool is_users) {
  return strstr(message, "std") || (!is_users && ends_with(message, "file not found")) ||
         points_into(parse, diagnostic, clang.getFile(parse->unit, OWN_FOLDER "/" STANDARD_HEADER));
}

static Verdict read_errors(Parse *parse, Standins *standins) {
  Verdict verdict = {0};
  VECTOR(Error) unmended = {0};
  parse->gap = NULL;
  parse->standins = clang.getFile(parse->unit, STANDINS_PATH);
  for (unsigned i = 0; i < parse->files.count; i++) {
    parse->files.items[i].file = clang.getFile(parse->unit, parse->files.items[i].path);
    parse->files.items[i].errors.count = 0;
  }
  for (unsigned i = 0, count = clang.getNumDiagnostics(parse->unit); i < count; i++) {
    CXDiagnostic diagnostic = clang.getDiagnostic(parse->unit, i);
    uint32_t offset = 0;
    ParsedFile *file = parse_locate(parse, clang.getDiagnosticLocation(diagnostic), &offset);
    if (clang.getDiagnosticSeverity(diagnostic) < CXDiagnostic_Error) continue;
    const char *message = clang_text(parse->arena, clang.getDiagnosticSpelling(diagnostic));
    verdict.blames_library |= parse->has_own_library && blames_library(parse, diagnostic, message, file);
    // Our stand-ins have other sizes than the real types.
    if (!file || starts_with(message, "static_assert") || starts_with(message, "static assertion")) continue;
    // libclang has found the header all the same.
    if (strstr(message, "file not found with <angled> include")) continue;
    verdict.has_clash |= strstr(message, "redefinition") || strstr(message, "is ambiguous");
    PUSH(parse->arena, file->errors, offset);
    if (!parse->gap) parse->gap = parse_gap_text(parse, file, offset, message);
    if (standins_learn(standins, parse, message, file->code + offset))
      verdict.may_improve = true;
    else if (parse->is_cpp)
      PUSH(parse->arena, unmended, ((Error){file, message, offset}));
  }
  // The smaller library gives way to the real one first, and a new stand-in may yet mend the others.
  bool is_last_resort = !verdict.may_improve && !verdict.blames_library && !verdict.has_clash;
  for (unsigned i = 0; is_last_resort && i < unmended.count; i++)
    verdict.may_improve |=
        erase_type(parse->arena, unmended.items[i].file, unmended.items[i].message, unmended.items[i].offset);
  return verdict;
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

// Returns false if libclang gives up, or if our own standard library will not do.
static bool parse_in_rounds(Parse *parse, CXIndex index, Strings given_flags) {
  Arena *arena = parse->arena;
  UnsavedFiles unsaved = {0};
  add_unsaved(arena, &unsaved, STANDINS_PATH, "");
  for (unsigned i = 0; i < parse->files.count; i++)
    add_unsaved(arena, &unsaved, parse->files.items[i].path, parse->files.items[i].text);
  headers_add_own(parse, &unsaved);
  Strings flags = flags_for(parse, index, given_flags);
  Standins standins = {0};
  // Good guesses save a round. They may clash with real headers, though, or with the program's own names.
  bool guesses = parse->is_cpp && !has_outside_folder(parse, flags);
  if (guesses) standins_guess(&standins, parse);
  for (unsigned round = 1;; round++) {
    unsaved.items[0].Contents = standins_header(&standins, parse);
    unsaved.items[0].Length = strlen(unsaved.items[0].Contents);
    for (unsigned i = 0; i < parse->files.count; i++) unsaved.items[i + 1].Contents = parse->files.items[i].text;
    if (clang.parseTranslationUnit2(
            index, parse->files.items[0].path, flags.items, (int)flags.count, unsaved.items, unsaved.count,
            CXTranslationUnit_KeepGoing | CXTranslationUnit_DetailedPreprocessingRecord, &parse->unit))
      return false;
    Verdict verdict = read_errors(parse, &standins);
    if (parse->has_own_library && standins.may_be_standard) return false;
    if (guesses && verdict.has_clash)
      standins = (Standins){0}, guesses = false, round = 0;
    else if (!verdict.may_improve || round == MOST_ROUNDS)
      return !verdict.blames_library;
    clang.disposeTranslationUnit(parse->unit);
  }
}

// A LibTorch program computes with tensors, so little of it depends on the standard library.
static bool may_use_own_library(const Parse *parse, Strings flags) {
  for (unsigned i = 0; i < flags.count; i++)
    if (starts_with(flags.items[i], "-include")) return false;
  return parse->is_cpp && !is_cuda(parse) && parse->files.items[0].outline.has_main &&
         headers_include_libtorch(parse) && !has_outside_folder(parse, flags) && headers_cover_library(parse);
}

// LibTorch's own macro would derive a class from the holder, which we would take for one of the user's.
static const char *with_plain_holders(Arena *arena, const char *text) {
  static const char theirs[] = "TORCH_MODULE(", ours[sizeof theirs] = "__ANY_MODULE(";
  if (!strstr(text, theirs)) return text;
  char *copy = arena_string(arena, text, strlen(text));
  for (char *at = copy; (at = strstr(at, theirs)); at++)
    if (at == copy || !is_word_byte(at[-1])) memcpy(at, ours, sizeof ours - 1);
  return copy;
}

static void add_file(Parse *parse, const char *path, const char *text) {
  Arena *arena = parse->arena;
  ParsedFile file = {.path = path, .text = text, .code = text_code(arena, text), .length = (uint32_t)strlen(text)};
  file.text = with_plain_holders(arena, text);
  file.outline = text_outline(arena, file.code);
  PUSH(arena, parse->files, file);
  Strings includes = file.outline.includes;
  for (unsigned i = 0; i < includes.count; i++)
    if (!strings_contain(&parse->includes, includes.items[i])) PUSH(arena, parse->includes, includes.items[i]);
}

const char *parse_request(Parse *parse, const Tree *request) {
  Trees files = request->children.items[REQUEST_FILES]->children;
  if (!files.count) return "there is no file to read";
  for (unsigned i = 0; i < files.count; i++)
    add_file(parse, files.items[i]->text, files.items[i]->children.items[0]->text);
  Trees given = request->children.items[REQUEST_FLAGS]->children;
  Strings flags = {0};
  for (unsigned i = 0; i < given.count; i++) PUSH(parse->arena, flags, given.items[i]->text);
  parse->is_cpp = !ends_with(parse->files.items[0].path, ".c");
  if (parse->has_own_library && !may_use_own_library(parse, flags)) return "it needs the real standard library";
  CXIndex index = clang.createIndex(true, false); // what is precompiled is left out of the tree
  if (!parse_in_rounds(parse, index, flags)) return "libclang could not parse it";
  blank_skipped(parse);
  return NULL;
}
