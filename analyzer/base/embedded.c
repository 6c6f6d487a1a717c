#include "base/embedded.h"

#include <string.h>

// The first file whose path does not sort before `path`, or NULL.
static const EmbeddedFile *first_from(const char *path) {
  size_t low = 0, high = embedded_file_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (strcmp(embedded_files[middle].path, path) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low < embedded_file_count ? &embedded_files[low] : NULL;
}

const EmbeddedFile *embedded_find(const char *path) {
  const EmbeddedFile *file = first_from(path);
  return file && strcmp(file->path, path) == 0 ? file : NULL;
}

bool embedded_has_prefix(const char *prefix) {
  const EmbeddedFile *file = first_from(prefix);
  return file && strncmp(file->path, prefix, strlen(prefix)) == 0;
}
