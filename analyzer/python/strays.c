#include "python/strays.h"

#include "base/map.h"

#include <pthread.h>

enum { DEEPEST_HOME = 2, MOST_FOLDERS = 500 };

struct Strays {
  pthread_mutex_t lock; // guards the rest
  Arena *arena;
  Map roots; // for each, a map from a folder's name to its homes
};

Strays *strays_new(void) {
  Arena *arena = arena_new();
  Strays *strays = NEW(arena, Strays);
  strays->arena = arena;
  pthread_mutex_init(&strays->lock, NULL);
  return strays;
}

void strays_free(Strays *strays) {
  pthread_mutex_destroy(&strays->lock);
  arena_free(strays->arena);
}

// Level by level. One with too many folders holds data, and is left out whole, so that no order of listing matters.
static Map *find_homes(Arena *arena, Folder *root) {
  Map *homes = NEW(arena, Map);
  FolderList level = {0};
  PUSH(arena, level, root);
  for (unsigned depth = 0; depth <= DEEPEST_HOME && level.count <= MOST_FOLDERS; depth++) {
    FolderList below = {0};
    for (unsigned i = 0; i < level.count; i++) {
      if (depth && folder_is_package(level.items[i])) continue;
      Strings names = folder_children(arena, level.items[i]);
      for (unsigned j = 0; j < names.count; j++) {
        Folder *child = *names.items[j] == '.' ? NULL : folder_child(level.items[i], names.items[j]);
        if (!child) continue;
        FolderList *own = map_get(homes, names.items[j]);
        if (!own) map_put(arena, homes, names.items[j], own = NEW(arena, FolderList));
        PUSH(arena, *own, level.items[i]);
        PUSH(arena, below, child);
      }
    }
    level = below;
  }
  return homes;
}

FolderList strays_homes(Strays *strays, Folder *root, Name top) {
  pthread_mutex_lock(&strays->lock);
  const Map *homes = map_get(&strays->roots, root);
  if (!homes) map_put(strays->arena, &strays->roots, root, (void *)(homes = find_homes(strays->arena, root)));
  pthread_mutex_unlock(&strays->lock);
  const FolderList *own = map_get(homes, top);
  return own ? *own : (FolderList){0};
}
