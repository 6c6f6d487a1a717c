#include "verify/programs.h"

#include "base/system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void append_parts(Arena *arena, Strings *parts, const char *text, const char *separators) {
  for (size_t length; *(text += strspn(text, separators)); text += length) {
    length = strcspn(text, separators);
    PUSH(arena, *parts, arena_string(arena, text, length));
  }
}

const char *own_folder(Arena *arena) {
  const char *self = system_program(arena), *slash = self ? strrchr(self, '/') : NULL;
  return slash ? arena_string(arena, self, slash - self) : NULL;
}

Strings program_folders(Arena *arena) {
  Strings folders = {0};
  const char *own = own_folder(arena), *path = getenv("PATH");
  if (own) PUSH(arena, folders, own);
  if (path) append_parts(arena, &folders, path, ":");
  return folders;
}

const char *program_in(Arena *arena, const char *folder, const char *name) {
  const char *path = arena_format(arena, "%s/%s", folder, name);
  return access(path, X_OK) == 0 ? path : NULL;
}

const char *program_find(Arena *arena, const char *name) {
  Strings folders = program_folders(arena);
  const char *path = NULL;
  for (unsigned i = 0; i < folders.count && !path; i++) path = program_in(arena, folders.items[i], name);
  return path;
}
