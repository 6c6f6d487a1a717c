// Files that are built into the binary: the framework models, frameworks/triggers.txt, the rules' pages and the
// settings' schema.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// `path` is from the repository's root, as in "frameworks/torch/nn/__init__.py". `text` has a terminator.
typedef struct {
  const char *path, *text;
  size_t length;
} EmbeddedFile;

// Sorted by path. The build writes this table.
extern const EmbeddedFile embedded_files[];
extern const size_t embedded_file_count;

// Returns NULL for a path that is not embedded.
const EmbeddedFile *embedded_find(const char *path);
// Whether any path starts with `prefix`; end it with "/" to ask for a folder.
bool embedded_has_prefix(const char *prefix);
