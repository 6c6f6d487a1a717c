#include "driver/fixer.h"

#include "driver/judge.h"
#include "fix/text.h"
#include "report/patch.h"
#include "source/overlay.h"

#include <string.h>

// A round makes all the fixes that fit together, so only fixes that depend on each other take more than one.
enum { MOST_ROUNDS = 200 };

typedef VECTOR(FixedFile) FixedFiles;

typedef struct {
  const Workspace *workspace;
  Arena *arena;
  Selection selection;
  bool unsafe_too;
  FixResult result;
} Fixer;

static const char *copy_of(const Fixer *fixer, const char *text) {
  return text ? arena_string(fixer->arena, text, strlen(text)) : NULL;
}

static FixedFile *file_in(FixedFile *files, unsigned count, const char *path) {
  for (unsigned i = 0; i < count; i++)
    if (strcmp(files[i].path, path) == 0) return &files[i];
  return NULL;
}

static FileContents patched(Arena *arena, Fixes fixes, const Source *source, FileContents bytes) {
  VECTOR(Edit) edits = {0};
  for (unsigned i = 0; i < fixes.count; i++)
    for (unsigned j = 0; j < fixes.items[i]->edits.count; j++)
      if (strcmp(source_file(fixes.items[i]->edits.items[j].place.source), source_file(source)) == 0)
        PUSH(arena, edits, fixes.items[i]->edits.items[j]);
  if (!patch_fits(arena, bytes, source)) return (FileContents){.problem = "the file has changed since it was read"};
  return patch_apply(arena, bytes, edits.items, edits.count);
}

// Returns the problem, or NULL.
static const char *edit_files(const Fixer *fixer, Arena *arena, Fixes fixes, FixedFiles *files) {
  for (unsigned i = 0; i < fixes.count; i++) {
    for (unsigned j = 0; j < fixes.items[i]->edits.count; j++) {
      const Source *source = fixes.items[i]->edits.items[j].place.source;
      if (file_in(files->items, files->count, source_file(source))) continue;
      if (workspace_excludes(fixer->workspace, source_file(source))) return "it would edit a file that is excluded";
      FixedFile file = {.path = copy_of(fixer, source_file(source)), .before = overlay_peek(source_file(source))};
      if (!file.before.data) file.before = file_read(arena, file.path);
      file.after = patched(arena, fixes, source, file.before);
      if (!file.after.data) return file.after.problem;
      PUSH(arena, *files, file);
    }
  }
  return NULL;
}

static void keep_files(Fixer *fixer, FixedFiles files) {
  for (unsigned i = 0; i < files.count; i++) {
    overlay_set(files.items[i].path, files.items[i].after);
    FixedFile *known = file_in(fixer->result.files.items, fixer->result.files.count, files.items[i].path);
    if (known)
      known->after = files.items[i].after;
    else
      PUSH(fixer->arena, fixer->result.files, files.items[i]);
  }
}

static void keep_record(Fixer *fixer, const Finding *finding, const Fix *fix, const char *refusal) {
  FixRecord record = {copy_of(fixer, source_file(finding->place.source)),
                      copy_of(fixer, source_file(fix->edits.items[0].place.source)),
                      source_position(finding->place.source, finding->place.span.start),
                      finding->rule,
                      copy_of(fixer, fix->message),
                      copy_of(fixer, refusal)};
  PUSH(fixer->arena, fixer->result.records, record);
}

static FindingList wanted_findings(const Fixer *fixer, const Report *report) {
  FindingList wanted = {0};
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    if (has_draft_to_try(finding, fixer->unsafe_too) && selection_has(fixer->selection, finding->rule))
      PUSH(report->arena, wanted, finding);
  }
  return wanted;
}

// Turns the verdicts whose fixes cannot be written into refusals.
static void refuse_unwritable(const Fixer *fixer, Arena *arena, Verdict *verdicts, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    Arena *scratch = arena_new();
    Fixes one = {&verdicts[i].fix, verdicts[i].fix != NULL, 1};
    const char *problem = edit_files(fixer, scratch, one, &(FixedFiles){0});
    if (problem) verdicts[i] = (Verdict){.objection = arena_format(arena, "%s", problem)};
    arena_free(scratch);
  }
}

// Makes the verdicts' fixes, as many as hold together. Returns how many, or -1 if one cannot be written.
static int make_fixes(Fixer *fixer, Stage *stage, FindingList findings, const Verdict *verdicts) {
  Fixes fixes = judge_together(stage, &findings, verdicts, fixer->unsafe_too);
  FixedFiles files = {0};
  if (edit_files(fixer, fixer->arena, fixes, &files)) return -1;
  keep_files(fixer, files);
  for (unsigned i = 0; i < fixes.count; i++) keep_record(fixer, findings.items[i], fixes.items[i], NULL);
  return (int)fixes.count;
}

// Returns whether it changed anything. If not, it records why the remaining fixes were refused.
static bool run_round(Fixer *fixer, Stage *stage, const Report *report) {
  FindingList findings = wanted_findings(fixer, report);
  Verdict *verdicts = judge_fixes(stage, findings);
  int made = make_fixes(fixer, stage, findings, verdicts);
  if (made < 0) {
    refuse_unwritable(fixer, stage->arena, verdicts, findings.count);
    made = make_fixes(fixer, stage, findings, verdicts);
  }
  for (unsigned i = 0; i < findings.count && made <= 0; i++) {
    const char *reason = verdicts[i].objection;
    if (reason && verdicts[i].fix) reason = arena_format(stage->arena, "it needs --unsafe-fixes, since %s", reason);
    if (reason) keep_record(fixer, findings.items[i], findings.items[i]->fix, reason);
  }
  return made > 0;
}

FixResult fixer_run(const Workspace *workspace, const WorkspaceFlags *flags, Selection selection,
                    const OldFindings *old, bool unsafe_too) {
  Fixer fixer = {.workspace = workspace, .arena = workspace->arena, .selection = selection, .unsafe_too = unsafe_too};
  bool has_changed = true;
  for (unsigned round = 0; round < MOST_ROUNDS && has_changed; round++) {
    Stage stage = {.analysis = analysis_new(workspace), .arena = arena_new()};
    Report report = {.arena = stage.arena, .working_folder = workspace->working_folder};
    analysis_check(stage.analysis, flags, selection_of_all(stage.arena), &report);
    old_findings_drop(old, &report);
    has_changed = run_round(&fixer, &stage, &report);
    analysis_free(stage.analysis);
    arena_free(stage.arena);
  }
  return fixer.result;
}
