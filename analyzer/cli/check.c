// `ranklint check`
#include "cli/analysis.h"
#include "cli/arguments.h"
#include "cli/fix_report.h"
#include "report/formats.h"

enum { FORMAT_FULL, FORMAT_CONCISE, FORMAT_JSON, FORMAT_COUNT };
static const char *const FORMAT_NAMES[FORMAT_COUNT] = {"full", "concise", "json"};
static void (*const WRITERS[FORMAT_COUNT])(const Report *, FILE *) = {write_full, write_concise, write_json};

enum { FAIL_ON_WARNING, FAIL_ON_ERROR, FAIL_ON_COUNT };
static const char *const FAIL_ON_NAMES[FAIL_ON_COUNT] = {"warning", "error"};

typedef struct {
  WorkspaceFlags workspace;
  SelectionFlags selection;
  int format, fail_on;
  bool fix, unsafe_fixes, diff, exit_non_zero_on_fix, exit_zero, quiet, verbose;
} CheckFlags;

static bool read_flags(Arena *arena, Strings words, CheckFlags *into, ExitCode *code) {
  WorkspaceFlags *workspace = &into->workspace;
  const Flag flags[] = {
      {"--fix", NULL, NULL, "Apply the safe fixes", .is_set = &into->fix},
      {"--unsafe-fixes", NULL, NULL, "With --fix or --diff: also those that change tuned numbers",
       .is_set = &into->unsafe_fixes},
      {"--diff", NULL, NULL, "Print what --fix would change, and write nothing", .is_set = &into->diff},
      {"--exit-non-zero-on-fix", NULL, NULL, "Exit with 1 if --fix changed a file",
       .is_set = &into->exit_non_zero_on_fix},
      {"--select", NULL, "RULES", "Run only these rules, whatever the settings say", .list = &into->selection.select},
      {"--extend-select", NULL, "RULES", "Run these rules as well", .list = &into->selection.extend_select},
      {"--ignore", NULL, "RULES", "Do not run these rules", .list = &into->selection.ignore},
      {"--exclude", NULL, "PATTERNS", "Leave out these files and folders", .list = &workspace->exclude},
      {"--output-format", NULL, "FORMAT", "full (the default), concise or json", .choice = &into->format,
       .choices = FORMAT_NAMES, .choice_count = FORMAT_COUNT},
      {"--stdin-filename", NULL, "PATH", "The file that standard input stands for", .text = &workspace->stdin_filename},
      {"--config", NULL, "FILE", "Read the settings from this file", .text = &workspace->config},
      {"--build-path", "-p", "DIR", "Read C and C++ files as DIR/compile_commands.json says",
       .text = &workspace->build_folder},
      {"--isolated", NULL, NULL, "Read no settings", .is_set = &workspace->isolated},
      {"--fail-on", NULL, "SEVERITY", "Exit with 1 from this severity up: warning (the default) or error",
       .choice = &into->fail_on, .choices = FAIL_ON_NAMES, .choice_count = FAIL_ON_COUNT},
      {"--exit-zero", NULL, NULL, "Exit with 0 even if there are findings", .is_set = &into->exit_zero},
      {"--quiet", "-q", NULL, "Print the findings and nothing else", .is_set = &into->quiet},
      {"--verbose", "-v", NULL, "Also list the calls that were not followed", .is_set = &into->verbose},
  };
  const Usage usage = {"Check files and folders for bugs in distributed training.\n\n"
                       "Usage: ranklint check [OPTIONS] [PATH...]\n\n"
                       "The default path is \".\"; \"-\" is standard input. Lists are separated by commas.\n"
                       "Exits with 0 if there is no error or warning, 1 if there is, and 2 if it could not check.\n",
                       flags, COUNT_OF(flags)};
  if (!arguments_read(arena, &usage, words, &workspace->paths, code)) return false;
  if (!workspace->paths.count) PUSH(arena, workspace->paths, workspace->stdin_filename ? "-" : ".");
  if (!workspace->stdin_filename || strings_contain(&workspace->paths, "-")) return true;
  *code = complain("--stdin-filename needs \"-\" among the paths");
  return false;
}

static bool lacks_a_target(const Workspace *workspace) {
  for (unsigned i = 0; i < workspace->targets.count; i++)
    if (workspace->targets.items[i].kind == TARGET_MISSING) return true;
  return false;
}

static bool reads_standard_input(const CheckFlags *flags) { return strings_contain(&flags->workspace.paths, "-"); }

static void print_report(const Report *report, const CheckFlags *flags, bool has_trouble) {
  bool explains = !flags->quiet && flags->format != FORMAT_JSON;
  FILE *out = flags->fix && reads_standard_input(flags) ? stderr : stdout; // the fixed text has standard output
  WRITERS[flags->format](report, out);
  fflush(out); // keeps the order where both streams go to one log
  if (explains || has_trouble) write_skipped(report, stderr);
  if (flags->verbose) write_lost_calls(report, stderr);
  if (explains && !(flags->fix && flags->unsafe_fixes)) write_fixable(report, out);
  if (explains) write_summary(report, out);
}

static ExitCode run_fixes(const Workspace *workspace, const CheckFlags *flags, Selection selection) {
  FixResult result = fixer_run(workspace, &flags->workspace, selection, flags->unsafe_fixes);
  bool written = flags->diff || fixes_write(workspace, &result);
  if (flags->diff) fixes_print_diff(workspace, &result);
  fflush(stdout);
  if (!flags->quiet) fixes_list(workspace, &result, flags->diff ? "would fix" : "fixed", stderr);
  if (!written || lacks_a_target(workspace)) return EXIT_TROUBLE;
  bool fails = result.files.count && (flags->diff || flags->exit_non_zero_on_fix) && !flags->exit_zero;
  return fails ? EXIT_FINDINGS : EXIT_CLEAN;
}

static bool fails(const Report *report, const CheckFlags *flags) {
  if (flags->exit_zero) return false;
  return report_count(report, SEVERITY_ERROR) ||
         (flags->fail_on == FAIL_ON_WARNING && report_count(report, SEVERITY_WARNING));
}

ExitCode command_check(Arena *arena, Strings words) {
  CheckFlags flags = {0};
  ExitCode code;
  if (!read_flags(arena, words, &flags, &code)) return code;
  Workspace workspace;
  Selection selection = {0};
  const char *problem = workspace_open(arena, &flags.workspace, &workspace);
  if (!problem) problem = select_rules(arena, &workspace.settings, &flags.selection, &selection);
  if (problem) return complain(problem);

  ExitCode of_fixes = flags.fix || flags.diff ? run_fixes(&workspace, &flags, selection) : EXIT_CLEAN;
  if (flags.diff && of_fixes != EXIT_TROUBLE) return of_fixes;
  Analysis *analysis = analysis_new(&workspace);
  Report report = {.arena = arena, .working_folder = workspace.working_folder};
  analysis_check(analysis, &flags.workspace, selection, &report);
  code = lacks_a_target(&workspace) ? EXIT_TROUBLE : fails(&report, &flags) ? EXIT_FINDINGS : EXIT_CLEAN;
  print_report(&report, &flags, code == EXIT_TROUBLE);
  analysis_free(analysis);
  return code > of_fixes ? code : of_fixes;
}
