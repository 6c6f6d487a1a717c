// Decides which of a finding's drafted fixes is offered, and whether it is safe. The report, `--fix` and the editor all
// ask here.
#pragma once

#include "driver/stage.h"

typedef struct {
  const Fix *fix;        // NULL if no draft holds
  const char *objection; // why there is none, or why one that was drafted as safe is not; else NULL
} Verdict;

// Whether a verdict may give the finding a fix, or a safe one.
bool has_draft_to_try(const Finding *finding, bool unsafe_too);

// One verdict for each finding, as if its fix alone were made. Returns NULL if the stage was stopped.
Verdict *judge_fixes(Stage *stage, FindingList findings);

// Gives each of the report's findings its verdict's fix.
void judge_report(Analysis *analysis, const Report *report);

// Of the verdicts' fixes, those that also hold together: at least one if there are any, unless the stage was stopped.
// `*findings` becomes the list of their findings.
Fixes judge_together(Stage *stage, FindingList *findings, const Verdict *verdicts, bool unsafe_too);
