#include "c/lower.h"

#include <math.h>
#include <string.h>

typedef struct {
  Arena *arena;
  Cursors found;
  bool only_expressions;
} Collection;

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  Collection *collection = data;
  if (!collection->only_expressions || clang.isExpression(cursor.kind))
    PUSH(collection->arena, collection->found, cursor);
  return CXChildVisit_Continue;
}

static enum CXVisitorResult collect_field(CXCursor field, CXClientData data) {
  collect(field, field, data);
  return CXVisit_Continue;
}

Cursors children_of(Lowering *l, CXCursor cursor) {
  Collection collection = {.arena = l->arena};
  clang.visitChildren(cursor, collect, &collection);
  return collection.found;
}

Cursors operands_of(Lowering *l, CXCursor cursor) {
  Collection collection = {.arena = l->arena, .only_expressions = true};
  clang.visitChildren(cursor, collect, &collection);
  return collection.found;
}

Cursors members_of(Lowering *l, CXCursor class_) {
  Cursors members = children_of(l, class_);
  CXCursor pattern = clang.getSpecializedCursorTemplate(class_);
  return members.count || clang.isInvalid(pattern.kind) ? members : children_of(l, pattern);
}

Cursors fields_of(Lowering *l, CXType record) {
  Collection collection = {.arena = l->arena};
  if (record.kind == CXType_Record) clang.Type_visitFields(record, collect_field, &collection);
  return collection.found;
}

const char *spelling_of(Lowering *l, CXCursor cursor) { return clang_text(l->arena, clang.getCursorSpelling(cursor)); }

CXCursor unwrapped(Lowering *l, CXCursor cursor) {
  while (cursor.kind == CXCursor_UnexposedExpr || cursor.kind == CXCursor_ParenExpr) {
    Cursors inner = operands_of(l, cursor);
    if (inner.count != 1) break;
    cursor = inner.items[0];
  }
  return cursor;
}

bool is_users(const Lowering *l, CXCursor declaration) {
  uint32_t offset;
  return parse_locate(l->parse, clang.getCursorLocation(declaration), &offset) != NULL;
}

Span span_of(const Lowering *l, CXCursor cursor) {
  CXSourceRange extent = clang.getCursorExtent(cursor);
  Span span;
  if (parse_locate(l->parse, clang.getRangeStart(extent), &span.start) != l->file) return l->span;
  if (parse_locate(l->parse, clang.getRangeEnd(extent), &span.end) != l->file || span.end <= span.start)
    span.end = span.start + (uint32_t)word_length(l->file->code + span.start);
  return span;
}

bool cursor_has_any(const Lowering *l, CXCursor cursor, const char *words) {
  Span span = span_of(l, cursor);
  return text_has_any(l->file->code + span.start, span.end - span.start, words);
}

bool constant_of(CXCursor cursor, double *number) {
  CXEvalResult result = clang.Cursor_Evaluate(cursor);
  if (!result) return false;
  CXEvalResultKind kind = clang.EvalResult_getKind(result);
  if (kind == CXEval_Int) *number = (double)clang.EvalResult_getAsLongLong(result);
  if (kind == CXEval_Float) *number = clang.EvalResult_getAsDouble(result);
  clang.EvalResult_dispose(result);
  return (kind == CXEval_Int || kind == CXEval_Float) && isfinite(*number);
}

// The text in which the token at `location` is written, be that a macro's definition; NULL for a pasted token.
static const char *written_at(const Lowering *l, CXSourceLocation location, uint32_t *offset) {
  CXToken *tokens = NULL;
  unsigned count = 0;
  clang.tokenize(l->parse->unit, clang.getRange(location, location), &tokens, &count);
  if (!count) return NULL;
  CXSourceLocation written = clang.getTokenLocation(l->parse->unit, tokens[0]);
  clang.disposeTokens(l->parse->unit, tokens, count);
  const ParsedFile *file = parse_locate(l->parse, written, offset);
  if (file) return file->code;
  CXFile other = NULL;
  clang.getFileLocation(written, &other, NULL, NULL, offset);
  return other ? clang.getFileContents(l->parse->unit, other, NULL) : NULL;
}

static const char *const OPERATORS[] = {
    "<<=", ">>=", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<",
    ">>",  "++",  "--", "+",  "-",  "*",  "/",  "%",  "&",  "|",  "^",  "<",  ">",  "=",  "!",  "~"};

static const char *operator_from(const char *text) {
  for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
    if (starts_with(text, OPERATORS[i])) return OPERATORS[i];
  return "";
}

static const char *operator_before(const char *text, uint32_t end) {
  while (end && strchr(" \t\n\\", text[end - 1])) end--;
  for (size_t i = 0; i < COUNT_OF(OPERATORS); i++) {
    size_t length = strlen(OPERATORS[i]);
    if (length <= end && starts_with(text + end - length, OPERATORS[i])) return OPERATORS[i];
  }
  return "";
}

static CXSourceLocation start_of(CXCursor cursor) { return clang.getRangeStart(clang.getCursorExtent(cursor)); }

// libclang names operators only from version 17 on, so they are read from the text.
const char *operator_of(Lowering *l, CXCursor cursor, Cursors operands) {
  uint32_t offset = 0;
  if (operands.count == 1) {
    if (clang.equalLocations(start_of(cursor), start_of(operands.items[0]))) return "++"; // or "--": alike to us
    const char *text = written_at(l, start_of(cursor), &offset);
    return text ? operator_from(text + offset) : "";
  }
  Span left = span_of(l, operands.items[0]), right = span_of(l, operands.items[1]);
  const char *between = skip_blanks(l->file->code + left.end), *op = operator_from(between);
  if (left.end <= right.start && *op && skip_blanks(between + strlen(op)) == l->file->code + right.start) return op;
  const char *text = written_at(l, start_of(operands.items[1]), &offset);
  op = text ? operator_before(text, offset) : "";
  CXCursor name = unwrapped(l, operands.items[0]);
  if (*op || (name.kind != CXCursor_DeclRefExpr && name.kind != CXCursor_MemberRefExpr)) return op;
  text = written_at(l, clang.getCursorLocation(name), &offset);
  return text ? operator_from(skip_blanks(text + offset + word_length(text + offset))) : "";
}

bool type_is_reference(CXType type) {
  enum CXTypeKind kind = clang.getCanonicalType(type).kind;
  return kind == CXType_LValueReference || kind == CXType_RValueReference;
}

CXType plain_type(CXType type) {
  type = clang.getCanonicalType(type);
  return type_is_reference(type) ? clang.getPointeeType(type) : type;
}

CXType type_of(CXCursor cursor) { return plain_type(clang.getCursorType(cursor)); }

bool type_is_array(CXType type) {
  return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray || type.kind == CXType_VariableArray;
}

bool type_is_pointer(CXType type) { return type.kind == CXType_Pointer || type_is_array(type); }

bool type_is_integer(CXType type) {
  return (type.kind >= CXType_Bool && type.kind <= CXType_Int128) || type.kind == CXType_Enum;
}

CXType type_inside(CXType type) {
  return plain_type(type_is_array(type) ? clang.getArrayElementType(type) : clang.getPointeeType(type));
}

const char *type_name(Lowering *l, CXType type) {
  return type.kind == CXType_Record ? spelling_of(l, clang.getTypeDeclaration(type)) : "";
}

bool type_is_real(Lowering *l, CXType type) {
  if (type.kind == CXType_Record) return text_is_any(type_name(l, type), "__half|__nv_bfloat16");
  return (type.kind >= CXType_Float && type.kind <= CXType_LongDouble) || type.kind == CXType_Float16;
}

bool type_is_aggregate(Lowering *l, CXType type) {
  static const char handles[] = "__any|__half|__nv_bfloat16|shared_ptr|unique_ptr|__shared_ptr|__shared_ptr_access|"
                                "__normal_iterator|__wrap_iter|function|basic_string|basic_string_view|optional|"
                                "reference_wrapper|ModuleHolder";
  if (type.kind != CXType_Record) return type_is_array(type);
  CXCursor class_ = clang.getTypeDeclaration(type);
  const char *name = spelling_of(l, class_), *full = clang_text(l->arena, clang.getTypeSpelling(type));
  if (starts_with(full, "const ")) full += strlen("const ");
  if (starts_with(full, "(lambda")) return false;
  if (is_users(l, class_)) return true;
  return !text_is_any(name, handles) && !starts_with(full, "at::") && !starts_with(full, "c10") &&
         (!starts_with(full, "torch::") || strcmp(name, "Module") == 0);
}

static bool derives_from_module(Lowering *l, CXCursor class_, unsigned depth) {
  enum { DEEPEST_BASE = 8 };
  if (!is_users(l, class_)) return text_is_any(spelling_of(l, class_), "Module|Cloneable|SequentialImpl");
  Cursors members = members_of(l, class_);
  for (unsigned i = 0; i < members.count && depth < DEEPEST_BASE; i++)
    if (members.items[i].kind == CXCursor_CXXBaseSpecifier &&
        derives_from_module(l, clang.getTypeDeclaration(type_of(members.items[i])), depth + 1))
      return true;
  return false;
}

bool class_is_network(Lowering *l, CXCursor class_) { return derives_from_module(l, class_, 0); }
