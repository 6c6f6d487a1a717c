// Parses one condensed statement with tree-sitter. No other file of the front end sees its tree.
#pragma once

#include "ir/ir.h"

// The grammar's named nodes. Those that lower alike share a kind; shape.c has the table.
typedef enum {
  SYNTAX_OTHER,
  SYNTAX_NAME,
  SYNTAX_NUMBER,
  SYNTAX_TRUE,
  SYNTAX_FALSE,
  SYNTAX_NONE,
  SYNTAX_ELLIPSIS,
  SYNTAX_STRING,
  SYNTAX_STRING_START,
  SYNTAX_STRING_CONTENT,
  SYNTAX_STRING_END,
  SYNTAX_INTERPOLATION,
  SYNTAX_STRINGS,
  SYNTAX_ATTRIBUTE,
  SYNTAX_SUBSCRIPT,
  SYNTAX_SLICE,
  SYNTAX_CALL,
  SYNTAX_ARGUMENTS,
  SYNTAX_KEYWORD,
  SYNTAX_STAR,
  SYNTAX_DOUBLE_STAR,
  SYNTAX_UNARY,
  SYNTAX_BINARY,
  SYNTAX_COMPARISON,
  SYNTAX_CONDITIONAL,
  SYNTAX_NAMED,
  SYNTAX_LAMBDA,
  SYNTAX_GROUP,
  SYNTAX_TUPLE,
  SYNTAX_SEQUENCE,
  SYNTAX_LIST,
  SYNTAX_DICT,
  SYNTAX_PAIR,
  SYNTAX_COMPREHENSION,
  SYNTAX_DICT_COMPREHENSION,
  SYNTAX_FOR_CLAUSE,
  SYNTAX_IF_CLAUSE,
  SYNTAX_YIELD,
  SYNTAX_AS,
  SYNTAX_TYPE,
  SYNTAX_PARAMETERS,
  SYNTAX_TYPED_PARAMETER,
  SYNTAX_DEFAULT_PARAMETER,
  SYNTAX_KEYWORD_SEPARATOR,
  SYNTAX_POSITIONAL_SEPARATOR,
  SYNTAX_UNION_PATTERN,
  SYNTAX_CLASS_PATTERN,
  SYNTAX_SPLAT_PATTERN,
  SYNTAX_DOTTED_NAME,
  SYNTAX_ALIASED_IMPORT,
  SYNTAX_RELATIVE_IMPORT,
  SYNTAX_WILDCARD,
  SYNTAX_EXPRESSION_STATEMENT,
  SYNTAX_ASSIGNMENT,
  SYNTAX_UPDATE,
  SYNTAX_RETURN,
  SYNTAX_RAISE,
  SYNTAX_BREAK,
  SYNTAX_CONTINUE,
  SYNTAX_GLOBAL,
  SYNTAX_NONLOCAL,
  SYNTAX_IMPORT,
  SYNTAX_IMPORT_FROM,
  SYNTAX_PRINT,
  SYNTAX_EXEC,
  SYNTAX_DELETE,
  SYNTAX_INERT,
  SYNTAX_BLOCK,
} SyntaxKind;

// Tokens get no nodes: what matters of them is noted on their neighbours.
typedef struct {
  SyntaxKind kind : 8;
  Operator op_before : 8;     // between the previous sibling and this node; `-` is always OP_SUBTRACT
  unsigned colons_before : 8; // among its siblings
  bool has_comma : 1, has_from : 1;
  uint32_t parent; // an index
  Span span;       // in the condensed text
} ShapeNode;

// A statement's tree in preorder. It has no nodes if there is a syntax error.
typedef struct {
  const ShapeNode *nodes;
  uint32_t count;
  uint32_t error; // an offset in the condensed text
} Shape;

// What to write for a character of an operator. The grammar binds `^` tighter than `&`, and Python the other way round,
// so the two trade places in the text. ShapeNode.op_before trades them back.
static inline char shape_spelling(char c) { return (char)(c == '&' ? '^' : c == '^' ? '&' : c); }

// Call this before any parse, while no other thread uses tree-sitter. Calling it again does nothing.
void shape_prepare(void);
Shape shape_parse(Arena *arena, const char *text, uint32_t length);
