// The workflow commands that make GitHub Actions annotate a line.
#include "report/formats.h"

#include "report/location.h"
#include "report/terminal.h"

static const char *const COMMANDS[] = {
    [SEVERITY_ADVICE] = "notice", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};
static const char *const ESCAPES[] = {"\t", "%25", "%0D", "%0A", "%3A", "%2C"};

static void start_command(const Report *report, const char *command, const char *path, FILE *out) {
  fprintf(out, "::%s file=", command);
  terminal_write_escaped(out, path_from_variable(report, "GITHUB_WORKSPACE", path), "\t%\r\n:,", ESCAPES);
}

// An annotation that is outside a pull request's files is seen only in the log, which shows the message alone.
static void end_command(const Report *report, const char *place, const char *message, FILE *out) {
  fputs("::", out);
  terminal_write_escaped(out, arena_format(report->arena, "%s: %s", place, message), "\t%\r\n", ESCAPES);
  fputc('\n', out);
}

void write_github(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    FileRange region = file_range_of(finding->place);
    start_command(report, COMMANDS[finding->severity], source_file(finding->place.source), out);
    fprintf(out, ",line=%u,endLine=%u", region.start.line, region.end.line);
    if (region.start.line == region.end.line) // GitHub refuses columns otherwise
      fprintf(out, ",col=%u,endColumn=%u", region.start.column, region.end.column);
    fprintf(out, ",title=ranklint (%s)", finding->rule);
    end_command(report, report_place(report, finding->place),
                arena_format(report->arena, "%s%s", finding->message, finding_details(report, finding)), out);
  }
  for (unsigned i = 0; i < report->skipped.count; i++) {
    const Skipped *file = &report->skipped.items[i];
    start_command(report, "notice", file->path, out);
    fputs(",title=ranklint", out);
    end_command(report, report_path(report, file->path), skipped_text(report, file), out);
  }
  for (unsigned i = 0; i < report->programs.count; i++) {
    const TrainingProgram *program = &report->programs.items[i];
    if (!program_fails(program)) continue;
    start_command(report, "error", source_file(program->source), out);
    fputs(",title=ranklint (require-whole)", out);
    end_command(report, report_path(report, source_file(program->source)), program_text(report, program), out);
  }
}
