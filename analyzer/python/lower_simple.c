// Lowers the statements that have no block.
#include "python/lower.h"
#include "python/snippet.h"

#include <string.h>

static const Node *lower_assignment(Lowering *lowering, const Syntax *syntax) {
  Span span = syntax->span;
  if (syntax->last->kind == SYNTAX_TYPE) {
    const Node *target = lower_expression(lowering, syntax->first);
    if (target->kind != NODE_NAME) return NULL;
    Node *declaration = node_new(lowering, NODE_DECLARE, span);
    declaration->name = target->name;
    declaration->annotation = lower_annotation(lowering, syntax);
    return declaration;
  }
  unsigned count = 0;
  for (const Syntax *link = syntax; link->kind == SYNTAX_ASSIGNMENT; link = link->last) count++;
  Node *node = node_new(lowering, NODE_ASSIGN, span);
  node->assign.annotation = lower_annotation(lowering, syntax);
  node->assign.targets = (Nodes){NEW_ARRAY(lowering->arena, const Node *, count), count};
  for (unsigned i = 0; i < count; i++, syntax = syntax->last)
    node->assign.targets.items[i] = lower_expression(lowering, syntax->first);
  node->assign.value = lower_expression(lowering, syntax);
  return node;
}

static const Node *lower_update(Lowering *lowering, const Syntax *syntax) {
  const Node *target = lower_expression(lowering, syntax->first);
  Node *node = node_with_pair(lowering, NODE_UPDATE, syntax->span, target, lower_expression(lowering, syntax->last));
  node->op = syntax->last->op_before;
  return node;
}

static const Node *lower_expression_statement(Lowering *lowering, const Syntax *statement) {
  const Syntax *only = statement->first;
  if (statement->has_comma) return lower_expression(lowering, statement);
  if (only->kind == SYNTAX_ASSIGNMENT) return lower_assignment(lowering, only);
  if (only->kind == SYNTAX_UPDATE) return lower_update(lowering, only);
  if (only->kind == SYNTAX_ELLIPSIS)
    return lowering->module->module.is_snippet && !lowering->is_stub ? snippet_left_out(lowering, only->span) : NULL;
  const Node *node = lower_expression(lowering, only);
  return node->kind == NODE_STRING ? NULL : node;
}

static const Node *lower_exit(Lowering *lowering, NodeKind kind, const Syntax *statement) {
  const Syntax *value = statement->first;
  const Node *operand = value ? lower_expression(lowering, value) : node_new(lowering, NODE_NONE, statement->span);
  return node_with_operand(lowering, kind, statement->span, operand);
}

static const Node *lower_print(Lowering *lowering, const Syntax *statement) {
  Node *node = node_new(lowering, NODE_CALL, statement->span);
  Span keyword = {statement->span.start, statement->span.start + sizeof "print" - 1};
  node->call.callee = node_named(lowering, NODE_NAME, keyword, lower_name(lowering, keyword));
  node->call.arguments = lower_expressions(lowering, statement->first);
  return node;
}

// There may be blanks around the dots.
static Name lower_module_name(Lowering *lowering, const Syntax *dotted) {
  if (dotted->first == dotted->last) return lower_name(lowering, dotted->span);
  char *text = arena_alloc(lowering->scope->arena, dotted->span.end - dotted->span.start + 1);
  size_t length = 0;
  for (const Syntax *part = dotted->first; part; part = part->next) {
    memcpy(text + length, lowering->text + part->span.start, part->span.end - part->span.start);
    length += part->span.end - part->span.start;
    text[length++] = '.';
  }
  return name_intern(text, length - 1);
}

static void lower_import(Lowering *lowering, const Syntax *statement, NodeList *out) {
  for (const Syntax *item = statement->first; item; item = item->next) {
    Node *node = node_new(lowering, NODE_IMPORT, statement->span);
    bool is_aliased = item->kind == SYNTAX_ALIASED_IMPORT;
    node->import.module = lower_module_name(lowering, is_aliased ? item->first : item);
    node->import.binds = lower_name(lowering, is_aliased ? item->last->span : item->first->span);
    node->import.binds_root = !is_aliased;
    PUSH(lowering->arena, *out, node);
  }
}

static void lower_import_from(Lowering *lowering, const Syntax *statement, NodeList *out) {
  const Syntax *from = statement->first;
  unsigned level = 0;
  if (from->kind == SYNTAX_RELATIVE_IMPORT) {
    for (uint32_t at = from->first->span.start; at < from->first->span.end; at++) level += lowering->text[at] == '.';
    from = from->first->next;
  }
  Name module = from ? lower_module_name(lowering, from) : name_of("");
  for (const Syntax *item = statement->first->next; item; item = item->next) {
    Node *node = node_new(lowering, NODE_IMPORT, statement->span);
    bool is_aliased = item->kind == SYNTAX_ALIASED_IMPORT;
    node->import.module = module;
    node->import.level = level;
    node->import.member = lower_name(lowering, is_aliased ? item->first->span : item->span);
    if (item->kind != SYNTAX_WILDCARD)
      node->import.binds = is_aliased ? lower_name(lowering, item->last->span) : node->import.member;
    PUSH(lowering->arena, *out, node);
  }
}

static void lower_names(Lowering *lowering, NodeKind kind, const Syntax *statement, NodeList *out) {
  for (const Syntax *name = statement->first; name; name = name->next)
    PUSH(lowering->arena, *out, node_named(lowering, kind, name->span, lower_name(lowering, name->span)));
}

// A name that is deleted is never read again, so only attributes and items matter.
static void lower_deletion(Lowering *lowering, const Node *target, NodeList *out) {
  for (unsigned i = 0; (target->kind == NODE_TUPLE || target->kind == NODE_LIST) && i < target->items.count; i++)
    lower_deletion(lowering, target->items.items[i], out);
  if (target->kind == NODE_ATTRIBUTE || target->kind == NODE_INDEX)
    PUSH(lowering->arena, *out, node_with_operand(lowering, NODE_DELETE, target->span, target));
}

void lower_simple_statement(Lowering *lowering, const Syntax *statement, NodeList *out) {
  const Node *node = NULL;
  switch (statement->kind) {
  case SYNTAX_EXPRESSION_STATEMENT: node = lower_expression_statement(lowering, statement); break;
  case SYNTAX_RETURN: node = lower_exit(lowering, NODE_RETURN, statement); break;
  case SYNTAX_RAISE: node = lower_exit(lowering, NODE_RAISE, statement); break;
  case SYNTAX_BREAK: node = node_new(lowering, NODE_BREAK, statement->span); break;
  case SYNTAX_CONTINUE: node = node_new(lowering, NODE_CONTINUE, statement->span); break;
  case SYNTAX_PRINT: node = lower_print(lowering, statement); break;
  case SYNTAX_EXEC: node = node_new(lowering, NODE_UNKNOWN, statement->span); break;
  case SYNTAX_GLOBAL: lower_names(lowering, NODE_GLOBAL, statement, out); break;
  case SYNTAX_NONLOCAL: lower_names(lowering, NODE_NONLOCAL, statement, out); break;
  case SYNTAX_IMPORT: lower_import(lowering, statement, out); break;
  case SYNTAX_IMPORT_FROM: lower_import_from(lowering, statement, out); break;
  case SYNTAX_DELETE: lower_deletion(lowering, lower_expression(lowering, statement->first), out); break;
  case SYNTAX_INERT: break;
  default: // a header where none may stand, as after a `;`
    python_module_note_error(lowering->module, statement->span.start);
    node = node_new(lowering, NODE_UNKNOWN, statement->span);
  }
  if (node) PUSH(lowering->arena, *out, node);
}
