#include "cli/analysis.h"

#include "base/pool.h"
#include "base/progress.h"
#include "c/project.h"
#include "interp/interpret.h"
#include "python/project.h"
#include "report/terminal.h"
#include "source/discover.h"
#include "source/notebook.h"
#include "source/path.h"
#include "trace/summary.h"

#include <stdlib.h>
#include <string.h>

// What came of one entry point. Only its own job writes to it.
typedef struct {
  Arena *arena;
  Findings findings;
  VECTOR(Skipped) gaps;
  VECTOR(Place) training_places;
  VECTOR(Note) lost_calls;
  bool is_own; // the entry point is itself among the checked files
} Outcome;

struct Analysis {
  const Workspace *workspace;
  Prefilter *prefilter;
  PythonProject *project;
  CProject *c_project;
  InterpretOptions options, c_options;
  Survey *survey;
  Selection selection;
  SurveyFiles entries;
  Outcome *outcomes; // one for each entry
};

Analysis *analysis_new(const Workspace *workspace) {
  Analysis *analysis = NEW(workspace->arena, Analysis);
  analysis->workspace = workspace;
  analysis->prefilter = prefilter_new("frameworks/triggers.txt");
  analysis->project = python_project_new(workspace->roots.items, workspace->roots.count);
  analysis->survey = survey_new();
  analysis->options = (InterpretOptions){.program = python_project_program(analysis->project),
                                         .settings = &workspace->settings,
                                         .worth_running = prefilter_matches,
                                         .filter_context = analysis->prefilter};
  analysis->c_project = c_project_new(analysis->options.program, &workspace->compile_commands);
  analysis->c_options = analysis->options;
  analysis->c_options.program = c_project_program(analysis->c_project);
  return analysis;
}

void analysis_free(Analysis *analysis) {
  for (unsigned i = 0; i < analysis->entries.count; i++) arena_free(analysis->outcomes[i].arena);
  c_project_free(analysis->c_project);
  python_project_free(analysis->project);
  survey_free(analysis->survey);
  prefilter_free(analysis->prefilter);
}

// NULL where there is none.
static const char *syntax_error_of(Arena *arena, const Module *module) {
  uint32_t offset;
  if (!module || !python_syntax_error(module, &offset)) return NULL;
  Position position = source_position(module->source, offset);
  const char *error = arena_format(arena, "syntax error on line %u", position.line);
  return position.cell ? arena_format(arena, "%s of cell %u", error, position.cell) : error;
}

static void note_training_place(void *context, Place place) {
  Outcome *outcome = context;
  PUSH(outcome->arena, outcome->training_places, place);
}

static void note_lost_call(void *context, Place place, const char *reason) {
  Outcome *outcome = context;
  if (place.source) PUSH(outcome->arena, outcome->lost_calls, ((Note){place, reason}));
}

// A file that a notebook writes is listed as a part of that notebook.
static Skipped skipped_of(Arena *arena, const SurveyFile *file, const char *reason, bool partly) {
  const char *written = file->notebook ? path_below(file->notebook->path, file->path) : "";
  if (!*written) return (Skipped){file->path, arena_format(arena, "%s", reason), partly};
  return (Skipped){file->notebook->path, arena_format(arena, "%s: %s", written, reason), .partly = true};
}

static void note_gap(Outcome *outcome, const SurveyFile *file, const char *reason) {
  if (reason) PUSH(outcome->arena, outcome->gaps, skipped_of(outcome->arena, file, reason, true));
}

// Returns NULL for a C file that could not be read. Sets `*python` to the module of a Python file, and else to NULL.
static Trace *run_entry(const Analysis *analysis, const Source *source, const Module **python) {
  bool is_c = is_c_path(source->path);
  const Module *module =
      is_c ? c_project_entry(analysis->c_project, source) : python_project_entry(analysis->project, source);
  *python = is_c ? NULL : module;
  return module ? interpret(module, is_c ? &analysis->c_options : &analysis->options) : NULL;
}

static void check_entry(void *context, unsigned index) {
  const Analysis *analysis = context;
  const SurveyFile *file = analysis->entries.items[index];
  Outcome *outcome = &analysis->outcomes[index];
  outcome->arena = outcome->findings.arena = arena_new();

  const Module *module;
  Trace *trace = run_entry(analysis, file->source, &module);
  progress_advance();
  if (!trace) return;
  for (unsigned i = 0; i < analysis->selection.count; i++) {
    const Rule *rule = analysis->selection.items[i];
    outcome->findings.rule = rule->name;
    outcome->findings.severity = rule->severity;
    rule->check(trace, &outcome->findings);
  }
  trace_training_places(trace, note_training_place, outcome);
  trace_lost_calls(trace, note_lost_call, outcome);
  outcome->is_own = file->origin != FILE_NEARBY;
  if (outcome->is_own) {
    note_gap(outcome, file, syntax_error_of(outcome->arena, module));
    note_gap(outcome, file, trace_incomplete(trace));
  }
  trace_free(trace);
}

static bool is_checked(const Analysis *analysis, Place place) {
  return place.source && survey_checks(analysis->survey, place.source->path);
}

static bool is_wanted(const Analysis *analysis, const Finding *finding) {
  if (!finding->place.source) return false;
  for (unsigned i = 0; i < finding->notes.count; i++)
    if (is_checked(analysis, finding->notes.items[i].place)) return true;
  return is_checked(analysis, finding->place);
}

static void gather_outcome(const Analysis *analysis, const Outcome *outcome, Report *report) {
  for (unsigned i = 0; i < outcome->findings.list.count; i++) {
    Finding *finding = outcome->findings.list.items[i];
    if (is_wanted(analysis, finding) && selection_adjust(&analysis->workspace->settings, finding))
      PUSH(report->arena, report->findings, finding);
  }
  for (unsigned i = 0; i < outcome->training_places.count; i++)
    if (outcome->is_own || is_checked(analysis, outcome->training_places.items[i]))
      PUSH(report->arena, report->training_places, outcome->training_places.items[i]);
  for (unsigned i = 0; i < outcome->gaps.count; i++) PUSH(report->arena, report->skipped, outcome->gaps.items[i]);
  for (unsigned i = 0; i < outcome->lost_calls.count; i++)
    PUSH(report->arena, report->lost_calls, outcome->lost_calls.items[i]);
}

static void gather_files(const Analysis *analysis, Report *report) {
  SurveyFiles files = survey_files(analysis->survey);
  for (unsigned i = 0; i < files.count; i++) {
    const SurveyFile *file = files.items[i];
    if (!survey_checks(analysis->survey, file->path)) continue;
    if (file->problem)
      PUSH(report->arena, report->skipped, ((Skipped){.path = file->path, .reason = file->problem}));
    else if (!file->notebook || is_notebook_path(file->path))
      report->file_count++;
  }
  for (unsigned i = 0; i < analysis->workspace->targets.count; i++) {
    const Target *target = &analysis->workspace->targets.items[i];
    if (target->kind == TARGET_MISSING)
      PUSH(report->arena, report->skipped, ((Skipped){.path = target->path, .reason = target->problem}));
  }
}

// Whether the file, or one that it includes or calls into, is one that findings are wanted for.
static bool reaches_checked_file(const Analysis *analysis, const Source *source) {
  Sources reached = c_project_reached(analysis->c_project, analysis->workspace->arena, source);
  for (unsigned i = 0; i < reached.count; i++)
    if (survey_checks(analysis->survey, reached.items[i]->path)) return true;
  return false;
}

static void add_c_entries(Analysis *analysis) {
  SurveyFiles files = survey_c_files(analysis->survey);
  if (!files.count) return;
  for (unsigned i = 0; i < files.count; i++)
    c_project_add(analysis->c_project, files.items[i]->source, files.items[i]->has_trigger);
  // Beside Python that trains, C with no `main` is an extension: slow to parse, and no trainer.
  bool with_libraries = !analysis->entries.count;
  for (unsigned i = 0; i < files.count; i++) with_libraries |= files.items[i]->origin == FILE_NAMED;
  Sources entries = c_project_entries(analysis->c_project, with_libraries);
  for (unsigned i = 0; i < entries.count; i++) {
    const SurveyFile *file = survey_add(analysis->survey, entries.items[i]->path, FILE_NEARBY);
    if (reaches_checked_file(analysis, file->source)) PUSH(analysis->workspace->arena, analysis->entries, file);
  }
}

typedef struct {
  const Analysis *analysis;
  Report *report;
} Gathering;

static void gather_c_problem(void *context, const char *path, const char *reason, bool partly) {
  const Gathering *gathering = context;
  Report *report = gathering->report;
  Skipped skipped = skipped_of(report->arena, survey_file(gathering->analysis->survey, path), reason, partly);
  PUSH(report->arena, report->skipped, skipped);
  if (!skipped.partly && report->file_count && survey_checks(gathering->analysis->survey, path)) report->file_count--;
}

// So that no core is left with a long file at the end.
static int longest_first(const void *a, const void *b) {
  const Source *left = (*(SurveyFile *const *)a)->source, *right = (*(SurveyFile *const *)b)->source;
  return left->length != right->length ? (left->length < right->length ? 1 : -1) : strcmp(left->path, right->path);
}

static void add_notebook_files(Analysis *analysis) {
  SurveyFiles files = survey_files(analysis->survey);
  for (unsigned i = 0; i < files.count; i++)
    if (files.items[i]->notebook && is_notebook_path(files.items[i]->path))
      python_project_overlay(analysis->project, files.items[i]->notebook);
}

void analysis_check(Analysis *analysis, const WorkspaceFlags *flags, Selection selection, Report *report) {
  const Source *input = workspace_survey(analysis->workspace, flags, analysis->survey);
  if (input && !is_c_path(input->path)) python_project_overlay(analysis->project, input);
  analysis->selection = selection;
  analysis->entries = survey_find_entries(analysis->survey, analysis->prefilter);
  add_notebook_files(analysis);
  add_c_entries(analysis);
  if (analysis->entries.count)
    qsort(analysis->entries.items, analysis->entries.count, sizeof(SurveyFile *), longest_first);
  analysis->outcomes = NEW_ARRAY(analysis->workspace->arena, Outcome, analysis->entries.count);
  progress_begin("Checking", analysis->entries.count);
  pool_run(analysis->entries.count, INTERPRET_STACK_SIZE, check_entry, analysis);

  for (unsigned i = 0; i < analysis->entries.count; i++) gather_outcome(analysis, &analysis->outcomes[i], report);
  gather_files(analysis, report);
  c_project_problems(analysis->c_project, gather_c_problem, &(Gathering){analysis, report});
  report_settle(report);
}

typedef struct {
  const Analysis *analysis;
  const Source *source;
  Report *report;
  FILE *out;
} TraceJob;

static void write_place(void *report, FILE *out, Place place) {
  if (!place.source) return;
  const char *path = report_path(report, source_file(place.source));
  terminal_write(out, path, strlen(path));
  Position position = source_position(place.source, place.span.start);
  if (position.cell) fprintf(out, ":cell %u", position.cell);
  fprintf(out, ":%u", position.line);
}

static void trace_entry(void *context, unsigned index) {
  (void)index;
  const TraceJob *job = context;
  Report *report = job->report;
  const Module *module;
  Trace *trace = run_entry(job->analysis, job->source, &module);
  if (!trace) return;
  trace_print(trace, job->out, write_place, report);
  trace_free(trace);
  const char *error = syntax_error_of(report->arena, module);
  if (error) PUSH(report->arena, report->skipped, ((Skipped){job->source->path, error, .partly = true}));
}

static void add_c_surroundings(Analysis *analysis, const Source *source) {
  workspace_survey_around(analysis->workspace, source->path, analysis->survey);
  SurveyFile *own = survey_add(analysis->survey, source->path, FILE_NAMED);
  own->source = source;
  survey_find_entries(analysis->survey, analysis->prefilter);
  own->has_trigger = true;
  SurveyFiles files = survey_c_files(analysis->survey);
  for (unsigned i = 0; i < files.count; i++)
    c_project_add(analysis->c_project, files.items[i]->source, files.items[i]->has_trigger);
  c_project_entries(analysis->c_project, false);
}

void analysis_trace(Analysis *analysis, const Source *source, Report *report, FILE *out) {
  if (is_c_path(source->path))
    add_c_surroundings(analysis, source);
  else
    python_project_overlay(analysis->project, source);
  pool_run(1, INTERPRET_STACK_SIZE, trace_entry, &(TraceJob){analysis, source, report, out});
  c_project_problems(analysis->c_project, gather_c_problem, &(Gathering){analysis, report});
}
