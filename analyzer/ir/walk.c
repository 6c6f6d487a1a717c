#include "ir/walk.h"

#include <string.h>

static bool any_of(Nodes nodes, NodeTest test, void *context) {
  for (unsigned i = 0; i < nodes.count; i++)
    if (nodes.items[i] && test(nodes.items[i], context)) return true;
  return false;
}

#define ANY(...)                                                                                                       \
  any_of((Nodes){(const Node *[]){__VA_ARGS__}, sizeof((const Node *[]){__VA_ARGS__}) / sizeof(Node *)}, test, context)

bool node_any_child(const Node *node, NodeTest test, void *context) {
  switch (node->kind) {
  case NODE_FORMAT:
  case NODE_SLICE:
  case NODE_TUPLE:
  case NODE_LIST:
  case NODE_DICT:
  case NODE_BLOCK: return any_of(node->items, test, context);
  case NODE_ATTRIBUTE:
  case NODE_KEYWORD: return ANY(node->attribute.object);
  case NODE_INDEX:
  case NODE_BINARY:
  case NODE_NAMED:
  case NODE_ENTRY:
  case NODE_UPDATE: return ANY(node->pair.left, node->pair.right);
  case NODE_CALL: return ANY(node->call.callee) || any_of(node->call.arguments, test, context);
  case NODE_STAR:
  case NODE_DOUBLE_STAR:
  case NODE_UNARY:
  case NODE_COMPREHENSION:
  case NODE_DICT_COMPREHENSION:
  case NODE_COLLECT:
  case NODE_YIELD:
  case NODE_YIELD_FROM:
  case NODE_RETURN:
  case NODE_DELETE:
  case NODE_RAISE: return ANY(node->operand);
  case NODE_CONDITIONAL:
  case NODE_IF: return ANY(node->branch.test, node->branch.then, node->branch.otherwise);
  case NODE_ASSIGN: return any_of(node->assign.targets, test, context) || ANY(node->assign.value);
  case NODE_WHILE:
  case NODE_FOR:
  case NODE_WITH: return ANY(node->loop.target, node->loop.source, node->loop.body, node->loop.otherwise);
  case NODE_TRY:
    return ANY(node->attempt.body) || any_of(node->attempt.handlers, test, context) ||
           ANY(node->attempt.otherwise, node->attempt.finally);
  case NODE_FUNCTION: return any_of(node->function->decorators, test, context);
  case NODE_CLASS:
    return any_of(node->class_.decorators, test, context) || any_of(node->class_.bases, test, context) ||
           ANY(node->class_.body);
  default: return false;
  }
}

Name node_name(const Node *node) {
  switch (node->kind) {
  case NODE_NAME: return node->name;
  case NODE_STRING: return strchr(node->name, ' ') ? NULL : node->name;
  case NODE_NUMBER: return node->constant_name;
  case NODE_ATTRIBUTE:
  case NODE_KEYWORD: return node->attribute.name;
  default: return NULL;
  }
}

static bool returns_value(const Node *node, void *unused) {
  if (node->kind == NODE_RETURN) return node->operand->kind != NODE_NONE;
  return node->kind >= NODE_BLOCK && node_any_child(node, returns_value, unused);
}

bool function_returns_value(Function *function) { return returns_value(function->code(function)->body, NULL); }

typedef struct {
  Arena *arena;
  const Source *source;
  Map *names;
} Globals;

static bool note_globals(const Node *node, void *context) {
  const Globals *globals = context;
  if (node->kind == NODE_GLOBAL) map_put(globals->arena, globals->names, node->name, (void *)node);
  if (node->kind != NODE_FUNCTION) return node->kind >= NODE_BLOCK && node_any_child(node, note_globals, context);
  // Spares lowering a body in which the keyword cannot be.
  Function *function = node->function;
  return span_holds(globals->source, function->span, "global", strlen("global")) &&
         note_globals(function->code(function)->body, context);
}

Map *module_globals(Arena *arena, const Module *module) {
  Globals globals = {arena, module->source, NEW(arena, Map)};
  note_globals(module->body, &globals);
  return globals.names;
}
