// Makes the IR's nodes.
#include "python/lower.h"

Node *node_new(Lowering *lowering, NodeKind kind, Span span) {
  Node *node = NEW(lowering->arena, Node);
  node->kind = kind;
  node->span = span;
  return node;
}

Node *node_with_operand(Lowering *lowering, NodeKind kind, Span span, const Node *operand) {
  Node *node = node_new(lowering, kind, span);
  node->operand = operand;
  return node;
}

Node *node_with_pair(Lowering *lowering, NodeKind kind, Span span, const Node *left, const Node *right) {
  Node *node = node_new(lowering, kind, span);
  node->pair.left = left;
  node->pair.right = right;
  return node;
}

Node *node_with_items(Lowering *lowering, NodeKind kind, Span span, NodeList items) {
  Node *node = node_new(lowering, kind, span);
  node->items = (Nodes){items.items, items.count};
  return node;
}

Node *node_binary(Lowering *lowering, Operator op, Span span, const Node *left, const Node *right) {
  Node *node = node_with_pair(lowering, NODE_BINARY, span, left, right);
  node->op = op;
  return node;
}

Node *node_named(Lowering *lowering, NodeKind kind, Span span, Name name) {
  Node *node = node_new(lowering, kind, span);
  node->name = name;
  return node;
}

Node *node_assign(Lowering *lowering, Span span, const Node *target, const Node *value) {
  Node *node = node_new(lowering, NODE_ASSIGN, span);
  node->assign.targets = (Nodes){NEW(lowering->arena, const Node *), 1};
  node->assign.targets.items[0] = target;
  node->assign.value = value;
  return node;
}

Name lower_name(const Lowering *lowering, Span span) {
  return name_intern(lowering->text + span.start, span.end - span.start);
}

const Node *node_too_deep(Lowering *lowering, Span span) {
  excess_note(&lowering->module->excess, (Excess){TOO_DEEP, span.start});
  return node_new(lowering, NODE_UNKNOWN, span);
}
