// The table of rules. A rule reads a trace and writes findings.
#pragma once

#include "report/finding.h"

typedef struct Trace Trace;

typedef struct {
  const char *name;    // its page is rules/NAME.md
  const char *summary; // one line, for `ranklint rule`
  Severity severity;
  void (*check)(Trace *trace, Findings *out);
} Rule;

extern const Rule *const rules[];
extern const unsigned rule_count;
