// An analysis that is kept between edits.
#include "driver/analysis_parts.h"
#include "report/formats.h"
#include "source/discover.h"
#include "source/notebook.h"

#include <string.h>

static void drop_outcome(Analysis *analysis, Name path) {
  outcome_free(map_get(&analysis->outcomes, path));
  map_put(analysis->arena, &analysis->outcomes, path, NULL);
}

void analysis_include(Analysis *analysis, const char *path) {
  survey_add(analysis->survey, path, FILE_NEARBY);
  if (ends_with(path, ".py")) python_project_expect(analysis->project, path);
}

void analysis_forget(Analysis *analysis, const char *path) {
  // Whoever failed to import the file does not count it as used.
  bool was_unreadable = python_project_forget(analysis->project, path);
  for (unsigned i = 0; i < analysis->outcomes.entries.count; i++) {
    MapEntry entry = analysis->outcomes.entries.items[i];
    if (entry.value && (was_unreadable || outcome_uses(entry.value, path))) drop_outcome(analysis, entry.key);
  }
  if (analysis->c_project && (is_c_path(path) || is_notebook_path(path))) {
    c_project_free(analysis->c_project);
    analysis->c_project = NULL;
  }
  survey_forget(analysis->survey, path);
}

// An edit elsewhere may have given a C program one more file to call into.
static void drop_if_outgrown(const Check *check, const SurveyFile *file) {
  const Outcome *outcome = map_get(&check->analysis->outcomes, file->path);
  if (!outcome || !is_c_path(file->path)) return;
  Sources reached = c_project_reached(check->analysis->c_project, check->report->arena, file->source);
  unsigned known = 0;
  while (known < reached.count && outcome_uses(outcome, source_file(reached.items[known]))) known++;
  if (known < reached.count) drop_outcome(check->analysis, file->path);
}

typedef struct {
  const Survey *survey;
  Outcome *outcome;
} Keeping;

static void keep_c_problem(void *context, const char *path, const char *reason, bool partly) {
  const Keeping *keeping = context;
  Outcome *outcome = keeping->outcome;
  const SurveyFile *file = survey_file(keeping->survey, path);
  if (outcome_uses(outcome, source_file(file->source)))
    PUSH(outcome->arena, outcome->other_gaps, analysis_skipped(outcome->arena, file, reason, partly));
}

// Makes a new outcome independent of the C project, which it will outlive.
static void prepare_to_keep(const Check *check, const SurveyFile *file, Outcome *outcome) {
  outcome_note_use(outcome, file->source);
  if (!is_c_path(file->path)) return;
  Sources reached = c_project_reached(check->analysis->c_project, check->report->arena, file->source);
  for (unsigned i = 0; i < reached.count; i++) outcome_note_use(outcome, reached.items[i]);
  c_project_problems(check->analysis->c_project, keep_c_problem, &(Keeping){check->analysis->survey, outcome});
}

// One hint, at the place where sight was lost, or else on the first line.
static void add_coverage_hint(Checked *checked, const char *path) {
  const Report *report = &checked->report;
  for (unsigned i = 0; i < report->programs.count; i++) {
    const TrainingProgram *program = &report->programs.items[i];
    const Loss *loss = program_main_loss(program);
    if (!loss || !program->source->length || strcmp(source_file(program->source), path) != 0) continue;
    Place place = loss->place.source == program->source ? loss->place : (Place){.source = program->source};
    PUSH(report->arena, checked->hints,
         ((Note){place, arena_format(report->arena, "ranklint %s", program_text(report, program))}));
    return;
  }
}

bool analysis_check_again(Analysis *analysis, const char *path, const atomic_bool *stop, Checked *checked,
                          void (*visit)(void *context, const char *path), void *context) {
  Report *report = &checked->report;
  Check check = {.analysis = analysis, .report = report, .selection = selection_of_all(report->arena), .stop = stop};
  survey_name_only(analysis->survey, path);
  check_find_entries(&check);
  for (unsigned i = 0; i < check.entries.count; i++) drop_if_outgrown(&check, check.entries.items[i]);
  bool is_complete = check_run_due_entries(&check);
  for (unsigned i = 0; i < check.due.count; i++) {
    Outcome *outcome = check.outcomes[check.due.items[i]];
    if (!outcome) continue;
    prepare_to_keep(&check, check.entries.items[check.due.items[i]], outcome);
    for (unsigned j = 0; j < outcome->used_files.entries.count; j++)
      visit(context, outcome->used_files.entries.items[j].key);
  }
  if (!is_complete) return false;
  check_report(&check);
  for (unsigned i = 0; i < check.entries.count; i++)
    for (unsigned j = 0; j < check.outcomes[i]->hints.count; j++)
      PUSH(report->arena, checked->hints, check.outcomes[i]->hints.items[j]);
  add_coverage_hint(checked, path);
  return true;
}
