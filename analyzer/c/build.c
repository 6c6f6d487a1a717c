#include "c/lower.h"

Tree *build(Lowering *l, NodeKind kind, unsigned count, Tree *const *children) {
  Tree *tree = build_text(l, kind, NULL);
  for (unsigned i = 0; i < count; i++) tree_add(l->arena, tree, children[i]);
  return tree;
}

Tree *build_text(Lowering *l, NodeKind kind, const char *text) {
  Tree *tree = tree_new(l->arena, kind, text);
  tree->span = l->span;
  return tree;
}

Tree *build_string(Lowering *l, const char *text) { return build_text(l, NODE_STRING, text); }
Tree *build_name(Lowering *l, const char *name) { return build_text(l, NODE_NAME, name); }
Tree *build_self(Lowering *l) { return build_name(l, "$this"); }

Tree *build_number(Lowering *l, double number) {
  Tree *tree = build_text(l, NODE_NUMBER, NULL);
  tree->number = number;
  return tree;
}

Tree *build_bool(Lowering *l, bool truth) {
  Tree *tree = build_number(l, truth);
  tree->kind = NODE_BOOL;
  return tree;
}

Tree *build_binary(Lowering *l, Operator op, Tree *left, Tree *right) {
  Tree *tree = BUILD(l, NODE_BINARY, left, right);
  tree->op = op;
  return tree;
}

Tree *build_not(Lowering *l, Tree *operand) {
  Tree *tree = BUILD(l, NODE_UNARY, operand);
  tree->op = OP_NOT;
  return tree;
}

Tree *build_bind(Lowering *l, const char *name, Tree *value) {
  return BUILD(l, NODE_NAMED, build_name(l, name), value);
}

Tree *build_model_call(Lowering *l, const char *name, Tree *first, Tree *second) {
  return INTRINSIC(l, "c_library", build_string(l, name), build_number(l, 0), first, second);
}

const char *new_temporary(Lowering *l) { return arena_format(l->arena, "$%u", ++l->temporaries); }
