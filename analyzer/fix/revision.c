#include "fix/revision.h"

#include "base/name.h"
#include "base/text.h"
#include "report/patch.h"
#include "source/notebook.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const Edit *edit;
  unsigned fix;
} OwnedEdit;

bool fixes_clash(const Fix *a, const Fix *b) {
  for (unsigned i = 0; i < a->edits.count; i++)
    for (unsigned j = 0; j < b->edits.count; j++)
      if (edits_clash(&a->edits.items[i], &b->edits.items[j])) return true;
  return false;
}

// In the order in which report/patch.h makes them.
static int compare_edits(const void *a, const void *b) {
  const OwnedEdit *left = a, *right = b;
  int order = strcmp(left->edit->place.source->path, right->edit->place.source->path);
  if (!order) order = place_compare(left->edit->place, right->edit->place);
  if (!order) order = strcmp(left->edit->text, right->edit->text);
  return order ? order : (left->fix > right->fix) - (left->fix < right->fix);
}

static void add_edit(Arena *arena, RevisedFile *file, OwnedEdit owned) {
  Span span = owned.edit->place.span;
  const char *text = owned.edit->text;
  const Change *last = file->changes.count ? &file->changes.items[file->changes.count - 1] : NULL;
  bool is_repeat = last && memcmp(&last->spans[BEFORE], &span, sizeof span) == 0 && strcmp(last->text, text) == 0;
  if (!is_repeat) {
    if (last && span.start < last->spans[BEFORE].end) span.start = last->spans[BEFORE].end;
    if (span.end < span.start) span.end = span.start;
    uint32_t start = last ? last->spans[AFTER].end + (span.start - last->spans[BEFORE].end) : span.start;
    Change change = {.spans = {span, {start, start + (uint32_t)strlen(text)}},
                     .text = text,
                     .replaced = arena_string(arena, file->sources[BEFORE]->text + span.start, span.end - span.start)};
    PUSH(arena, file->changes, change);
  }
  PUSH(arena, file->changes.items[file->changes.count - 1].fixes, owned.fix);
}

// How many of the changes start by `offset`.
static unsigned count_until(const RevisedFile *file, Version version, uint32_t offset) {
  unsigned low = 0;
  for (unsigned high = file->changes.count; low < high;) {
    unsigned middle = (low + high) / 2;
    if (file->changes.items[middle].spans[version].start <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Where an offset of the old text has gone, if it lies behind the first `count` changes.
static uint32_t shifted(const RevisedFile *file, unsigned count, uint32_t offset) {
  const Span *spans = count ? file->changes.items[count - 1].spans : NULL;
  if (!spans) return offset;
  return spans[AFTER].end + (offset > spans[BEFORE].end ? offset - spans[BEFORE].end : 0);
}

static const char *spliced(Arena *arena, const RevisedFile *file, const char *text, uint32_t length) {
  char *result = arena_alloc(arena, shifted(file, file->changes.count, length) + 1), *out = result;
  uint32_t done = 0;
  for (unsigned i = 0; i < file->changes.count; i++) {
    const Change *change = &file->changes.items[i];
    out = stpcpy(mempcpy(out, text + done, change->spans[BEFORE].start - done), change->text);
    done = change->spans[BEFORE].end;
  }
  memcpy(out, text + done, length - done);
  return result;
}

// Only its text and the cells' extents follow the changes, which is all that an analysis reads.
static const Notebook *revised_notebook(Arena *arena, const RevisedFile *file, const Notebook *old) {
  Notebook *notebook = arena_copy(arena, old, sizeof *old);
  notebook->text = spliced(arena, file, old->text, old->length);
  notebook->length = shifted(file, file->changes.count, old->length);
  notebook->cells.items = arena_copy(arena, old->cells.items, old->cells.count * sizeof(Cell));
  for (unsigned i = 0; i < notebook->cells.count; i++) {
    Span *span = &notebook->cells.items[i].span;
    if (span->start) span->start = shifted(file, count_until(file, BEFORE, span->start - 1), span->start);
    span->end = shifted(file, count_until(file, BEFORE, span->end), span->end);
  }
  return notebook;
}

static const Source *revised_source(Arena *arena, const RevisedFile *file) {
  const Source *old = file->sources[BEFORE];
  Source *source = arena_copy(arena, old, sizeof *old);
  source->text = spliced(arena, file, old->text, old->length);
  source->length = shifted(file, file->changes.count, old->length);
  if (old->notebook) source->notebook = revised_notebook(arena, file, old->notebook);
  return source;
}

Revision revision_new(Arena *arena, Fixes fixes) {
  VECTOR(OwnedEdit) edits = {0};
  for (unsigned i = 0; i < fixes.count; i++)
    for (unsigned j = 0; j < fixes.items[i]->edits.count; j++)
      PUSH(arena, edits, ((OwnedEdit){&fixes.items[i]->edits.items[j], i}));
  if (edits.count) qsort(edits.items, edits.count, sizeof(OwnedEdit), compare_edits);
  Revision revision = {.fixes = fixes};
  for (unsigned i = 0; i < edits.count; i++) {
    const Source *source = edits.items[i].edit->place.source;
    if (!i || strcmp(edits.items[i - 1].edit->place.source->path, source->path) != 0)
      PUSH(arena, revision.files, ((RevisedFile){.sources = {source}}));
    add_edit(arena, &revision.files.items[revision.files.count - 1], edits.items[i]);
  }
  for (unsigned i = 0; i < revision.files.count; i++)
    revision.files.items[i].sources[AFTER] = revised_source(arena, &revision.files.items[i]);
  return revision;
}

static int compare_path(const void *path, const void *file) {
  return strcmp(path, ((const RevisedFile *)file)->sources[BEFORE]->path);
}

const RevisedFile *revision_file(const Revision *revision, const Source *source) {
  if (!source || source->is_model || !revision->files.count) return NULL;
  return bsearch(source->path, revision->files.items, revision->files.count, sizeof(RevisedFile), compare_path);
}

static bool is_lines(const char *text) { return *text == '\n' || ends_with(text, "\n"); }

bool change_adds_lines(const Change *change) { return !*change->replaced && is_lines(change->text); }

// Text that is put in or cut at the edge of an expression changes it, but lines beside it do not.
static bool touches(const Change *change, Version version, Span span) {
  Span own = change->spans[version];
  if (own.start < span.end && span.start < own.end) return true;
  return own.start == own.end && (own.start == span.start || own.start == span.end) &&
         !is_lines(version == BEFORE ? change->text : change->replaced);
}

const Change *revision_change_at(const Revision *revision, Version version, Place place) {
  const RevisedFile *file = revision_file(revision, place.source);
  if (!file) return NULL;
  unsigned at = count_until(file, version, place.span.start);
  while (at && file->changes.items[at - 1].spans[version].end >= place.span.start) at--;
  for (; at < file->changes.count && file->changes.items[at].spans[version].start <= place.span.end; at++)
    if (touches(&file->changes.items[at], version, place.span)) return &file->changes.items[at];
  return NULL;
}

const Change *revision_change_near(const RevisedFile *file, Version version, uint32_t offset) {
  unsigned count = count_until(file, version, offset);
  return &file->changes.items[count ? count - 1 : 0];
}

uint64_t revision_position(const Revision *revision, Version version, Place place) {
  const RevisedFile *file = revision_file(revision, place.source);
  uint32_t offset = place.span.start;
  unsigned count = file ? count_until(file, version, offset) : 0;
  if (version == BEFORE && count) offset = shifted(file, count, offset);
  for (; count && offset <= file->changes.items[count - 1].spans[AFTER].end; count--)
    offset = file->changes.items[count - 1].spans[AFTER].start;
  uintptr_t identity = file ? (uintptr_t)file : (uintptr_t)place.source;
  return identity * 0x9E3779B97F4A7C15U + offset;
}
