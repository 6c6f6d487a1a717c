#include "source/write.h"

#include "source/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_at(int descriptor, const char *data, size_t size, size_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pwrite(descriptor, data + done, size - done, (off_t)(offset + done));
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += (size_t)count;
  }
  return true;
}

// Each of these returns an `errno`, or 0.

static int replace_by_rename(Arena *arena, const char *path, const struct stat *status, FileContents contents) {
  char *temporary = arena_format(arena, "%.*s/.ranklint-XXXXXX", (int)(strrchr(path, '/') - path), path);
  int descriptor = mkstemp(temporary);
  if (descriptor < 0) return errno;
  // Only root may give a file away, and anyone else who can write it would become its owner in an editor too.
  bool written = (fchown(descriptor, status->st_uid, status->st_gid) == 0 || errno == EPERM) &&
                 fchmod(descriptor, status->st_mode & 07777) == 0 &&
                 write_at(descriptor, contents.data, contents.size, 0) && fsync(descriptor) == 0;
  int error = written ? 0 : errno;
  if (close(descriptor) != 0 && !error) error = errno;
  if (!error && rename(temporary, path) != 0) error = errno;
  if (error) unlink(temporary);
  return error;
}

// A rename would part the file from its other names. The file grows first, so that a full disk spoils nothing.
static int replace_in_place(const char *path, FileContents old, FileContents contents) {
  int descriptor = open(path, O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  size_t shared = old.size < contents.size ? old.size : contents.size;
  bool written = write_at(descriptor, contents.data + shared, contents.size - shared, shared) &&
                 write_at(descriptor, contents.data, shared, 0) && ftruncate(descriptor, (off_t)contents.size) == 0 &&
                 fsync(descriptor) == 0;
  int error = written ? 0 : errno;
  if (error && ftruncate(descriptor, (off_t)old.size) == 0) write_at(descriptor, old.data, old.size, 0);
  close(descriptor);
  return error;
}

const char *file_replace(Arena *arena, const char *path, FileContents expected, FileContents contents) {
  char target[PATH_MAX];
  struct stat status;
  if (!realpath(path, target) || stat(target, &status) != 0 || access(target, W_OK) != 0)
    return file_problem(arena, errno);
  if (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH))) return "the file is read-only";
  FileContents now = file_read_up_to(arena, target, SIZE_MAX);
  if (!now.data) return now.problem;
  if (now.size != expected.size || memcmp(now.data, expected.data, now.size) != 0)
    return "the file has changed since it was read";
  // Past a limit on the size of files, a write should fail and not end the process.
  void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
  // An interruption waits, so that it leaves neither half a file nor a temporary one.
  sigset_t all, blocked;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &blocked);
  int error = status.st_nlink > 1 ? replace_in_place(target, now, contents)
                                  : replace_by_rename(arena, target, &status, contents);
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  signal(SIGXFSZ, handler);
  return error ? file_problem(arena, error) : NULL;
}

const char *file_store(Arena *arena, const char *path, FileContents contents) {
  int descriptor = path_make_parents(arena, path) ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
  if (descriptor < 0 && errno != EEXIST) return file_problem(arena, errno);
  if (descriptor >= 0) close(descriptor);
  FileContents now = file_read_up_to(arena, path, SIZE_MAX);
  const char *problem = now.data ? file_replace(arena, path, now, contents) : now.problem;
  if (problem && descriptor >= 0) unlink(path);
  return problem;
}
