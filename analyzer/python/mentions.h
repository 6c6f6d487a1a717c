// Which statements of a module give a name its value, and which other names those mention. Both err towards too many.
// The bodies of functions are only scanned for words, which is far cheaper than parsing them.
#pragma once

#include "ir/ir.h"

// `a.b.c` has the head "a" and the rest "b.c". The rest of a bare name is "".
typedef struct {
  Name head, rest;
} Mention;

typedef struct {
  VECTOR(Mention) names;        // at least those that the module may bind
  VECTOR(const Node *) imports; // in functions and classes
} Mentions;

// A statement of the top level.
typedef struct {
  const Node *node;
  uint32_t first_line; // in the outline
  Mentions *mentions;  // NULL until they are asked for
} TopStatement;

// What the top level of a module does with one name.
typedef struct {
  VECTOR(TopStatement *) statements; // each binds it or changes what it holds
  VECTOR(const Node *) imports;      // those among them, or inside them, that bind it
  bool is_certain;                   // it is bound, whatever the conditions
} Binding;

typedef struct ModuleNames ModuleNames;

// `module` must outlive the result. The questions below are safe to ask from any thread.
ModuleNames *module_names_new(const Module *module);
void module_names_free(ModuleNames *names);

// NULL for a name that the top level leaves alone. The name "*" has the star imports.
const Binding *module_names_binding(const ModuleNames *names, Name name);
// `index` counts the items of the module's body.
TopStatement *module_names_statement(const ModuleNames *names, unsigned index);
const Mentions *module_names_mentions(ModuleNames *names, TopStatement *statement);
