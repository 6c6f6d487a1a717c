// Joins the stages: front end, interpreter and rules, for each entry point, on all cores.
#pragma once

#include "cli/selection.h"
#include "cli/workspace.h"
#include "report/report.h"

#include <stdio.h>

typedef struct Analysis Analysis;

// `workspace` must outlive the analysis.
Analysis *analysis_new(const Workspace *workspace);
// Frees the findings and the sources that a report points to.
void analysis_free(Analysis *analysis);

// Checks the workspace's targets, and fills and settles `report`. Call it once.
void analysis_check(Analysis *analysis, const WorkspaceFlags *flags, Selection selection, Report *report);

// Prints what the interpreter understands of `source`. A syntax error goes into `report->skipped`.
void analysis_trace(Analysis *analysis, const Source *source, Report *report, FILE *out);
