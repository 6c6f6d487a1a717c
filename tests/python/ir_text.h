// Prints the IR as S-expressions, with every function's code, and checks what ir.h promises of each node on the way.
#pragma once

#include "ir/ir.h"

#include <stdio.h>
#include <stdlib.h>

// The exact form gives numbers in full, strings with %-escapes, and each node a line that starts with its span.
typedef enum { IR_TEXT_BRIEF, IR_TEXT_EXACT } IrTextForm;

typedef struct {
  FILE *out;
  IrTextForm form;
  const Source *source;
  unsigned depth;
  const char *fault; // a broken promise, or NULL
} Printer;

static inline void print_node(Printer *printer, const Node *node);

static inline void print_child(Printer *printer, const Node *node) {
  fputc(' ', printer->out);
  print_node(printer, node);
}

static inline void print_optional(Printer *printer, const Node *node) {
  if (node)
    print_child(printer, node);
  else
    fputs(" -", printer->out);
}

static inline void print_children(Printer *printer, Nodes nodes) {
  for (unsigned i = 0; i < nodes.count; i++) print_child(printer, nodes.items[i]);
}

static inline void print_decorators(Printer *printer, Nodes decorators) {
  for (unsigned i = 0; i < decorators.count; i++) {
    fputs(" @", printer->out);
    print_node(printer, decorators.items[i]);
  }
}

static inline void print_string(Printer *printer, Name text) {
  fputc('\'', printer->out);
  for (; *text; text++) {
    bool is_escaped = printer->form == IR_TEXT_EXACT && (*text == '\'' || *text == '%' || (unsigned char)*text < ' ');
    fprintf(printer->out, is_escaped ? "%%%02x" : "%c", *text);
  }
  fputc('\'', printer->out);
}

static inline void print_function(Printer *printer, const Node *node) {
  static const char *const marks[] = {"", "!", "*", "**"}; // by ParameterKind
  Function *function = node->function;
  const Code *code = function->code(function);
  fprintf(printer->out, " %s%s", code->is_generator ? "*" : "", function->name);
  print_decorators(printer, function->decorators);
  unsigned depth = printer->depth;
  if (node->kind == NODE_FUNCTION) printer->depth = 0;
  fputs(" [", printer->out);
  for (unsigned i = 0; i < code->parameter_count; i++) {
    const Parameter *parameter = &code->parameters[i];
    fprintf(printer->out, "%s%s%s%s", i ? " " : "", marks[parameter->kind], parameter->name,
            parameter->fallback ? "=" : "");
    if (parameter->fallback) print_node(printer, parameter->fallback);
  }
  fputc(']', printer->out);
  print_child(printer, code->body);
  printer->depth = depth;
}

static inline void print_parts(Printer *printer, const Node *node) {
  switch (node->kind) {
  case NODE_FORMAT:
  case NODE_SLICE:
  case NODE_TUPLE:
  case NODE_LIST:
  case NODE_DICT:
  case NODE_BLOCK: print_children(printer, node->items); break;
  case NODE_ATTRIBUTE:
  case NODE_KEYWORD:
    print_child(printer, node->attribute.object);
    fprintf(printer->out, " %s", node->attribute.name);
    break;
  case NODE_INDEX:
  case NODE_BINARY:
  case NODE_NAMED:
  case NODE_ENTRY:
  case NODE_UPDATE:
    print_child(printer, node->pair.left);
    print_child(printer, node->pair.right);
    break;
  case NODE_CALL:
    print_child(printer, node->call.callee);
    print_children(printer, node->call.arguments);
    break;
  case NODE_CONDITIONAL:
  case NODE_IF:
    print_child(printer, node->branch.test);
    print_child(printer, node->branch.then);
    if (node->branch.otherwise) print_child(printer, node->branch.otherwise);
    break;
  case NODE_WHILE:
  case NODE_FOR:
  case NODE_WITH:
    print_optional(printer, node->loop.target);
    print_child(printer, node->loop.source);
    print_child(printer, node->loop.body);
    if (node->loop.otherwise) print_child(printer, node->loop.otherwise);
    break;
  case NODE_ASSIGN:
    print_children(printer, node->assign.targets);
    print_child(printer, node->assign.value);
    break;
  case NODE_TRY:
    print_child(printer, node->attempt.body);
    print_children(printer, node->attempt.handlers);
    print_optional(printer, node->attempt.otherwise);
    print_optional(printer, node->attempt.finally);
    break;
  case NODE_IMPORT:
    fprintf(printer->out, " %u '%s' %s %s%s", node->import.level, node->import.module,
            node->import.member ? node->import.member : "-", node->import.binds ? node->import.binds : "-",
            node->import.binds_root ? " root" : "");
    break;
  case NODE_CLASS:
    fprintf(printer->out, " %s", node->class_.name);
    print_decorators(printer, node->class_.decorators);
    print_children(printer, node->class_.bases);
    print_child(printer, node->class_.body);
    break;
  case NODE_LAMBDA:
  case NODE_FUNCTION: print_function(printer, node); break;
  case NODE_DECLARE:
  case NODE_GLOBAL:
  case NODE_NONLOCAL: fprintf(printer->out, " %s", node->name); break;
  case NODE_BREAK:
  case NODE_CONTINUE: break;
  default: print_child(printer, node->operand);
  }
}

static inline void print_node(Printer *printer, const Node *node) {
  static const char *const operators[] = {
      "",   "+",  "-",  "*", "/",  "//", "%",  "**", "@",      "&",  "|",      "^",   "<<",     ">>", "and",
      "or", "==", "!=", "<", "<=", ">",  ">=", "is", "is-not", "in", "not-in", "not", "negate", "~"};
  static const char *const heads[] = {[NODE_FORMAT] = "format",
                                      [NODE_ATTRIBUTE] = ".",
                                      [NODE_INDEX] = "index",
                                      [NODE_SLICE] = "slice",
                                      [NODE_CALL] = "call",
                                      [NODE_KEYWORD] = "keyword",
                                      [NODE_STAR] = "star",
                                      [NODE_DOUBLE_STAR] = "stars",
                                      [NODE_UNARY] = "",
                                      [NODE_BINARY] = "",
                                      [NODE_CONDITIONAL] = "choose",
                                      [NODE_NAMED] = ":=",
                                      [NODE_LAMBDA] = "lambda",
                                      [NODE_TUPLE] = "tuple",
                                      [NODE_LIST] = "list",
                                      [NODE_DICT] = "dict",
                                      [NODE_ENTRY] = "entry",
                                      [NODE_COMPREHENSION] = "each",
                                      [NODE_DICT_COMPREHENSION] = "each-entry",
                                      [NODE_COLLECT] = "collect",
                                      [NODE_YIELD] = "yield",
                                      [NODE_YIELD_FROM] = "yield-from",
                                      [NODE_BLOCK] = "do",
                                      [NODE_ASSIGN] = "=",
                                      [NODE_DECLARE] = "declare",
                                      [NODE_UPDATE] = "=",
                                      [NODE_IF] = "if",
                                      [NODE_WHILE] = "while",
                                      [NODE_FOR] = "for",
                                      [NODE_WITH] = "with",
                                      [NODE_TRY] = "try",
                                      [NODE_RETURN] = "return",
                                      [NODE_RAISE] = "raise",
                                      [NODE_DELETE] = "del",
                                      [NODE_BREAK] = "break",
                                      [NODE_CONTINUE] = "continue",
                                      [NODE_GLOBAL] = "global",
                                      [NODE_NONLOCAL] = "nonlocal",
                                      [NODE_IMPORT] = "import",
                                      [NODE_FUNCTION] = "def",
                                      [NODE_CLASS] = "class"};
  if (node->span.start > node->span.end || node->span.end > printer->source->length) printer->fault = "a bad span";
  if (++printer->depth > IR_DEEPEST) printer->fault = "too deep";
  bool is_exact = printer->form == IR_TEXT_EXACT;
  if (is_exact) fprintf(printer->out, "\n%u:%u ", node->span.start, node->span.end);
  switch (node->kind) {
  case NODE_UNKNOWN: fputc('?', printer->out); break;
  case NODE_NONE: fputs("None", printer->out); break;
  case NODE_BOOL: fputs(node->number != 0 ? "True" : "False", printer->out); break;
  case NODE_NUMBER: fprintf(printer->out, "%.*g", is_exact ? 17 : 6, node->number); break;
  case NODE_STRING: print_string(printer, node->name); break;
  case NODE_NAME: fputs(node->name, printer->out); break;
  default:
    fprintf(printer->out, "(%s%s", operators[node->op], heads[node->kind]);
    print_parts(printer, node);
    fputc(')', printer->out);
  }
  printer->depth--;
}

// Returns the module's statements, each after a space. The caller frees the text.
static inline char *ir_text(const Module *module, IrTextForm form, const char **fault) {
  char *text;
  size_t size;
  Printer printer = {.out = open_memstream(&text, &size), .form = form, .source = module->source, .depth = 1};
  print_children(&printer, module->body->items);
  fclose(printer.out);
  *fault = printer.fault;
  return text;
}
