// Makes fixes in copies of the editor's documents, and gives the editor the edits.
#include "lsp/state.h"
#include "lsp/uri.h"
#include "report/patch.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROUNDS = 200 };

// A file that the trial has touched.
typedef struct {
  Document *original; // the open one, or else one that stands for the disk
  bool is_open;
  Document *kept;  // with the fixes of earlier rounds; NULL in the first
  Document *tried; // with those of this round as well, or NULL
} Draft;

typedef struct {
  const Question *question;
  VECTOR(Draft *) drafts;
} Trial;

static Stage stage_of(const Question *question) {
  return (Stage){.analysis = live_analysis(question->document->project->live),
                 .arena = question->arena,
                 .stop = channel_news(question->server->channel)};
}

// Why the editor cannot take the fix, or NULL.
static const char *obstacle_to(const Question *question, const Fix *fix) {
  for (unsigned i = 0; i < fix->edits.count; i++) {
    const Source *source = fix->edits.items[i].place.source;
    const Document *document = sync_find_path(question->server, source_file(source));
    if (document ? document->lag != LAG_NONE || document->is_astray : source->notebook != NULL)
      return "it would edit a text that is not as the editor has it";
    if (live_excludes(question->document->project->live, question->arena, source_file(source)))
      return "it would edit a file that is excluded";
  }
  return NULL;
}

Verdict *trial_verdicts(const Question *question, FindingList findings) {
  Stage stage = stage_of(question);
  Verdict *verdicts = judge_fixes(&stage, findings);
  for (unsigned i = 0; verdicts && i < findings.count; i++) {
    const char *obstacle = verdicts[i].fix ? obstacle_to(question, verdicts[i].fix) : NULL;
    if (obstacle) verdicts[i] = (Verdict){.objection = obstacle};
  }
  return verdicts;
}

// Returns NULL if the file is no longer what was analysed.
static Document *closed_document(const Question *question, const Source *source) {
  const char *uri = uri_of_path(question->arena, source->path);
  FileContents bytes = file_read(question->arena, source->path);
  if (!patch_fits(question->arena, bytes, source)) return NULL;
  const char *text = buffer_with_line_ends(&(Buffer){.text = bytes.data}, question->arena, source->text);
  Document *document = document_new(uri, source->path);
  PUSH(document->arena, document->buffers, buffer_new(uri, text, strlen(text), question->server->editor.encoding));
  document->buffers.items[0]->version = -1;
  return document;
}

static Draft *draft_of(Trial *trial, const Source *source) {
  for (unsigned i = 0; i < trial->drafts.count; i++)
    if (strcmp(trial->drafts.items[i]->original->path, source_file(source)) == 0) return trial->drafts.items[i];
  Draft *draft = NEW(trial->question->arena, Draft);
  draft->original = sync_find_path(trial->question->server, source_file(source));
  draft->is_open = draft->original;
  if (!draft->is_open) draft->original = closed_document(trial->question, source);
  if (!draft->original) return NULL;
  PUSH(trial->question->arena, trial->drafts, draft);
  return draft;
}

static Document *current(const Draft *draft) { return draft->kept ? draft->kept : draft->original; }

static int last_edit_first(const void *a, const void *b) {
  int order = place_compare(((const Edit *)b)->place, ((const Edit *)a)->place);
  return order ? order : strcmp(((const Edit *)b)->text, ((const Edit *)a)->text);
}

// Makes the fix in the drafts, and adds its edits to `record` unless that is NULL. Returns the problem, or NULL.
static const char *edit_drafts(Trial *trial, const Fix *fix, json_t *record) {
  Arena *arena = trial->question->arena;
  Edit *edits = arena_copy(arena, fix->edits.items, fix->edits.count * sizeof *edits);
  qsort(edits, fix->edits.count, sizeof *edits, last_edit_first);
  Spot *spots = NEW_ARRAY(arena, Spot, fix->edits.count);
  for (unsigned i = 0; i < fix->edits.count; i++) {
    Draft *draft = draft_of(trial, edits[i].place.source);
    if (!draft) return "the file has changed since it was read";
    if (!draft->tried) draft->tried = document_copy(current(draft));
    spots[i] = document_locate(draft->tried, edits[i].place);
    if (!spots[i].buffer) return "it edits what lies between two cells";
    edits[i].text = buffer_with_line_ends(spots[i].buffer, arena, edits[i].text);
    if (i && last_edit_first(&edits[i - 1], &edits[i]) == 0) spots[i].buffer = NULL;
  }
  for (unsigned i = 0, back = fix->edits.count - 1; i < fix->edits.count; i++, back--) {
    if (spots[i].buffer) buffer_edit(spots[i].buffer, spots[i].range, edits[i].text, strlen(edits[i].text));
    if (spots[back].buffer && record)
      edits_add(record, spots[back].buffer, spots[back].range, edits[back].text, strlen(edits[back].text));
  }
  return NULL;
}

// Ends a round. With `keeps`, the analysis gets to see the drafts.
static void settle_drafts(const Trial *trial, bool keeps) {
  for (unsigned i = 0; i < trial->drafts.count; i++) {
    Draft *draft = trial->drafts.items[i];
    if (!draft->tried) continue;
    Document *dropped = keeps ? draft->kept : draft->tried;
    if (keeps) {
      draft->kept = draft->tried;
      document_catch_up(draft->kept, document_contents(draft->kept));
      projects_show(trial->question->server, draft->kept->path, draft->kept->shown);
    }
    if (dropped) document_free(dropped);
    draft->tried = NULL;
  }
}

static Answer end_trial(const Trial *trial, Answer answer, json_t *edit) {
  for (unsigned i = 0; i < trial->drafts.count; i++) {
    Draft *draft = trial->drafts.items[i];
    if (draft->kept) {
      projects_show(trial->question->server, draft->original->path, draft->original->shown);
      document_free(draft->kept);
    }
    if (!draft->is_open) document_free(draft->original);
  }
  if (answer.problem || answer.is_interrupted)
    json_decref(edit);
  else
    answer.result = edit;
  return answer;
}

Answer trial_fix(const Question *question, const Finding *finding) {
  const Verdict *verdict = trial_verdicts(question, (FindingList){&finding, 1, 1});
  if (!verdict) return (Answer){.is_interrupted = true};
  Trial trial = {.question = question};
  json_t *edit = edits_new(question->server);
  const char *problem = verdict->fix ? edit_drafts(&trial, verdict->fix, edit) : verdict->objection;
  settle_drafts(&trial, false);
  Answer refusal = {.code = RPC_REQUEST_FAILED,
                    .problem = problem ? arena_format(question->arena, "not fixed: %s", problem) : NULL};
  return end_trial(&trial, problem ? refusal : (Answer){0}, edit);
}

static FindingList findings_to_fix(const Question *question, bool in_all_cells) {
  const Document *document = question->document;
  FindingList findings = {0};
  for (unsigned i = 0; i < document->result->report.findings.count; i++) {
    const Finding *finding = document->result->report.findings.items[i];
    if (has_draft_to_try(finding, false) && finding_is_shown(document, finding) &&
        strcmp(source_file(finding->place.source), document->path) == 0 && !obstacle_to(question, finding->fix) &&
        (in_all_cells || document_locate(document, finding->place).buffer == question->buffer))
      PUSH(question->arena, findings, finding);
  }
  return findings;
}

bool trial_may_have_safe_fix(const Question *question, bool in_all_cells) {
  return findings_to_fix(question, in_all_cells).count;
}

// Makes the safe fixes that hold together, which drops the document's result. Returns whether there were any.
static bool fix_some(Trial *trial, bool in_all_cells) {
  const Question *question = trial->question;
  FindingList findings = findings_to_fix(question, in_all_cells);
  const Verdict *verdicts = trial_verdicts(question, findings);
  Stage stage = stage_of(question);
  Fixes fixes = verdicts ? judge_together(&stage, &findings, verdicts, false) : (Fixes){0};
  Fix all = {0};
  for (unsigned i = 0; i < fixes.count; i++)
    for (unsigned j = 0; j < fixes.items[i]->edits.count; j++)
      PUSH(question->arena, all.edits, fixes.items[i]->edits.items[j]);
  bool is_made = fixes.count && !edit_drafts(trial, &all, NULL);
  settle_drafts(trial, is_made);
  return is_made;
}

// One edit for each buffer that the fixes have changed.
static json_t *edit_for_drafts(const Trial *trial) {
  json_t *edit = edits_new(trial->question->server);
  for (unsigned i = 0; i < trial->drafts.count; i++) {
    const Draft *draft = trial->drafts.items[i];
    for (unsigned j = 0; draft->kept && j < draft->kept->buffers.count; j++) {
      const Buffer *old = draft->original->buffers.items[j], *new = draft->kept->buffers.items[j];
      Difference part = buffer_difference(old, new->text, new->size);
      if (part.old_end > part.start || part.new_end > part.start)
        edits_add(edit, old, buffer_range(old, part.start, part.old_end), new->text + part.start,
                  part.new_end - part.start);
    }
  }
  return edit;
}

Answer trial_fix_all(const Question *question, bool in_all_cells) {
  Trial trial = {.question = question};
  bool is_interrupted = false, has_changed = true;
  for (unsigned round = 0; round < MOST_ROUNDS && has_changed && !is_interrupted; round++) {
    has_changed = fix_some(&trial, in_all_cells);
    is_interrupted = !projects_check(question->server, question->document);
  }
  return end_trial(&trial, (Answer){.is_interrupted = is_interrupted}, edit_for_drafts(&trial));
}
