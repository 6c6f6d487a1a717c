#include "source/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_join(Arena *arena, const char *folder, const char *path) {
  size_t length = path[0] == '/' || !folder[1] ? 0 : strlen(folder);
  char *joined = arena_alloc(arena, length + strlen(path) + 2);
  if (length) memcpy(joined, folder, length + 1);
  while (*(path += strspn(path, "/"))) {
    size_t size = strcspn(path, "/");
    if (size == 2 && path[0] == '.' && path[1] == '.') {
      while (length && joined[--length] != '/') {
      }
    } else if (size != 1 || path[0] != '.') {
      joined[length++] = '/';
      memcpy(joined + length, path, size);
      length += size;
    }
    path += size;
  }
  joined[length] = '\0';
  return length ? joined : "/";
}

const char *path_parent(Arena *arena, const char *path) { return path[1] ? path_join(arena, path, "..") : NULL; }

const char *path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *path_below(const char *folder, const char *path) {
  size_t length = folder[1] ? strlen(folder) : 0;
  if (strncmp(folder, path, length) != 0) return NULL;
  if (path[length] == '/') return path + length + 1;
  return path[length] ? NULL : "";
}

const char *path_common(Arena *arena, const char *folder, const char *path) {
  while (!path_below(folder, path)) folder = path_join(arena, folder, "..");
  return folder;
}

const char *path_relative(Arena *arena, const char *folder, const char *path) {
  const char *below = path_below(folder, path);
  if (below) return *below ? below : ".";
  const char *rest = path_relative(arena, path_join(arena, folder, ".."), path);
  return strcmp(rest, ".") == 0 ? ".." : arena_format(arena, "../%s", rest);
}

const char *path_temporary(void) {
  const char *chosen = getenv("TMPDIR");
  return chosen && *chosen ? chosen : "/tmp";
}

bool path_holds(Arena *arena, const char *folder, const char *name) {
  return access(path_join(arena, folder, name), F_OK) == 0;
}

bool path_make_parents(Arena *arena, const char *path) {
  const char *parent = path_parent(arena, path);
  if (!parent || mkdir(parent, 0777) == 0 || errno == EEXIST) return true;
  return errno == ENOENT && path_make_parents(arena, parent) && mkdir(parent, 0777) == 0;
}
