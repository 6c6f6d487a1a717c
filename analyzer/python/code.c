#include "python/code.h"

#include "python/ipynb.h"

Source *code_read(Arena *arena, const char *path, const char **problem) {
  return (is_notebook_path(path) ? ipynb_read : source_read)(arena, path, problem);
}

Source *code_decode(Arena *arena, const char *path, const char *bytes, size_t size, const char **problem) {
  return (is_notebook_path(path) ? ipynb_decode : source_decode)(arena, path, bytes, size, problem);
}
