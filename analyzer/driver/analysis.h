// Joins the stages: front end, interpreter and rules, for each entry point, on all cores.
#pragma once

#include "driver/outcome.h"
#include "driver/workspace.h"

#include <stdatomic.h>
#include <stdio.h>

typedef struct Analysis Analysis;

// `workspace` must outlive the analysis.
Analysis *analysis_new(const Workspace *workspace);
// Frees the findings and the sources that a report points to.
void analysis_free(Analysis *analysis);

// Checks the workspace's targets, and fills and settles `report`. Call it once.
void analysis_check(Analysis *analysis, const WorkspaceFlags *flags, Selection selection, Report *report);

// What `ranklint explain` is to assume.
typedef struct {
  int ranks; // 0 to ask the launch scripts
  Overrides overrides;
} WhatIf;

typedef struct {
  Map overridden; // by override: "" for each that met a setting of some program, or why its value will not do
  Strings names;  // of the programs' settings, if there is an override
} SettingsMet;

// In place of analysis_check: runs no rule, and gives each of the report's programs its recipe.
SettingsMet analysis_explain(Analysis *analysis, const WorkspaceFlags *flags, const WhatIf *what_if, Report *report);

// Prints what the interpreter understands of `source`. A syntax error goes into `report->skipped`.
void analysis_trace(Analysis *analysis, const Source *source, Report *report, FILE *out);

// An analysis may instead be kept, and asked again and again. Files then stay parsed, and an entry point is run again
// only when a file that it used has changed.

typedef struct {
  Report report;
  Hints hints; // the ledger's, in any file; and one if the file is a program that was not seen whole
} Checked;

// Adds a file of the project, which need be no more than an overlay. Add them all before the first check.
void analysis_include(Analysis *analysis, const char *path);
// Call it when a file has changed. It frees what earlier reports point to.
void analysis_forget(Analysis *analysis, const char *path);
// Checks one of the included files with every rule, as if it alone were named, and calls `visit` with the path of each
// file that was used. Gives up once `*stop` is true, and returns false if it left anything out.
bool analysis_check_again(Analysis *analysis, const char *path, const atomic_bool *stop, Checked *checked,
                          void (*visit)(void *context, const char *path), void *context);
