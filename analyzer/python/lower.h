// Lowers parsed Python to the IR. The first three functions are the way in; the rest is what the lower_*.c files share.
#pragma once

#include "python/module.h"
#include "python/syntax.h"

typedef VECTOR(const Node *) NodeList;

const Node *lower_module(PythonModule *module, const ParsedScope *scope);
const Code *lower_function(PythonModule *module, const ParsedScope *scope);
// Appends what the result of syntax_parse_line comes to.
void lower_lone_statement(PythonModule *module, const ParsedScope *scope, NodeList *out);

typedef struct {
  PythonModule *module;
  const ParsedScope *scope;
  Arena *arena;
  const char *text;
  unsigned depth;      // at least that of the node being made
  unsigned chains;     // how many chained comparisons have been lowered
  bool has_yield;      //
  bool is_stub;        // the function has one statement, so a `...` there is all that it does
  const Syntax *alias; // the last `value as target`
} Lowering;

// Whether to make a NODE_UNKNOWN and go no deeper. The margin is for the few nodes made between two checks.
static inline bool lower_is_too_deep(const Lowering *lowering) { return lowering->depth >= IR_DEEPEST - 32; }

// lower_node.c
Node *node_new(Lowering *lowering, NodeKind kind, Span span);
// Stands for code that is left out, and notes that it was.
const Node *node_too_deep(Lowering *lowering, Span span);
Node *node_with_operand(Lowering *lowering, NodeKind kind, Span span, const Node *operand);
Node *node_with_pair(Lowering *lowering, NodeKind kind, Span span, const Node *left, const Node *right);
Node *node_with_items(Lowering *lowering, NodeKind kind, Span span, NodeList items);
Node *node_binary(Lowering *lowering, Operator op, Span span, const Node *left, const Node *right);
Node *node_named(Lowering *lowering, NodeKind kind, Span span, Name name);
Node *node_assign(Lowering *lowering, Span span, const Node *target, const Node *value);
Name lower_name(const Lowering *lowering, Span span);

// lower_literal.c
const Node *lower_number(Lowering *lowering, const Syntax *number);
const Node *lower_string(Lowering *lowering, const Syntax *string);

// lower_expression.c
const Node *lower_expression(Lowering *lowering, const Syntax *expression);
// Lowers `first` and the siblings after it.
Nodes lower_expressions(Lowering *lowering, const Syntax *first);
// The class that the annotation of a parameter, an assignment or a function names; or NULL.
Name lower_annotation(const Lowering *lowering, const Syntax *annotated);
void lower_parameters(Lowering *lowering, const Syntax *parameters, Code *code);

// lower_simple.c: appends what a statement with no block comes to.
void lower_simple_statement(Lowering *lowering, const Syntax *statement, NodeList *out);

// lower_pattern.c: returns the test that `subject` matches the case, or NULL if anything does. Appends an assignment
// to `captures` for each name that the pattern binds.
const Node *lower_case_pattern(Lowering *lowering, const Syntax *clause, const Node *subject, NodeList *captures);
