// Tensors, their ledgers and forward passes, and the intrinsics with which a model records training.
#pragma once

#include "interp/python/python.h"

// tensor.c

// Its terms, or NULL where there are none that we can vouch for.
const Ledger *tensor_ledger(Machine *m, Value *tensor);
// A copy whose terms have one more entry.
Value *tensor_enter(Machine *m, Value *tensor, Entry entry);
Value *tensor_reduce(Machine *m, Value *tensor, EntryKind kind, Value *axis, const char *remark);
// The result of a forward pass on these inputs.
Value *tensor_output(Machine *m, Inputs inputs, Form form);
// A copy of the gradients, to which `change` is done unless that is NULL. It counts once the copy is written back.
Value *gradient_copy(Machine *m, Value *gradient, const Event *change);
// `optimizer` is the one that is handed the copy, where gradients are values; else NULL.
void gradient_write_back(Machine *m, const Value *copy, const Thing *optimizer);
// The copy was scaled for some other use, unless it is still written back.
void gradient_dismiss(const Value *copy);
Value *tensor_gather(Machine *m, Value *container);

// forward.c, mode_use.c

// Records a forward pass of `model`, and follows it into `function` if that is given and the budget allows.
Value *record_forward(Machine *m, Value *model, Value *function, const Arguments *arguments, How how);
// Whether a model has a part that behaves differently in eval mode.
Answer mode_use_of(Machine *m, Value *model);

// Records the event whose kind is `variant`.
Value *native_event(Machine *m, const Arguments *arguments, int variant);

extern const Native training_natives[], ranks_natives[], data_natives[], shape_natives[];
