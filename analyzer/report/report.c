#include "report/report.h"

#include "report/fingerprint.h"
#include "report/json_text.h"
#include "report/suppress.h"
#include "source/path.h"

#include <stdlib.h>
#include <string.h>

typedef int (*Compare)(const void *a, const void *b);

static int compare_texts(const char *a, const char *b) { return strcmp(a ? a : "", b ? b : ""); }
static int compare_places(const void *a, const void *b) { return place_compare(*(const Place *)a, *(const Place *)b); }

static int compare_notes(const void *a, const void *b) {
  const Note *left = a, *right = b;
  int order = place_compare(left->place, right->place);
  return order ? order : strcmp(left->message, right->message);
}

static int compare_skipped(const void *a, const void *b) {
  const Skipped *left = a, *right = b;
  int order = strcmp(left->path, right->path);
  return order ? order : strcmp(left->reason, right->reason);
}

static int compare_programs(const void *a, const void *b) {
  return strcmp(((const TrainingProgram *)a)->source->path, ((const TrainingProgram *)b)->source->path);
}

static int compare_place_and_rule(const void *a, const void *b) {
  const Finding *left = *(const Finding *const *)a, *right = *(const Finding *const *)b;
  int order = place_compare(left->place, right->place);
  return order ? order : strcmp(left->rule, right->rule);
}

// A total order, in which the duplicate that is worth keeping comes first.
static int compare_findings(const void *a, const void *b) {
  const Finding *left = *(const Finding *const *)a, *right = *(const Finding *const *)b;
  int order = compare_place_and_rule(a, b);
  if (!order) order = (int)right->severity - (int)left->severity;
  if (!order) order = (right->fix != NULL) - (left->fix != NULL);
  if (!order) order = (int)right->notes.count - (int)left->notes.count;
  if (!order) order = strcmp(left->message, right->message);
  if (!order) order = compare_texts(left->label, right->label);
  if (!order) order = compare_texts(left->help, right->help);
  for (unsigned i = 0; !order && i < left->notes.count; i++)
    order = compare_notes(&left->notes.items[i], &right->notes.items[i]);
  if (!order && left->fix) order = place_compare(left->fix->edits.items[0].place, right->fix->edits.items[0].place);
  if (!order && left->fix) order = strcmp(left->fix->edits.items[0].text, right->fix->edits.items[0].text);
  return order;
}

// Sorts by `order`, and keeps the first of each run that `identity` finds equal.
static void sort_unique(void *items, unsigned *count, size_t size, Compare order, Compare identity) {
  if (!*count) return;
  qsort(items, *count, size, order);
  char *bytes = items;
  unsigned kept = 1;
  for (unsigned i = 1; i < *count; i++)
    if (identity(bytes + (kept - 1) * size, bytes + i * size) != 0)
      memmove(bytes + kept++ * size, bytes + i * size, size);
  *count = kept;
}

static void add_fingerprints(Report *report) {
  Map seen = {0};
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    const char *path = well_formed(report->arena, report_path(report, source_file(finding->place.source)));
    map_put(report->arena, &report->fingerprints, finding, (void *)fingerprint_of(report->arena, &seen, finding, path));
  }
}

void report_settle(Report *report) {
  Suppressions suppressions = {.arena = report->arena};
  unsigned kept = 0;
  for (unsigned i = 0; i < report->findings.count; i++)
    if (!suppressions_cover(&suppressions, report->findings.items[i]))
      report->findings.items[kept++] = report->findings.items[i];
  report->findings.count = kept;

  sort_unique(report->findings.items, &report->findings.count, sizeof(const Finding *), compare_findings,
              compare_place_and_rule);
  sort_unique(report->skipped.items, &report->skipped.count, sizeof(Skipped), compare_skipped, compare_skipped);
  sort_unique(report->training_places.items, &report->training_places.count, sizeof(Place), compare_places,
              compare_places);
  sort_unique(report->lost_calls.items, &report->lost_calls.count, sizeof(Note), compare_notes, compare_notes);
  sort_unique(report->assumptions.items, &report->assumptions.count, sizeof(Note), compare_notes, compare_notes);
  sort_unique(report->programs.items, &report->programs.count, sizeof(TrainingProgram), compare_programs,
              compare_programs);
  add_fingerprints(report);
  if (report->elsewhere) report_settle(report->elsewhere);
}

const char *report_fingerprint(const Report *report, const Finding *finding) {
  return map_get(&report->fingerprints, finding);
}

bool report_fails_on(const Report *report, const Finding *finding) {
  return finding->severity >= (report->fails_only_on_errors ? SEVERITY_ERROR : SEVERITY_WARNING);
}

bool program_fails(const TrainingProgram *program) { return program->must_be_whole && !program->coverage.is_whole; }

Elsewheres report_elsewhere(const Report *report) {
  Elsewheres files = {0};
  for (unsigned i = 0; report->elsewhere && i < report->elsewhere->findings.count; i++) {
    const char *path = source_file(report->elsewhere->findings.items[i]->place.source);
    if (!files.count || strcmp(files.items[files.count - 1].path, path) != 0)
      PUSH(report->arena, files, ((Elsewhere){.path = path}));
    files.items[files.count - 1].count++;
  }
  return files;
}

unsigned report_count(const Report *report, Severity severity) {
  unsigned count = 0;
  for (unsigned i = 0; i < report->findings.count; i++) count += report->findings.items[i]->severity == severity;
  return count;
}

const char *report_path(const Report *report, const char *path) {
  return path[0] == '/' ? path_relative(report->arena, report->working_folder, path) : path;
}

const char *report_place(const Report *report, Place place) {
  return arena_format(report->arena, "%s:%s", report_path(report, source_file(place.source)),
                      position_text(report->arena, source_position(place.source, place.span.start)));
}

const char *report_line(const Report *report, Place place) {
  Position position = source_position(place.source, place.span.start);
  const char *path = report_path(report, source_file(place.source));
  return position.cell ? arena_format(report->arena, "%s:cell %u:%u", path, position.cell, position.line)
                       : arena_format(report->arena, "%s:%u", path, position.line);
}

const char *skipped_text(const Report *report, const Skipped *skipped) {
  return arena_format(report->arena, "%s checked: %s", skipped->partly ? "partly" : "not", skipped->reason);
}
