#include "python/installed.h"

#include "base/map.h"
#include "source/file.h"
#include "source/path.h"

#include <dirent.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// A trainer shows itself long before this; a package of bindings may have tens of thousands.
enum { MOST_ENTRIES = 3000 };

struct Installed {
  pthread_mutex_t lock;
  Arena *arena;
  const Strings *folders;
  const Prefilter *prefilter;
  Map homes; // by top-level name; "" for none
};

Installed *installed_new(const Strings *folders, const Prefilter *prefilter) {
  Arena *arena = arena_new();
  Installed *installed = NEW(arena, Installed);
  *installed = (Installed){.arena = arena, .folders = folders, .prefilter = prefilter};
  pthread_mutex_init(&installed->lock, NULL);
  return installed;
}

void installed_free(Installed *installed) {
  if (!installed) return;
  pthread_mutex_destroy(&installed->lock);
  arena_free(installed->arena);
}

static bool file_trains(const Installed *installed, const char *path) {
  Arena *arena = arena_new();
  FileContents contents = file_read(arena, path);
  bool matches = contents.data && prefilter_matches(installed->prefilter, contents.data, contents.size);
  arena_free(arena);
  return matches;
}

static int may_hold_code(const struct dirent *entry) {
  static const char *const idle[] = {"__pycache__", "test", "tests", "testing", "examples", "include"};
  return ends_with(entry->d_name, ".py") ||
         (!strchr(entry->d_name, '.') && strings_find(idle, COUNT_OF(idle), entry->d_name) < 0);
}

// Goes through the upper folders first.
static bool package_trains(const Installed *installed, Arena *arena, const char *package) {
  Strings paths = {0};
  PUSH(arena, paths, package);
  for (unsigned next = 0; next < paths.count && next < MOST_ENTRIES; next++) {
    const char *path = paths.items[next];
    if (ends_with(path, ".py")) {
      if (file_trains(installed, path)) return true;
      continue;
    }
    struct dirent **entries = NULL;
    for (int i = 0, count = scandir(path, &entries, may_hold_code, alphasort); i < count; i++) {
      PUSH(arena, paths, path_join(arena, path, entries[i]->d_name));
      free(entries[i]);
    }
    free(entries);
  }
  return false;
}

static const char *find_home(const Installed *installed, Name top) {
  Arena *arena = arena_new();
  const char *home = "";
  for (unsigned i = 0; i < installed->folders->count && !*home; i++) {
    const char *package = path_join(arena, installed->folders->items[i], top);
    if (package_trains(installed, arena, package) || file_trains(installed, arena_format(arena, "%s.py", package)))
      home = installed->folders->items[i];
  }
  arena_free(arena);
  return home;
}

const char *installed_home(Installed *installed, Name top) {
  if (!*top) return NULL;
  pthread_mutex_lock(&installed->lock);
  const char *home = map_get(&installed->homes, top);
  if (!home) map_put(installed->arena, &installed->homes, top, (void *)(home = find_home(installed, top)));
  pthread_mutex_unlock(&installed->lock);
  return *home ? home : NULL;
}
