#include "source/notebook.h"

#include "base/text.h"

bool is_notebook_path(const char *path) { return ends_with(path, ".ipynb"); }

const Cell *notebook_cell_at(const Notebook *notebook, uint32_t offset) {
  if (!notebook->cells.count) return NULL;
  unsigned low = 0, high = notebook->cells.count;
  while (high - low > 1) {
    unsigned middle = (low + high) / 2;
    *(notebook->cells.items[middle].span.start <= offset ? &low : &high) = middle;
  }
  return &notebook->cells.items[low];
}
