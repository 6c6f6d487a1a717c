// The part of the rule about float16 that goes without a loss scale.
#pragma once

#include "rules/claim.h"

// Reports steps in float16 whose loss nothing scales, or whose gradients nothing unscales.
void scaler_check_missing(Trace *trace, Findings *out);
