// Writing a settled report.
#pragma once

#include "report/report.h"
#include "report/rule.h"

#include <jansson.h>
#include <stdio.h>

// Each finding as a compiler would show it: the source with the span underlined, the notes and the help.
void write_full(const Report *report, FILE *out);
// Each finding on one line.
void write_concise(const Report *report, FILE *out);
// The findings, the programs and the skipped files, as docs/command-line.md describes.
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
// One line for each program that was not seen whole, and for each file with findings that was not named. `in_full`
// leaves no program out, and adds each place that silenced a rule.
void write_coverage(const Report *report, bool in_full, FILE *out);
// Only the lines of the programs that fail the run.
void write_required_programs(const Report *report, FILE *out);
// One line that says how many findings have a fix, if any has.
void write_fixable(const Report *report, FILE *out);

// The loss that users hear of unasked, or NULL.
const Loss *program_main_loss(const TrainingProgram *program);
// "did not see the optimizer's step (train.py:8: REASON)", for a program that has such a loss.
const char *program_text(const Report *report, const TrainingProgram *program);
const char *elsewhere_text(const Report *report, const Elsewhere *file);
// The `programs` of the JSON format.
json_t *programs_json(const Report *report);
