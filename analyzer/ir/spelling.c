#include "ir/spelling.h"

#include "ir/walk.h"

#include <string.h>

typedef struct {
  Arena *arena;
  VECTOR(char) text;
} Speller;

static const char *const OPERATORS[] = {[OP_NONE] = "",         [OP_ADD] = "+",
                                        [OP_SUBTRACT] = "-",    [OP_MULTIPLY] = "*",
                                        [OP_DIVIDE] = "/",      [OP_FLOOR_DIVIDE] = "//",
                                        [OP_MODULO] = "%",      [OP_POWER] = "**",
                                        [OP_MATMUL] = "@",      [OP_BIT_AND] = "&",
                                        [OP_BIT_OR] = "|",      [OP_BIT_XOR] = "^",
                                        [OP_SHIFT_LEFT] = "<<", [OP_SHIFT_RIGHT] = ">>",
                                        [OP_AND] = "and",       [OP_OR] = "or",
                                        [OP_EQUAL] = "==",      [OP_NOT_EQUAL] = "!=",
                                        [OP_LESS] = "<",        [OP_LESS_EQUAL] = "<=",
                                        [OP_GREATER] = ">",     [OP_GREATER_EQUAL] = ">=",
                                        [OP_IS] = "is",         [OP_IS_NOT] = "is not",
                                        [OP_IN] = "in",         [OP_NOT_IN] = "not in",
                                        [OP_NOT] = "not ",      [OP_NEGATE] = "-",
                                        [OP_INVERT] = "~"};

static void put(Speller *out, const char *text) {
  size_t length = text ? strlen(text) : 0;
  while (out->text.count + length >= out->text.capacity)
    out->text.items = arena_grow(out->arena, out->text.items, &out->text.capacity, 1);
  memcpy(out->text.items + out->text.count, text ? text : "", length + 1);
  out->text.count += length;
}

static void spell(Speller *out, const Node *node);

// Writes nothing for a node that is NULL.
static void spell_after(Speller *out, const char *before, const Node *node) {
  if (!node) return;
  put(out, before);
  spell(out, node);
}

static void spell_all(Speller *out, const char *open, Nodes nodes, const char *between, const char *close) {
  put(out, open);
  for (unsigned i = 0; i < nodes.count; i++) spell_after(out, i ? between : "", nodes.items[i]);
  put(out, close);
}

static void spell_function(Speller *out, Function *function) {
  const Code *code = function->code(function);
  if (function->decorators.count) spell_all(out, "@", function->decorators, "\n@", "\n");
  put(out, "def ");
  put(out, function->name);
  put(out, "(");
  for (unsigned i = 0; i < code->parameter_count; i++) {
    put(out, i ? ", " : "");
    put(out, code->parameters[i].name);
    spell_after(out, "=", code->parameters[i].fallback);
  }
  spell_after(out, "):", code->body);
}

static void spell_pair(Speller *out, const Node *node, const char *suffix) {
  spell(out, node->pair.left);
  put(out, " ");
  put(out, OPERATORS[node->op]);
  spell_after(out, suffix, node->pair.right);
}

static bool spell_child(const Node *node, void *out) {
  spell_after(out, " ", node);
  return false;
}

static void spell(Speller *out, const Node *node) {
  switch (node->kind) {
  case NODE_NONE: put(out, "None"); break;
  case NODE_BOOL: put(out, node->number != 0 ? "True" : "False"); break;
  case NODE_NUMBER: put(out, arena_format(out->arena, "%g", node->number)); break;
  case NODE_STRING:
    put(out, "\"");
    put(out, node_name(node));
    put(out, "\"");
    break;
  case NODE_NAME:
  case NODE_DECLARE: put(out, node->name); break;
  case NODE_ATTRIBUTE:
    spell(out, node->attribute.object);
    put(out, ".");
    put(out, node->attribute.name);
    break;
  case NODE_KEYWORD:
    put(out, node->attribute.name);
    spell_after(out, "=", node->attribute.object);
    break;
  case NODE_INDEX:
    spell(out, node->pair.left);
    spell_after(out, "[", node->pair.right);
    put(out, "]");
    break;
  case NODE_CALL:
    spell(out, node->call.callee);
    spell_all(out, "(", node->call.arguments, ", ", ")");
    break;
  case NODE_UNARY: spell_after(out, OPERATORS[node->op], node->operand); break;
  case NODE_BINARY: spell_pair(out, node, " "); break;
  case NODE_UPDATE: spell_pair(out, node, "= "); break;
  case NODE_ASSIGN:
    spell_all(out, "", node->assign.targets, " = ", " = ");
    spell(out, node->assign.value);
    break;
  case NODE_CONDITIONAL:
  case NODE_IF:
    spell_after(out, "if ", node->branch.test);
    spell_after(out, ": ", node->branch.then);
    spell_after(out, " else: ", node->branch.otherwise);
    break;
  case NODE_DELETE: spell_after(out, "del ", node->operand); break;
  case NODE_RETURN: spell_after(out, "return ", node->operand); break;
  case NODE_BLOCK: spell_all(out, "\n", node->items, "\n", "\n"); break;
  case NODE_IMPORT:
    put(out, "import ");
    put(out, node->import.module);
    put(out, " ");
    put(out, node->import.member);
    put(out, " as ");
    put(out, node->import.binds);
    break;
  case NODE_LAMBDA:
  case NODE_FUNCTION: spell_function(out, node->function); break;
  case NODE_CLASS:
    put(out, "class ");
    put(out, node->class_.name);
    node_any_child(node, spell_child, out);
    break;
  default: node_any_child(node, spell_child, out); break;
  }
}

const char *spelling_of_function(Arena *arena, Function *function) {
  return spelling_of_node(arena, &(Node){.kind = NODE_FUNCTION, .function = function});
}

const char *spelling_of_node(Arena *arena, const Node *node) {
  Speller out = {.arena = arena};
  spell_after(&out, "", node);
  return out.text.items;
}
