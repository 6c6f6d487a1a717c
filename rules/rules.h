// The table of rules. A rule reads a trace and writes findings.
#pragma once

#include "report/rule.h"
#include "report/suppress.h"

extern const Rule *const rules[];
extern const unsigned rule_count;
extern const char *const rule_families[];
extern const unsigned rule_family_count;

// A bit for each Part of a program without which the rule has nothing to judge.
unsigned rule_needs(const Rule *rule);

extern const Rule unused_ignore;
// Call it once `suppressions` has seen every finding of the rules that ran.
void check_ignores(Suppressions *suppressions, const Source *source, const Strings *ran, Findings *out);
