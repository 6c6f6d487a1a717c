#include "c/standins.h"

#include "base/embedded.h"
#include "c/headers.h"

#include <stdlib.h>
#include <string.h>

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

typedef enum { USE_VALUE, USE_FUNCTION, USE_TYPE, USE_TEMPLATE, USE_SCOPE, USE_ATTRIBUTE } Use;

// The text in the first or a later pair of quotes of a message.
static const char *quoted(Arena *arena, const char *message, unsigned number) {
  for (const char *open; (open = strchr(message, '\'')); number--) {
    size_t length = strcspn(open + 1, "'");
    if (!number) return arena_string(arena, open + 1, length);
    message = open + 1 + length + (open[1 + length] != '\0');
  }
  return NULL;
}

// Whether `text` starts with something like `<float>(`, and not with a comparison.
static bool has_template_arguments(const char *text) {
  if (*text != '<') return false;
  text += strcspn(text, ">;=(){}|&\n");
  return *text == '>' && text[-1] != '-';
}

// Whether `text` goes on like the rest of a parameter, as after the `SGD` of `SGD &optimizer)`.
static bool is_declarator(const char *text) {
  size_t marks = strspn(text, "*& ");
  return marks && islower((unsigned char)text[marks]) &&
         strchr(",)=;", *skip_blanks(text + marks + word_length(text + marks)));
}

static Use use_of(const char *message, const char *name, const char *at, bool in_scope) {
  const char *next = skip_blanks(at + word_length(at));
  bool is_capital = isupper((unsigned char)*name) && strpbrk(name, LOWER_CASE);
  if (starts_with(next, "::")) return USE_SCOPE;
  char following[sizeof "unsigned"] = "";
  memcpy(following, next, word_length(next) < sizeof following ? word_length(next) : 0);
  if (text_is_any(following, "struct|class|void|int|float|double|bool|char|unsigned|static|inline"))
    return USE_ATTRIBUTE;
  if (strstr(message, "template named") || strstr(message, "template name")) return USE_TEMPLATE;
  if (has_template_arguments(next)) return is_capital || ends_with(name, "_ptr") ? USE_TEMPLATE : USE_FUNCTION;
  // libclang takes `torch::manual_seed(std::rand());` for a declaration.
  if (in_scope && islower((unsigned char)*name) && *next == '(' && !ends_with(name, "_t")) return USE_FUNCTION;
  if (strstr(message, "type name") || ends_with(name, "_t") ||
      (isupper((unsigned char)*name) && in_scope && (is_capital || *next == '(' || is_declarator(next))))
    return USE_TYPE;
  if (*next == '(') return USE_FUNCTION;
  // A name may also end a line, as in a macro's definition.
  bool goes_on = !memchr(at, '\n', (size_t)(next - at));
  if (goes_on && (is_word_byte(*next) || *next == '{')) return USE_TYPE;
  bool is_pointer_type = (*next == '*' || *next == '&') && (is_capital || strchr(")*>,", *skip_blanks(next + 1)));
  return is_pointer_type && (!strchr(name, '_') || is_capital) ? USE_TYPE : USE_VALUE;
}

static const char *declaration_of(Arena *arena, const Parse *parse, const char *name, Use use, unsigned number) {
  enum { FIRST_CONSTANT = 7000 };
  bool is_constant = !strpbrk(name, LOWER_CASE) || starts_with(name, "cu") || starts_with(name, "nccl");
  if (use == USE_ATTRIBUTE) return arena_format(arena, "#define %s", name);
  if (use == USE_VALUE && (is_constant || !parse->is_cpp))
    return arena_format(arena, parse->is_cpp ? "const int %s = %u;" : "enum { %s = %u };", name,
                        FIRST_CONSTANT + number);
  if (!parse->is_cpp) return arena_format(arena, use == USE_FUNCTION ? "long %s();" : "typedef long %s;", name);
  switch (use) {
  case USE_VALUE: return arena_format(arena, "extern __any %s;", name);
  case USE_FUNCTION: return arena_format(arena, "__ANY_FUNCTION(%s)", name);
  case USE_TYPE: return arena_format(arena, "typedef __any %s;", name);
  case USE_TEMPLATE: return arena_format(arena, "template <class...> using %s = __any;", name);
  default: return arena_format(arena, isupper((unsigned char)*name) ? "typedef __any %s;" : "namespace %s {}", name);
  }
}

static bool has_text(const Parse *parse, const char *text) {
  for (unsigned i = 0; i < parse->files.count; i++)
    if (strstr(parse->files.items[i].code, text)) return true;
  return false;
}

// Outside `std`, the standard headers bring the functions, types and macros of C. None of their names mixes the cases.
static bool may_be_standard(const Parse *parse, const char *scope, const char *name, Use use) {
  if (scope) return strcmp(scope, "std") == 0 || starts_with(scope, "std::");
  if (!strpbrk(name, LOWER_CASE)) return true;
  if (strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) return false;
  return (use != USE_VALUE && use != USE_SCOPE) || has_text(parse, "namespace std");
}

static bool declare(Standins *standins, const Parse *parse, const char *scope, const char *name, Use use) {
  Arena *arena = parse->arena;
  Name key = name_of(arena_format(arena, "%s::%s", scope ? scope : "", name));
  // What one use made seem a value, another may show to be a type.
  const char *earlier = map_get(&standins->declarations, key);
  bool is_corrected =
      earlier && use == USE_TYPE && parse->is_cpp && (strstr(earlier, "const int ") || strstr(earlier, "extern "));
  if (earlier && !is_corrected) return false;
  standins->may_be_standard |= may_be_standard(parse, scope, name, use);
  const char *text = declaration_of(arena, parse, name, use, standins->declarations.entries.count);
  if (scope && use != USE_ATTRIBUTE) text = arena_format(arena, "namespace %s { %s }", scope, text);
  map_put(arena, &standins->declarations, key, (void *)text);
  return true;
}

// Declares `name`, which stands at `at`; and if it is a namespace, the names that follow it there.
static bool declare_path(Standins *standins, const Parse *parse, const char *message, const char *scope,
                         const char *name, const char *at) {
  Use use = use_of(message, name, at, scope != NULL);
  bool is_new = *name && declare(standins, parse, scope, name, use);
  if (use != USE_SCOPE || !islower((unsigned char)*name) || !starts_with(at, name)) return is_new;
  at = skip_blanks(skip_blanks(at + strlen(name)) + strlen("::"));
  scope = scope ? arena_format(parse->arena, "%s::%s", scope, name) : name;
  return declare_path(standins, parse, message, scope, arena_string(parse->arena, at, word_length(at)), at) || is_new;
}

bool standins_learn(Standins *standins, const Parse *parse, const char *message, const char *at) {
  Arena *arena = parse->arena;
  bool in_scope = strstr(message, " named '") && strstr(message, "' in namespace '");
  bool is_missing = in_scope || starts_with(message, "use of undeclared identifier") ||
                    starts_with(message, "unknown type name") || starts_with(message, "unknown template name") ||
                    (starts_with(message, "no template named") && !strstr(message, "' in ")) ||
                    (strstr(message, " named '") && strstr(message, "' in the global namespace"));
  if (starts_with(message, "expected namespace name") && word_length(at)) {
    const char *start = at;
    while (is_word_byte(start[-1]) || start[-1] == ':') start--;
    const char *scope = start + 2 < at ? arena_string(arena, start, (size_t)(at - start) - 2) : NULL;
    return declare(standins, parse, scope, arena_string(arena, at, word_length(at)), USE_SCOPE);
  }
  const char *name = is_missing ? quoted(arena, message, 0) : NULL;
  const char *scope = in_scope ? quoted(arena, message, 1) : NULL;
  if (!name || !*name || word_length(name) != strlen(name)) return false;
  // In a macro's expansion the place is that of the macro's name.
  for (unsigned i = 0; i < parse->files.count && !starts_with(at, name); i++) {
    const char *found = strstr(parse->files.items[i].code, name);
    if (found) at = found;
  }
  return declare_path(standins, parse, message, scope, name, at);
}

static Map defined_names(const Parse *parse) {
  Map names = {0};
  for (size_t i = 0; i < embedded_file_count; i++)
    if (ends_with(embedded_files[i].path, ".h")) text_add_words(parse->arena, &names, embedded_files[i].text);
  for (unsigned i = 0; i < parse->files.count; i++) {
    COutline outline = parse->files.items[i].outline;
    for (unsigned j = 0; j < outline.macros.count; j++) text_add_words(parse->arena, &names, outline.macros.items[j]);
    for (unsigned j = 0; j < outline.definitions.count; j++)
      text_add_words(parse->arena, &names, outline.definitions.items[j]);
  }
  return names;
}

static bool has_library_prefix(const char *word) {
  static const char *const prefixes[] = {"cuda", "cublas", "cudnn",   "curand",    "nccl",   "nvml",
                                         "nvtx", "CUDA_R", "CUBLAS_", "CUBLASLT_", "CUDNN_", "NVML_"};
  for (unsigned i = 0; i < COUNT_OF(prefixes); i++) {
    if (!starts_with(word, prefixes[i])) continue;
    char next = word[strlen(prefixes[i])];
    if (isupper((unsigned char)next) || (next == '_' && *word == 'C')) return true;
  }
  return false;
}

// Notes the use of each such name, or takes it for the program's own where it follows a type.
static void find_library_names(Arena *arena, const char *code, Map *uses, Map *defined) {
  const char *previous = " ";
  for (const char *at = code; *at; at += word_length(at) ? word_length(at) : 1) {
    bool follows_type = is_word_byte(*previous) && !starts_with(previous, "return") && !starts_with(previous, "case");
    if (!isspace((unsigned char)*at)) previous = at;
    if (!has_library_prefix(at)) continue;
    Name name = name_intern(at, word_length(at));
    bool is_value = !ends_with(name, "_t") && !is_word_byte(*skip_blanks(at + strlen(name)));
    if (follows_type && is_value && strchr("=;(,", *skip_blanks(at + strlen(name))))
      map_put(arena, defined, name, defined);
    if (!map_get(uses, name)) map_put(arena, uses, name, (void *)at);
  }
}

// Declares each `torch::a::b::name` that our frame of LibTorch lacks.
static void guess_libtorch(Standins *standins, const Parse *parse, const char *code, const Map *frame) {
  for (const char *start, *at = code; (start = strstr(at, "torch::"));) {
    at = start;
    while (islower((unsigned char)*at) && starts_with(at + word_length(at), "::")) at += word_length(at) + strlen("::");
    Name name = name_intern(at, word_length(at));
    bool is_inner = start > code && (is_word_byte(start[-1]) || start[-1] == ':');
    const char *scope = arena_string(parse->arena, start, (size_t)(at - start) - strlen("::"));
    if (!is_inner && *name && !map_get(frame, name)) declare(standins, parse, scope, name, use_of("", name, at, true));
  }
}

void standins_guess(Standins *standins, const Parse *parse) {
  Map frame = {0};
  text_add_words(parse->arena, &frame, text_code(parse->arena, headers_own_text(parse->arena, LIBTORCH_HEADER)));
  for (unsigned i = 0; i < parse->files.count; i++) guess_libtorch(standins, parse, parse->files.items[i].code, &frame);
  Map defined = defined_names(parse), uses = {0};
  for (unsigned i = 0; i < parse->files.count; i++)
    find_library_names(parse->arena, parse->files.items[i].code, &uses, &defined);
  for (unsigned i = 0; i < uses.entries.count; i++) {
    Name name = uses.entries.items[i].key;
    if (!map_get(&defined, name))
      declare(standins, parse, NULL, name, use_of("", name, uses.entries.items[i].value, false));
  }
}

// A value of an unknown type may have any member, so it is given all that the program asks of anything.
static void write_members(const Parse *parse, FILE *out) {
  static const char taken[] = "template|operator|as|begin|end|linux|unix|new|delete|__any|const|typename";
  Map members = {0};
  for (unsigned i = 0; i < parse->files.count; i++) {
    const char *code = parse->files.items[i].code;
    for (const char *at = code; *(at += strcspn(at, ".>:"));) {
      bool selects = *at == '.' ? at == code || at[-1] != '.' : at > code && at[-1] == (*at == '>' ? '-' : ':');
      bool is_scoped = *at++ == ':';
      if (starts_with(at, "template ")) at = skip_blanks(at + strlen("template"));
      size_t length = word_length(at);
      if (!selects || !length || isdigit((unsigned char)*at)) continue;
      Name name = name_intern(at, length);
      bool is_type = is_scoped && isupper((unsigned char)*at) && length > 1 && islower((unsigned char)at[1]);
      const char *form = is_type ? "typedef __any %s;" : "static __any %s;";
      if (!is_scoped && has_template_arguments(at + length)) form = "__ANY_TEMPLATE_MEMBER(%s)";
      if (!map_get(&members, name) || starts_with(form, "__ANY")) map_put(parse->arena, &members, name, (void *)form);
    }
  }
  fputs("#define __ANY_MEMBERS", out);
  for (unsigned i = 0; i < members.entries.count; i++) {
    Name name = members.entries.items[i].key;
    const char *form = members.entries.items[i].value, *hole = strstr(form, "%s");
    if (!text_is_any(name, taken)) fprintf(out, " %.*s%s%s", (int)(hole - form), form, name, hole + 2);
  }
  fputc('\n', out);
}

const char *standins_header(const Standins *standins, const Parse *parse) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  if (!out) return "";
  if (parse->is_cpp) {
    write_members(parse, out);
    fputs("#include <ranklint/any.h>\n", out);
  }
  for (unsigned i = 0; i < standins->declarations.entries.count; i++)
    fprintf(out, "%s\n", (const char *)standins->declarations.entries.items[i].value);
  fclose(out);
  const char *header = arena_string(parse->arena, text, size);
  free(text);
  return header;
}
