// For systems without pipe2, such as macOS. It takes only O_CLOEXEC.
#pragma once

#include <fcntl.h>
#include <unistd.h>

static inline int pipe_with_flags(int ends[2], int flags) {
  if (pipe(ends) != 0) return -1;
  for (int i = 0; i < 2 && (flags & O_CLOEXEC); i++) fcntl(ends[i], F_SETFD, FD_CLOEXEC);
  return 0;
}
#define pipe2 pipe_with_flags
