// What passes between ranklint and the process that runs libclang for it: IR in one uniform shape, and lists of text.
#pragma once

#include "ir/ir.h"

#include <stdio.h>

typedef struct Tree Tree;
typedef VECTOR(Tree *) Trees;

// The children stand in the order of the members of Node. A function has its link name as `text`, the number of its
// file as `number`, and as children its parameters and then its body.
struct Tree {
  NodeKind kind;
  Operator op;
  Span span;
  double number;
  const char *text; // may be NULL
  Trees children;
};

// The children of a request. A file is a string of its path, with one child: the string of its text.
enum { REQUEST_FLAGS, REQUEST_FILES, REQUEST_PARTS };
// The children of a reply. The first two are strings: why nothing was read, and why only a part was.
enum { REPLY_FAILURE, REPLY_GAP, REPLY_FUNCTIONS, REPLY_START, REPLY_PARTS };

Tree *tree_new(Arena *arena, NodeKind kind, const char *text);
// Does nothing for a NULL child. Returns the parent.
Tree *tree_add(Arena *arena, Tree *parent, Tree *child);

void tree_write(const Tree *tree, FILE *out);
// Returns NULL where the data ends early.
Tree *tree_read(Arena *arena, FILE *in);

const Node *tree_to_node(Arena *arena, const Tree *tree);
