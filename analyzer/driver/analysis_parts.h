// What the analysis*.c files share.
#pragma once

#include "c/project.h"
#include "driver/analysis.h"
#include "python/project.h"
#include "python/reach.h"

struct Analysis {
  Arena *arena;
  const Workspace *workspace;
  Prefilter *prefilter;
  PythonProject *project;
  CProject *c_project; // NULL until C is met, and again once some has changed
  Sources c_entries;
  InterpretOptions options;
  Survey *survey;
  Map outcomes; // by the interned paths of the entry points; NULL where one has been forgotten
};

// One check: the entry points that it needs, and what has come of them.
typedef struct {
  Analysis *analysis;
  Report *report;
  Selection selection;
  const WhatIf *what_if;   // NULL unless recipes are all that is wanted
  const atomic_bool *stop; // NULL unless the analysis is kept
  Reach *reach;            // NULL if it is
  SurveyFiles entries;
  Outcome **outcomes; // one for each entry
  VECTOR(unsigned) due;
} Check;

SurveyFiles analysis_python_entries(const Analysis *analysis);
void analysis_open_c_project(Analysis *analysis, SurveyFiles files, bool with_libraries);
// Also gives the options to run it with. Returns NULL for a C file that could not be read.
const Module *analysis_entry_module(const Analysis *analysis, const Source *source, InterpretOptions *options);

// Why a part of a Python module was left out, or NULL.
const char *analysis_front_end_gap(Arena *arena, const Module *module);
// A file that a notebook writes is listed as a part of that notebook.
Skipped analysis_skipped(Arena *arena, const SurveyFile *file, const char *reason, bool partly);
// Lists the C files that could not be read, or only in part.
void analysis_add_c_problems(const Analysis *analysis, Report *report);

// Call it once every entry has an outcome.
// Whether the entry point with this number has run, and is a script that means to train.
bool check_is_script(const Check *check, unsigned entry);
void check_add_programs(const Check *check);

// The steps of a check, in their order.
void check_find_entries(Check *check);
// Returns false if it was stopped before every entry had an outcome.
bool check_run_due_entries(Check *check);
void check_report(const Check *check);
