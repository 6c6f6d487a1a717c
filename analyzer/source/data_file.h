// The YAML, TOML and JSON files that a program loads, each read once. Everything but data_files_forget is safe to call
// from any thread.
#pragma once

#include "source/datum.h"

// DATA_LISTING reads a folder as the sorted list of the YAML files in it.
typedef enum { DATA_YAML, DATA_TOML, DATA_JSON, DATA_LISTING, DATA_FORMAT_COUNT } DataFormat;

// Beyond these, a file is data and not settings. An alias counts for all the values that it stands for.
enum { DATA_SIZE_LIMIT = 1024 * 1024, DATA_MOST_VALUES = 100000, DATA_DEEPEST_NESTING = 64 };

// With neither `root` nor `problem` where there is no such file.
typedef struct {
  const Source *source; // NULL if it could not be read
  const Datum *root;
  const char *problem;
} DataFile;

typedef struct DataFiles DataFiles;

DataFiles *data_files_new(void);
void data_files_free(DataFiles *files);

// `path` is absolute and normalised. The result lasts until the file is forgotten.
DataFile data_files_get(DataFiles *files, const char *path, DataFormat format);
void data_files_forget(DataFiles *files, const char *path);
