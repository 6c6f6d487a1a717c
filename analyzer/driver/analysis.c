#include "driver/analysis_parts.h"

#include "base/pool.h"
#include "base/progress.h"
#include "driver/own_models.h"
#include "source/discover.h"
#include "source/notebook.h"
#include "source/path.h"

#include <stdlib.h>
#include <string.h>

Analysis *analysis_new(const Workspace *workspace) {
  Arena *arena = arena_new();
  Analysis *analysis = NEW(arena, Analysis);
  analysis->arena = arena;
  analysis->workspace = workspace;
  analysis->prefilter = prefilter_new("frameworks/triggers.txt");
  analysis->project = python_project_new(workspace->roots.items, workspace->roots.count);
  python_project_add_models(analysis->project, &workspace->settings.model_paths);
  python_project_add_installed(analysis->project, &workspace->installed, analysis->prefilter);
  own_models_add_triggers(arena, &workspace->settings, analysis->prefilter);
  analysis->survey = survey_new();
  analysis->options = (InterpretOptions){.program = python_project_program(analysis->project),
                                         .settings = &workspace->settings,
                                         .roots = workspace->roots,
                                         .worth_running = prefilter_matches,
                                         .filter_context = analysis->prefilter};
  if (workspace->launch_folder)
    analysis->options.launches = launches_new(workspace->launch_folder, workspace->excludes);
  return analysis;
}

void analysis_free(Analysis *analysis) {
  for (unsigned i = 0; i < analysis->outcomes.entries.count; i++)
    outcome_free(analysis->outcomes.entries.items[i].value);
  if (analysis->c_project) c_project_free(analysis->c_project);
  python_project_free(analysis->project);
  survey_free(analysis->survey);
  launches_free(analysis->options.launches);
  prefilter_free(analysis->prefilter);
  arena_free(analysis->arena);
}

const char *analysis_front_end_gap(Arena *arena, const Module *module) {
  uint32_t offset;
  const char *gap = module && !is_c_path(module->source->path) ? python_gap(module, &offset) : NULL;
  if (!gap) return NULL;
  Position position = source_position(module->source, offset);
  const char *error = arena_format(arena, "%s on line %u", gap, position.line);
  return position.cell ? arena_format(arena, "%s of cell %u", error, position.cell) : error;
}

Skipped analysis_skipped(Arena *arena, const SurveyFile *file, const char *reason, bool partly) {
  const char *written = file->notebook ? path_below(file->notebook->path, file->path) : "";
  if (!*written) return (Skipped){file->path, arena_format(arena, "%s", reason), partly};
  return (Skipped){file->notebook->path, arena_format(arena, "%s: %s", written, reason), .partly = true};
}

static void note_gap(Outcome *outcome, const SurveyFile *file, const char *reason) {
  if (reason) PUSH(outcome->arena, outcome->own_gaps, analysis_skipped(outcome->arena, file, reason, true));
}

const Module *analysis_entry_module(const Analysis *analysis, const Source *source, InterpretOptions *options) {
  *options = analysis->options;
  if (!is_c_path(source->path)) return python_project_entry(analysis->project, source);
  options->program = c_project_program(analysis->c_project);
  return c_project_entry(analysis->c_project, source);
}

// A file that only imports a named one is run for the sake of that one.
static bool is_needless(const Check *check, const SurveyFile *file, const Module *module) {
  return check->reach && file->origin == FILE_NEARBY && !is_c_path(file->path) && !reach_from(check->reach, module);
}

static void check_entry(void *context, unsigned number) {
  const Check *check = context;
  if (check->stop && atomic_load(check->stop)) return;
  const SurveyFile *file = check->entries.items[check->due.items[number]];
  Outcome *outcome = check->outcomes[check->due.items[number]] = outcome_new();
  InterpretOptions options;
  const Module *module = analysis_entry_module(check->analysis, file->source, &options);
  options.stop = check->stop;
  if (module && !is_needless(check, file, module))
    outcome_run(outcome, module, options,
                (Wanted){check->selection, check->stop, check->stop || check->what_if,
                         check->what_if ? check->what_if->ranks : 0});
  if (outcome->incomplete && check->stop && atomic_load(check->stop)) {
    outcome_free(outcome);
    check->outcomes[check->due.items[number]] = NULL;
    return;
  }
  progress_advance();
  if (file->origin == FILE_NEARBY && !check->stop) return;
  note_gap(outcome, file, analysis_front_end_gap(outcome->arena, module));
  note_gap(outcome, file, outcome->incomplete);
}

static bool is_checked_source(const void *analysis, const Source *source) {
  return source && survey_checks(((const Analysis *)analysis)->survey, source->path);
}

static bool leads_to_checked_source(const void *analysis, const Source *source) {
  const SurveyFile *file = source ? survey_file(((const Analysis *)analysis)->survey, source->path) : NULL;
  return (file && file->hosts_named) || is_checked_source(analysis, source);
}

static bool is_checked(const Analysis *analysis, Place place) { return is_checked_source(analysis, place.source); }

static bool is_wanted(const Analysis *analysis, const Finding *finding) {
  for (unsigned i = 0; i < finding->notes.count; i++)
    if (is_checked(analysis, finding->notes.items[i].place)) return true;
  return is_checked(analysis, finding->place);
}

static bool could_be_named(const Analysis *analysis, const Source *source) {
  return !source->is_model && !workspace_excludes(analysis->workspace, source_file(source));
}

typedef VECTOR(const Finding *) Acquittals;

// By the interned paths of their places.
static Map acquittals_of(const Check *check) {
  Arena *arena = check->report->arena;
  Map all = {0};
  for (unsigned i = 0; i < check->entries.count; i++) {
    const Findings *findings = &check->outcomes[i]->findings;
    for (unsigned j = 0; j < findings->acquittals.count; j++) {
      const Finding *acquittal = &findings->acquittals.items[j];
      if (!acquittal->place.source) continue;
      Name path = name_of(source_file(acquittal->place.source));
      Acquittals *own = map_get(&all, path);
      if (!own) map_put(arena, &all, path, own = NEW(arena, Acquittals));
      PUSH(arena, *own, acquittal);
    }
  }
  return all;
}

static bool is_acquitted(const Map *acquittals, const Finding *finding) {
  const Acquittals *own =
      finding->is_presumed ? map_get(acquittals, name_of(source_file(finding->place.source))) : NULL;
  for (unsigned i = 0; own && i < own->count; i++)
    if (own->items[i]->rule == finding->rule && !place_compare(own->items[i]->place, finding->place)) return true;
  return false;
}

static void gather_outcome(const Check *check, const Map *acquittals, const Outcome *outcome, bool is_own) {
  const Analysis *analysis = check->analysis;
  Report *report = check->report;
  for (unsigned i = 0; i < outcome->findings.list.count; i++) {
    Finding *finding = outcome->findings.list.items[i];
    if (!finding->place.source || is_acquitted(acquittals, finding) ||
        !selection_adjust(&analysis->workspace->settings, finding))
      continue;
    if (is_wanted(analysis, finding))
      PUSH(report->arena, report->findings, finding);
    else if (is_own && could_be_named(analysis, finding->place.source))
      PUSH(report->arena, report->elsewhere->findings, finding);
  }
  for (unsigned i = 0; i < outcome->training_places.count; i++)
    if (is_own || is_checked(analysis, outcome->training_places.items[i]))
      PUSH(report->arena, report->training_places, outcome->training_places.items[i]);
  for (unsigned i = 0; is_own && i < outcome->own_gaps.count; i++)
    PUSH(report->arena, report->skipped, outcome->own_gaps.items[i]);
  for (unsigned i = 0; i < outcome->other_gaps.count; i++)
    PUSH(report->arena, report->skipped, outcome->other_gaps.items[i]);
  for (unsigned i = 0; is_own && i < outcome->assumptions.count; i++)
    PUSH(report->arena, report->assumptions, outcome->assumptions.items[i]);
  for (unsigned i = 0; i < outcome->lost_calls.count; i++)
    PUSH(report->arena, report->lost_calls, outcome->lost_calls.items[i]);
}

// What a limit leaves out of an imported file is lost to the program as well.
static void gather_imported(const Analysis *analysis, const Outcome *outcome, Report *report) {
  for (unsigned i = 0; i < outcome->imported.entries.count; i++) {
    const Module *module = outcome->imported.entries.items[i].key;
    if (is_c_path(module->source->path) || !python_passes_a_limit(module)) continue;
    const SurveyFile *file = survey_file(analysis->survey, module->source->path);
    const char *gap = analysis_front_end_gap(report->arena, module);
    PUSH(report->arena, report->skipped,
         analysis_skipped(report->arena, file ? file : &(SurveyFile){.path = module->source->path}, gap, true));
  }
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
  Strings cut = survey_cut_short(analysis->survey);
  for (unsigned i = 0; i < cut.count; i++)
    PUSH(report->arena, report->skipped, ((Skipped){cut.items[i], WORKSPACE_SEARCH_CUT_SHORT, .partly = true}));
  for (unsigned i = 0; i < analysis->workspace->targets.count; i++) {
    const Target *target = &analysis->workspace->targets.items[i];
    if (target->kind == TARGET_MISSING)
      PUSH(report->arena, report->skipped, ((Skipped){.path = target->path, .reason = target->problem}));
  }
}

// Whether the file, or one that it includes or calls into, is one that findings are wanted for.
static bool reaches_checked_file(const Analysis *analysis, Sources reached) {
  for (unsigned i = 0; i < reached.count; i++)
    if (survey_checks(analysis->survey, reached.items[i]->path)) return true;
  return false;
}

void analysis_open_c_project(Analysis *analysis, SurveyFiles files, bool with_libraries) {
  analysis->c_project = c_project_new(analysis->options.program, &analysis->workspace->compile_commands);
  for (unsigned i = 0; i < files.count; i++)
    c_project_add(analysis->c_project, files.items[i]->source, files.items[i]->has_trigger);
  analysis->c_entries = c_project_entries(analysis->c_project, with_libraries);
}

static void add_c_entries(Check *check) {
  Analysis *analysis = check->analysis;
  Arena *arena = check->report->arena;
  SurveyFiles files = survey_c_files(analysis->survey);
  if (!files.count) return;
  // Beside Python that trains, C with no `main` is an extension: slow to parse, and no trainer.
  bool with_libraries = !check->entries.count;
  for (unsigned i = 0; i < files.count; i++) with_libraries |= files.items[i]->origin == FILE_NAMED;
  if (!analysis->c_project) analysis_open_c_project(analysis, files, with_libraries);
  for (unsigned i = 0; i < analysis->c_entries.count; i++) {
    const SurveyFile *file = survey_file(analysis->survey, analysis->c_entries.items[i]->path);
    if (reaches_checked_file(analysis, c_project_reached(analysis->c_project, arena, file->source)))
      PUSH(arena, check->entries, file);
  }
}

typedef struct {
  const Analysis *analysis;
  Report *report;
} Gathering;

static void gather_c_problem(void *context, const char *path, const char *reason, bool partly) {
  const Gathering *gathering = context;
  Report *report = gathering->report;
  Skipped skipped = analysis_skipped(report->arena, survey_file(gathering->analysis->survey, path), reason, partly);
  PUSH(report->arena, report->skipped, skipped);
  if (!skipped.partly && report->file_count && survey_checks(gathering->analysis->survey, path)) report->file_count--;
}

void analysis_add_c_problems(const Analysis *analysis, Report *report) {
  if (analysis->c_project) c_project_problems(analysis->c_project, gather_c_problem, &(Gathering){analysis, report});
}

// So that no core is left with a long job at the end. Even a short C file waits for libclang.
static int slowest_first(const void *a, const void *b) {
  const Source *left = (*(SurveyFile *const *)a)->source, *right = (*(SurveyFile *const *)b)->source;
  if (is_c_path(left->path) != is_c_path(right->path)) return is_c_path(left->path) ? -1 : 1;
  return left->length != right->length ? (left->length < right->length ? 1 : -1) : strcmp(left->path, right->path);
}

static void add_notebook_files(Analysis *analysis) {
  SurveyFiles files = survey_files(analysis->survey);
  for (unsigned i = 0; i < files.count; i++)
    if (files.items[i]->notebook && is_notebook_path(files.items[i]->path))
      python_project_overlay(analysis->project, files.items[i]->notebook);
}

static bool has_model(void *program, const char *package) {
  return ((Program *)program)->model(program, name_of(package));
}

SurveyFiles analysis_python_entries(const Analysis *analysis) {
  return survey_find_entries(analysis->survey, analysis->prefilter, (Models){has_model, analysis->options.program});
}

void check_find_entries(Check *check) {
  Analysis *analysis = check->analysis;
  check->entries = analysis_python_entries(analysis);
  add_notebook_files(analysis);
  add_c_entries(check);
  if (check->entries.count) qsort(check->entries.items, check->entries.count, sizeof(SurveyFile *), slowest_first);
}

bool check_run_due_entries(Check *check) {
  Analysis *analysis = check->analysis;
  check->outcomes = NEW_ARRAY(check->report->arena, Outcome *, check->entries.count);
  for (unsigned i = 0; i < check->entries.count; i++)
    if (!(check->outcomes[i] = map_get(&analysis->outcomes, check->entries.items[i]->path)))
      PUSH(check->report->arena, check->due, i);
  progress_begin("Checking", check->due.count);
  pool_run(check->due.count, INTERPRET_STACK_SIZE, check_entry, check);
  bool is_complete = true;
  for (unsigned i = 0; i < check->entries.count; i++) {
    map_put(analysis->arena, &analysis->outcomes, check->entries.items[i]->path, check->outcomes[i]);
    is_complete &= check->outcomes[i] != NULL;
  }
  return is_complete;
}

static void gather(const Check *check) {
  Report *report = check->report;
  report->elsewhere = NEW(report->arena, Report);
  *report->elsewhere = (Report){.arena = report->arena, .working_folder = report->working_folder};
  Map acquittals = acquittals_of(check);
  for (unsigned i = 0; i < check->entries.count; i++)
    gather_outcome(check, &acquittals, check->outcomes[i], check->entries.items[i]->origin != FILE_NEARBY);
  for (unsigned i = 0; i < check->entries.count; i++) gather_imported(check->analysis, check->outcomes[i], report);
  gather_files(check->analysis, check->report);
  check_add_programs(check);
}

static bool is_skipped(const Report *report, const Source *source) {
  for (unsigned i = 0; i < report->skipped.count; i++)
    if (strcmp(report->skipped.items[i].path, source_file(source)) == 0) return true;
  return false;
}

static void add_unused_ignores(const Check *check) {
  Report *report = check->report;
  Strings ran = {0};
  for (unsigned i = 0; i < check->selection.count; i++) PUSH(report->arena, ran, check->selection.items[i]->name);
  if (!strings_contain(&ran, unused_ignore.name)) return;
  Suppressions suppressions = {.arena = report->arena};
  for (unsigned i = 0; i < check->entries.count; i++)
    for (unsigned j = 0; j < check->outcomes[i]->findings.list.count; j++)
      if (check->outcomes[i]->findings.list.items[j]->place.source)
        suppressions_cover(&suppressions, check->outcomes[i]->findings.list.items[j]);
  Findings found = {.arena = report->arena, .rule = unused_ignore.name, .severity = unused_ignore.severity};
  SurveyFiles files = survey_files(check->analysis->survey);
  for (unsigned i = 0; i < files.count; i++) {
    const Source *source = files.items[i]->source;
    if (is_checked(check->analysis, (Place){.source = source}) && !is_skipped(report, source))
      check_ignores(&suppressions, source, &ran, &found);
  }
  for (unsigned i = 0; i < found.list.count; i++)
    if (selection_adjust(&check->analysis->workspace->settings, found.list.items[i]))
      PUSH(report->arena, report->findings, found.list.items[i]);
}

void check_report(const Check *check) {
  gather(check);
  if (!check->stop) analysis_add_c_problems(check->analysis, check->report); // else the outcomes hold them
  add_unused_ignores(check);
  report_settle(check->report);
}

// A named script's recipe owes nothing to the other scripts around it. Returns false if they have to run after all.
static bool explains_named_scripts(Check *check) {
  Check named = *check;
  named.entries = (SurveyFiles){0};
  for (unsigned i = 0; i < check->entries.count; i++)
    if (check->entries.items[i]->origin != FILE_NEARBY)
      PUSH(check->report->arena, named.entries, check->entries.items[i]);
  check_run_due_entries(&named);
  for (unsigned i = 0; i < named.entries.count; i++)
    if (named.entries.items[i]->origin == FILE_NAMED && !check_is_script(&named, i)) return false;
  *check = named;
  return true;
}

// Nor need those be read, where a script shows by itself that it trains.
static bool explains_alone(Check *check) {
  if (survey_has_c_files(check->analysis->survey)) return false;
  Check alone = *check;
  check_find_entries(&alone);
  bool suffices = explains_named_scripts(&alone);
  if (suffices)
    *check = alone;
  else
    survey_scan_again(check->analysis->survey);
  return suffices;
}

static void run_once(Check *check, const WorkspaceFlags *flags) {
  Analysis *analysis = check->analysis;
  const Source *input = workspace_survey_targets(analysis->workspace, flags, analysis->survey);
  if (input && !is_c_path(input->path)) python_project_overlay(analysis->project, input);
  if (check->what_if && explains_alone(check)) {
    check_report(check);
    return;
  }
  workspace_survey_nearby(analysis->workspace, flags, analysis->survey);
  check_find_entries(check);
  check->reach = reach_new(analysis->options.program, leads_to_checked_source, analysis);
  if (!check->what_if || !explains_named_scripts(check)) check_run_due_entries(check);
  reach_free(check->reach);
  check_report(check);
}

void analysis_check(Analysis *analysis, const WorkspaceFlags *flags, Selection selection, Report *report) {
  run_once(&(Check){.analysis = analysis, .report = report, .selection = selection}, flags);
}

SettingsMet analysis_explain(Analysis *analysis, const WorkspaceFlags *flags, const WhatIf *what_if, Report *report) {
  Check check = {.analysis = analysis, .report = report, .what_if = what_if};
  analysis->options.overrides = what_if->overrides;
  // A script that leaves its loop to an engine has nothing for a rule, but it has a recipe.
  static const char *const calls[] = {"TrainingArguments\\(", "trainer\\.(?:train|fit)\\(", "model\\.compile\\("};
  for (size_t i = 0; i < COUNT_OF(calls); i++) prefilter_add_pattern(analysis->prefilter, calls[i]);
  run_once(&check, flags);
  SettingsMet met = {0};
  for (unsigned i = 0; i < check.entries.count; i++) {
    const Outcome *outcome = check.outcomes[i];
    for (unsigned j = 0; j < outcome->overridden.entries.count; j++) {
      MapEntry entry = outcome->overridden.entries.items[j];
      const char *earlier = map_get(&met.overridden, entry.key);
      if (!earlier || *earlier) map_put(report->arena, &met.overridden, entry.key, entry.value);
    }
    for (unsigned j = 0; j < outcome->settings.count; j++) PUSH(report->arena, met.names, outcome->settings.items[j]);
  }
  return met;
}
