// Reading a whole file, without ever waiting on a pipe or a device by mistake.
#pragma once

#include "base/arena.h"

// `data` has a terminator after its `size` bytes. On failure it is NULL, and `problem` gives the cause.
typedef struct {
  char *data;
  size_t size;
  const char *problem;
} FileContents;

// An overlay wins over the disk. Refuses what is not a regular file, and what is larger than SOURCE_SIZE_LIMIT.
FileContents file_read(Arena *arena, const char *path);
// Reads standard input to its end, with the same limit.
FileContents file_read_stdin(Arena *arena);

// The system's words for an `errno`, as part of a sentence: "permission denied".
const char *file_problem(Arena *arena, int error);
