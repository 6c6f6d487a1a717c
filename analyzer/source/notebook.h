// Jupyter notebooks. The code cells of one make a single module, and each file that a `%%writefile` cell writes makes
// another. All these Sources count their offsets in `Notebook.text`, so a place names one spot of the notebook,
// whichever Source it is in; in each Source's own text, magics and the cells of the others are blanked.
//
// python/code.h reads them. source_position goes from an offset to a cell's line and column.
#pragma once

#include "source/source.h"

// A spot in a file's own bytes. The line and the column count from 1, the column in characters.
typedef struct {
  size_t offset;
  uint32_t line, column;
} RawPosition;

typedef struct {
  uint32_t number;  // from 1, among the cells of every kind
  const char *text; // UTF-8, with any line ends
  const char *json; // the value of its "source" as the file has it, and where; NULL for a cell that is in no file
  RawPosition json_start;
  Span span; // in `Notebook.text`
} Cell;

struct Notebook {
  const char *path;
  const char *text; // the code cells as they are written, with "\n" line ends and an empty line after each
  uint32_t length;
  VECTOR(Cell) cells;
  // The Python, C, C++ and CUDA files that its cells write. Their paths lie below the notebook's, as if it were a
  // folder, so that they clash with neither the disk nor another notebook.
  VECTOR(const Source *) files;
};

bool is_notebook_path(const char *path);

// The cell that holds `offset` or ends there; between two cells, the earlier. NULL only where there are no cells.
const Cell *notebook_cell_at(const Notebook *notebook, uint32_t offset);
