// What a rule is. The table of them is in rules/rules.h.
#pragma once

#include "report/finding.h"

typedef struct Trace Trace;

typedef struct {
  const char *name;    // its page is rules/NAME.md
  const char *family;  // one of `rule_families`
  const char *summary; // one line, for `ranklint rule`
  Severity severity;
  void (*check)(Trace *trace, Findings *out); // NULL for `unused_ignore`, which reads comments
} Rule;
