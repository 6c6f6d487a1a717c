// Trying fixes before the editor gets them, as `check --fix` does before it writes.
#include "fix/acceptance.h"
#include "lsp/state.h"
#include "lsp/uri.h"
#include "python/code.h"
#include "report/patch.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TRIES = 200 };

// A file that the trial has touched.
typedef struct {
  Document *original; // the open one, or else one that stands for the disk
  bool is_open;
  Document *kept;  // with the fixes that have held; NULL before the first
  Document *tried; // with the fix that is being tried as well, or NULL
} Draft;

typedef struct {
  const Question *question;
  VECTOR(Draft *) drafts;
} Trial;

bool trial_can_fix(const Server *server, const Finding *finding) {
  for (unsigned i = 0; finding->fix && i < finding->fix->edits.count; i++) {
    const Source *source = finding->fix->edits.items[i].place.source;
    const Document *document = sync_find_path(server, source_file(source));
    if (document ? document->lag != LAG_NONE || document->is_astray : source->notebook != NULL) return false;
  }
  return finding->fix;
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
    if (live_excludes(trial->question->document->project->live, arena, source_file(edits[i].place.source)))
      return "it would edit a file that is excluded";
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

static bool is_whole(Arena *arena, const Document *document) {
  const char *problem;
  FileContents contents = document_contents(document);
  bool whole = typing_is_whole(code_decode(arena, document->path, contents.data, contents.size, &problem));
  free(contents.data);
  return whole;
}

static const char *show_drafts(const Trial *trial) {
  const char *problem = NULL;
  for (unsigned i = 0; i < trial->drafts.count; i++) {
    const Draft *draft = trial->drafts.items[i];
    if (!draft->tried) continue;
    if (!is_whole(trial->question->arena, draft->tried) && is_whole(trial->question->arena, current(draft)))
      problem = "the edited file would not parse";
    document_catch_up(draft->tried, document_contents(draft->tried));
    projects_show(trial->question->server, draft->tried->path, draft->tried->shown);
  }
  return problem;
}

static void settle_drafts(const Trial *trial, bool keeps) {
  for (unsigned i = 0; i < trial->drafts.count; i++) {
    Draft *draft = trial->drafts.items[i];
    if (!draft->tried) continue;
    Document *dropped = keeps ? draft->kept : draft->tried;
    if (keeps)
      draft->kept = draft->tried;
    else
      projects_show(trial->question->server, draft->original->path, current(draft)->shown);
    if (dropped) document_free(dropped);
    draft->tried = NULL;
  }
}

// Keeps the fix in the drafts if it holds. `finding` is of the document's result, which this drops.
static Answer try_fix(Trial *trial, const Finding *finding, json_t *record) {
  const Question *question = trial->question;
  Tally before = tally_of(question->arena, &question->document->result->report);
  Mark fixed = mark_of(finding);
  const char *problem = edit_drafts(trial, finding->fix, record);
  if (!problem) problem = show_drafts(trial);
  Answer answer = {.is_interrupted = !problem && !projects_check(question->server, question->document)};
  if (!problem && !answer.is_interrupted) {
    Tally after = tally_of(question->arena, &question->document->result->report);
    problem = tally_objection(question->arena, &before, &after, fixed);
  }
  if (problem)
    answer = (Answer){.code = RPC_REQUEST_FAILED, .problem = arena_format(question->arena, "not fixed: %s", problem)};
  settle_drafts(trial, !problem && !answer.is_interrupted);
  return answer;
}

static Answer end_trial(const Trial *trial, Answer answer, json_t *edit) {
  for (unsigned i = 0; i < trial->drafts.count; i++) {
    Draft *draft = trial->drafts.items[i];
    projects_show(trial->question->server, draft->original->path, draft->original->shown);
    if (draft->kept) document_free(draft->kept);
    if (!draft->is_open) document_free(draft->original);
  }
  if (answer.problem || answer.is_interrupted)
    json_decref(edit);
  else
    answer.result = edit;
  return answer;
}

Answer trial_fix(const Question *question, const Finding *finding) {
  Trial trial = {.question = question};
  json_t *edit = edits_new(question->server);
  return end_trial(&trial, try_fix(&trial, finding, edit), edit);
}

// The finding with a safe fix that comes after `refused` others, or NULL.
static const Finding *next_to_fix(const Question *question, bool in_all_cells, unsigned refused) {
  const Document *document = question->document;
  for (unsigned i = 0; i < document->result->report.findings.count; i++) {
    const Finding *finding = document->result->report.findings.items[i];
    if (!trial_can_fix(question->server, finding) || !finding->fix->safe || !finding_is_shown(document, finding) ||
        strcmp(source_file(finding->place.source), document->path) != 0)
      continue;
    if ((in_all_cells || document_locate(document, finding->place).buffer == question->buffer) && !refused--)
      return finding;
  }
  return NULL;
}

bool trial_has_safe_fix(const Question *question, bool in_all_cells) { return next_to_fix(question, in_all_cells, 0); }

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
  bool is_interrupted = false;
  for (unsigned tries = 0, refused = 0; tries < MOST_TRIES && !is_interrupted; tries++) {
    const Finding *finding = next_to_fix(question, in_all_cells, refused);
    if (!finding) break;
    Answer answer = try_fix(&trial, finding, NULL);
    refused += answer.problem != NULL;
    is_interrupted = answer.is_interrupted || !projects_check(question->server, question->document);
  }
  return end_trial(&trial, (Answer){.is_interrupted = is_interrupted}, edit_for_drafts(&trial));
}
