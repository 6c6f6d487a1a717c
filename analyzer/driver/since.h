// What `--since REF` compares with.
#pragma once

#include "driver/analysis.h"
#include "report/baseline.h"
#include "report/recipe_formats.h"

// Checks a temporary copy of the commit at which HEAD left `ref`, with today's settings, and gives its findings under
// the paths of the working tree. Returns the problem, or NULL.
const char *since_findings(const Workspace *workspace, const WorkspaceFlags *flags, Selection selection,
                           const char *ref, Baseline *known);
// The same for recipes: gives each entry the one that it had, and adds an entry for each program that is gone.
const char *since_recipes(const Workspace *workspace, const WorkspaceFlags *flags, const WhatIf *what_if,
                          const char *ref, Recipes *recipes);
