#include "driver/survey.h"

#include "base/map.h"
#include "base/name.h"
#include "base/pool.h"
#include "base/progress.h"
#include "base/text.h"
#include "python/borrowers.h"
#include "python/code.h"
#include "python/role.h"
#include "source/discover.h"
#include "source/notebook.h"
#include "source/path.h"
#include "trace/convention.h"

#include <stdlib.h>
#include <string.h>

typedef enum { UNASKED, NO, YES } Answer;

typedef struct Record Record;
typedef VECTOR(Record *) Records;

struct Record {
  SurveyFile file;
  Arena *arena;         // holds the source or the problem; freed early where neither is needed
  const Source *held;   // of what is read only once: entry points, notebooks and their files
  Imports imports;      // both lists are from malloc
  FileNumbers hosts[2]; // of its registries, and of its bases; from malloc
  bool has_abstract_class;
  bool imports_by_setting; // a file of settings may name any module for it
  Records importers;
  bool is_scanned; // for its imports
  bool is_examined, matches, holds_tests;
  Answer has_main_test, acts_at_top_level;
  bool reaches_training, reaches_named; // through its imports, or by itself
};

struct Survey {
  Arena *arena;
  Arena *pass; // for what lasts until the next search for entry points
  Records records, notebooks;
  Records due; // for the jobs that are running
  SurveyFiles files;
  Map by_path;
  Strings cut_short;
  const Prefilter *prefilter;
  Prefilter *c_prefilter; // NULL where there is no C file
  Records c_records;
  const ImportIndex *index;
  bool examines_all; // and not only the files that are checked, or that import a named one
};

Survey *survey_new(void) {
  Arena *arena = arena_new();
  Survey *survey = NEW(arena, Survey);
  survey->arena = arena;
  return survey;
}

static void forget_imports(Record *record) {
  free(record->imports.files.items);
  free(record->imports.loans.items);
  record->imports = (Imports){0};
}

static void forget(Record *record) {
  arena_free(record->arena);
  forget_imports(record);
  free(record->hosts[false].items);
  free(record->hosts[true].items);
  *record = (Record){.file = {.path = record->file.path}};
}

void survey_free(Survey *survey) {
  for (unsigned i = 0; i < survey->records.count; i++) forget(survey->records.items[i]);
  if (survey->c_prefilter) prefilter_free(survey->c_prefilter);
  arena_free(survey->pass);
  arena_free(survey->arena);
}

SurveyFile *survey_add(Survey *survey, const char *path, FileOrigin origin) {
  Name name = name_of(path);
  Record *record = map_get(&survey->by_path, name);
  if (!record) {
    record = NEW(survey->arena, Record);
    record->file.path = name;
    if (is_c_path(name)) PUSH(survey->arena, survey->c_records, record);
    if (is_notebook_path(name)) PUSH(survey->arena, survey->notebooks, record);
    map_put(survey->arena, &survey->by_path, name, record);
    PUSH(survey->arena, survey->records, record);
    PUSH(survey->arena, survey->files, &record->file);
  }
  if (origin > record->file.origin) record->file.origin = origin;
  return &record->file;
}

void survey_cut_short_for(Survey *survey, const char *path) { PUSH(survey->arena, survey->cut_short, path); }

Strings survey_cut_short(const Survey *survey) { return survey->cut_short; }

bool survey_has_c_files(const Survey *survey) { return survey->c_records.count; }

SurveyFiles survey_files(const Survey *survey) { return survey->files; }

const SurveyFile *survey_file(const Survey *survey, const char *path) {
  const Record *record = map_get(&survey->by_path, name_of(path));
  return record ? &record->file : NULL;
}

bool survey_checks(const Survey *survey, const char *path) {
  const SurveyFile *file = survey_file(survey, path);
  return file && file->origin != FILE_NEARBY && !file->is_unit_test;
}

static bool load(Record *record) {
  SurveyFile *file = &record->file;
  if (record->held) file->source = record->held;
  if (!file->source && !file->problem) {
    record->arena = arena_new();
    file->source = code_read(record->arena, file->path, &file->problem);
  }
  return file->source;
}

// Holding every text would cost as much memory as the repository has bytes.
static void unload(Record *record) {
  record->file.source = NULL;
  if (record->held) return;
  arena_free(record->arena);
  record->arena = NULL;
}

void survey_name_only(Survey *survey, const char *path) {
  for (unsigned i = 0; i < survey->records.count; i++) survey->records.items[i]->file.origin = FILE_NEARBY;
  survey_add(survey, path, FILE_NAMED);
}

void survey_forget(Survey *survey, const char *path) {
  Record *record = map_get(&survey->by_path, name_of(path));
  if (!record) return;
  const Notebook *notebook = record->held && is_notebook_path(path) ? record->held->notebook : NULL;
  for (unsigned i = 0; notebook && i < notebook->files.count; i++) {
    Record *written = map_get(&survey->by_path, name_of(notebook->files.items[i]->path));
    forget(written);
    written->file.problem = "the notebook no longer writes it";
  }
  forget(record);
}

void survey_scan_again(Survey *survey) {
  for (unsigned i = 0; i < survey->records.count; i++) {
    Record *record = survey->records.items[i];
    forget_imports(record);
    record->is_scanned = record->is_examined = false;
  }
}

static void *kept_copy(const void *items, size_t size) {
  return size ? memcpy(checked_realloc(NULL, size), items, size) : NULL;
}

static bool holds(const Source *source, const char *word) {
  return text_find(source->text, source->length, word, strlen(word));
}

static void scan_imports(const Survey *survey, Record *record) {
  Arena *scratch = arena_new();
  Imports imports = import_index_scan(survey->index, scratch, record->file.source);
  imports.files.items = kept_copy(imports.files.items, imports.files.count * sizeof(unsigned));
  imports.loans.items = kept_copy(imports.loans.items, imports.loans.count * sizeof(Loan));
  record->imports = imports;
  record->is_scanned = true;
  const Source *source = record->file.source;
  record->imports_by_setting = holds(source, "instantiate(") && holds(source, "hydra");
  record->has_abstract_class = holds(source, "abstractmethod");
  arena_free(scratch);
}

// A program that reads a registry, or makes an instance of an abstract class, may run a file that it never imports.
static void scan_hosts(Record *record) {
  Arena *scratch = arena_new();
  for (int of_bases = 0; of_bases < 2; of_bases++) {
    FileNumbers hosts = imports_hosts(scratch, record->file.source, record->imports.loans, of_bases);
    hosts.items = kept_copy(hosts.items, hosts.count * sizeof(unsigned));
    free(record->hosts[of_bases].items);
    record->hosts[of_bases] = hosts;
  }
  arena_free(scratch);
}

static Records hosts_of(const Survey *survey, const Record *guest) {
  Records hosts = {0};
  for (int of_bases = 0; of_bases < 2; of_bases++) {
    for (unsigned i = 0; i < guest->hosts[of_bases].count; i++) {
      Record *host = survey->records.items[guest->hosts[of_bases].items[i]];
      if (host != guest && (!of_bases || host->has_abstract_class)) PUSH(survey->pass, hosts, host);
    }
  }
  return hosts;
}

// Tests count only for as long as they are named.
static bool is_unit_test(const Record *record) { return record->holds_tests && record->file.origin != FILE_NAMED; }

static bool always_runs(const Record *record) {
  return record->matches || record->file.origin == FILE_NAMED || is_notebook_path(record->file.path);
}

// Library modules make calls at the top level too, to register things.
static bool may_be_script(const Record *record) {
  return record->has_main_test != NO || (!record->importers.count && record->acts_at_top_level != NO);
}

static bool is_wanted(const Record *record) { return record->file.origin != FILE_NEARBY || record->reaches_named; }

// Makes `may_be_script` exact.
static void find_role(Record *record) {
  const Source *source = record->file.source;
  if (always_runs(record)) return;
  if (record->has_main_test == UNASKED) record->has_main_test = role_has_main_test(source) ? YES : NO;
  if (record->has_main_test == NO && record->acts_at_top_level == UNASKED && may_be_script(record))
    record->acts_at_top_level = role_acts_at_top_level(source) ? YES : NO;
}

static void examine_python(const Survey *survey, Record *record) {
  const Source *source = record->file.source;
  if (survey->examines_all || is_wanted(record)) {
    record->is_examined = true;
    record->holds_tests = !is_notebook_path(source->path) && role_is_unit_test(source);
    if (is_unit_test(record)) return;
    record->matches = prefilter_matches(survey->prefilter, source->text, source->length);
    if (record->reaches_named) find_role(record);
  }
  if (!record->is_scanned) scan_imports(survey, record);
  if (record->matches || record->file.origin == FILE_NAMED) scan_hosts(record);
}

static void examine(void *context, unsigned number) {
  const Survey *survey = context;
  Record *record = survey->due.items[number];
  SurveyFile *file = &record->file;
  progress_advance();
  if (!load(record)) return;
  if (is_c_path(file->path)) {
    record->is_examined = true;
    file->has_trigger = prefilter_matches(survey->c_prefilter, file->source->text, file->source->length);
    if (record->arena || record->held) unload(record);
  } else if (is_python_path(file->path) || file->notebook || !strchr(path_name(file->path), '.')) {
    examine_python(survey, record); // a script may have no extension
    if (!record->matches && file->origin != FILE_NAMED) unload(record);
  } else {
    file->problem = "not a Python, C, C++ or CUDA file";
    unload(record);
  }
}

static void keep_if_entry(void *context, unsigned number) {
  Record *record = ((const Survey *)context)->due.items[number];
  if (!load(record)) return;
  find_role(record);
  if (always_runs(record) || may_be_script(record))
    record->held = record->file.source;
  else
    unload(record);
}

static void link_importer(Survey *survey, Record *importer) {
  for (unsigned i = 0; i < importer->imports.files.count; i++) {
    Record *imported = survey->records.items[importer->imports.files.items[i]];
    if (imported != importer) PUSH(survey->pass, imported->importers, importer);
  }
}

static void spread_training(Survey *survey) {
  Records records = survey->records, pending = {0};
  for (unsigned i = 0; i < records.count; i++) records.items[i]->importers = (Records){0};
  for (unsigned i = 0; i < records.count; i++) {
    Record *record = records.items[i];
    record->file.is_unit_test = is_unit_test(record);
    if (!record->file.is_unit_test) link_importer(survey, record);
    record->reaches_training = (record->matches || record->file.wants_importers) && !record->file.is_unit_test;
    if (record->reaches_training) PUSH(survey->pass, pending, record);
  }
  for (unsigned i = 0, any = pending.count; any && i < records.count; i++) {
    Record *record = records.items[i];
    if (!record->imports_by_setting || record->reaches_training || record->file.is_unit_test) continue;
    record->reaches_training = true;
    PUSH(survey->pass, pending, record);
  }
  while (pending.count) {
    const Record *record = pending.items[--pending.count];
    Records importers = hosts_of(survey, record);
    for (unsigned i = 0; i < record->importers.count; i++) PUSH(survey->pass, importers, record->importers.items[i]);
    for (unsigned i = 0; i < importers.count; i++) {
      if (!importers.items[i]->reaches_training) PUSH(survey->pass, pending, importers.items[i]);
      importers.items[i]->reaches_training = true;
    }
  }
}

static void spread_named(Survey *survey) {
  Arena *scratch = arena_new();
  Records records = survey->records;
  Loans *loans = NEW_ARRAY(scratch, Loans, records.count);
  bool *uses = NEW_ARRAY(scratch, bool, records.count), has_named = false;
  for (unsigned i = 0; i < records.count; i++)
    has_named |= records.items[i]->file.origin == FILE_NAMED && is_python_path(records.items[i]->file.path);
  for (unsigned i = 0; i < records.count; i++)
    records.items[i]->file.hosts_named = has_named && records.items[i]->imports_by_setting;
  for (unsigned i = 0; i < records.count; i++) {
    Records hosts = records.items[i]->file.origin == FILE_NAMED ? hosts_of(survey, records.items[i]) : (Records){0};
    for (unsigned j = 0; j < hosts.count; j++) hosts.items[j]->file.hosts_named = true;
  }
  for (unsigned i = 0; i < records.count; i++) {
    if (!is_unit_test(records.items[i])) loans[i] = records.items[i]->imports.loans;
    uses[i] = records.items[i]->file.origin == FILE_NAMED || records.items[i]->file.hosts_named;
  }
  borrowers_mark(scratch, loans, uses, records.count);
  for (unsigned i = 0; i < records.count; i++) records.items[i]->reaches_named = uses[i];
  arena_free(scratch);
}

static void hold_notebook(void *context, unsigned number) {
  Record *record = ((const Survey *)context)->due.items[number];
  if (load(record)) record->held = record->file.notebook = record->file.source;
  progress_advance();
}

static void read_notebooks(Survey *survey) {
  survey->due = (Records){0};
  for (unsigned i = 0; i < survey->notebooks.count; i++)
    if (!survey->notebooks.items[i]->held) PUSH(survey->pass, survey->due, survey->notebooks.items[i]);
  progress_begin("Reading notebooks", survey->due.count);
  pool_run(survey->due.count, 0, hold_notebook, survey);
  for (unsigned i = 0; i < survey->notebooks.count; i++) {
    const Record *holder = survey->notebooks.items[i];
    for (unsigned j = 0; holder->held && j < holder->held->notebook->files.count; j++) {
      const Source *source = holder->held->notebook->files.items[j];
      Record *record = (Record *)survey_add(survey, source->path, holder->file.origin);
      record->held = source;
      record->file.problem = NULL;
      record->file.notebook = holder->held;
    }
  }
}

static bool is_new(const Record *record) {
  if (record->holds_tests) return record->file.origin == FILE_NAMED;
  return !record->is_examined && (!record->is_scanned || record->file.origin != FILE_NEARBY);
}

static bool is_wanted_unexamined(const Record *record) { return !record->is_examined && is_wanted(record); }
static bool is_unexamined(const Record *record) { return !record->is_examined; }

static Records readable_where(const Survey *survey, bool (*test)(const Record *record)) {
  Records found = {0};
  for (unsigned i = 0; i < survey->records.count; i++)
    if (!survey->records.items[i]->file.problem && test(survey->records.items[i]))
      PUSH(survey->pass, found, survey->records.items[i]);
  return found;
}

static void examine_each(Survey *survey, Records records) {
  survey->due = records;
  progress_begin("Reading files", records.count);
  pool_run(records.count, 0, examine, survey);
  spread_training(survey);
  spread_named(survey);
}

static bool has_training_name(const Record *record) {
  Conventions words = conventions_of(path_name(record->file.path));
  return words & NAMES_TRAINING_SCRIPT && !(words & NAMES_VALIDATION);
}

// Whether it may yet turn out to import training code.
static bool is_undecided(const Record *record) {
  return is_wanted(record) && !record->reaches_training && may_be_script(record) &&
         (record->file.origin != FILE_NAMED || has_training_name(record));
}

static void index_modules(Survey *survey, Models models) {
  const char **paths = NEW_ARRAY(survey->pass, const char *, survey->records.count);
  for (unsigned i = 0; i < survey->records.count; i++) paths[i] = survey->records.items[i]->file.path;
  survey->index = import_index_new(survey->pass, paths, survey->records.count, models);
}

// At first a nearby file is only scanned for its imports, since most of a project does not import a named file.
static void read_all(Survey *survey, Models models) {
  Records due = readable_where(survey, is_new);
  if (due.count) index_modules(survey, models);
  survey->examines_all = false;
  examine_each(survey, due);
  if ((due = readable_where(survey, is_wanted_unexamined)).count) examine_each(survey, due);
  survey->examines_all = readable_where(survey, is_undecided).count;
  if (survey->examines_all && (due = readable_where(survey, is_unexamined)).count) examine_each(survey, due);
}

SurveyFiles survey_find_entries(Survey *survey, const Prefilter *prefilter, Models models) {
  survey->prefilter = prefilter;
  arena_free(survey->pass);
  survey->pass = arena_new();
  read_notebooks(survey);
  if (survey->c_records.count && !survey->c_prefilter)
    survey->c_prefilter = prefilter_new("frameworks/_c/triggers.txt");
  read_all(survey, models);
  survey->due = (Records){0};
  for (unsigned i = 0; i < survey->records.count; i++) {
    Record *record = survey->records.items[i];
    if (record->file.problem) continue;
    bool is_c = is_c_path(record->file.path);
    record->file.is_named_for_training =
        (is_c ? record->file.has_trigger : record->reaches_training) && has_training_name(record);
    if (is_c) continue;
    bool may_train = record->file.origin == FILE_NAMED || record->reaches_training;
    if (is_wanted(record) && may_train && (always_runs(record) || may_be_script(record)))
      PUSH(survey->pass, survey->due, record);
    else
      unload(record);
  }
  pool_run(survey->due.count, 0, keep_if_entry, survey);

  SurveyFiles entries = {0};
  for (unsigned i = 0; i < survey->files.count; i++)
    if (survey->files.items[i]->source && !is_c_path(survey->files.items[i]->path))
      PUSH(survey->pass, entries, survey->files.items[i]);
  return entries;
}

static void load_c_file(void *context, unsigned number) { load(((const Survey *)context)->c_records.items[number]); }

SurveyFiles survey_c_files(Survey *survey) {
  bool has_trigger = false, is_checked = false;
  for (unsigned i = 0; i < survey->c_records.count; i++) {
    has_trigger |= survey->c_records.items[i]->file.has_trigger;
    is_checked |= survey->c_records.items[i]->file.origin != FILE_NEARBY;
  }
  SurveyFiles files = {0};
  if (!has_trigger || !is_checked) return files;
  pool_run(survey->c_records.count, 0, load_c_file, survey);
  for (unsigned i = 0; i < survey->c_records.count; i++)
    if (survey->c_records.items[i]->file.source) PUSH(survey->pass, files, &survey->c_records.items[i]->file);
  return files;
}
