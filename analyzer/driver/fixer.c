#include "driver/fixer.h"

#include "fix/acceptance.h"
#include "fix/text.h"
#include "python/code.h"
#include "python/project.h"
#include "report/patch.h"
#include "source/notebook.h"
#include "source/overlay.h"

#include <string.h>

enum { MOST_ROUNDS = 200 };

typedef VECTOR(const Finding *) Batch;
typedef VECTOR(FixedFile) FixedFiles;

typedef struct {
  Analysis *analysis;
  Report report;
} Run;

typedef struct {
  const Workspace *workspace;
  const WorkspaceFlags *flags;
  Arena *arena;
  Selection selection;
  bool unsafe_too;
  Strings refused; // fixes by their keys
  FixResult result;
} Fixer;

// With every rule, so that a fix cannot bring in a bug that the selection would hide.
static Run run_new(const Fixer *fixer) {
  Run run = {analysis_new(fixer->workspace),
             {.arena = fixer->arena, .working_folder = fixer->workspace->working_folder}};
  analysis_check(run.analysis, fixer->flags, selection_of_all(fixer->arena), &run.report);
  return run;
}

static const char *copy_of(const Fixer *fixer, const char *text) {
  return arena_string(fixer->arena, text, strlen(text));
}

// The same after other fixes have moved it.
static const char *key_of(const Fixer *fixer, const Finding *finding) {
  return arena_format(fixer->arena, "%s\n%s\n%s\n%s", finding->rule, source_file(finding->place.source),
                      place_text(fixer->arena, finding->place), finding->fix->edits.items[0].text);
}

static bool is_wanted(const Fixer *fixer, const Finding *finding) {
  return finding->fix && (finding->fix->safe || fixer->unsafe_too) && selection_has(fixer->selection, finding->rule) &&
         !strings_contain(&fixer->refused, key_of(fixer, finding));
}

static bool fixes_clash(const Fix *a, const Fix *b) {
  for (unsigned i = 0; i < a->edits.count; i++)
    for (unsigned j = 0; j < b->edits.count; j++)
      if (edits_clash(&a->edits.items[i], &b->edits.items[j])) return true;
  return false;
}

// Two findings in one file may have one cause, which the first fix removes; so each file gets one fix a round.
static Batch next_batch(const Fixer *fixer, const Report *report) {
  Batch batch = {0};
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    bool fits = is_wanted(fixer, finding);
    for (unsigned j = 0; fits && j < batch.count; j++)
      fits = !fixes_clash(finding->fix, batch.items[j]->fix) &&
             strcmp(source_file(finding->place.source), source_file(batch.items[j]->place.source)) != 0;
    if (fits) PUSH(fixer->arena, batch, finding);
  }
  return batch;
}

static FixedFile *file_in(FixedFile *files, unsigned count, const char *path) {
  for (unsigned i = 0; i < count; i++)
    if (strcmp(files[i].path, path) == 0) return &files[i];
  return NULL;
}

static FileContents patched(const Fixer *fixer, Batch batch, const Source *source, FileContents bytes) {
  VECTOR(Edit) edits = {0};
  for (unsigned i = 0; i < batch.count; i++)
    for (unsigned j = 0; j < batch.items[i]->fix->edits.count; j++)
      if (strcmp(source_file(batch.items[i]->fix->edits.items[j].place.source), source_file(source)) == 0)
        PUSH(fixer->arena, edits, batch.items[i]->fix->edits.items[j]);
  if (!patch_fits(fixer->arena, bytes, source))
    return (FileContents){.problem = "the file has changed since it was read"};
  return patch_apply(fixer->arena, bytes, edits.items, edits.count);
}

// Returns the problem, or NULL.
static const char *edit_files(const Fixer *fixer, Batch batch, FixedFiles *files) {
  for (unsigned i = 0; i < batch.count; i++) {
    for (unsigned j = 0; j < batch.items[i]->fix->edits.count; j++) {
      const Source *source = batch.items[i]->fix->edits.items[j].place.source;
      if (file_in(files->items, files->count, source_file(source))) continue;
      if (workspace_excludes(fixer->workspace, source_file(source))) return "it would edit a file that is excluded";
      FixedFile file = {.path = copy_of(fixer, source_file(source)), .before = overlay_peek(source_file(source))};
      if (!file.before.data) file.before = file_read(fixer->arena, file.path);
      file.after = patched(fixer, batch, source, file.before);
      if (!file.after.data) return file.after.problem;
      PUSH(fixer->arena, *files, file);
    }
  }
  return NULL;
}

// A C file that stops parsing is reported as skipped.
static bool parses(Arena *arena, const char *path, FileContents bytes) {
  const char *problem = NULL;
  const Source *source = code_decode(arena, path, bytes.data, bytes.size, &problem);
  if (!source || !source_is_python(source)) return source != NULL;
  for (unsigned i = 0; source->notebook && i < source->notebook->files.count; i++) {
    const Source *written = source->notebook->files.items[i];
    if (source_is_python(written) && !python_source_parses(written)) return false;
  }
  return python_source_parses(source);
}

// Why the edited program is no better, or NULL.
static const char *objection(const Fixer *fixer, Batch batch, FixedFiles files, const Run *before, const Run *after) {
  for (unsigned i = 0; i < files.count; i++)
    if (!parses(fixer->arena, files.items[i].path, files.items[i].after) &&
        parses(fixer->arena, files.items[i].path, files.items[i].before))
      return "the edited file would not parse";
  Tally old = tally_of(fixer->arena, &before->report), new = tally_of(fixer->arena, &after->report);
  const char *problem = NULL;
  for (unsigned i = 0; i < batch.count && !problem; i++)
    problem = tally_objection(fixer->arena, &old, &new, mark_of(batch.items[i]));
  return problem;
}

static void keep_record(Fixer *fixer, const Finding *finding, const char *refusal) {
  FixRecord record = {copy_of(fixer, source_file(finding->place.source)),
                      copy_of(fixer, source_file(finding->fix->edits.items[0].place.source)),
                      source_position(finding->place.source, finding->place.span.start),
                      finding->rule,
                      copy_of(fixer, finding->fix->message),
                      refusal};
  PUSH(fixer->arena, fixer->result.records, record);
  if (refusal) PUSH(fixer->arena, fixer->refused, key_of(fixer, finding));
}

// On success `run` becomes the run of the edited program. Returns the objection, or NULL.
static const char *try_batch(Fixer *fixer, Batch batch, Run *run) {
  FixedFiles files = {0};
  const char *problem = edit_files(fixer, batch, &files);
  if (problem) return problem;
  for (unsigned i = 0; i < files.count; i++) overlay_set(files.items[i].path, files.items[i].after);
  Run edited = run_new(fixer);
  problem = objection(fixer, batch, files, run, &edited);
  for (unsigned i = 0; i < files.count; i++) {
    FixedFile *known = file_in(fixer->result.files.items, fixer->result.files.count, files.items[i].path);
    if (problem)
      overlay_set(files.items[i].path, files.items[i].before);
    else if (known)
      known->after = files.items[i].after;
    else
      PUSH(fixer->arena, fixer->result.files, files.items[i]);
  }
  for (unsigned i = 0; i < batch.count && !problem; i++) keep_record(fixer, batch.items[i], NULL);
  analysis_free(problem ? edited.analysis : run->analysis);
  if (!problem) *run = edited;
  return problem;
}

FixResult fixer_run(const Workspace *workspace, const WorkspaceFlags *flags, Selection selection,
                    const OldFindings *old, bool unsafe_too) {
  Fixer fixer = {.workspace = workspace,
                 .flags = flags,
                 .arena = workspace->arena,
                 .selection = selection,
                 .unsafe_too = unsafe_too};
  Run run = run_new(&fixer);
  for (unsigned round = 0; round < MOST_ROUNDS; round++) {
    Report news = run.report;
    old_findings_drop(old, &news);
    Batch batch = next_batch(&fixer, &news);
    if (!batch.count) break;
    const char *problem = try_batch(&fixer, batch, &run);
    // Halving finds either fixes that hold or the one that does not.
    while (problem && batch.count > 1) {
      batch.count /= 2;
      problem = try_batch(&fixer, batch, &run);
    }
    if (problem) keep_record(&fixer, batch.items[0], problem);
  }
  analysis_free(run.analysis);
  return fixer.result;
}
