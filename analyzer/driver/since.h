// What `check --since REF` compares with.
#pragma once

#include "driver/analysis.h"
#include "report/baseline.h"

// Checks a temporary copy of the commit at which HEAD left `ref`, with today's settings, and gives its findings under
// the paths of the working tree. Returns the problem, or NULL.
const char *since_findings(const Workspace *workspace, const WorkspaceFlags *flags, Selection selection,
                           const char *ref, Baseline *known);
