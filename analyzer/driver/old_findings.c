#include "driver/old_findings.h"

#include "driver/since.h"
#include "report/terminal.h"
#include "source/path.h"

#include <string.h>
#include <sys/stat.h>

static const char *about_file(const Workspace *workspace, const char *path, const char *problem) {
  const char *shown = path_relative(workspace->arena, workspace->working_folder, path);
  return problem ? arena_format(workspace->arena, "%s: %s", shown, problem) : NULL;
}

const char *old_findings_load(const Workspace *workspace, const WorkspaceFlags *flags, Selection selection,
                              const char *baseline, const char *ref, OldFindings *old) {
  const char *problem = baseline ? baseline_read(workspace->arena, baseline, &old->listed) : NULL;
  if (problem || !ref) return about_file(workspace, baseline ? baseline : "/", problem);
  problem = since_findings(workspace, flags, selection, ref, &old->committed);
  return problem ? arena_format(workspace->arena, "--since %s: %s", ref, problem) : NULL;
}

Baseline old_findings_drop(const OldFindings *old, Report *report) {
  Report all = *report;
  Baseline unmatched = baseline_apply(&old->listed, report);
  // Both lists must see every finding, or an entry would stand for a new twin of the one that the other list took.
  baseline_apply(&old->committed, &all);
  Map is_new = {0};
  for (unsigned i = 0; i < all.findings.count; i++) map_put(report->arena, &is_new, all.findings.items[i], report);
  unsigned kept = 0;
  const Finding **findings = NEW_ARRAY(report->arena, const Finding *, report->findings.count);
  for (unsigned i = 0; i < report->findings.count; i++)
    if (map_get(&is_new, report->findings.items[i])) findings[kept++] = report->findings.items[i];
  report->known_count += report->findings.count - kept;
  report->findings.items = findings;
  report->findings.count = report->findings.capacity = kept;
  return unmatched;
}

static bool was_looked_for(const Workspace *workspace, Selection selection, const Report *report,
                           const KnownFinding *entry) {
  for (unsigned i = 0; i < report->skipped.count; i++)
    if (path_below(report->skipped.items[i].path, entry->path)) return false;
  return selection_has(selection, entry->rule) && workspace_covers(workspace, entry->path);
}

void old_findings_list_stale(const Workspace *workspace, Selection selection, const Report *report, Baseline unmatched,
                             FILE *out) {
  unsigned count = 0;
  for (unsigned i = 0; i < unmatched.count; i++) {
    const KnownFinding *entry = &unmatched.items[i];
    if (!was_looked_for(workspace, selection, report, entry)) continue;
    terminal_line(out, "%s: stale baseline entry: %s%s%s: %s", report_path(report, entry->path), entry->rule,
                  *entry->scope ? " in " : "", entry->scope, entry->code);
    count++;
  }
  if (count) fprintf(out, "--write-baseline drops %s.\n", count == 1 ? "this entry" : "these entries");
}

const char *old_findings_record(const Workspace *workspace, Selection selection, const Report *report,
                                const char *path) {
  Arena *arena = workspace->arena;
  Baseline before = {0}, after = {0};
  struct stat status;
  const char *problem = stat(path, &status) == 0 && status.st_size ? baseline_read(arena, path, &before) : NULL;
  if (problem) return about_file(workspace, path, arena_format(arena, "not overwritten: %s", problem));
  Report copy = *report;
  Baseline unmatched = baseline_apply(&before, &copy);
  for (unsigned i = 0; i < unmatched.count; i++)
    if (!was_looked_for(workspace, selection, report, &unmatched.items[i])) PUSH(arena, after, unmatched.items[i]);
  for (unsigned i = 0; i < report->findings.count; i++)
    PUSH(arena, after, known_finding(arena, report->findings.items[i]));
  return about_file(workspace, path, baseline_write(arena, path, &after));
}
