#include "source/file.h"

#include "source/overlay.h"
#include "source/source.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEBIBYTE = 1024 * 1024, FIRST_STDIN_READ = 64 * 1024 };

const char *file_problem(Arena *arena, int error) {
  char *words = arena_format(arena, "%s", strerror(error));
  words[0] = (char)tolower((unsigned char)words[0]);
  return words;
}

static FileContents too_large(Arena *arena) {
  return (FileContents){.problem = arena_format(arena, "larger than %d MiB", SOURCE_SIZE_LIMIT / MEBIBYTE)};
}

static FileContents read_to_end(Arena *arena, int descriptor, size_t expected_size) {
  size_t capacity = expected_size + 1, size = 0;
  char *data = arena_alloc(arena, capacity);
  for (;;) {
    ssize_t count = read(descriptor, data + size, capacity - size);
    if (count == 0) return (FileContents){.data = data, .size = size};
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return (FileContents){.problem = file_problem(arena, errno)};
    size += (size_t)count;
    if (size > SOURCE_SIZE_LIMIT) return too_large(arena);
    if (size < capacity) continue;
    capacity *= 2;
    data = memcpy(arena_alloc(arena, capacity), data, size);
  }
}

FileContents file_read(Arena *arena, const char *path) {
  FileContents overlay = overlay_read(arena, path);
  if (overlay.data) return overlay;
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return (FileContents){.problem = file_problem(arena, errno)};
  FileContents contents = {.problem = "not a regular file"};
  struct stat status;
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
    contents =
        status.st_size > SOURCE_SIZE_LIMIT ? too_large(arena) : read_to_end(arena, descriptor, (size_t)status.st_size);
  close(descriptor);
  return contents;
}

FileContents file_read_stdin(Arena *arena) { return read_to_end(arena, STDIN_FILENO, FIRST_STDIN_READ); }
