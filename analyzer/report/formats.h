// Writing a settled report.
#pragma once

#include "report/report.h"
#include "report/rule.h"

#include <stdio.h>

// Each finding as a compiler would show it: the source with the span underlined, the notes and the help.
void write_full(const Report *report, FILE *out);
// Each finding on one line.
void write_concise(const Report *report, FILE *out);
// The findings and the skipped files, as docs/command-line.md describes.
void write_json(const Report *report, FILE *out);
// For code scanning, pull requests and test reports, as docs/ci.md describes.
void write_sarif(const Report *report, const Rule *const *rules, unsigned rule_count, FILE *out);
void write_github(const Report *report, FILE *out);
void write_gitlab(const Report *report, FILE *out);
void write_junit(const Report *report, FILE *out);
// The number of findings of each rule, the most frequent first.
void write_statistics(const Report *report, FILE *out);
void write_json_statistics(const Report *report, FILE *out);

// One line for each file that was skipped or only partly read.
void write_skipped(const Report *report, FILE *out);
// One line for each call that the interpreter gave up.
void write_lost_calls(const Report *report, FILE *out);
// One line that says what was found and what was covered.
void write_summary(const Report *report, FILE *out);
// One line that says how many findings have a fix, if any has.
void write_fixable(const Report *report, FILE *out);
