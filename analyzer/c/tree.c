#include "c/tree.h"

#include <string.h>

typedef struct {
  NodeKind kind;
  Operator op;
  Span span;
  double number;
  uint32_t text_size, child_count; // `text_size` counts the terminator, and is 0 for no text
} Record;

typedef struct {
  Function function;
  Code code;
} LoweredFunction;

Tree *tree_new(Arena *arena, NodeKind kind, const char *text) {
  Tree *tree = NEW(arena, Tree);
  *tree = (Tree){.kind = kind, .text = text};
  return tree;
}

Tree *tree_add(Arena *arena, Tree *parent, Tree *child) {
  if (child) PUSH(arena, parent->children, child);
  return parent;
}

void tree_write(const Tree *tree, FILE *out) {
  uint32_t text_size = tree->text ? (uint32_t)strlen(tree->text) + 1 : 0;
  Record record = {tree->kind, tree->op, tree->span, tree->number, text_size, tree->children.count};
  fwrite(&record, sizeof record, 1, out);
  if (text_size) fwrite(tree->text, text_size, 1, out);
  for (unsigned i = 0; i < tree->children.count; i++) tree_write(tree->children.items[i], out);
}

Tree *tree_read(Arena *arena, FILE *in) {
  Record record;
  if (fread(&record, sizeof record, 1, in) != 1 || record.text_size > SOURCE_SIZE_LIMIT + 1) return NULL;
  char *text = record.text_size ? arena_alloc(arena, record.text_size + 1) : NULL;
  if (text && fread(text, record.text_size, 1, in) != 1) return NULL;
  Tree *tree = NEW(arena, Tree);
  *tree = (Tree){.kind = record.kind, .op = record.op, .span = record.span, .number = record.number, .text = text};
  for (unsigned i = 0; i < record.child_count; i++) {
    Tree *child = tree_read(arena, in);
    if (!child) return NULL;
    tree_add(arena, tree, child);
  }
  return tree;
}

static const Node *convert(Arena *arena, const Tree *tree, unsigned depth);

static const Code *code_of(Function *function) { return &((LoweredFunction *)function)->code; }

static Function *function_of(Arena *arena, const Tree *tree, Nodes parts) {
  unsigned count = parts.count - 1;
  Parameter *parameters = NEW_ARRAY(arena, Parameter, count + 1);
  for (unsigned i = 0; i < count; i++) parameters[i].name = parts.items[i]->name;
  LoweredFunction *lowered = NEW(arena, LoweredFunction);
  lowered->function = (Function){.name = name_of(tree->text), .span = tree->span, .code = code_of};
  lowered->code = (Code){.parameters = parameters, .parameter_count = count, .body = parts.items[count]};
  return &lowered->function;
}

static void fill(Arena *arena, Node *node, const Tree *tree, Nodes parts) {
  const Node **part = parts.items;
  switch (tree->kind) {
  case NODE_BOOL:
  case NODE_NUMBER:
    node->number = tree->number;
    node->constant_name = tree->text ? name_of(tree->text) : NULL;
    break;
  case NODE_STRING:
  case NODE_INTRINSIC:
  case NODE_NAME: node->name = name_of(tree->text); break;
  case NODE_CALL:
    node->call.callee = part[0];
    node->call.arguments = (Nodes){part + 1, parts.count - 1};
    break;
  case NODE_UNARY:
  case NODE_RAISE:
  case NODE_RETURN: node->operand = part[0]; break;
  case NODE_NAMED:
  case NODE_BINARY:
    node->pair.left = part[0];
    node->pair.right = part[1];
    break;
  case NODE_IF:
  case NODE_CONDITIONAL:
    node->branch.test = part[0];
    node->branch.then = part[1];
    node->branch.otherwise = part[2];
    break;
  case NODE_WHILE:
  case NODE_FOR:
  case NODE_WITH: node->loop = (LoopParts){.source = part[0], .body = part[1], .target = part[2]}; break;
  case NODE_LAMBDA:
  case NODE_FUNCTION: node->function = function_of(arena, tree, parts); break;
  default: node->items = parts; break;
  }
}

static const Node *convert(Arena *arena, const Tree *tree, unsigned depth) {
  enum { MOST_FIXED_PARTS = 3 };
  Node *node = NEW(arena, Node);
  node->span = tree->span;
  if (depth >= IR_DEEPEST) return node;
  node->kind = tree->kind;
  node->op = tree->op;
  Nodes parts = {.count = tree->children.count};
  parts.items = NEW_ARRAY(arena, const Node *, parts.count + MOST_FIXED_PARTS);
  for (unsigned i = 0; i < parts.count; i++) parts.items[i] = convert(arena, tree->children.items[i], depth + 1);
  if (tree->kind == NODE_FUNCTION || tree->kind == NODE_LAMBDA)
    for (unsigned i = 0; i < parts.count; i++)
      if (parts.items[i]->kind == NODE_UNKNOWN) node->kind = NODE_UNKNOWN;
  if (node->kind != NODE_UNKNOWN) fill(arena, node, tree, parts);
  return node;
}

const Node *tree_to_node(Arena *arena, const Tree *tree) { return convert(arena, tree, 0); }
