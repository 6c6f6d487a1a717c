// Reading a whole file, without ever waiting on a pipe or a device by mistake.
#pragma once

#include "base/arena.h"

// `data` has a terminator after its `size` bytes. On failure it is NULL, and `problem` gives the cause.
typedef struct {
  char *data;
  size_t size;
  const char *problem;
} FileContents;

// An overlay wins over the disk. Refuses what is not a regular file, and what is larger than SOURCE_SIZE_LIMIT; a
// notebook may be as large as 2 GiB.
FileContents file_read(Arena *arena, const char *path);
// The same with a limit of the caller's, in bytes, and from the disk alone.
FileContents file_read_up_to(Arena *arena, const char *path, size_t limit);
// Reads standard input to its end, with the limit of the file at `path`.
FileContents file_read_stdin(Arena *arena, const char *path);
// Opens a regular file for reading, and gives its size. On failure returns -1 and sets `*problem`.
int file_open(Arena *arena, const char *path, size_t *size, const char **problem);

// The system's words for an `errno`, as part of a sentence: "permission denied".
const char *file_problem(Arena *arena, int error);
