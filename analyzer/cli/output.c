#include "cli/output.h"

#include "report/formats.h"
#include "report/terminal.h"
#include "rules/rules.h"
#include "source/file.h"
#include "source/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef void (*Writer)(const Report *report, FILE *out);

static void write_sarif_with_all_rules(const Report *report, FILE *out) { write_sarif(report, rules, rule_count, out); }

const char *const format_names[FORMAT_COUNT] = {"full", "concise", "json", "sarif", "github", "gitlab", "junit"};
static const Writer WRITERS[FORMAT_COUNT] = {write_full,   write_concise, write_json, write_sarif_with_all_rules,
                                             write_github, write_gitlab,  write_junit};

const char *const color_names[COLOR_COUNT] = {"auto", "always", "never"};

const char *output_conflict(const OutputFlags *flags) {
  return flags->statistics && flags->format > FORMAT_JSON ? "--statistics needs the format full, concise or json"
                                                          : NULL;
}

static bool is_set(const char *variable) {
  const char *value = getenv(variable);
  return value && *value;
}

bool output_has_color(const OutputFlags *flags, FILE *out) {
  if (flags->color != COLOR_AUTO) return flags->color == COLOR_ALWAYS;
  return !is_set("NO_COLOR") && (terminal_is_capable(out) || (is_set("FORCE_COLOR") && !flags->file));
}

static void print_to(const OutputFlags *flags, Report *report, FILE *out) {
  Format format = flags->format;
  report->has_color = output_has_color(flags, out);
  Writer statistics = format == FORMAT_JSON ? write_json_statistics : write_statistics;
  (flags->statistics ? statistics : WRITERS[format])(report, out);
  fflush(out); // keeps the order where both streams go to one log

  bool explains = !flags->quiet && (format != FORMAT_JSON || flags->file);
  if ((explains && format != FORMAT_GITHUB) || report->has_trouble) write_skipped(report, stderr);
  if (flags->verbose) write_lost_calls(report, stderr);
  FILE *remarks = format <= FORMAT_CONCISE ? out : stderr; // the other formats have no room for them
  if (explains && flags->offers_fixes) write_fixable(report, remarks);
  if (explains) write_summary(report, remarks);
  if (explains)
    write_coverage(report, flags->verbose, remarks);
  else
    write_required_programs(report, stderr);
}

const char *output_print(const OutputFlags *flags, Report *report, FILE *usual) {
  if (!flags->file) {
    print_to(flags, report, usual);
    return NULL;
  }
  Arena *arena = report->arena;
  FILE *file = fopen(flags->file, "w");
  if (!file && errno == ENOENT && path_make_parents(arena, path_join(arena, report->working_folder, flags->file)))
    file = fopen(flags->file, "w");
  if (file) {
    print_to(flags, report, file);
    int error = ferror(file) ? errno : 0;
    if (fclose(file) == 0 && !error) return NULL;
    if (error) errno = error;
  }
  return arena_format(arena, "%s: not written: %s", flags->file, file_problem(arena, errno));
}
