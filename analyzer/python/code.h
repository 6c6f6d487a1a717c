// Reads a file of code: as source_read and source_decode do, but a notebook becomes the module of its cells.
#pragma once

#include "source/source.h"

Source *code_read(Arena *arena, const char *path, const char **problem);
Source *code_decode(Arena *arena, const char *path, const char *bytes, size_t size, const char **problem);
