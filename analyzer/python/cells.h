// Joins a notebook's cells into Python, with IPython's additions blanked.
#pragma once

#include "source/notebook.h"

// Makes a notebook's module from its code cells, which need only a number and a text, in ascending order. It keeps no
// pointer to `path` or the texts. On failure returns NULL and sets `*problem`.
Source *notebook_from_cells(Arena *arena, const char *path, const Cell *cells, unsigned count, const char **problem);
