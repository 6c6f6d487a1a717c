// The part of the rule about accumulated passes.
#pragma once

#include "rules/claim.h"

// Reports a loss that is divided by the number of passes twice, or although they do not add up.
void double_reduction_check_passes(Trace *trace, Findings *out);
