// `ranklint trace`
#include "cli/arguments.h"
#include "driver/analysis.h"
#include "report/formats.h"
#include "report/terminal.h"

#include <stdlib.h>
#include <string.h>

// A trace quotes the user's names and strings, so it passes through terminal_write, line by line.
static ExitCode print_trace(const Workspace *workspace, const Source *source, Report *report) {
  char *text;
  size_t size;
  FILE *memory = open_memstream(&text, &size);
  if (!memory) return complain("out of memory");
  Analysis *analysis = analysis_new(workspace);
  analysis_trace(analysis, source, report, memory);
  analysis_free(analysis);
  fclose(memory);
  for (size_t at = 0, length; at < size; at += length + 1) {
    length = strcspn(text + at, "\n");
    terminal_line(stdout, "%.*s", (int)length, text + at);
  }
  free(text);
  fflush(stdout);
  write_skipped(report, stderr);
  return EXIT_CLEAN;
}

ExitCode command_trace(Arena *arena, Strings words) {
  WorkspaceFlags chosen = {0};
  const Flag flags[] = {
      {"--stdin-filename", NULL, "PATH", "The file that standard input stands for", .text = &chosen.stdin_filename},
      {"--config", NULL, "FILE", "Read the settings from this file", .text = &chosen.config},
      {"--build-path", "-p", "DIR", "Read C and C++ files as DIR/compile_commands.json says",
       .text = &chosen.build_folder},
      {"--isolated", NULL, NULL, "Read no settings or installed packages", .is_set = &chosen.isolated},
  };
  const Usage usage = {"Show what ranklint understood of a script: its objects, loops, events and gradient scale.\n\n"
                       "Usage: ranklint trace [OPTIONS] FILE\n",
                       flags, COUNT_OF(flags)};
  ExitCode code;
  if (!arguments_read(arena, &usage, words, &chosen.paths, &code)) return code;
  if (chosen.paths.count != 1) return complain("trace takes one file, or \"-\" for standard input");
  Workspace workspace;
  const char *problem = workspace_open(arena, &chosen, &workspace);
  if (problem) return complain(problem);

  Report report = {.arena = arena, .working_folder = workspace.working_folder};
  const Target *target = &workspace.targets.items[0];
  const Source *source = workspace_read(&workspace, target, &problem);
  if (!source) return complain(arena_format(arena, "%s: %s", report_path(&report, target->path), problem));
  return print_trace(&workspace, source, &report);
}
