// The file format of notebooks. Outputs are passed over and never held, so a file may be of any size.
#pragma once

#include "source/notebook.h"

// As source_read and source_decode.
Source *ipynb_read(Arena *arena, const char *path, const char **problem);
Source *ipynb_decode(Arena *arena, const char *path, const char *bytes, size_t size, const char **problem);

// These two take a notebook that came from a file, and an offset in one of its cells.
// Where the character at `offset` is spelled in the file.
RawPosition ipynb_position(const Notebook *notebook, uint32_t offset);
// What to put in the file at that position so that the cell gets `text`: escaped, with lines laid out like the cell's.
const char *ipynb_spell(Arena *arena, const Notebook *notebook, uint32_t offset, const char *text);
