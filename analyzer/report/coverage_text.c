// What people read of the coverage.
#include "report/formats.h"
#include "report/terminal.h"

enum { MOST_LISTED = 10 };

const Loss *program_main_loss(const TrainingProgram *program) {
  for (unsigned i = 0; i < program->coverage.losses.count; i++)
    if (!program->coverage.is_whole || program->coverage.losses.items[i].is_limit)
      return &program->coverage.losses.items[i];
  return NULL;
}

const char *program_text(const Report *report, const TrainingProgram *program) {
  const Loss *loss = program_main_loss(program);
  const char *what =
      program->coverage.is_whole
          ? "check all of it"
          : arena_format(report->arena, "see %s", coverage_missing_text(&program->coverage, report->arena));
  return arena_format(report->arena, "did not %s (%s: %s)", what, report_line(report, loss->place), loss->reason);
}

const char *elsewhere_text(const Report *report, const Elsewhere *file) {
  return arena_format(report->arena, "%u finding%s here, which %s left out since this file was not named", file->count,
                      file->count == 1 ? " lies" : "s lie", file->count == 1 ? "is" : "are");
}

static void write_losses(const Report *report, const TrainingProgram *program, FILE *out) {
  for (unsigned i = 0; i < program->coverage.losses.count; i++) {
    const Loss *loss = &program->coverage.losses.items[i];
    const char *silent = "";
    for (unsigned j = 0; j < loss->rules.count; j++)
      silent = arena_format(report->arena, "%s%s%s", silent, j ? ", " : "; silences ", loss->rules.items[j]);
    terminal_line(out, "  %s: %s%s", report_line(report, loss->place), loss->reason, silent);
  }
}

static void write_assumptions(const Report *report, FILE *out) {
  const char *text = "";
  for (unsigned i = 0; i < report->assumptions.count; i++) {
    const Note *note = &report->assumptions.items[i];
    text = arena_format(report->arena, "%s%s%s", text, *text ? ", " : "", note->message);
    if (i + 1 < report->assumptions.count && note[1].place.source == note->place.source) continue;
    terminal_line(out, "%s: assumed that %s", report_path(report, source_file(note->place.source)), text);
    text = "";
  }
}

void write_coverage(const Report *report, bool in_full, FILE *out) {
  write_assumptions(report, out);
  Strings helps = {0};
  unsigned listed = 0, unlisted = 0;
  for (unsigned i = 0; i < report->programs.count; i++) {
    const TrainingProgram *program = &report->programs.items[i];
    const Loss *loss = program_main_loss(program);
    if (!program->coverage.losses.count || (!loss && !in_full)) continue;
    if (!in_full && !program_fails(program) && listed++ >= MOST_LISTED) {
      unlisted++;
      continue;
    }
    terminal_line(out, "%s: %s%s", report_path(report, source_file(program->source)),
                  loss ? program_text(report, program) : "seen whole",
                  program_fails(program) ? "; it must be seen whole" : "");
    if (in_full) write_losses(report, program, out);
    for (unsigned j = 0; j < program->coverage.losses.count; j++) {
      const Loss *other = &program->coverage.losses.items[j];
      if ((in_full || other == loss) && !strings_contain(&helps, other->help)) PUSH(report->arena, helps, other->help);
    }
  }
  if (unlisted) terminal_line(out, "... and %u more, which --verbose lists", unlisted);
  for (unsigned i = 0; i < helps.count; i++) terminal_line(out, "help: %s", helps.items[i]);
  Elsewheres files = report_elsewhere(report);
  for (unsigned i = 0; i < files.count; i++)
    terminal_line(out, "%s: %s", report_path(report, files.items[i].path), elsewhere_text(report, &files.items[i]));
}

void write_required_programs(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->programs.count; i++) {
    const TrainingProgram *program = &report->programs.items[i];
    if (program_fails(program))
      terminal_line(out, "%s: %s; it must be seen whole", report_path(report, source_file(program->source)),
                    program_text(report, program));
  }
}
