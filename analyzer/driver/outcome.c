#include "driver/outcome.h"

#include "python/role.h"
#include "trace/hints.h"
#include "trace/trace.h"

#include <string.h>

Outcome *outcome_new(void) {
  Arena *arena = arena_new();
  Outcome *outcome = NEW(arena, Outcome);
  outcome->arena = outcome->findings.arena = arena;
  return outcome;
}

void outcome_free(Outcome *outcome) {
  if (outcome) arena_free(outcome->arena);
}

void outcome_note_use(Outcome *outcome, const Source *source) {
  if (source->path[0] == '/') map_put(outcome->arena, &outcome->used_files, name_of(source_file(source)), outcome);
}

bool outcome_uses(const Outcome *outcome, const char *path) { return map_get(&outcome->used_files, name_of(path)); }

// Stands between the interpreter and a front end, and notes each module that is handed over.
typedef struct {
  Program program;
  Program *inner;
  Outcome *outcome;
  bool for_editor;
} Witness;

static const Module *noted(const Witness *witness, const Module *module) {
  Outcome *outcome = witness->outcome;
  if (module) outcome_note_use(outcome, module->source);
  if (module && !witness->for_editor && !module->source->is_model && !module->source->is_installed)
    map_put(outcome->arena, &outcome->imported, module, outcome);
  return module;
}

static const Module *import(Program *program, const Module *entry, const Module *importer, Name name, unsigned level) {
  const Witness *witness = (Witness *)program;
  return noted(witness, witness->inner->import(witness->inner, entry, importer, name, level));
}

static const Module *submodule(Program *program, const Module *package, Name name) {
  const Witness *witness = (Witness *)program;
  return noted(witness, witness->inner->submodule(witness->inner, package, name));
}

static const Module *model(Program *program, Name name) {
  const Witness *witness = (Witness *)program;
  return noted(witness, witness->inner->model(witness->inner, name));
}

static const Module *installed(Program *program, Name name) {
  const Witness *witness = (Witness *)program;
  return noted(witness, witness->inner->installed ? witness->inner->installed(witness->inner, name) : NULL);
}

// A file that is missing counts as used too, since it may come.
static DataFile data(Program *program, const char *path, DataFormat format) {
  const Witness *witness = (Witness *)program;
  Outcome *outcome = witness->outcome;
  DataFile file = witness->inner->data ? witness->inner->data(witness->inner, path, format) : (DataFile){0};
  if (witness->for_editor) map_put(outcome->arena, &outcome->used_files, name_of(path), outcome);
  if (file.problem)
    PUSH(outcome->arena, outcome->other_gaps,
         ((Skipped){.path = name_of(path),
                    .reason = arena_format(outcome->arena, "its settings are unknown: %s", file.problem)}));
  return file;
}

static Leads search(Program *program, const Module *near, Query query) {
  const Witness *witness = (Witness *)program;
  Leads leads = witness->inner->search ? witness->inner->search(witness->inner, near, query) : (Leads){0};
  for (unsigned i = 0; i < leads.count; i++) noted(witness, leads.items[i].module);
  return leads;
}

static void note_training_place(void *context, Place place) {
  Outcome *outcome = context;
  PUSH(outcome->arena, outcome->training_places, place);
}

static void note_lost_call(void *context, Place place, const char *reason) {
  Outcome *outcome = context;
  if (place.source) PUSH(outcome->arena, outcome->lost_calls, ((Note){place, reason}));
}

static void note_hint(void *context, Place place, const char *text) {
  Outcome *outcome = context;
  for (unsigned i = 0; i < outcome->hints.count; i++)
    if (place_compare(outcome->hints.items[i].place, place) == 0 && strcmp(outcome->hints.items[i].message, text) == 0)
      return;
  Note hint = {place, arena_string(outcome->arena, text, strlen(text))};
  PUSH(outcome->arena, outcome->hints, hint);
}

static const char *assumption_text(Arena *arena, const Assumption *assumption) {
  if (*assumption->name == '<') return arena_format(arena, "the method belongs to a %s", assumption->meaning);
  return arena_format(arena, "`%s` is %s", assumption->name, assumption->meaning);
}

static const char *all_assumptions(const Outcome *outcome) {
  const char *all = "assuming that ";
  for (unsigned i = 0; i < outcome->assumptions.count; i++)
    all = arena_format(outcome->arena, "%s%s%s", all, i ? ", " : "", outcome->assumptions.items[i].message);
  return all;
}

// A guess from a name is never an error.
static void add_assumptions(Outcome *outcome, const Trace *trace) {
  Strings said = {0};
  for (unsigned i = 0; i < trace->given.assumptions.count; i++) {
    const Assumption *assumption = &trace->given.assumptions.items[i];
    const char *text = assumption_text(outcome->arena, assumption);
    if (strings_contain(&said, text)) continue;
    PUSH(outcome->arena, said, text);
    PUSH(outcome->arena, outcome->assumptions, ((Note){assumption->place, text}));
  }
  for (unsigned i = 0; said.count && i < outcome->findings.list.count; i++) {
    Finding *finding = outcome->findings.list.items[i];
    if (finding->severity == SEVERITY_ERROR) finding->severity = SEVERITY_WARNING;
    PUSH(outcome->arena, finding->notes, ((Note){outcome->assumptions.items[0].place, all_assumptions(outcome)}));
  }
}

void outcome_apply_rules(Trace *trace, Selection selection, Findings *findings) {
  for (unsigned i = 0; i < selection.count; i++) {
    const Rule *rule = selection.items[i];
    findings->rule = rule->name;
    findings->severity = rule->severity;
    unsigned earlier = findings->list.count;
    if (rule->check) rule->check(trace, findings);
    if (!trace_confirm(trace)) findings->list.count = earlier;
  }
  findings_leave_packages(findings);
  // A test may well build a wrong step to compare with.
  for (unsigned i = 0; i < findings->list.count; i++) {
    Finding *finding = findings->list.items[i];
    if (finding->place.source && role_is_test_script(finding->place.source)) finding->severity = SEVERITY_ADVICE;
  }
}

static Recipe *recipe_of_another_run(Outcome *outcome, const Module *entry, const InterpretOptions *options,
                                     int ranks) {
  Trace *trace = interpret(entry, options);
  Coverage coverage = trace_coverage(trace, entry->source, trace->arena);
  Recipe *recipe = trace_recipe(trace, &coverage, ranks, outcome->arena);
  trace_free(trace);
  return recipe;
}

static Recipe *recipe_of(Outcome *outcome, Trace *trace, const Module *entry, InterpretOptions options, Wanted wanted) {
  // The editor's run is that of `check`, to which a launch's arguments mean nothing.
  bool lacks_arguments = !options.follows_launch && trace_launch(trace).arguments.count;
  options.follows_launch = true;
  return lacks_arguments ? recipe_of_another_run(outcome, entry, &options, wanted.ranks)
                         : trace_recipe(trace, &outcome->coverage, wanted.ranks, outcome->arena);
}

// A large trainer's alternatives blur each other, and one launch has few. But its defaults may keep it from training.
static Trace *trace_for(const Module *entry, InterpretOptions options) {
  options.takes_defaults = options.follows_launch;
  Trace *trace = interpret(entry, &options);
  Events backwards = trace->of_kind[EVENT_BACKWARD];
  if (!trace->given.has_taken_defaults || (backwards.count && !backwards.items[0]->run)) return trace;
  trace_free(trace);
  options.takes_defaults = false;
  return interpret(entry, &options);
}

static void add_recipe(Outcome *outcome, const Trace *trace, Recipe *recipe) {
  if (outcome->assumptions.count) PUSH(outcome->arena, recipe->notes, all_assumptions(outcome));
  outcome->recipe = recipe;
  const Given *given = &trace->given;
  for (unsigned i = 0; i < given->overridden.entries.count; i++)
    map_put(outcome->arena, &outcome->overridden, given->overridden.entries.items[i].key,
            given->overridden.entries.items[i].value);
  for (unsigned i = 0; i < given->settings.entries.count; i++)
    PUSH(outcome->arena, outcome->settings, given->settings.entries.items[i].key);
}

void outcome_run(Outcome *outcome, const Module *entry, InterpretOptions options, Wanted wanted) {
  Witness witness = {{options.program->dialect, import, submodule, model, installed, data, search},
                     options.program,
                     outcome,
                     wanted.for_editor};
  options.program = &witness.program;
  options.follows_launch = wanted.has_recipe && !wanted.for_editor;
  Trace *trace = trace_for(entry, options);
  outcome_apply_rules(trace, wanted.selection, &outcome->findings);
  add_assumptions(outcome, trace);
  outcome->entry = entry->source;
  outcome_note_use(outcome, entry->source);
  outcome->coverage = trace_coverage(trace, entry->source, outcome->arena);
  // Its questions too may spend the guards' budget.
  const char *incomplete = trace_incomplete(trace);
  if (!trace_confirm(trace) && incomplete != trace_incomplete(trace))
    outcome->coverage = trace_coverage(trace, entry->source, outcome->arena);
  trace_training_places(trace, note_training_place, outcome);
  trace_lost_calls(trace, note_lost_call, outcome);
  if (wanted.for_editor) trace_hints(trace, note_hint, outcome);
  outcome->incomplete = trace_incomplete(trace);
  if (wanted.has_recipe) add_recipe(outcome, trace, recipe_of(outcome, trace, entry, options, wanted));
  trace_free(trace);
}
