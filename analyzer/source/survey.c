#include "source/survey.h"

#include "base/map.h"
#include "base/name.h"
#include "base/pool.h"
#include "base/progress.h"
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
  const Source *held; // of a notebook and its files, which are read only once
  unsigned *imports, import_count;
  Records importers;
  bool matches, reaches[REACH_COUNT];
};

struct Survey {
  Arena *arena;
  Records records, notebooks, possible_scripts;
  SurveyFiles files;
  Map by_path;
  const Prefilter *prefilter;
  Prefilter *c_prefilter; // NULL where there is no C file
  Records c_records;
  const ImportIndex *index;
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

static void scan_imports(const Survey *survey, Record *record) {
  Arena *scratch = arena_new();
  FileNumbers imports = import_index_scan(survey->index, scratch, record->file.source);
  size_t size = imports.count * sizeof(unsigned);
  if (size) record->imports = memcpy(checked_realloc(NULL, size), imports.items, size);
  record->import_count = imports.count;
  arena_free(scratch);
}

static void examine(void *context, unsigned number) {
  const Survey *survey = context;
  Record *record = survey->records.items[number];
  SurveyFile *file = &record->file;
  progress_advance();
  if (!load(record)) return;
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
  file->is_unit_test = file->origin != FILE_NAMED && !is_notebook_path(file->path) && role_is_unit_test(file->source);
  if (!file->is_unit_test) {
    record->matches = prefilter_matches(survey->prefilter, file->source->text, file->source->length);
    scan_imports(survey, record);
  }
  if (!record->matches && file->origin != FILE_NAMED) unload(record);
}

static void keep_if_script(void *context, unsigned number) {
  Record *record = ((const Survey *)context)->possible_scripts.items[number];
  if (!load(record) || is_notebook_path(record->file.path)) return;
  const Source *source = record->file.source;
  // Library modules make calls at the top level too, to register things.
  if (!role_has_main_test(source) && (record->importers.count || !role_acts_at_top_level(source))) unload(record);
}

static void link_importers(Survey *survey) {
  for (unsigned i = 0; i < survey->records.count; i++) {
    Record *importer = survey->records.items[i];
    for (unsigned j = 0; j < importer->import_count; j++)
      if (importer->imports[j] != i)
        PUSH(survey->arena, survey->records.items[importer->imports[j]]->importers, importer);
  }
}

static void spread(Survey *survey, Record *start, Reach reach) {
  if (start->reaches[reach]) return;
  start->reaches[reach] = true;
  Records pending = {0};
  PUSH(survey->arena, pending, start);
  while (pending.count) {
    Records importers = pending.items[--pending.count]->importers;
    for (unsigned i = 0; i < importers.count; i++) {
      if (importers.items[i]->reaches[reach]) continue;
      importers.items[i]->reaches[reach] = true;
      PUSH(survey->arena, pending, importers.items[i]);
    }
  }
}

static void hold_notebook(void *context, unsigned number) {
  Record *record = ((const Survey *)context)->notebooks.items[number];
  if (load(record)) record->held = record->file.notebook = record->file.source;
  progress_advance();
}

static void read_notebooks(Survey *survey) {
  progress_begin("Reading notebooks", survey->notebooks.count);
  pool_run(survey->notebooks.count, 0, hold_notebook, survey);
  for (unsigned i = 0; i < survey->notebooks.count; i++) {
    const Record *holder = survey->notebooks.items[i];
    for (unsigned j = 0; holder->held && j < holder->held->notebook->files.count; j++) {
      const Source *source = holder->held->notebook->files.items[j];
      Record *record = (Record *)survey_add(survey, source->path, holder->file.origin);
      record->held = source;
      record->file.notebook = holder->held;
    }
  }
}

static void read_all(Survey *survey) {
  const char **paths = NEW_ARRAY(survey->arena, const char *, survey->files.count);
  for (unsigned i = 0; i < survey->files.count; i++) paths[i] = survey->files.items[i]->path;
  survey->index = import_index_new(survey->arena, paths, survey->files.count);
  progress_begin("Reading files", survey->records.count);
  pool_run(survey->records.count, 0, examine, survey);

  link_importers(survey);
  for (unsigned i = 0; i < survey->records.count; i++) {
    Record *record = survey->records.items[i];
    if (record->matches) spread(survey, record, REACHES_TRAINING);
    if (record->file.origin == FILE_NAMED) spread(survey, record, REACHES_NAMED);
  }
}

static int largest_first(const void *a, const void *b) {
  const Source *left = (*(const SurveyFile *const *)a)->source, *right = (*(const SurveyFile *const *)b)->source;
  if (left->length != right->length) return left->length > right->length ? -1 : 1;
  return strcmp(left->path, right->path);
}

SurveyFiles survey_find_entries(Survey *survey, const Prefilter *prefilter) {
  survey->prefilter = prefilter;
  read_notebooks(survey);
  if (survey->c_records.count) survey->c_prefilter = prefilter_new("frameworks/_c/triggers.txt");
  read_all(survey);
  for (unsigned i = 0; i < survey->records.count; i++) {
    Record *record = survey->records.items[i];
    if (record->file.problem || is_c_path(record->file.path)) continue;
    if (record->file.origin == FILE_NEARBY && !record->reaches[REACHES_NAMED])
      unload(record);
    else if (!record->file.source && record->reaches[REACHES_TRAINING])
      PUSH(survey->arena, survey->possible_scripts, record);
  }
  pool_run(survey->possible_scripts.count, 0, keep_if_script, survey);

  SurveyFiles entries = {0};
  for (unsigned i = 0; i < survey->files.count; i++)
    if (survey->files.items[i]->source && !is_c_path(survey->files.items[i]->path))
      PUSH(survey->arena, entries, survey->files.items[i]);
  if (entries.count) qsort(entries.items, entries.count, sizeof(const SurveyFile *), largest_first);
  return entries;
}

static void load_c_file(void *context, unsigned number) { load(((const Survey *)context)->c_records.items[number]); }

SurveyFiles survey_c_files(Survey *survey) {
  bool has_trigger = false;
  for (unsigned i = 0; i < survey->c_records.count; i++) has_trigger |= survey->c_records.items[i]->file.has_trigger;
  SurveyFiles files = {0};
  if (!has_trigger) return files;
  pool_run(survey->c_records.count, 0, load_c_file, survey);
  for (unsigned i = 0; i < survey->c_records.count; i++)
    if (survey->c_records.items[i]->file.source) PUSH(survey->arena, files, &survey->c_records.items[i]->file);
  return files;
}
