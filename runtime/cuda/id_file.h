// The file through which rank 0 hands NCCL's id to the others. It keeps the file locked, so one that a killed job left
// behind is never taken for this job's.
#pragma once

#include <stddef.h>

// `path` must last until id_file_remove. Fails if a job that is alive has the same file.
void id_file_write(const char *path, const void *id, size_t size);
// Waits, for as long as it takes, until this user's rank 0 has written the file.
void id_file_read(const char *path, void *id, size_t size);
// Does nothing unless this process wrote the file. A signal handler may call it.
void id_file_remove(void);
