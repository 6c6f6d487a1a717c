#include "driver/rehearsal.h"

#include "base/pool.h"
#include "driver/analysis_parts.h"
#include "fix/compare_text.h"
#include "source/discover.h"

#include <string.h>

// What one entry point says of the fixes.
typedef struct {
  Arena *arena;
  Review *reviews;
} Result;

typedef struct {
  Program program; // the project's Python, with the revised modules in place of their originals
  Program *original;
  const Stage *stage;
  Arena *arena;
  FindingList findings;
  Revision revision;
  const Module **modules; // for each of the revision's files; NULL for one in C
  CProject *c_project;    // revised; NULL if no C is
  Selection rules;        // all, so that a fix cannot bring in a bug that the selection would hide
  Sources entries;
  Performance *ahead; // the two runs of the only entry point; or NULL
  Result *results;
} Rehearsal;

static const Module *revised(const Rehearsal *rehearsal, const Module *module) {
  const RevisedFile *file = module ? revision_file(&rehearsal->revision, module->source) : NULL;
  return file ? rehearsal->modules[file - rehearsal->revision.files.items] : module;
}

static const Module *import(Program *program, const Module *entry, const Module *importer, Name name, unsigned level) {
  const Rehearsal *rehearsal = (Rehearsal *)program;
  // The project knows an importer by its original, which it must not find as its own import.
  const RevisedFile *file = revision_file(&rehearsal->revision, importer->source);
  if (file) importer = python_project_entry(rehearsal->stage->analysis->project, file->sources[BEFORE]);
  return revised(rehearsal, rehearsal->original->import(rehearsal->original, entry, importer, name, level));
}

static const Module *submodule(Program *program, const Module *package, Name name) {
  const Rehearsal *rehearsal = (Rehearsal *)program;
  return revised(rehearsal, rehearsal->original->submodule(rehearsal->original, package, name));
}

static const Module *model(Program *program, Name name) {
  const Rehearsal *rehearsal = (Rehearsal *)program;
  return rehearsal->original->model(rehearsal->original, name);
}

static Leads search(Program *program, const Module *near, Query query) {
  const Rehearsal *rehearsal = (Rehearsal *)program;
  const RevisedFile *file = revision_file(&rehearsal->revision, near->source);
  if (file) near = python_project_entry(rehearsal->stage->analysis->project, file->sources[BEFORE]);
  Program *original = rehearsal->original;
  Leads leads = original->search ? original->search(original, near, query) : (Leads){0};
  for (unsigned i = 0; i < leads.count; i++) leads.items[i].module = revised(rehearsal, leads.items[i].module);
  return leads;
}

static const Module *installed(Program *program, Name name) {
  Program *original = ((Rehearsal *)program)->original;
  return original->installed ? original->installed(original, name) : NULL;
}

static DataFile data(Program *program, const char *path, DataFormat format) {
  Program *original = ((Rehearsal *)program)->original;
  return original->data ? original->data(original, path, format) : (DataFile){0};
}

static void add_entry(Arena *arena, Sources *entries, const Source *entry) {
  for (unsigned i = 0; i < entries->count; i++)
    if (strcmp(entries->items[i]->path, entry->path) == 0) return;
  PUSH(arena, *entries, entry);
}

static Sources c_entries_using(const Stage *stage, const Source *source) {
  const Analysis *analysis = stage->analysis;
  Sources entries = {0};
  for (unsigned i = 0; analysis->c_project && i < analysis->c_entries.count; i++) {
    Sources reached = c_project_reached(analysis->c_project, stage->arena, analysis->c_entries.items[i]);
    for (unsigned j = 0; j < reached.count; j++)
      if (strcmp(reached.items[j]->path, source->path) == 0)
        add_entry(stage->arena, &entries, analysis->c_entries.items[i]);
  }
  return entries;
}

static void index_users(Stage *stage) {
  const Map *outcomes = &stage->analysis->outcomes;
  for (unsigned i = 0; i < outcomes->entries.count; i++) {
    const Outcome *outcome = outcomes->entries.items[i].value;
    if (!outcome || !outcome->entry || is_c_path(outcome->entry->path)) continue;
    for (unsigned j = 0; j < outcome->used_files.entries.count; j++) {
      const void *path = outcome->used_files.entries.items[j].key;
      Sources *users = map_get(&stage->users, path);
      if (!users) map_put(stage->arena, &stage->users, path, users = NEW(stage->arena, Sources));
      PUSH(stage->arena, *users, outcome->entry);
    }
  }
}

static Sources python_entries_using(Stage *stage, const Source *source) {
  Analysis *analysis = stage->analysis;
  if (!stage->users.entries.count) index_users(stage);
  const Sources *users = map_get(&stage->users, name_of(source_file(source)));
  Sources entries = {0};
  for (unsigned i = 0; users && i < users->count; i++) PUSH(stage->arena, entries, users->items[i]);
  const SurveyFile *known = survey_file(analysis->survey, source->path);
  if (!known || (known->origin != FILE_NEARBY && prefilter_matches(analysis->prefilter, source->text, source->length)))
    return entries;
  // The check has left out the scripts that import this file, since it was not asked for or shows no training.
  FileOrigin origin = known->origin;
  SurveyFile *file = survey_add(analysis->survey, source->path, FILE_NAMED);
  file->wants_importers = true;
  SurveyFiles others = analysis_python_entries(analysis);
  file->origin = origin;
  file->wants_importers = false;
  for (unsigned i = 0; i < others.count; i++) {
    const Outcome *outcome = map_get(&analysis->outcomes, others.items[i]->path);
    if (!outcome || !outcome->entry) add_entry(stage->arena, &entries, others.items[i]->source);
  }
  return entries;
}

static Sources entries_using(Stage *stage, const Source *source) {
  Sources *entries = map_get(&stage->entries, name_of(source->path));
  if (entries) return *entries;
  map_put(stage->arena, &stage->entries, name_of(source->path), entries = NEW(stage->arena, Sources));
  return *entries = is_c_path(source->path) ? c_entries_using(stage, source) : python_entries_using(stage, source);
}

static bool is_changed_before(const void *revision, Place place) { return revision_change_at(revision, BEFORE, place); }
static bool is_changed_after(const void *revision, Place place) { return revision_change_at(revision, AFTER, place); }

// The trace stays NULL if the entry point cannot be read.
static void perform(Rehearsal *rehearsal, const Source *entry, Version version, Performance *performance) {
  InterpretOptions options;
  const Module *module = analysis_entry_module(rehearsal->stage->analysis, entry, &options);
  if (version == AFTER && is_c_path(entry->path)) {
    const RevisedFile *file = revision_file(&rehearsal->revision, entry);
    options.program = c_project_program(rehearsal->c_project);
    module = c_project_entry(rehearsal->c_project, file ? file->sources[AFTER] : entry);
  } else if (version == AFTER) {
    options.program = &rehearsal->program;
    module = revised(rehearsal, module);
  }
  performance->probe =
      (Probe){.watches = version == BEFORE ? is_changed_before : is_changed_after, .context = &rehearsal->revision};
  options.probe = &performance->probe;
  options.stop = rehearsal->stage->stop;
  if (module) performance->trace = interpret(module, &options);
}

static void perform_only_entry(void *context, unsigned version) {
  Rehearsal *rehearsal = context;
  perform(rehearsal, rehearsal->entries.items[0], (Version)version, &rehearsal->ahead[version]);
}

// Most fixes have one entry point, whose two runs would leave the other cores idle.
static void perform_ahead(Rehearsal *rehearsal) {
  if (rehearsal->entries.count != 1 || is_c_path(rehearsal->entries.items[0]->path)) return;
  rehearsal->ahead = NEW_ARRAY(rehearsal->arena, Performance, VERSION_COUNT);
  pool_run(VERSION_COUNT, INTERPRET_STACK_SIZE, perform_only_entry, rehearsal);
}

static void rehearse_entry(void *context, unsigned number) {
  Rehearsal *rehearsal = context;
  Result *result = &rehearsal->results[number];
  result->arena = arena_new();
  result->reviews = NEW_ARRAY(result->arena, Review, rehearsal->findings.count);
  Performance own[VERSION_COUNT] = {0}, *both = rehearsal->ahead ? rehearsal->ahead : own;
  for (Version version = BEFORE; version < VERSION_COUNT && !rehearsal->ahead; version++)
    perform(rehearsal, rehearsal->entries.items[number], version, &both[version]);
  // Importing a file is not yet reaching its edit.
  if (both[BEFORE].trace && both[AFTER].trace &&
      (both[BEFORE].probe.watched.count || both[AFTER].probe.watched.count)) {
    for (Version version = BEFORE; version < VERSION_COUNT; version++) {
      both[version].findings.arena = result->arena;
      outcome_apply_rules(both[version].trace, rehearsal->rules, &both[version].findings);
    }
    compare_performances(result->arena, &rehearsal->revision, rehearsal->findings.items, both, result->reviews);
  }
  for (Version version = BEFORE; version < VERSION_COUNT; version++)
    if (both[version].trace) trace_free(both[version].trace);
}

static void open_rehearsal(Rehearsal *rehearsal, Stage *stage) {
  Analysis *analysis = stage->analysis;
  Sources in_c = {0};
  Map taken = {0}; // a set of the entry points' paths
  rehearsal->modules = NEW_ARRAY(rehearsal->arena, const Module *, rehearsal->revision.files.count);
  for (unsigned i = 0; i < rehearsal->revision.files.count; i++) {
    const Source *const *sources = rehearsal->revision.files.items[i].sources;
    Sources entries = entries_using(stage, sources[BEFORE]);
    for (unsigned j = 0; j < entries.count; j++) {
      if (!map_get(&taken, name_of(entries.items[j]->path)))
        PUSH(rehearsal->arena, rehearsal->entries, entries.items[j]);
      map_put(rehearsal->arena, &taken, name_of(entries.items[j]->path), rehearsal);
    }
    if (is_c_path(sources[BEFORE]->path))
      PUSH(rehearsal->arena, in_c, sources[AFTER]);
    else
      rehearsal->modules[i] =
          python_module_revised(python_project_entry(analysis->project, sources[BEFORE]), sources[AFTER]);
  }
  if (in_c.count && analysis->c_project) rehearsal->c_project = c_project_revised(analysis->c_project, in_c);
  rehearsal->results = NEW_ARRAY(rehearsal->arena, Result, rehearsal->entries.count + 1);
}

static void close_rehearsal(Rehearsal *rehearsal) {
  for (unsigned i = 0; i < rehearsal->entries.count; i++) arena_free(rehearsal->results[i].arena);
  for (unsigned i = 0; i < rehearsal->revision.files.count; i++) python_module_free_revised(rehearsal->modules[i]);
  if (rehearsal->c_project) c_project_free(rehearsal->c_project);
}

typedef struct {
  Arena *arena;
  Map paths; // a set
} Problems;

static void note_c_problem(void *context, const char *path, const char *reason, bool partly) {
  (void)reason, (void)partly;
  Problems *problems = context;
  map_put(problems->arena, &problems->paths, name_of(path), problems);
}

static bool breaks_c(const Rehearsal *rehearsal) {
  if (!rehearsal->c_project) return false;
  Problems problems = {.arena = rehearsal->arena};
  c_project_problems(rehearsal->stage->analysis->c_project, note_c_problem, &problems);
  unsigned known = problems.paths.entries.count;
  c_project_problems(rehearsal->c_project, note_c_problem, &problems);
  return problems.paths.entries.count > known;
}

static void gather_reviews(const Rehearsal *rehearsal, Review *reviews) {
  bool is_broken = breaks_c(rehearsal);
  for (unsigned i = 0; i < rehearsal->findings.count; i++) {
    Objection gravest = {0};
    bool is_removed = false;
    for (unsigned j = 0; j < rehearsal->entries.count; j++) {
      const Review *review = &rehearsal->results[j].reviews[i];
      if (review->has_a_say) objection_raise(&gravest, review->objection.grade, review->objection.reason);
      is_removed |= review->removes_finding;
    }
    Objection *objection = &reviews[i].objection;
    if (is_broken) objection_raise(objection, GRADE_WRONG, "the edited file would not parse");
    if (gravest.grade == GRADE_WRONG || (gravest.grade && is_removed))
      objection_raise(objection, gravest.grade, arena_format(rehearsal->stage->arena, "%s", gravest.reason));
    // A finding about a comment is in no trace.
    if (!is_removed && rehearsal->findings.items[i]->rule != unused_ignore.name)
      objection_raise(objection, GRADE_WRONG, "the finding would remain");
  }
}

static bool is_any_wrong(const Review *reviews, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if (reviews[i].objection.grade == GRADE_WRONG) return true;
  return false;
}

Objection *rehearse(Stage *stage, FindingList findings, Fixes fixes) {
  Arena *arena = arena_new();
  Program *original = stage->analysis->options.program;
  Rehearsal rehearsal = {.program = {original->dialect, import, submodule, model, installed, data, search},
                         .original = original,
                         .stage = stage,
                         .arena = arena,
                         .findings = findings,
                         .revision = revision_new(arena, fixes),
                         .rules = selection_of_all(arena)};
  Review *reviews = NEW_ARRAY(arena, Review, fixes.count);
  compare_texts(arena, &rehearsal.revision, reviews);
  if (!is_any_wrong(reviews, fixes.count)) {
    open_rehearsal(&rehearsal, stage);
    perform_ahead(&rehearsal);
    pool_run(rehearsal.entries.count, INTERPRET_STACK_SIZE, rehearse_entry, &rehearsal);
    gather_reviews(&rehearsal, reviews);
    close_rehearsal(&rehearsal);
  }
  Objection *objections = NEW_ARRAY(stage->arena, Objection, fixes.count);
  for (unsigned i = 0; i < fixes.count; i++) objections[i] = reviews[i].objection;
  arena_free(arena);
  return stage->stop && atomic_load(stage->stop) ? NULL : objections;
}
