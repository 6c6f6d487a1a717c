// The part of the rule about optimizers that take turns.
#pragma once

#include "rules/claim.h"
#include "trace/cycle.h"

// Reports a step that also applies what the loss of another optimizer has left in its models.
void zero_grad_check_left_by_another(Trace *trace, Findings *out, const Cycle *cycle);
