// The files of one run, and which of them to interpret as entry points.
#pragma once

#include "base/text.h"
#include "python/imports.h"
#include "source/prefilter.h"
#include "source/source.h"

// Why a file is in the survey. A file that is added twice keeps the later of these.
typedef enum {
  FILE_NEARBY,     // of the same project as a named file, which it may import; it gets no findings of its own
  FILE_DISCOVERED, // in a folder that the user named
  FILE_NAMED,
} FileOrigin;

typedef struct {
  const char *path;
  FileOrigin origin;
  const char *problem;  // why it could not be read, or NULL
  const Source *source; // kept only for entry points
  bool has_trigger;
  bool hosts_named;           // it may come to a named file by a registry, an abstract class or a setting
  bool wants_importers;       // the scripts that import it are entry points, even if it does not pass the prefilter
  bool is_named_for_training; // as `train.py` is, and it holds or imports a trigger word
  bool is_unit_test;          // never so for a named file
  const Source *notebook;     // the module of the notebook that this file is, or is written by; NULL for any other
} SurveyFile;

typedef struct Survey Survey;
typedef VECTOR(const SurveyFile *) SurveyFiles;

Survey *survey_new(void);
// Frees the files and the sources that it read.
void survey_free(Survey *survey);

// To stand in for the disk, set the result's `source`, which must outlive the survey, or its `problem`.
SurveyFile *survey_add(Survey *survey, const char *path, FileOrigin origin);

// Notes that not all the files near this target were added.
void survey_cut_short_for(Survey *survey, const char *path);
Strings survey_cut_short(const Survey *survey);

// Makes this the one named file, and all others nearby ones.
void survey_name_only(Survey *survey, const char *path);
// Frees what is known of a file that has changed, and of those that it writes. Does nothing for a path that it lacks.
void survey_forget(Survey *survey, const char *path);

// Makes the next search read the imports anew, as it must once files have been added.
void survey_scan_again(Survey *survey);

// Reads every file, on all cores, and returns the entry points. They are the named files, the files that
// pass the prefilter, and the scripts that import one of those, however indirectly. A nearby file must also take a name
// that may lead to a named one. All are Python files or notebooks; the files that a notebook writes join the survey
// here. Call it after the last survey_add. A second call reads only what it must, and ends the life of the first one's
// list.
SurveyFiles survey_find_entries(Survey *survey, const Prefilter *prefilter, Models models);

// The C, C++ and CUDA files, with their sources, if one of them has a trigger word and one is to be checked; and else
// none, for then they are all clean. Call it after survey_find_entries.
SurveyFiles survey_c_files(Survey *survey);

bool survey_has_c_files(const Survey *survey);

// All files, in the order in which they were added.
SurveyFiles survey_files(const Survey *survey);
// NULL for a path that is not in the survey.
const SurveyFile *survey_file(const Survey *survey, const char *path);
// Whether findings are wanted for this path.
bool survey_checks(const Survey *survey, const char *path);
