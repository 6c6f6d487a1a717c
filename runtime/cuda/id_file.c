#include "cuda/id_file.h"

#include "library/failure.h"
#include "ranklint_runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { POLL_NANOSECONDS = 10 * 1000 * 1000 };

static const char *volatile written_path;
static int written_file = -1;

static _Noreturn void fail_on(const char *action, const char *path) {
  runtime_fail("rank %d: cannot %s NCCL's id file %s: %s", rt_rank(), action, path, strerror(errno));
}

// Returns the open file if this user made it and its writer is alive, and otherwise -1.
static int open_if_live(const char *path) {
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0 && errno != ENOENT && errno != ESTALE) fail_on("open", path);
  if (file < 0) return -1;
  struct stat status;
  struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  if (fstat(file, &status) != 0 || fcntl(file, F_GETLK, &lock) != 0) fail_on("examine", path);
  if (status.st_uid == geteuid() && lock.l_type != F_UNLCK) return file;
  close(file);
  return -1;
}

void id_file_write(const char *path, const void *id, size_t size) {
  if (open_if_live(path) >= 0)
    runtime_fail("rank 0: another job is starting through %s; give this one its own RANKLINT_ID_FILE", path);
  struct stat old;
  if (lstat(path, &old) == 0 && !(S_ISREG(old.st_mode) && (old.st_size == 0 || (size_t)old.st_size == size)))
    runtime_fail("rank 0: %s exists, and holds no id of NCCL; give RANKLINT_ID_FILE a new path", path);

  // It gets its name only once it is whole and locked.
  char *draft;
  if (asprintf(&draft, "%s.XXXXXX", path) < 0) runtime_fail("out of memory");
  written_file = mkostemp(draft, O_CLOEXEC);
  if (written_file < 0) fail_on("write", path);
  written_path = draft;
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(written_file, F_SETLK, &lock) != 0) fail_on("lock", path);
  if (write(written_file, id, size) != (ssize_t)size || fsync(written_file) != 0 || rename(draft, path) != 0)
    fail_on("write", path);
  written_path = path;
  free(draft);
}

void id_file_read(const char *path, void *id, size_t size) {
  int file;
  while ((file = open_if_live(path)) < 0) nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
  if (read(file, id, size) != (ssize_t)size) runtime_fail("rank %d: %s holds no id of NCCL", rt_rank(), path);
  close(file);
}

void id_file_remove(void) {
  if (!written_path) return;
  unlink(written_path);
  written_path = NULL;
  close(written_file);
}
