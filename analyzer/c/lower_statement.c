#include "c/lower.h"

#include <string.h>

enum { DEEPEST_STATEMENT = 100, MOST_COPIED_TAILS = 64 };

static Tree *empty(Lowering *l) { return build(l, NODE_BLOCK, 0, NULL); }

static Tree *lower_variable(Lowering *l, CXCursor variable) {
  if (variable.kind != CXCursor_VarDecl || clang.Cursor_hasVarDeclGlobalStorage(variable) == 1) return NULL;
  CXCursor value = clang.Cursor_getVarDeclInitializer(variable);
  CXType type = clang.getCursorType(variable);
  Tree *label = build_string(l, spelling_of(l, variable)), *storage = INTRINSIC(l, "c_cell", label);
  if (clang.isExpression(value.kind)) {
    if (type_is_reference(type))
      storage = lower_address(l, value);
    else if (type_is_aggregate(l, plain_type(type)))
      storage = lower_construction(l, storage, value);
    else
      storage = INTRINSIC(l, "c_cell", label, lower_value(l, value));
  }
  return build_bind(l, variable_name(l, variable), storage);
}

static void add_flag_tests(Lowering *l, Tree *tests, CXCursor test, unsigned depth) {
  enum { DEEPEST_FLAG = 6 };
  if ((test.kind == CXCursor_DeclRefExpr || test.kind == CXCursor_MemberRefExpr) && type_is_integer(type_of(test))) {
    const char *word = spelling_of(l, test);
    if (text_has_any(word, strlen(word), "train|eval|infer|test|mode|phase|stage"))
      tree_add(l->arena, tests, INTRINSIC(l, "c_flag_test", lower_value(l, test)));
    return;
  }
  Cursors operands = depth < DEEPEST_FLAG && test.kind != CXCursor_CallExpr ? operands_of(l, test) : (Cursors){0};
  for (unsigned i = 0; i < operands.count; i++) add_flag_tests(l, tests, operands.items[i], depth + 1);
}

Tree *lower_flag_tests(Lowering *l, CXCursor test, CXCursor whole) {
  static const char effects[] = "drop|keep|mask|bernoulli|running_|moving_|ForwardTraining|ForwardInference";
  if (!cursor_has_any(l, test, "train|eval|infer|test")) return NULL;
  // `if (!training) return;` decides the whole function.
  const char *function = spelling_of(l, l->function);
  if (!cursor_has_any(l, whole, effects) && !text_has_any(function, strlen(function), "dropout")) return NULL;
  Tree *tests = INTRINSIC(l, "c_last", NULL);
  add_flag_tests(l, tests, test, 0);
  return tests->children.count > 1 ? tests : NULL;
}

// Whether libclang found an error between the two offsets, or left out a statement there.
static bool is_spoilt(const Lowering *l, uint32_t start, uint32_t end, bool is_between_statements) {
  if (!l->parse->gap || start >= end) return false;
  for (unsigned i = 0; i < l->file->errors.count; i++)
    if (l->file->errors.items[i] >= start && l->file->errors.items[i] < end) return true;
  uint32_t last = end - 1;
  while (last > start && l->file->code[last] != ';') last--;
  for (const char *at = l->file->code + start; is_between_statements && at < l->file->code + last; at++)
    if (is_word_byte(*at)) return true;
  return false;
}

static bool turns_off_autograd(Lowering *l, CXCursor statement) {
  return statement.kind == CXCursor_DeclStmt && cursor_has_any(l, statement, "NoGradGuard|InferenceMode");
}

// `after` is where the text before the first statement starts, or 0 where that is not known.
static Tree *lower_sequence(Lowering *l, Cursors statements, uint32_t after) {
  Tree *whole = empty(l), *block = whole;
  for (unsigned i = 0; i < statements.count; i++) {
    CXCursor statement = statements.items[i];
    Span span = span_of(l, statement);
    bool is_simple = clang.isExpression(statement.kind) || statement.kind == CXCursor_DeclStmt;
    if ((after && is_spoilt(l, after, span.start, true)) || (is_simple && is_spoilt(l, span.start, span.end, false)))
      tree_add(l->arena, block, INTRINSIC(l, "c_lost", NULL));
    after = after ? span.end : 0;
    unsigned breaks = l->breaks;
    tree_add(l->arena, block, lower_statement(l, statement));
    bool is_guard = turns_off_autograd(l, statement);
    if (!is_guard && (l->breaks == breaks || i + 1 == statements.count)) continue;
    Tree *rest = empty(l);
    Tree *no_grad = build_model_call(l, "no_grad", NULL, NULL);
    tree_add(l->arena, block,
             is_guard ? BUILD(l, NODE_WITH, no_grad, rest) : BUILD(l, NODE_IF, build_name(l, l->going_on), rest));
    block = rest;
  }
  if (after && is_spoilt(l, after, l->span.end, true)) tree_add(l->arena, block, INTRINSIC(l, "c_lost", NULL));
  return whole;
}

// `going_on` is NULL for the body of a real loop.
static Tree *lower_body(Lowering *l, CXCursor body, const char *going_on) {
  const char *outer = l->going_on;
  unsigned breaks = l->breaks;
  l->going_on = going_on;
  Tree *tree = lower_statement(l, body);
  l->going_on = outer;
  l->breaks = breaks;
  return tree;
}

// Lowers the declarations before a condition into `block`, and returns the remaining parts.
static Cursors after_declarations(Lowering *l, Tree *block, Cursors parts) {
  for (; parts.count && !clang.isExpression(parts.items[0].kind); parts.items++, parts.count--)
    tree_add(l->arena, block, lower_statement(l, parts.items[0]));
  return parts;
}

static Tree *lower_if(Lowering *l, CXCursor statement, Cursors parts) {
  Tree *block = empty(l);
  parts = after_declarations(l, block, parts);
  if (parts.count < 2) return block;
  tree_add(l->arena, block, lower_flag_tests(l, parts.items[0], statement));
  Tree *branch = BUILD(l, NODE_IF, lower_value(l, parts.items[0]), lower_statement(l, parts.items[1]),
                       parts.count > 2 ? lower_statement(l, parts.items[2]) : NULL);
  return block->children.count ? tree_add(l->arena, block, branch) : branch;
}

static void add_settings(Lowering *l, Tree *block, CXCursor cursor, unsigned depth) {
  Cursors children = children_of(l, cursor);
  if (cursor.kind == CXCursor_BinaryOperator && children.count == 2 &&
      strcmp(operator_of(l, cursor, children), "=") == 0 && !type_is_aggregate(l, type_of(cursor)))
    tree_add(l->arena, block,
             INTRINSIC(l, "c_write", lower_address(l, children.items[0]), INTRINSIC(l, "setting", NULL)));
  for (unsigned i = 0; i < children.count && depth < IR_DEEPEST; i++)
    add_settings(l, block, children.items[i], depth + 1);
}

// All that a loop over the command line does is to make settings of the variables that it assigns. NULL for others.
static Tree *lower_option_loop(Lowering *l, CXCursor test, CXCursor body) {
  if (!clang.isExpression(test.kind) || !cursor_has_any(l, test, "argc|getopt") ||
      !cursor_has_any(l, body, "strcmp|case|==|optarg") || cursor_has_any(l, body, "Allreduce|Bcast|Barrier"))
    return NULL;
  Tree *block = empty(l);
  add_settings(l, block, body, 0);
  return block;
}

static Tree *lower_while(Lowering *l, CXCursor test, CXCursor body, CXCursor step) {
  Tree *options = lower_option_loop(l, test, body);
  if (options) return options;
  double constant = 0;
  bool is_endless = !clang.isExpression(test.kind) || (constant_of(test, &constant) && constant != 0);
  Tree *pass =
      BUILD(l, NODE_BLOCK, lower_body(l, body, NULL), clang.isExpression(step.kind) ? lower_value(l, step) : NULL);
  return BUILD(l, NODE_WHILE, is_endless ? build_bool(l, true) : lower_value(l, test), pass);
}

static bool names_same_variable(Lowering *l, CXCursor a, CXCursor b) {
  a = unwrapped(l, a), b = unwrapped(l, b);
  return a.kind == CXCursor_DeclRefExpr && b.kind == a.kind && strcmp(spelling_of(l, a), spelling_of(l, b)) == 0;
}

// `for (...; i < stop; i += step)`; NULL for a loop of any other form.
static Tree *lower_counted(Lowering *l, CXCursor test, CXCursor step, CXCursor body) {
  if (test.kind != CXCursor_BinaryOperator ||
      (step.kind != CXCursor_UnaryOperator && step.kind != CXCursor_CompoundAssignOperator))
    return NULL;
  Cursors compared = operands_of(l, test), stepped = operands_of(l, step);
  if (compared.count != 2 || !stepped.count || !names_same_variable(l, compared.items[0], stepped.items[0]) ||
      !type_is_integer(type_of(stepped.items[0])) || !text_is_any(operator_of(l, test, compared), "<|<=|>|>=|!="))
    return NULL;
  const char *passes = new_temporary(l);
  Tree *range = INTRINSIC(l, "c_passes", lower_value(l, compared.items[0]), lower_value(l, compared.items[1]),
                          stepped.count > 1 ? lower_value(l, stepped.items[1]) : NULL);
  Tree *count =
      INTRINSIC(l, "c_write", lower_address(l, stepped.items[0]), INTRINSIC(l, "c_counter", build_name(l, passes)));
  Tree *source = build_bind(l, passes, range);
  source->span = span_of(l, step);
  return BUILD(l, NODE_FOR, source, BUILD(l, NODE_BLOCK, count, lower_body(l, body, NULL)));
}

// libclang leaves out the parts that are missing, so the semicolons must tell which are there.
static Tree *lower_for(Lowering *l, Cursors children) {
  enum { INIT, TEST, STEP, PART_COUNT };
  CXCursor parts[PART_COUNT] = {clang.getNullCursor(), clang.getNullCursor(), clang.getNullCursor()};
  CXCursor body = children.items[children.count - 1];
  for (unsigned i = 0; i + 1 < children.count; i++) {
    unsigned position = children.count > PART_COUNT ? i : 0;
    uint32_t start = span_of(l, children.items[i]).start;
    for (uint32_t at = l->span.start; children.count <= PART_COUNT && at < start; at++)
      position += l->file->code[at] == ';';
    parts[position < PART_COUNT ? position : STEP] = children.items[i];
  }
  Tree *init = clang.isInvalid(parts[INIT].kind) ? NULL : lower_statement(l, parts[INIT]);
  Tree *loop = lower_option_loop(l, parts[TEST], body);
  if (!loop) loop = lower_counted(l, unwrapped(l, parts[TEST]), parts[STEP], body);
  return BUILD(l, NODE_BLOCK, init, loop ? loop : lower_while(l, parts[TEST], body, parts[STEP]));
}

static Tree *lower_range_for(Lowering *l, Cursors parts) {
  if (parts.count < 3) return INTRINSIC(l, "c_lost", NULL);
  CXCursor variable = parts.items[parts.count - 3], range = parts.items[parts.count - 2];
  const char *container = new_temporary(l), *item = new_temporary(l);
  Tree *storage = INTRINSIC(l, "c_item", build_name(l, container), build_name(l, item),
                            build_bool(l, type_is_real(l, type_of(variable))));
  if (!type_is_reference(clang.getCursorType(variable)) && !type_is_aggregate(l, type_of(variable)))
    storage =
        INTRINSIC(l, "c_cell", build_string(l, spelling_of(l, variable)), lower_read(l, storage, type_of(variable)));
  Tree *source = INTRINSIC(l, "c_each", build_bind(l, container, lower_value(l, range)));
  source->span = span_of(l, range);
  Tree *body = BUILD(l, NODE_BLOCK, build_bind(l, variable_name(l, variable), storage),
                     lower_body(l, parts.items[parts.count - 1], NULL));
  return BUILD(l, NODE_FOR, source, body, build_name(l, item));
}

static Tree *lower_do(Lowering *l, CXCursor body, CXCursor test) {
  double constant = 0;
  if (!constant_of(test, &constant) || constant != 0) {
    Tree *leave = BUILD(l, NODE_IF, build_not(l, lower_value(l, test)), build_text(l, NODE_BREAK, NULL));
    return BUILD(l, NODE_WHILE, build_number(l, 1), BUILD(l, NODE_BLOCK, lower_body(l, body, NULL), leave));
  }
  const char *going_on = new_temporary(l);
  return BUILD(l, NODE_BLOCK, build_bind(l, going_on, build_bool(l, true)), lower_body(l, body, going_on));
}

// A case turns `going_on` on, `break` turns it off, and each statement runs while it is on.
static Tree *lower_switch(Lowering *l, Cursors parts) {
  Tree *block = empty(l);
  parts = after_declarations(l, block, parts);
  if (parts.count != 2) return block;
  const char *subject = new_temporary(l), *going_on = new_temporary(l), *matched = new_temporary(l);
  Tree *matches = BUILD(l, NODE_BLOCK, build_bind(l, subject, lower_value(l, parts.items[0])),
                        build_bind(l, going_on, build_bool(l, false)), build_bind(l, matched, build_bool(l, false)));
  tree_add(l->arena, block, matches);
  Cursors statements = children_of(l, parts.items[1]);
  for (unsigned i = 0; i < statements.count; i++) {
    CXCursor statement = statements.items[i];
    while (statement.kind == CXCursor_CaseStmt || statement.kind == CXCursor_DefaultStmt) {
      Cursors inner = children_of(l, statement);
      if (!inner.count) break;
      Tree *test = build_not(l, build_name(l, matched));
      if (statement.kind == CXCursor_CaseStmt) {
        test = build_binary(l, OP_EQUAL, build_name(l, subject), lower_value(l, inner.items[0]));
        tree_add(l->arena, matches, build_bind(l, matched, build_binary(l, OP_OR, build_name(l, matched), test)));
      }
      tree_add(l->arena, block, build_bind(l, going_on, build_binary(l, OP_OR, build_name(l, going_on), test)));
      statement = inner.items[inner.count - 1];
    }
    tree_add(l->arena, block, BUILD(l, NODE_IF, build_name(l, going_on), lower_body(l, statement, going_on)));
  }
  return block;
}

static Tree *lower_return(Lowering *l, Cursors parts) {
  double status = 0;
  if (!parts.count) return BUILD(l, NODE_RETURN, build_text(l, NODE_NONE, NULL));
  // The launcher ends the job when one rank fails.
  if (strcmp(spelling_of(l, l->function), "main") == 0 && constant_of(parts.items[0], &status) && status != 0)
    return INTRINSIC(l, "end_program", NULL);
  bool refers = type_is_reference(clang.getCursorResultType(l->function));
  return BUILD(l, NODE_RETURN, refers ? lower_address(l, parts.items[0]) : lower_value(l, parts.items[0]));
}

// A jump ahead to a label of the function's own block is a copy of what follows that label.
static Tree *lower_goto(Lowering *l, Cursors parts) {
  Cursors tail = children_of(l, l->body);
  const char *label = parts.count ? spelling_of(l, parts.items[0]) : "";
  while (tail.count && (tail.items[0].kind != CXCursor_LabelStmt || strcmp(spelling_of(l, tail.items[0]), label) != 0))
    tail.items++, tail.count--;
  bool goes_forward = tail.count && span_of(l, tail.items[0]).start >= l->span.start;
  if (goes_forward && ++l->jumps > MOST_COPIED_TAILS) lower_leave_out(l, "too many `goto`s in one function");
  if (!goes_forward || l->jumps > MOST_COPIED_TAILS)
    return BUILD(l, NODE_BLOCK, INTRINSIC(l, "c_lost", NULL), INTRINSIC(l, "end_program", NULL));
  return BUILD(l, NODE_BLOCK, lower_sequence(l, tail, 0), lower_return(l, (Cursors){0}));
}

static Tree *statement_by_kind(Lowering *l, CXCursor statement) {
  Cursors parts = children_of(l, statement);
  switch (statement.kind) {
  case CXCursor_CompoundStmt:
    return lower_sequence(l, parts, l->file->code[l->span.start] == '{' ? l->span.start + 1 : 0);
  case CXCursor_DeclStmt:
  case CXCursor_UnexposedStmt:
  case CXCursor_LabelStmt: return lower_sequence(l, parts, 0);
  case CXCursor_VarDecl: return lower_variable(l, statement);
  case CXCursor_IfStmt: return lower_if(l, statement, parts);
  case CXCursor_SwitchStmt: return lower_switch(l, parts);
  case CXCursor_ForStmt: return parts.count ? lower_for(l, parts) : NULL;
  case CXCursor_CXXForRangeStmt: return lower_range_for(l, parts);
  case CXCursor_WhileStmt:
    return parts.count < 2
               ? NULL
               : lower_while(l, parts.items[parts.count - 2], parts.items[parts.count - 1], clang.getNullCursor());
  case CXCursor_DoStmt: return parts.count == 2 ? lower_do(l, parts.items[0], parts.items[1]) : NULL;
  case CXCursor_CXXTryStmt: return parts.count ? lower_statement(l, parts.items[0]) : NULL;
  case CXCursor_ReturnStmt: return lower_return(l, parts);
  case CXCursor_GotoStmt: return lower_goto(l, parts);
  case CXCursor_ContinueStmt: return build_text(l, NODE_CONTINUE, NULL);
  case CXCursor_BreakStmt:
    if (!l->going_on) return build_text(l, NODE_BREAK, NULL);
    l->breaks++;
    return build_bind(l, l->going_on, build_bool(l, false));
  default: return NULL;
  }
}

Tree *lower_statement(Lowering *l, CXCursor statement) {
  if (clang.isExpression(statement.kind)) return lower_value(l, statement);
  if (l->depth > DEEPEST_STATEMENT) {
    lower_leave_out(l, "nested too deeply");
    return INTRINSIC(l, "c_lost", NULL);
  }
  Span outer = l->span;
  l->span = span_of(l, statement);
  l->depth++;
  Tree *tree = statement_by_kind(l, statement);
  if (!tree) tree = empty(l);
  l->depth--;
  l->span = outer;
  return tree;
}
