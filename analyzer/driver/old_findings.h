// The findings that a run leaves out because they are not new: `--baseline`, `--since` and `--write-baseline`.
#pragma once

#include "driver/analysis.h"
#include "report/baseline.h"

typedef struct {
  Baseline listed, committed; // in the baseline file, and in the older commit
} OldFindings;

// `baseline`, an absolute path, and `ref` may be NULL. Returns the problem, or NULL.
const char *old_findings_load(const Workspace *workspace, const WorkspaceFlags *flags, Selection selection,
                              const char *baseline, const char *ref, OldFindings *old);

// Takes them out of the report. Returns the entries of the baseline file that matched nothing.
Baseline old_findings_drop(const OldFindings *old, Report *report);

// One line for each of those entries that this run would have found if it were still true.
void old_findings_list_stale(const Workspace *workspace, Selection selection, const Report *report, Baseline unmatched,
                             FILE *out);

// Records the report's findings in the baseline file at `path`. What it holds on other files and rules stays, and a
// file that is no baseline is left alone. Returns the problem, or NULL.
const char *old_findings_record(const Workspace *workspace, Selection selection, const Report *report,
                                const char *path);
