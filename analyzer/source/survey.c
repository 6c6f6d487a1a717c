#include "source/survey.h"

#include "base/map.h"
#include "base/name.h"
#include "base/pool.h"
#include "base/progress.h"
#include "base/text.h"
#include "source/discover.h"
#include "source/imports.h"
#include "source/notebook.h"
#include "source/path.h"
#include "source/role.h"

#include <stdlib.h>
#include <string.h>

// What spreads from a file to those that import it.
typedef enum { REACHES_TRAINING, REACHES_NAMED, REACH_COUNT } Reach;

typedef struct Record Record;
typedef VECTOR(Record *) Records;

struct Record {
  SurveyFile file;
  Arena *arena;       // holds the source or the problem; freed early where neither is needed
  const Source *held; // of what is read only once: entry points, notebooks and their files
  unsigned *imports, import_count;
  Records importers;
  bool is_examined, matches, holds_tests;
  bool has_role, has_main_test, acts_at_top_level;
  bool reaches[REACH_COUNT];
};

struct Survey {
  Arena *arena;
  Arena *pass; // for what lasts until the next search for entry points
  Records records, notebooks;
  Records due; // for the jobs that are running
  SurveyFiles files;
  Map by_path;
  const Prefilter *prefilter;
  Prefilter *c_prefilter; // NULL where there is no C file
  Records c_records;
  const ImportIndex *index;
  Strings sought; // while there are any, a nearby Python file that holds none of these is left unexamined
  bool is_kept;   // it will be asked about other named files
};

Survey *survey_new(void) {
  Arena *arena = arena_new();
  Survey *survey = NEW(arena, Survey);
  survey->arena = arena;
  return survey;
}

void survey_free(Survey *survey) {
  for (unsigned i = 0; i < survey->records.count; i++) {
    arena_free(survey->records.items[i]->arena);
    free(survey->records.items[i]->imports);
  }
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
    file->source = source_read(record->arena, file->path, &file->problem);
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
  survey->is_kept = true;
  for (unsigned i = 0; i < survey->records.count; i++) survey->records.items[i]->file.origin = FILE_NEARBY;
  survey_add(survey, path, FILE_NAMED);
}

static void forget(Record *record) {
  arena_free(record->arena);
  free(record->imports);
  *record = (Record){.file = {.path = record->file.path}};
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

static void scan_imports(const Survey *survey, Record *record) {
  Arena *scratch = arena_new();
  FileNumbers imports = import_index_scan(survey->index, scratch, record->file.source);
  size_t size = imports.count * sizeof(unsigned);
  if (size) record->imports = memcpy(checked_realloc(record->imports, size), imports.items, size);
  record->import_count = imports.count;
  arena_free(scratch);
}

static bool can_wait(const Survey *survey, const SurveyFile *file) {
  if (!survey->sought.count || file->origin != FILE_NEARBY || is_c_path(file->path)) return false;
  for (unsigned i = 0; i < survey->sought.count; i++)
    if (strstr(file->source->text, survey->sought.items[i])) return false;
  return true;
}

static void examine(void *context, unsigned number) {
  const Survey *survey = context;
  Record *record = survey->due.items[number];
  SurveyFile *file = &record->file;
  progress_advance();
  if (!load(record)) return;
  if (can_wait(survey, file)) {
    unload(record);
    return;
  }
  record->is_examined = true;
  if (is_c_path(file->path)) {
    file->has_trigger = prefilter_matches(survey->c_prefilter, file->source->text, file->source->length);
    if (record->arena || record->held) unload(record);
    return;
  }
  if (!is_python_path(file->path) && !file->notebook &&
      strchr(path_name(file->path), '.')) { // a script may have no extension
    file->problem = "not a Python, C, C++ or CUDA file";
    unload(record);
    return;
  }
  record->holds_tests = !is_notebook_path(file->path) && role_is_unit_test(file->source);
  record->matches = false;
  record->import_count = 0;
  if (!record->holds_tests || file->origin == FILE_NAMED) {
    record->is_examined = !record->holds_tests; // tests count only for as long as they are named
    record->matches = prefilter_matches(survey->prefilter, file->source->text, file->source->length);
    scan_imports(survey, record);
  }
  if (!record->matches && file->origin != FILE_NAMED) unload(record);
}

// Library modules make calls at the top level too, to register things.
static bool is_script(const Record *record) {
  return record->has_main_test || (!record->importers.count && record->acts_at_top_level);
}

static bool always_runs(const Record *record) {
  return record->matches || record->file.origin == FILE_NAMED || is_notebook_path(record->file.path);
}

static void keep_if_entry(void *context, unsigned number) {
  Record *record = ((const Survey *)context)->due.items[number];
  if (!load(record)) return;
  const Source *source = record->file.source;
  if (!always_runs(record) && !record->has_role) {
    record->has_role = true;
    record->has_main_test = role_has_main_test(source);
    record->acts_at_top_level = !record->has_main_test && role_acts_at_top_level(source);
  }
  if (always_runs(record) || is_script(record))
    record->held = source;
  else
    unload(record);
}

static void link_importers(Survey *survey) {
  for (unsigned i = 0; i < survey->records.count; i++) {
    Record *importer = survey->records.items[i];
    for (unsigned j = 0; j < importer->import_count; j++)
      if (importer->imports[j] != i)
        PUSH(survey->pass, survey->records.items[importer->imports[j]]->importers, importer);
  }
}

static void spread(Survey *survey, Record *start, Reach reach) {
  if (start->reaches[reach]) return;
  start->reaches[reach] = true;
  Records pending = {0};
  PUSH(survey->pass, pending, start);
  while (pending.count) {
    Records importers = pending.items[--pending.count]->importers;
    for (unsigned i = 0; i < importers.count; i++) {
      if (importers.items[i]->reaches[reach]) continue;
      importers.items[i]->reaches[reach] = true;
      PUSH(survey->pass, pending, importers.items[i]);
    }
  }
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

// Whoever imports a file spells out its module's last name, unless that is a package's.
static Strings names_of_named_modules(Survey *survey) {
  enum { MOST_NAMES = 4 };
  Strings names = {0};
  for (unsigned i = 0; i < survey->records.count; i++) {
    const SurveyFile *file = &survey->records.items[i]->file;
    if (file->origin == FILE_NEARBY) continue;
    const char *name = path_name(file->path);
    if (survey->is_kept || file->origin != FILE_NAMED || names.count == MOST_NAMES || starts_with(name, "__init__."))
      return (Strings){0};
    PUSH(survey->pass, names, arena_string(survey->pass, name, strcspn(name, ".")));
  }
  return names;
}

static bool nearby_file_imports_named_one(const Survey *survey) {
  for (unsigned i = 0; i < survey->records.count; i++) {
    const Record *record = survey->records.items[i];
    for (unsigned j = 0; record->file.origin == FILE_NEARBY && j < record->import_count; j++)
      if (survey->records.items[record->imports[j]]->file.origin == FILE_NAMED) return true;
  }
  return false;
}

// Most files that a hook names are imported by nothing, and then the rest of the project does not matter.
static void examine_what_matters(Survey *survey) {
  survey->sought = names_of_named_modules(survey);
  pool_run(survey->due.count, 0, examine, survey);
  if (!survey->sought.count || !nearby_file_imports_named_one(survey)) return;
  survey->sought = (Strings){0};
  Records waiting = {0};
  for (unsigned i = 0; i < survey->due.count; i++) {
    Record *record = survey->due.items[i];
    if (!record->is_examined && !record->holds_tests && !record->file.problem) PUSH(survey->pass, waiting, record);
  }
  survey->due = waiting;
  progress_begin("Reading files", survey->due.count);
  pool_run(survey->due.count, 0, examine, survey);
}

static void read_all(Survey *survey) {
  survey->due = (Records){0};
  const char **paths = NEW_ARRAY(survey->pass, const char *, survey->records.count);
  for (unsigned i = 0; i < survey->records.count; i++) {
    Record *record = survey->records.items[i];
    paths[i] = record->file.path;
    record->importers = (Records){0};
    memset(record->reaches, 0, sizeof record->reaches);
    bool is_known = record->is_examined && !(record->holds_tests && record->file.origin == FILE_NAMED);
    if (!is_known && !record->file.problem) PUSH(survey->pass, survey->due, record);
  }
  if (survey->due.count) survey->index = import_index_new(survey->pass, paths, survey->records.count);
  progress_begin("Reading files", survey->due.count);
  examine_what_matters(survey);

  link_importers(survey);
  for (unsigned i = 0; i < survey->records.count; i++) {
    Record *record = survey->records.items[i];
    record->file.is_unit_test = record->holds_tests && record->file.origin != FILE_NAMED;
    if (record->matches) spread(survey, record, REACHES_TRAINING);
    if (record->file.origin == FILE_NAMED) spread(survey, record, REACHES_NAMED);
  }
}

SurveyFiles survey_find_entries(Survey *survey, const Prefilter *prefilter) {
  survey->prefilter = prefilter;
  arena_free(survey->pass);
  survey->pass = arena_new();
  read_notebooks(survey);
  if (survey->c_records.count && !survey->c_prefilter)
    survey->c_prefilter = prefilter_new("frameworks/_c/triggers.txt");
  read_all(survey);
  survey->due = (Records){0};
  for (unsigned i = 0; i < survey->records.count; i++) {
    Record *record = survey->records.items[i];
    if (record->file.problem || is_c_path(record->file.path)) continue;
    bool is_wanted = record->file.origin != FILE_NEARBY || record->reaches[REACHES_NAMED];
    bool may_train = record->file.origin == FILE_NAMED || record->reaches[REACHES_TRAINING];
    if (is_wanted && may_train && (always_runs(record) || !record->has_role || is_script(record)))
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
