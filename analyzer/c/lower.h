// From libclang's cursors to the IR. interp/memory/natives_memory.c and its neighbours hold the intrinsics that it
// calls.
//
// Every variable's name is bound to its storage, so that references, `&x` and captures need nothing further. The value
// of a struct or an array is its storage too.
#pragma once

#include "base/map.h"
#include "c/parse.h"

typedef VECTOR(CXCursor) Cursors;

typedef struct {
  Arena *arena;
  const Parse *parse;
  Cursors pending; // the functions, classes and globals that are named but not yet lowered
  Map queued;      // their link names
  Map called;      // the link names that some function names
  bool needs_other_units;
  const char *gap; // the first limit that left code out, or NULL
  // Of the function that is being lowered:
  const ParsedFile *file;
  Span span; // of the innermost cursor in that file
  CXCursor function, body;
  const char *going_on; // the variable that `break` clears, in a `switch` or a `do ... while (0)`
  unsigned depth, temporaries, breaks, jumps;
} Lowering;

// lower_unit.c

// The reply for the parsed unit. Link names spell out the types of the standard library, so it is NULL for a unit that
// has our own and calls into another.
Tree *lower_unit(const Parse *parse);
// The link name of a function, class or global of the user's, which is then lowered if this unit defines it.
const char *link_name(Lowering *l, CXCursor declaration);
// Notes that a limit leaves out the code at the current span.
void lower_leave_out(Lowering *l, const char *reason);
// A NODE_LAMBDA.
Tree *lower_lambda(Lowering *l, CXCursor lambda);

// cursor.c: questions about cursors and types.

Cursors children_of(Lowering *l, CXCursor cursor);
// Only the children that are expressions.
Cursors operands_of(Lowering *l, CXCursor cursor);
// libclang shows no members of an instance of a template, so those of the template stand for them.
Cursors members_of(Lowering *l, CXCursor class_);
Cursors fields_of(Lowering *l, CXType record);
const char *spelling_of(Lowering *l, CXCursor cursor);
// Looks through parentheses and implicit conversions.
CXCursor unwrapped(Lowering *l, CXCursor cursor);
bool is_users(const Lowering *l, CXCursor declaration);
// Its span in the current file, or else that of the cursor around it.
Span span_of(const Lowering *l, CXCursor cursor);
bool cursor_has_any(const Lowering *l, CXCursor cursor, const char *words);
bool constant_of(CXCursor cursor, double *number);
// The text of a unary, binary or assignment operator; "" where a macro hides it.
const char *operator_of(Lowering *l, CXCursor cursor, Cursors operands);

// Canonical, and without a reference.
CXType plain_type(CXType type);
CXType type_of(CXCursor cursor);
bool type_is_reference(CXType type);
bool type_is_array(CXType type);
bool type_is_pointer(CXType type); // arrays too
bool type_is_integer(CXType type);
bool type_is_real(Lowering *l, CXType type);
// Whether its value is its storage, as for structs, arrays and containers but not for smart pointers or tensors.
bool type_is_aggregate(Lowering *l, CXType type);
// What a pointer or an array holds.
CXType type_inside(CXType type);
// The name of a class, without scope or template arguments; "" for any other type.
const char *type_name(Lowering *l, CXType type);
// Whether the class derives from LibTorch's `Module`.
bool class_is_network(Lowering *l, CXCursor class_);

// build.c: making trees, all at the current span.

Tree *build(Lowering *l, NodeKind kind, unsigned count, Tree *const *children);
#define BUILD(l, kind, ...) build(l, kind, COUNT_OF(((Tree *[]){__VA_ARGS__})), (Tree *[]){__VA_ARGS__})
#define INTRINSIC(l, name, ...) BUILD(l, NODE_CALL, build_text(l, NODE_INTRINSIC, name), __VA_ARGS__)
Tree *build_text(Lowering *l, NodeKind kind, const char *text);
Tree *build_string(Lowering *l, const char *text);
Tree *build_name(Lowering *l, const char *name);
Tree *build_self(Lowering *l);
Tree *build_number(Lowering *l, double number);
Tree *build_bool(Lowering *l, bool truth);
Tree *build_binary(Lowering *l, Operator op, Tree *left, Tree *right);
Tree *build_not(Lowering *l, Tree *operand);
Tree *build_bind(Lowering *l, const char *name, Tree *value);
// A call of a function of the models, which writes through no argument. The arguments may be NULL.
Tree *build_model_call(Lowering *l, const char *name, Tree *first, Tree *second);
const char *new_temporary(Lowering *l);

// lower_expression.c

Tree *lower_value(Lowering *l, CXCursor expression);
Tree *lower_address(Lowering *l, CXCursor expression);
Tree *lower_read(Lowering *l, Tree *address, CXType type);
Tree *lower_element(Lowering *l, const char *intrinsic, Tree *pointer, Tree *index, CXType element);
// Also for the overloaded operators of libraries. `result` is the expression's type.
Tree *lower_operator(Lowering *l, const char *op, Cursors operands, CXType result);
// Gives the storage at `address`, of this type, its first value.
Tree *lower_initialise(Lowering *l, Tree *address, CXType type, CXCursor value);
// Fills the storage from a braced list, and gives that; or gives the value, for a type that is no aggregate.
Tree *lower_list(Lowering *l, Tree *storage, CXCursor list);
const char *variable_name(Lowering *l, CXCursor declaration);

// lower_call.c

// With `as_address`, the storage that the result refers to.
Tree *lower_call(Lowering *l, CXCursor call, bool as_address);
// Runs the default initialisers and the default constructor of a class on the storage, and gives that.
Tree *lower_default_construction(Lowering *l, Tree *storage, CXType type);
// Runs a constructor's call, or whatever else gives an object, on the storage, and gives that.
Tree *lower_construction(Lowering *l, Tree *storage, CXCursor value);

// lower_statement.c

Tree *lower_statement(Lowering *l, CXCursor statement);
// Announces the training flags that decide whether the branching `whole` drops out or normalises; or NULL.
Tree *lower_flag_tests(Lowering *l, CXCursor test, CXCursor whole);
