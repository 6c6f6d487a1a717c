#include "c/lower.h"

#include <ctype.h>
#include <string.h>

// Longer lists are tables of data.
enum { DEEPEST_EXPRESSION = 120, LONGEST_LIST = 32 };

static Tree *unknown(Lowering *l) { return build_text(l, NODE_UNKNOWN, NULL); }

const char *variable_name(Lowering *l, CXCursor declaration) {
  return arena_format(l->arena, "$%s %x", spelling_of(l, declaration), clang.hashCursor(declaration));
}

Tree *lower_read(Lowering *l, Tree *address, CXType type) {
  if (type_is_aggregate(l, type)) return address;
  return INTRINSIC(l,
                   type_is_real(l, type)   ? "c_read_real"
                   : type_is_integer(type) ? "c_read_integer"
                                           : "c_read",
                   address);
}

// All the numbers of an array have one abstract content.
Tree *lower_element(Lowering *l, const char *intrinsic, Tree *pointer, Tree *index, CXType element) {
  while (type_is_array(element)) element = type_inside(element);
  return INTRINSIC(l, intrinsic, pointer, index, build_bool(l, type_is_real(l, element)));
}

// Whether making the value makes new storage, which nothing else refers to.
static bool is_fresh(Lowering *l, CXCursor value) {
  enum CXCursorKind kind = unwrapped(l, value).kind;
  return kind == CXCursor_InitListExpr || kind == CXCursor_CompoundLiteralExpr;
}

Tree *lower_initialise(Lowering *l, Tree *address, CXType type, CXCursor value) {
  if (type_is_reference(type)) return INTRINSIC(l, "c_write", address, lower_address(l, value));
  if (!type_is_aggregate(l, plain_type(type)) || !(is_fresh(l, value) || type_is_aggregate(l, type_of(value))))
    return INTRINSIC(l, "c_write", address, lower_value(l, value));
  return lower_construction(l, address, value);
}

Tree *lower_list(Lowering *l, Tree *storage, CXCursor list) {
  CXType type = type_of(list);
  Cursors items = operands_of(l, list), fields = fields_of(l, type);
  if (!type_is_aggregate(l, type) && type.kind != CXType_Void)
    return items.count ? lower_value(l, items.items[0]) : build_number(l, 0);
  const char *name = new_temporary(l);
  storage = INTRINSIC(l, "c_clear", storage);
  Tree *steps = INTRINSIC(l, "c_last", build_bind(l, name, lower_default_construction(l, storage, type)));
  // `std::array` and its kin hold one array, which is their content.
  if (fields.count == 1 && !is_users(l, fields.items[0])) type = type_of(fields.items[0]), fields.count = 0;
  for (unsigned i = 0; i < items.count && i < LONGEST_LIST; i++) {
    CXCursor value = items.items[i], field = i < fields.count ? fields.items[i] : clang.getNullCursor();
    Cursors parts = value.kind == CXCursor_UnexposedExpr ? children_of(l, value) : (Cursors){0};
    bool is_designated = parts.count > 1 && type_of(value).kind == CXType_Void;
    Tree *address = build_name(l, name);
    for (unsigned j = 0; is_designated && j + 1 < parts.count; j++) {
      if (j && field.kind == CXCursor_FieldDecl)
        address = INTRINSIC(l, "c_field", address, build_string(l, spelling_of(l, field)));
      field = clang.getCursorReferenced(parts.items[j]);
    }
    if (is_designated) value = parts.items[parts.count - 1];
    bool is_field = field.kind == CXCursor_FieldDecl;
    CXType part = is_field ? clang.getCursorType(field) : type_is_array(type) ? type_inside(type) : type_of(value);
    address = is_field ? INTRINSIC(l, "c_field", address, build_string(l, spelling_of(l, field)))
                       : lower_element(l, "c_element", address, build_number(l, i), part);
    tree_add(l->arena, steps, lower_initialise(l, address, part, value));
  }
  return tree_add(l->arena, steps, build_name(l, name));
}

static Tree *lower_new(Lowering *l, CXCursor cursor) {
  CXType type = type_inside(type_of(cursor));
  Cursors operands = operands_of(l, cursor);
  Tree *storage = INTRINSIC(l, "c_cell", NULL);
  if (!operands.count) return storage;
  CXCursor last = operands.items[operands.count - 1];
  return type_is_aggregate(l, type) && type_is_aggregate(l, type_of(last)) ? lower_construction(l, storage, last)
                                                                           : storage;
}

static Tree *all_of(Lowering *l, const char *intrinsic, Cursors operands) {
  Tree *call = INTRINSIC(l, intrinsic, NULL);
  for (unsigned i = 0; i < operands.count; i++) tree_add(l->arena, call, lower_value(l, operands.items[i]));
  return call;
}

static Tree *lower_arithmetic(Lowering *l, char op, bool in_place, Tree *left, Tree *right, Cursors operands,
                              CXType result) {
  for (unsigned i = 0; i < operands.count && (op == '+' || op == '-'); i++) {
    CXType type = type_of(operands.items[i]);
    bool is_iterator = text_is_any(type_name(l, type), "__normal_iterator|__wrap_iter");
    if (!type_is_pointer(type) && !is_iterator) continue;
    if (type_is_integer(result)) return INTRINSIC(l, "c_unknown", left, right);
    return lower_element(l, "c_offset", i ? right : left, i ? left : right, is_iterator ? type : type_inside(type));
  }
  switch (op) {
  case '+': return INTRINSIC(l, in_place ? "c_increase" : "c_add", left, right);
  case '-': return INTRINSIC(l, in_place ? "c_decrease" : "c_subtract", left, right);
  case '*': return INTRINSIC(l, "c_multiply", left, right);
  case '/': return INTRINSIC(l, type_is_integer(result) ? "c_quotient" : "c_divide", left, right);
  case '%': return INTRINSIC(l, "c_remainder", left, right);
  default: return INTRINSIC(l, "c_combine", left, right);
  }
}

static Tree *lower_update(Lowering *l, char op, Cursors operands, CXType result) {
  CXType type = type_of(operands.items[0]);
  const char *name = new_temporary(l);
  Tree *address = build_bind(l, name, lower_address(l, operands.items[0]));
  Tree *old = lower_read(l, build_name(l, name), type);
  Tree *operand = operands.count > 1 ? lower_value(l, operands.items[1]) : build_number(l, 1);
  Tree *value = lower_arithmetic(l, op, true, old, operand, operands, result);
  return INTRINSIC(l, type_is_aggregate(l, type) ? "c_last" : "c_write", address, value);
}

static Tree *lower_unary(Lowering *l, const char *op, Cursors operands, CXType result) {
  CXCursor operand = operands.items[0];
  if (text_is_any(op, "++|--")) return lower_update(l, '+', operands, result);
  if (*op == '!') return build_not(l, lower_value(l, operand));
  if (*op == '-') return INTRINSIC(l, "c_negate", lower_value(l, operand));
  if (*op == '~') return all_of(l, "c_combine", operands);
  if (*op == '*' && result.kind != CXType_FunctionProto) return lower_read(l, lower_value(l, operand), result);
  if (*op != '&' || type_of(operand).kind == CXType_FunctionProto) return lower_value(l, operand);
  Tree *address = lower_address(l, operand);
  // `&a[i]` is `a + i`.
  for (Tree *at = address;
       at->kind == NODE_CALL && at->children.items[0]->text && strcmp(at->children.items[0]->text, "c_element") == 0;
       at = at->children.items[1])
    at->children.items[0]->text = "c_offset";
  return address;
}

// Whether an assignment is a step of a congruential or xorshift generator: it scrambles an integer with constants
// alone.
static bool advances_generator(Lowering *l, const char *op, CXCursor state, CXCursor value) {
  enum { SHORTEST_MULTIPLIER = 5, SHORTEST_INCREMENT = 10 };
  if (!text_is_any(op, "=|^=|+=") || !type_is_integer(type_of(state))) return false;
  Span target = span_of(l, state), span = span_of(l, value);
  const char *own = arena_string(l->arena, l->file->code + target.start, target.end - target.start);
  const char *text = arena_string(l->arena, l->file->code + span.start, span.end - span.start);
  size_t longest_number = 0;
  for (const char *at = text; *at; at += word_length(at) ? word_length(at) : 1) {
    const char *word = arena_string(l->arena, at, word_length(at));
    size_t digits = isdigit((unsigned char)*word) ? strspn(word, "0123456789abcdefABCDEFx") : 0;
    if (digits > longest_number) longest_number = digits;
    bool is_type = ends_with(word, "_t") || text_is_any(word, "unsigned|long|int|UINT64_C");
    if (!digits && !is_type && !strstr(own, word)) return false;
  }
  if (*op == '+') return longest_number >= SHORTEST_INCREMENT && starts_with(text, "0x");
  if (!strstr(text, own)) return false;
  return *op == '^' ? strstr(text, "<<") || strstr(text, ">>")
                    : strchr(text, '*') && longest_number >= SHORTEST_MULTIPLIER;
}

// Each rank's own numbers may decide such a test.
static Tree *lower_order_of_reals(Lowering *l, const char *op, CXCursor left, CXCursor right) {
  Tree *a = lower_value(l, left);
  Tree *b = lower_value(l, right);
  return INTRINSIC(l, *op == '<' ? op[1] ? "c_at_most" : "c_less" : op[1] ? "c_at_least" : "c_greater", a, b);
}

Tree *lower_operator(Lowering *l, const char *op, Cursors operands, CXType result) {
  static const struct {
    const char *text;
    Operator op;
  } tests[] = {{"==", OP_EQUAL},  {"!=", OP_NOT_EQUAL},     {"<", OP_LESS}, {"<=", OP_LESS_EQUAL},
               {">", OP_GREATER}, {">=", OP_GREATER_EQUAL}, {"&&", OP_AND}, {"||", OP_OR}};
  if (operands.count == 1) return lower_unary(l, op, operands, result);
  if (operands.count != 2) return all_of(l, "c_unknown", operands);
  CXCursor left = operands.items[0], right = operands.items[1];
  if (!*op) return all_of(l, "c_last", operands);
  if (text_is_any(op, "<|<=|>|>=") && (type_is_real(l, type_of(left)) || type_is_real(l, type_of(right))))
    return lower_order_of_reals(l, op, left, right);
  for (size_t i = 0; i < COUNT_OF(tests); i++)
    if (strcmp(op, tests[i].text) == 0)
      return build_binary(l, tests[i].op, lower_value(l, left), lower_value(l, right));
  if (advances_generator(l, op, left, right)) return INTRINSIC(l, "c_advance", lower_address(l, left));
  if (strcmp(op, "=") == 0) {
    bool copies = type_is_aggregate(l, type_of(left));
    return INTRINSIC(l, copies ? "c_copy" : "c_write", lower_address(l, left), lower_value(l, right));
  }
  if (text_is_any(op, "++|--")) return lower_unary(l, op, (Cursors){operands.items, 1, 1}, result);
  if (ends_with(op, "=")) return lower_update(l, *op, operands, result);
  return lower_arithmetic(l, *op, false, lower_value(l, left), lower_value(l, right), operands, result);
}

// What text_without_launches made of `kernel<<<shape>>>(...)`, or NULL for any other pair of operands.
static Tree *lower_launch(Lowering *l, Cursors operands) {
  enum { STREAM_POSITION = 3 };
  CXCursor shape = unwrapped(l, operands.items[0]);
  if (shape.kind != CXCursor_CallExpr || strcmp(spelling_of(l, shape), "$") != 0) return NULL;
  Tree *stream = clang.Cursor_getNumArguments(shape) > STREAM_POSITION
                     ? lower_value(l, clang.Cursor_getArgument(shape, STREAM_POSITION))
                     : build_number(l, 0);
  Tree *call = lower_value(l, operands.items[1]);
  if (call->kind != NODE_CALL || strcmp(call->children.items[0]->text, "c_call") != 0) return call;
  // The arguments are read on the host, before the kernel runs.
  Tree *launch = build_model_call(l, "launch_kernel", stream, NULL);
  for (unsigned i = 1; i < call->children.count; i++) tree_add(l->arena, launch, call->children.items[i]);
  return launch;
}

static Tree *lower_conditional(Lowering *l, CXCursor cursor, Cursors operands, Tree *(*lower)(Lowering *, CXCursor)) {
  Tree *choice = BUILD(l, NODE_CONDITIONAL, lower_value(l, operands.items[0]), lower(l, operands.items[1]),
                       lower(l, operands.items[2]));
  Tree *flags = lower_flag_tests(l, operands.items[0], cursor);
  return flags ? INTRINSIC(l, "c_last", flags, choice) : choice;
}

static Tree *variable_address(Lowering *l, CXCursor variable) {
  if (variable.kind == CXCursor_ParmDecl || clang.Cursor_hasVarDeclGlobalStorage(variable) != 1)
    return build_name(l, variable_name(l, variable));
  Tree *storage =
      INTRINSIC(l, "c_global", build_string(l, link_name(l, variable)), build_string(l, spelling_of(l, variable)));
  return type_is_reference(clang.getCursorType(variable)) ? INTRINSIC(l, "c_read", storage) : storage;
}

static bool is_variable(const Lowering *l, CXCursor declaration) {
  return (declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_ParmDecl) && is_users(l, declaration);
}

// NULL for an expression that names no storage.
static Tree *storage_of(Lowering *l, CXCursor cursor, Cursors operands) {
  switch (cursor.kind) {
  case CXCursor_DeclRefExpr:
  case CXCursor_MemberRefExpr: {
    CXCursor named = clang.getCursorReferenced(cursor);
    if (is_variable(l, named)) return variable_address(l, named);
    if (named.kind != CXCursor_FieldDecl) return NULL;
    Tree *object = operands.count ? lower_value(l, operands.items[0]) : build_self(l);
    const char *name = spelling_of(l, named);
    Tree *field = *name ? INTRINSIC(l, "c_field", object, build_string(l, name)) : object;
    return type_is_reference(clang.getCursorType(named)) ? INTRINSIC(l, "c_read", field) : field;
  }
  case CXCursor_ArraySubscriptExpr:
    if (operands.count != 2) return NULL;
    return lower_element(l, "c_element", lower_value(l, operands.items[0]), lower_value(l, operands.items[1]),
                         type_of(cursor));
  default: return NULL;
  }
}

// A number that the source spells as a macro or an enumerator keeps that name.
static Tree *lower_number(Lowering *l, double value) {
  Tree *number = build_number(l, value);
  const char *text = l->file->code + l->span.start;
  if (isalpha((unsigned char)*text)) number->text = arena_string(l->arena, text, word_length(text));
  return number;
}

static Tree *lower_name(Lowering *l, CXCursor cursor, Cursors operands) {
  CXCursor named = clang.getCursorReferenced(cursor);
  double number = 0;
  if (cursor.kind == CXCursor_MemberRefExpr && operands.count && named.kind != CXCursor_EnumConstantDecl)
    return INTRINSIC(l, "c_member", lower_value(l, operands.items[0]), build_string(l, spelling_of(l, cursor)));
  if (named.kind == CXCursor_NonTypeTemplateParameter && operands.count) return lower_value(l, operands.items[0]);
  if ((named.kind == CXCursor_FunctionDecl || named.kind == CXCursor_CXXMethod) && is_users(l, named))
    return INTRINSIC(l, "c_linked", build_string(l, link_name(l, named)));
  bool is_constant = constant_of(cursor, &number);
  if (is_users(l, named)) return is_constant ? lower_number(l, number) : unknown(l);
  return INTRINSIC(l, "c_constant", build_string(l, spelling_of(l, cursor)),
                   is_constant ? lower_number(l, number) : NULL);
}

static Tree *lower_text(Lowering *l, CXCursor literal) {
  const char *text = spelling_of(l, literal), *open = strchr(text, '"');
  size_t length = open && open[1] ? strlen(open) - 2 : 0;
  return build_string(
      l, arena_string(l->arena, open ? open + 1 : "", length < IR_LONGEST_STRING ? length : IR_LONGEST_STRING));
}

// MPI's headers make its constants macros, each implementation in its own way. NULL for any other expression.
static Tree *lower_mpi_constant(Lowering *l) {
  const char *text = l->file->code + l->span.start;
  if (!starts_with(text, "MPI_") || word_length(text) != l->span.end - l->span.start) return NULL;
  const char *name = arena_string(l->arena, text, word_length(text));
  if (!text_is_any(name, "MPI_SUM|MPI_IN_PLACE|MPI_COMM_WORLD|MPI_SUCCESS")) return NULL;
  return INTRINSIC(l, "c_constant", build_string(l, name));
}

static Tree *value_by_kind(Lowering *l, CXCursor cursor) {
  if (cursor.kind == CXCursor_CallExpr) return lower_call(l, cursor, false);
  Cursors operands = operands_of(l, cursor);
  Tree *storage = storage_of(l, cursor, operands);
  if (storage) return lower_read(l, storage, type_of(cursor));
  double number = 0;
  switch (cursor.kind) {
  case CXCursor_DeclRefExpr:
  case CXCursor_MemberRefExpr: return lower_name(l, cursor, operands);
  case CXCursor_StringLiteral: return lower_text(l, cursor);
  case CXCursor_CXXThisExpr: return build_self(l);
  case CXCursor_GNUNullExpr:
  case CXCursor_CXXNullPtrLiteralExpr: return build_number(l, 0);
  case CXCursor_InitListExpr: return lower_list(l, INTRINSIC(l, "c_cell", NULL), cursor);
  case CXCursor_CXXNewExpr: return lower_new(l, cursor);
  case CXCursor_LambdaExpr: return lower_lambda(l, cursor);
  case CXCursor_StmtExpr: return BUILD(l, NODE_CALL, lower_lambda(l, cursor));
  case CXCursor_CXXThrowExpr: return INTRINSIC(l, "end_program", NULL);
  case CXCursor_UnaryExpr: operands.count = 0; break;
  case CXCursor_ConditionalOperator:
    if (operands.count == 3) return lower_conditional(l, cursor, operands, lower_value);
    break;
  case CXCursor_UnaryOperator:
  case CXCursor_BinaryOperator:
  case CXCursor_CompoundAssignOperator: {
    if (!operands.count) break;
    Tree *launch = operands.count == 2 ? lower_launch(l, operands) : NULL;
    return launch ? launch : lower_operator(l, operator_of(l, cursor, operands), operands, type_of(cursor));
  }
  case CXCursor_UnexposedExpr:
    if (operands.count > 1) return all_of(l, "c_unknown", operands);
    break;
  default: break;
  }
  if (operands.count) return lower_value(l, operands.items[operands.count - 1]);
  return constant_of(cursor, &number) ? lower_number(l, number) : unknown(l);
}

static Tree *address_by_kind(Lowering *l, CXCursor cursor) {
  if (type_is_aggregate(l, type_of(cursor))) return value_by_kind(l, cursor);
  if (cursor.kind == CXCursor_CallExpr) return lower_call(l, cursor, true);
  Cursors operands = operands_of(l, cursor);
  Tree *storage = storage_of(l, cursor, operands);
  if (storage) return storage;
  if (cursor.kind == CXCursor_UnaryOperator && operands.count && strcmp(operator_of(l, cursor, operands), "*") == 0)
    return lower_value(l, operands.items[0]);
  if (cursor.kind == CXCursor_ConditionalOperator && operands.count == 3)
    return lower_conditional(l, cursor, operands, lower_address);
  bool wraps = cursor.kind == CXCursor_UnexposedExpr || cursor.kind == CXCursor_ParenExpr;
  // An array that has become a pointer is a new value.
  if (wraps && operands.count == 1 && !type_is_array(type_of(operands.items[0])))
    return lower_address(l, operands.items[0]);
  return INTRINSIC(l, "c_cell", build_text(l, NODE_NONE, NULL), value_by_kind(l, cursor));
}

static Tree *lower_at(Lowering *l, CXCursor cursor, Tree *(*lower)(Lowering *, CXCursor)) {
  if (l->depth > DEEPEST_EXPRESSION) lower_leave_out(l, "nested too deeply");
  if (l->depth > DEEPEST_EXPRESSION || !clang.isExpression(cursor.kind)) return unknown(l);
  Span outer = l->span;
  l->span = span_of(l, cursor);
  l->depth++;
  Tree *tree = lower == value_by_kind ? lower_mpi_constant(l) : NULL;
  if (!tree) tree = lower(l, cursor);
  l->depth--;
  l->span = outer;
  return tree;
}

Tree *lower_value(Lowering *l, CXCursor expression) { return lower_at(l, expression, value_by_kind); }

Tree *lower_address(Lowering *l, CXCursor expression) { return lower_at(l, expression, address_by_kind); }
