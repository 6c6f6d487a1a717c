// What Python's operations tell interp/training when they meet a tensor. That part defines these functions.
#pragma once

#include "interp/core/value.h"

// The ledger's side of arithmetic.

Value *tensor_arithmetic(Machine *m, Operator op, Value *a, Value *b);
Value *tensor_detach(Machine *m, Value *tensor);
// An operation in place has made `result` of the tensor.
void tensor_overwrite(Machine *m, Value *tensor, Value *result);
Value *tensor_first_axis(Machine *m, const Value *tensor);
// Gives `result` the shape of `a op b`, and records a vector that meets a column.
Value *shape_of_arithmetic(Machine *m, Operator op, Value *a, Value *b, Value *result);
TensorShape shape_of_item(const Machine *m, const Value *tensor, const Value *index);

// What the program does with the numbers.

// Records the values among these that were summed over ranks as shown to the user.
void record_shown(Machine *m, Value *value);
// Records `quotient` if it is a total of this rank's samples over the length of some collection.
void record_share(Machine *m, Value *total, const Value *divisor, Value *quotient);
// Records a product with W, if it is of such a total or quotient, and so stands for all the ranks.
void record_estimate(Machine *m, Value *product);
// The program reads the numbers in `value`.
void record_use(Machine *m, const Value *value);
// Records a step if adding `change` to `parameters` is one, and returns whether it is.
bool record_descent(Machine *m, Value *parameters, Value *change);

// Data that it splits over the ranks by hand.

// Marks `result` as this rank's share of `whole`, if a slice or a range with these parts is one. `whole` may be NULL.
void rank_slice_of_slice(Machine *m, Value *result, Value *whole, Value *start, Value *stop, Value *step);
// The same for `whole[index]`.
void rank_slice_of_index(Machine *m, Value *result, Value *whole, Value *index);
// A slice that starts at a random place is a batch.
void window_of_index(Machine *m, Value *result, Value *whole, Value *index);
// An object that keeps a share is one.
// Something counts from `start` in steps of `step`, which may be a rank and W.
void rank_slice_of_stride(Machine *m, Value *start, Value *step);
void rank_slice_keep(Machine *m, Value *object, Name field, Value *part);
