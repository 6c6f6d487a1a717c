// `ranklint explain`
#include "base/suggest.h"
#include "cli/arguments.h"
#include "cli/output.h"
#include "cli/progress_line.h"
#include "driver/since.h"
#include "report/formats.h"
#include "report/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { AS_TEXT, AS_JSON, AS_MARKDOWN, FORM_COUNT };
static const char *const FORM_NAMES[FORM_COUNT] = {"text", "json", "markdown"};
static void (*const WRITERS[FORM_COUNT])(const Recipes *, FILE *) = {write_recipes_text, write_recipes_json,
                                                                     write_recipes_markdown};

enum { MOST_RANKS = 1 << 24 };

typedef struct {
  WorkspaceFlags workspace;
  OutputFlags output;
  const char *ranks, *since;
  Strings settings;
} ExplainFlags;

static bool read_flags(Arena *arena, Strings words, ExplainFlags *into, ExitCode *code) {
  WorkspaceFlags *workspace = &into->workspace;
  const Flag flags[] = {
      {"--ranks", NULL, "N", "The number of ranks, in place of the launch scripts'", .text = &into->ranks},
      {"--set", NULL, "NAME=VALUE", "Give one of the program's settings this value; may be repeated",
       .repeated = &into->settings},
      {"--since", NULL, "REF", "Print only what has changed since HEAD left this branch or commit",
       .text = &into->since},
      {"--output-format", NULL, "FORMAT", "text (the default), json or markdown", .choice = &into->output.format,
       .choices = FORM_NAMES, .choice_count = FORM_COUNT},
      {"--color", NULL, "WHEN", "auto (the default), always or never", .choice = &into->output.color,
       .choices = color_names, .choice_count = COLOR_COUNT},
      {"--exclude", NULL, "PATTERNS", "Leave out these files and folders", .list = &workspace->exclude},
      {"--stdin-filename", NULL, "PATH", "The file that standard input stands for", .text = &workspace->stdin_filename},
      {"--config", NULL, "FILE", "Read ranklint's settings from this file", .text = &workspace->config},
      {"--build-path", "-p", "DIR", "Read C and C++ files as DIR/compile_commands.json says",
       .text = &workspace->build_folder},
      {"--isolated", NULL, NULL, "Read no settings, launch scripts or installed packages",
       .is_set = &workspace->isolated},
  };
  const Usage usage = {
      "Print what each training program will do: its batch, data, gradient, rate, schedule, precision,\n"
      "checkpoint and validation.\n\n"
      "Usage: ranklint explain [OPTIONS] [PATH...]\n\n"
      "The default path is \".\"; \"-\" is standard input.\n",
      flags, COUNT_OF(flags)};
  if (!arguments_read(arena, &usage, words, &workspace->paths, code)) return false;
  if (!workspace->paths.count) PUSH(arena, workspace->paths, workspace->stdin_filename ? "-" : ".");
  return true;
}

// Returns the problem, or NULL.
static const char *read_question(Arena *arena, const ExplainFlags *flags, WhatIf *what_if) {
  if (flags->workspace.stdin_filename && !strings_contain(&flags->workspace.paths, "-"))
    return "--stdin-filename needs \"-\" among the paths";
  if (flags->ranks) {
    char *end;
    long ranks = strtol(flags->ranks, &end, 10);
    if (*end || ranks < 1 || ranks > MOST_RANKS)
      return arena_format(arena, "--ranks takes a whole number from 1 to %d, and not \"%s\"", MOST_RANKS, flags->ranks);
    what_if->ranks = (int)ranks;
  }
  for (unsigned i = 0; i < flags->settings.count; i++) {
    Override override;
    if (!override_parse(arena, flags->settings.items[i], &override))
      return arena_format(arena, "--set takes NAME=VALUE, and not \"%s\"", flags->settings.items[i]);
    PUSH(arena, what_if->overrides, override);
  }
  return NULL;
}

static const char *unknown_setting(const Report *report, const WhatIf *what_if, const SettingsMet *met) {
  for (unsigned i = 0; i < what_if->overrides.count; i++) {
    const Override *override = &what_if->overrides.items[i];
    const char *problem = map_get(&met->overridden, override);
    if (problem && *problem) return arena_format(report->arena, "--set %s: %s", override->typed, problem);
    if (problem) continue;
    const char *complaint = met->names.count ? suggest_unknown(report->arena, "setting", override->typed,
                                                               met->names.items, met->names.count)
                                             : arena_format(report->arena, "unknown setting \"%s\"", override->typed);
    return arena_format(report->arena, "--set: %s", complaint);
  }
  return NULL;
}

static bool has_entry(const Recipes *recipes, const char *path) {
  for (unsigned i = 0; i < recipes->entries.count; i++)
    if (strcmp(recipes->entries.items[i].path, path) == 0) return true;
  return false;
}

static bool is_skipped(const Report *report, const char *path) {
  for (unsigned i = 0; i < report->skipped.count; i++)
    if (!report->skipped.items[i].partly && strcmp(report->skipped.items[i].path, path) == 0) return true;
  return false;
}

// Returns whether each target could be read.
static bool tell_of_named_files(const Workspace *workspace, const Recipes *recipes) {
  const Report *report = recipes->report;
  bool are_read = true;
  for (unsigned i = 0; i < workspace->targets.count; i++) {
    const Target *target = &workspace->targets.items[i];
    if (target->kind == TARGET_FOLDER || has_entry(recipes, target->path)) continue;
    if (is_skipped(report, target->path))
      are_read = false;
    else
      terminal_line(stderr, "%s: no training program: %s", report_path(report, target->path),
                    "it runs no backward pass with an optimizer, as far as ranklint can follow it");
  }
  return are_read;
}

static ExitCode explain(Arena *arena, const ExplainFlags *flags, const WhatIf *what_if, const Workspace *workspace,
                        Analysis *analysis) {
  Report report = {.arena = arena,
                   .working_folder = workspace->working_folder,
                   .has_color = output_has_color(&flags->output, stdout)};
  if (!(strings_contain(&flags->workspace.paths, "-") && isatty(STDIN_FILENO))) progress_line_start();
  SettingsMet met = analysis_explain(analysis, &flags->workspace, what_if, &report);
  Recipes recipes = {.report = &report, .since = flags->since};
  for (unsigned i = 0; i < report.programs.count; i++)
    PUSH(arena, recipes.entries,
         ((RecipeEntry){source_file(report.programs.items[i].source), .now = report.programs.items[i].recipe}));
  const char *problem = recipes.entries.count ? unknown_setting(&report, what_if, &met) : NULL;
  if (!problem && flags->since &&
      (problem = since_recipes(workspace, &flags->workspace, what_if, flags->since, &recipes)))
    problem = arena_format(arena, "--since %s: %s", flags->since, problem);
  progress_line_stop();
  if (problem) return complain(problem);
  WRITERS[flags->output.format](&recipes, stdout);
  fflush(stdout);
  write_skipped(&report, stderr);
  return tell_of_named_files(workspace, &recipes) ? EXIT_CLEAN : EXIT_TROUBLE;
}

ExitCode command_explain(Arena *arena, Strings words) {
  ExplainFlags flags = {0};
  ExitCode code;
  if (!read_flags(arena, words, &flags, &code)) return code;
  WhatIf what_if = {0};
  Workspace workspace;
  const char *problem = read_question(arena, &flags, &what_if);
  if (!problem) problem = workspace_open(arena, &flags.workspace, &workspace);
  if (problem) return complain(problem);
  Analysis *analysis = analysis_new(&workspace);
  code = explain(arena, &flags, &what_if, &workspace, analysis);
  analysis_free(analysis);
  return code;
}
