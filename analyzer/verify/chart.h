// The loss curves of a rule's three runs.
#pragma once

#include "verify/verdict.h"

#include <stdio.h>

// Writes an inline SVG. Each curve has its variant's name as its class, for the page's style sheet to colour.
void chart_write(const Verdict *verdict, FILE *out);
