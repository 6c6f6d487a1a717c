// From a text to its data, with one reader for each format. On failure each returns NULL and sets `*problem`.
#pragma once

#include "source/data_file.h"

// Of several documents, the first.
const Datum *data_of_yaml(Arena *arena, const Source *source, const char **problem);
const Datum *data_of_toml(Arena *arena, const Source *source, const char **problem);
const Datum *data_of_json(Arena *arena, const Source *source, const char **problem);

// A number as these formats write it, such as 1e-3 or 55_000; or NULL.
const Datum *data_number(Arena *arena, const char *text, Place place);
