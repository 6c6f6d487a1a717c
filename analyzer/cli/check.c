// `ranklint check`
#include "cli/arguments.h"
#include "cli/fix_report.h"
#include "cli/output.h"
#include "cli/progress_line.h"
#include "driver/judge.h"
#include "report/formats.h"
#include "report/terminal.h"
#include "source/path.h"

#include <unistd.h>

enum { FAIL_ON_UNSET = -1, FAIL_ON_WARNING, FAIL_ON_ERROR, FAIL_ON_COUNT };
static const char *const FAIL_ON_NAMES[FAIL_ON_COUNT] = {"warning", "error"};

typedef struct {
  WorkspaceFlags workspace;
  SelectionFlags selection;
  OutputFlags output;
  const char *baseline, *write_baseline, *since;
  int fail_on;
  bool fix, unsafe_fixes, diff, exit_non_zero_on_fix, exit_zero, require_whole;
} CheckFlags;

typedef struct {
  CheckFlags flags;
  Workspace workspace;
  Selection selection;
  OldFindings old;
} Check;

static bool reads_standard_input(const CheckFlags *flags) { return strings_contain(&flags->workspace.paths, "-"); }

static const char *conflict_in(const CheckFlags *flags) {
  if (flags->workspace.stdin_filename && !reads_standard_input(flags))
    return "--stdin-filename needs \"-\" among the paths";
  if (flags->write_baseline && (flags->since || flags->diff))
    return "--write-baseline cannot be used with --since or --diff";
  if (flags->diff && flags->output.file) return "--diff and --output-file cannot be used together";
  return output_conflict(&flags->output);
}

static bool read_flags(Arena *arena, Strings words, CheckFlags *into, ExitCode *code) {
  WorkspaceFlags *workspace = &into->workspace;
  OutputFlags *output = &into->output;
  const Flag flags[] = {
      {"--fix", NULL, NULL, "Apply the safe fixes", .is_set = &into->fix},
      {"--unsafe-fixes", NULL, NULL, "With --fix or --diff: also those that need a review",
       .is_set = &into->unsafe_fixes},
      {"--diff", NULL, NULL, "Print what --fix would change, and write nothing", .is_set = &into->diff},
      {"--exit-non-zero-on-fix", NULL, NULL, "Exit with 1 if --fix changed a file",
       .is_set = &into->exit_non_zero_on_fix},
      {"--select", NULL, "RULES", "Run only these rules, whatever the settings say", .list = &into->selection.select},
      {"--extend-select", NULL, "RULES", "Run these rules as well", .list = &into->selection.extend_select},
      {"--ignore", NULL, "RULES", "Do not run these rules", .list = &into->selection.ignore},
      {"--exclude", NULL, "PATTERNS", "Leave out these files and folders", .list = &workspace->exclude},
      {"--force-exclude", NULL, NULL, "Leave them out even if they are named", .is_set = &workspace->force_exclude},
      {"--baseline", NULL, "FILE", "Leave out the findings that this file lists", .text = &into->baseline},
      {"--write-baseline", NULL, "FILE", "List the findings in this file, and exit with 0",
       .text = &into->write_baseline},
      {"--since", NULL, "REF", "Report only what is new since HEAD left this branch or commit", .text = &into->since},
      {"--output-format", NULL, "FORMAT", "full (the default), concise, json, sarif, github, gitlab or junit",
       .choice = &output->format, .choices = format_names, .choice_count = FORMAT_COUNT},
      {"--output-file", "-o", "FILE", "Write the report to this file", .text = &output->file},
      {"--statistics", NULL, NULL, "Print the number of findings of each rule instead", .is_set = &output->statistics},
      {"--color", NULL, "WHEN", "auto (the default), always or never", .choice = &output->color, .choices = color_names,
       .choice_count = COLOR_COUNT},
      {"--stdin-filename", NULL, "PATH", "The file that standard input stands for", .text = &workspace->stdin_filename},
      {"--config", NULL, "FILE", "Read the settings from this file", .text = &workspace->config},
      {"--build-path", "-p", "DIR", "Read C and C++ files as DIR/compile_commands.json says",
       .text = &workspace->build_folder},
      {"--isolated", NULL, NULL, "Read no settings, pinned versions or installed packages",
       .is_set = &workspace->isolated},
      {"--fail-on", NULL, "SEVERITY", "Exit with 1 from this severity up: warning (the default) or error",
       .choice = &into->fail_on, .choices = FAIL_ON_NAMES, .choice_count = FAIL_ON_COUNT},
      {"--require-whole", NULL, NULL, "Exit with 1 if a training program is not seen whole",
       .is_set = &into->require_whole},
      {"--exit-zero", NULL, NULL, "Exit with 0 even if there are findings", .is_set = &into->exit_zero},
      {"--quiet", "-q", NULL, "Print the findings and nothing else", .is_set = &output->quiet},
      {"--verbose", "-v", NULL, "Also list the calls that were not followed, and what silenced a rule",
       .is_set = &output->verbose},
  };
  const Usage usage = {"Check files and folders for bugs in distributed training.\n\n"
                       "Usage: ranklint check [OPTIONS] [PATH...]\n\n"
                       "The default path is \".\"; \"-\" is standard input. Lists are separated by commas.\n"
                       "Exits with 0 if there is no error or warning, 1 if there is, and 2 if it could not check.\n",
                       flags, COUNT_OF(flags)};
  if (!arguments_read(arena, &usage, words, &workspace->paths, code)) return false;
  if (!workspace->paths.count) PUSH(arena, workspace->paths, workspace->stdin_filename ? "-" : ".");
  output->offers_fixes = !(into->fix && into->unsafe_fixes);
  const char *conflict = conflict_in(into);
  if (conflict) *code = complain(conflict);
  return !conflict;
}

static bool lacks_a_target(const Workspace *workspace) {
  for (unsigned i = 0; i < workspace->targets.count; i++)
    if (workspace->targets.items[i].kind == TARGET_MISSING) return true;
  return false;
}

static void show_progress(const CheckFlags *flags) {
  if (!flags->output.quiet && !(reads_standard_input(flags) && isatty(STDIN_FILENO))) progress_line_start();
}

static const char *absolute(const Check *check, const char *path) {
  return path_join(check->workspace.arena, check->workspace.working_folder, path);
}

// Returns the problem, or NULL.
static const char *prepare(Arena *arena, Check *check) {
  const CheckFlags *flags = &check->flags;
  const char *problem = workspace_open(arena, &flags->workspace, &check->workspace);
  check->workspace.settings.requires_all_whole |= flags->require_whole;
  if (!problem) problem = select_rules(arena, &check->workspace.settings, &flags->selection, &check->selection);
  if (problem || flags->write_baseline) return problem;
  const char *baseline = flags->baseline ? absolute(check, flags->baseline) : check->workspace.settings.baseline;
  return old_findings_load(&check->workspace, &flags->workspace, check->selection, baseline, flags->since, &check->old);
}

static ExitCode run_fixes(const Check *check) {
  const Workspace *workspace = &check->workspace;
  const CheckFlags *flags = &check->flags;
  FixResult result = fixer_run(workspace, &flags->workspace, check->selection, &check->old, flags->unsafe_fixes);
  progress_line_stop();
  bool written = flags->diff || fixes_write(workspace, &result);
  if (flags->diff) fixes_print_diff(workspace, &result, output_has_color(&flags->output, stdout));
  fflush(stdout);
  if (!flags->output.quiet) fixes_list(workspace, &result, flags->diff ? "would fix" : "fixed", stderr);
  if (!written || lacks_a_target(workspace)) return EXIT_TROUBLE;
  bool fails = result.files.count && (flags->diff || flags->exit_non_zero_on_fix) && !flags->exit_zero;
  return fails ? EXIT_FINDINGS : EXIT_CLEAN;
}

static ExitCode write_baseline(const Check *check, const Report *report) {
  const CheckFlags *flags = &check->flags;
  if (!flags->output.quiet || report->has_trouble) write_skipped(report, stderr);
  if (report->has_trouble) return EXIT_TROUBLE;
  const char *problem =
      old_findings_record(&check->workspace, check->selection, report, absolute(check, flags->write_baseline));
  if (problem) return complain(problem);
  unsigned count = report->findings.count;
  if (!flags->output.quiet)
    terminal_line(stderr, "Recorded %u finding%s in %s.", count, count == 1 ? "" : "s", flags->write_baseline);
  return EXIT_CLEAN;
}

static ExitCode print_report(const Check *check, Analysis *analysis, Report *report) {
  const CheckFlags *flags = &check->flags;
  Baseline unmatched = old_findings_drop(&check->old, report);
  if (report->elsewhere) old_findings_drop(&check->old, report->elsewhere);
  judge_report(analysis, report);
  if (!flags->output.quiet) old_findings_list_stale(&check->workspace, check->selection, report, unmatched, stderr);
  FILE *usual = flags->fix && reads_standard_input(flags) ? stderr : stdout; // the fixed text has standard output
  const char *problem = output_print(&flags->output, report, usual);
  if (problem) return complain(problem);
  if (report->has_trouble) return EXIT_TROUBLE;
  for (unsigned i = 0; i < report->findings.count && !flags->exit_zero; i++)
    if (report_fails_on(report, report->findings.items[i])) return EXIT_FINDINGS;
  for (unsigned i = 0; i < report->programs.count && !flags->exit_zero; i++)
    if (program_fails(&report->programs.items[i])) return EXIT_FINDINGS;
  return EXIT_CLEAN;
}

ExitCode command_check(Arena *arena, Strings words) {
  Check check = {.flags.fail_on = FAIL_ON_UNSET};
  const CheckFlags *flags = &check.flags;
  ExitCode code;
  if (!read_flags(arena, words, &check.flags, &code)) return code;
  show_progress(flags);
  const char *problem = prepare(arena, &check);
  if (problem) {
    progress_line_stop();
    return complain(problem);
  }
  ExitCode of_fixes = flags->fix || flags->diff ? run_fixes(&check) : EXIT_CLEAN;
  if (flags->diff && of_fixes != EXIT_TROUBLE) return of_fixes;

  const Workspace *workspace = &check.workspace;
  Report report = {
      .arena = arena, .working_folder = workspace->working_folder, .has_trouble = lacks_a_target(workspace)};
  report.fails_only_on_errors =
      flags->fail_on == FAIL_ON_UNSET ? workspace->settings.fail_only_on_errors : flags->fail_on == FAIL_ON_ERROR;
  show_progress(flags);
  Analysis *analysis = analysis_new(workspace);
  analysis_check(analysis, &flags->workspace, check.selection, &report);
  progress_line_stop();
  code = flags->write_baseline ? write_baseline(&check, &report) : print_report(&check, analysis, &report);
  analysis_free(analysis);
  return code > of_fixes ? code : of_fixes;
}
