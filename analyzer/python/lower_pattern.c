// Lowers the pattern of a `case` to a test. Values, classes and their unions are exact; shapes are unknown.
#include "python/lexical.h"
#include "python/lower.h"

static void capture(Lowering *lowering, const Syntax *name, const Node *value, NodeList *captures) {
  if (lexical_equals(lowering->text, name->span, "_")) return;
  PUSH(lowering->arena, *captures, node_assign(lowering, name->span, lower_expression(lowering, name), value));
}

static const Node *lower_dotted_value(Lowering *lowering, const Syntax *dotted) {
  if (lowering->depth + syntax_count(dotted->first) >= IR_DEEPEST / 2)
    return node_new(lowering, NODE_UNKNOWN, dotted->span);
  const Node *value = lower_expression(lowering, dotted->first);
  for (const Syntax *part = dotted->first->next; part; part = part->next) {
    Node *member = node_new(lowering, NODE_ATTRIBUTE, (Span){dotted->span.start, part->span.end});
    member->attribute.object = value;
    member->attribute.name = lower_name(lowering, part->span);
    value = member;
  }
  return value;
}

static const Node *lower_pattern(Lowering *lowering, const Syntax *pattern, const Node *subject, NodeList *captures);

// Binds the names in `first` and its siblings to unknown values, and returns an unknown test.
static const Node *lower_parts(Lowering *lowering, Span span, const Syntax *first, NodeList *captures) {
  const Node *unknown = node_new(lowering, NODE_UNKNOWN, span);
  for (; first && first->kind != SYNTAX_IF_CLAUSE && first->kind != SYNTAX_BLOCK; first = first->next)
    lower_pattern(lowering, first, unknown, captures);
  return unknown;
}

static const Node *lower_class_pattern(Lowering *lowering, const Syntax *pattern, const Node *subject,
                                       NodeList *captures) {
  Node *test = node_new(lowering, NODE_CALL, pattern->span);
  test->call.callee = node_named(lowering, NODE_NAME, pattern->span, name_of("isinstance"));
  test->call.arguments = (Nodes){NEW_ARRAY(lowering->arena, const Node *, 2), 2};
  test->call.arguments.items[0] = subject;
  test->call.arguments.items[1] = lower_dotted_value(lowering, pattern->first);
  if (!pattern->first->next) return test;
  const Node *parts = lower_parts(lowering, pattern->span, pattern->first->next, captures);
  return node_binary(lowering, OP_AND, pattern->span, test, parts);
}

static const Node *lower_union(Lowering *lowering, Span span, const Syntax *option, const Node *subject,
                               NodeList *captures) {
  if (!option || lower_is_too_deep(lowering)) return node_new(lowering, NODE_UNKNOWN, span);
  const Node *first = lower_pattern(lowering, option, subject, captures);
  if (!first || !option->next) return first;
  lowering->depth++;
  const Node *rest = lower_union(lowering, span, option->next, subject, captures);
  lowering->depth--;
  return rest ? node_binary(lowering, OP_OR, span, first, rest) : NULL;
}

static const Node *lower_literal_pattern(Lowering *lowering, const Syntax *pattern, const Node *subject) {
  const Node *value = lower_expression(lowering, pattern);
  Span span = pattern->span;
  if (pattern->op_before == OP_SUBTRACT) {
    while (lowering->text[span.start] != '-') span.start--; // the grammar leaves the sign out of the number
    Node *negated = node_with_operand(lowering, NODE_UNARY, span, value);
    negated->op = OP_NEGATE;
    value = negated;
  }
  return node_binary(lowering, value->kind == NODE_NONE ? OP_IS : OP_EQUAL, span, subject, value);
}

static const Node *lower_by_kind(Lowering *lowering, const Syntax *pattern, const Node *subject, NodeList *captures) {
  const Syntax *first = pattern->first;
  switch (pattern->kind) {
  case SYNTAX_GROUP: return first ? lower_pattern(lowering, first, subject, captures) : NULL;
  case SYNTAX_SEQUENCE:
    if (first && !pattern->has_comma) return lower_pattern(lowering, first, subject, captures);
    return lower_parts(lowering, pattern->span, first, captures);
  case SYNTAX_AS:
    capture(lowering, pattern->last, subject, captures);
    return lower_pattern(lowering, first, subject, captures);
  case SYNTAX_SPLAT_PATTERN:
    if (first) capture(lowering, first, subject, captures);
    return NULL;
  case SYNTAX_DOTTED_NAME:
    if (first->next)
      return node_binary(lowering, OP_EQUAL, pattern->span, subject, lower_dotted_value(lowering, pattern));
    capture(lowering, first, subject, captures);
    return NULL;
  case SYNTAX_UNION_PATTERN: return lower_union(lowering, pattern->span, first, subject, captures);
  case SYNTAX_CLASS_PATTERN: return lower_class_pattern(lowering, pattern, subject, captures);
  case SYNTAX_NUMBER:
  case SYNTAX_STRING:
  case SYNTAX_STRINGS:
  case SYNTAX_TRUE:
  case SYNTAX_FALSE:
  case SYNTAX_NONE: return lower_literal_pattern(lowering, pattern, subject);
  default: return lower_parts(lowering, pattern->span, first, captures);
  }
}

static const Node *lower_pattern(Lowering *lowering, const Syntax *pattern, const Node *subject, NodeList *captures) {
  if (lower_is_too_deep(lowering)) return node_too_deep(lowering, pattern->span);
  lowering->depth += 2;
  const Node *test = lower_by_kind(lowering, pattern, subject, captures);
  lowering->depth -= 2;
  return test;
}

const Node *lower_case_pattern(Lowering *lowering, const Syntax *clause, const Node *subject, NodeList *captures) {
  if (clause->has_comma) return lower_parts(lowering, clause->first->span, clause->first, captures);
  return lower_pattern(lowering, clause->first, subject, captures);
}
