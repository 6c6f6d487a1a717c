#include "cli/fix_report.h"

#include "fix/diff.h"
#include "report/terminal.h"
#include "source/overlay.h"
#include "source/path.h"
#include "source/write.h"

#include <string.h>

static const char *shown(const Workspace *workspace, const char *path) {
  return path_relative(workspace->arena, workspace->working_folder, path);
}

static bool is_standard_input(const Workspace *workspace, const char *path) {
  for (unsigned i = 0; i < workspace->targets.count; i++)
    if (workspace->targets.items[i].kind == TARGET_STDIN && strcmp(workspace->targets.items[i].path, path) == 0)
      return true;
  return false;
}

bool fixes_write(const Workspace *workspace, FixResult *result) {
  bool all_written = true;
  for (unsigned i = 0; i < result->files.count; i++) {
    const FixedFile *file = &result->files.items[i];
    if (is_standard_input(workspace, file->path)) continue;
    overlay_set(file->path, (FileContents){0});
    const char *problem = file_replace(workspace->arena, file->path, file->before, file->after);
    if (!problem) continue;
    all_written = false;
    terminal_line(stderr, "ranklint: %s: not written: %s", shown(workspace, file->path), problem);
    for (unsigned j = 0; j < result->records.count; j++)
      if (strcmp(result->records.items[j].edited_path, file->path) == 0) result->records.items[j].refusal = problem;
  }
  for (unsigned i = 0; i < workspace->targets.count; i++) {
    if (workspace->targets.items[i].kind != TARGET_STDIN) continue;
    FileContents input = overlay_peek(workspace->targets.items[i].path);
    if (input.data) fwrite(input.data, 1, input.size, stdout);
    break;
  }
  return all_written;
}

void fixes_print_diff(const Workspace *workspace, const FixResult *result, bool has_color) {
  for (unsigned i = 0; i < result->files.count; i++) {
    const FixedFile *file = &result->files.items[i];
    diff_write(workspace->arena, stdout, shown(workspace, file->path), file->before, file->after, has_color);
  }
}

void fixes_list(const Workspace *workspace, const FixResult *result, const char *verb, FILE *out) {
  for (unsigned i = 0; i < result->records.count; i++) {
    const FixRecord *record = &result->records.items[i];
    terminal_line(out, "%s:%s: %s[%s]: %s", shown(workspace, record->path),
                  position_text(workspace->arena, record->position), record->refusal ? "not fixed" : verb, record->rule,
                  record->refusal ? record->refusal : record->message);
  }
}
