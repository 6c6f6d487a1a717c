#include "source/stamp.h"

#include <string.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static Stamp hash_of(const void *bytes, size_t size) {
  Stamp hash = 14695981039346656037U; // FNV-1a
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 1099511628211U;
  return hash;
}

Stamp stamp_of(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return 0;
  const int64_t parts[] = {(int64_t)status.st_ino, status.st_size,        status.st_mtim.tv_sec,
                           status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  return hash_of(parts, sizeof parts);
}

Stamp stamp_of_text(const char *text) { return hash_of(text, strlen(text)); }
