// Which forward passes are those of a validation.
#pragma once

#include "trace/query.h"

// The draw of the batch that this forward pass runs on, in a loop that trains nothing; or NULL.
const Event *validation_draw(Trace *trace, const Event *forward);
// Whether it lies in a function that is named for validation and trains nothing, which needs no loader in sight.
bool validation_is_called(Trace *trace, const Event *forward);
// By either of those, since its batch is held out, since that or its loop is named so, or since a `train()` follows.
bool forward_validates(Trace *trace, const Event *forward);

// Whether `train()` was called on the model or on its wrapper, and not just on an owner.
bool mode_is_aimed_at(const Trace *trace, const Event *train, const Thing *model);
