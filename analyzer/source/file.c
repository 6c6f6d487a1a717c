#include "source/file.h"

#include "source/notebook.h"
#include "source/overlay.h"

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

static FileContents too_large(Arena *arena, size_t limit) {
  return (FileContents){.problem = arena_format(arena, "larger than %zu MiB", limit / MEBIBYTE)};
}

// A file that has given the size that it claims is not asked for more, which would cost a call for each file.
static FileContents read_to_end(Arena *arena, int descriptor, size_t expected_size, bool is_exact, size_t limit) {
  size_t capacity = expected_size + 1, size = 0;
  char *data = arena_reserve(arena, capacity);
  for (;;) {
    ssize_t count = read(descriptor, data + size, capacity - size);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return (FileContents){.problem = file_problem(arena, errno)};
    size += (size_t)count;
    if (size > limit) return too_large(arena, limit);
    if (count == 0 || (is_exact && size == expected_size)) {
      data[size] = '\0';
      return (FileContents){.data = data, .size = size};
    }
    if (size < capacity) continue;
    capacity *= 2;
    data = memcpy(arena_reserve(arena, capacity), data, size);
  }
}

int file_open(Arena *arena, const char *path, size_t *size, const char **problem) {
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  struct stat status;
  if (descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    *size = (size_t)status.st_size;
    return descriptor;
  }
  *problem = descriptor < 0 ? file_problem(arena, errno) : "not a regular file";
  if (descriptor >= 0) close(descriptor);
  return -1;
}

FileContents file_read_up_to(Arena *arena, const char *path, size_t limit) {
  FileContents contents = {0};
  size_t size;
  int descriptor = file_open(arena, path, &size, &contents.problem);
  if (descriptor < 0) return contents;
  contents = size > limit ? too_large(arena, limit) : read_to_end(arena, descriptor, size, true, limit);
  close(descriptor);
  return contents;
}

static size_t limit_of(const char *path) {
  return is_notebook_path(path) ? (size_t)2048 * MEBIBYTE : SOURCE_SIZE_LIMIT;
}

FileContents file_read(Arena *arena, const char *path) {
  FileContents overlay = overlay_read(arena, path);
  return overlay.data ? overlay : file_read_up_to(arena, path, limit_of(path));
}

FileContents file_read_stdin(Arena *arena, const char *path) {
  return read_to_end(arena, STDIN_FILENO, FIRST_STDIN_READ, false, limit_of(path));
}
