#include "python/folders.h"

#include "base/map.h"
#include "python/lexical.h"
#include "source/path.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

// A folder of data may have thousands of folders in it, so the search for Python below one is kept small.
enum { SEARCHED_LEVELS = 2, MOST_SEARCHED_CHILDREN = 16 };

struct Folder {
  Folders *owner;
  Folder *parent;
  Name path;
  atomic_bool is_listed;
  pthread_mutex_t listing;
  Arena *arena;
  Map modules, children; // sets of names
  bool is_package;
};

struct Folders {
  pthread_mutex_t lock;
  Arena *arena;
  Map by_path;
};

Folders *folders_new(void) {
  Arena *arena = arena_new();
  Folders *folders = NEW(arena, Folders);
  folders->arena = arena;
  pthread_mutex_init(&folders->lock, NULL);
  return folders;
}

void folders_free(Folders *folders) {
  for (unsigned i = 0; i < folders->by_path.entries.count; i++) {
    Folder *folder = folders->by_path.entries.items[i].value;
    pthread_mutex_destroy(&folder->listing);
    arena_free(folder->arena);
  }
  pthread_mutex_destroy(&folders->lock);
  arena_free(folders->arena);
}

static size_t parent_length(const char *path, size_t length) {
  while (length && path[--length] != '/') continue;
  return length;
}

static Folder *find_or_add(Folders *folders, const char *path, size_t length) {
  Name name = name_intern(path, length);
  Folder *folder = map_get(&folders->by_path, name);
  if (folder) return folder;
  folder = NEW(folders->arena, Folder);
  folder->owner = folders;
  folder->path = name;
  folder->arena = arena_new();
  pthread_mutex_init(&folder->listing, NULL);
  if (length) folder->parent = find_or_add(folders, path, parent_length(path, length));
  map_put(folders->arena, &folders->by_path, name, folder);
  return folder;
}

Folder *folders_get(Folders *folders, const char *path, size_t length) {
  if (length && path[length - 1] == '/') length--;
  pthread_mutex_lock(&folders->lock);
  Folder *folder = find_or_add(folders, path, length);
  pthread_mutex_unlock(&folders->lock);
  return folder;
}

Folder *folders_of_file(Folders *folders, const char *path) {
  return folders_get(folders, path, parent_length(path, strlen(path)));
}

// Keeps only what an import could name.
static void add_entry(Folder *folder, const char *entry, bool may_be_file, bool may_be_folder) {
  uint32_t stem = lexical_word_end(entry, 0);
  if (may_be_file && strcmp(entry + stem, ".py") == 0) {
    map_put(folder->arena, &folder->modules, name_intern(entry, stem), folder);
    folder->is_package |= strcmp(entry, "__init__.py") == 0;
  } else if (may_be_folder && !entry[stem] && !lexical_is_digit(entry[0]) && strcmp(entry, "__pycache__") != 0) {
    map_put(folder->arena, &folder->children, name_intern(entry, stem), folder);
  }
}

static Folder *listed(Folder *folder) {
  if (atomic_load(&folder->is_listed)) return folder;
  pthread_mutex_lock(&folder->listing);
  DIR *stream = atomic_load(&folder->is_listed) ? NULL : opendir(*folder->path ? folder->path : "/");
  if (stream) {
    for (const struct dirent *entry; (entry = readdir(stream));) {
      bool is_either = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
      add_entry(folder, entry->d_name, is_either || entry->d_type == DT_REG, is_either || entry->d_type == DT_DIR);
    }
    closedir(stream);
  }
  atomic_store(&folder->is_listed, true);
  pthread_mutex_unlock(&folder->listing);
  return folder;
}

void folders_add_file(Folders *folders, const char *path) {
  Folder *folder = folders_of_file(folders, path);
  add_entry(folder, path_name(path), true, false);
  for (; folder->parent; folder = folder->parent) add_entry(folder->parent, path_name(folder->path), false, true);
}

Name folder_path(const Folder *folder) { return folder->path; }

Folder *folder_parent(const Folder *folder) { return folder->parent; }

Folder *folder_child(Folder *folder, Name name) {
  if (!map_get(&listed(folder)->children, name)) return NULL;
  char path[PATH_MAX];
  size_t length = (size_t)snprintf(path, sizeof path, "%s/%s", folder->path, name);
  return length < sizeof path ? folders_get(folder->owner, path, length) : NULL;
}

bool folder_has_module(Folder *folder, Name name) { return map_get(&listed(folder)->modules, name) != NULL; }

static Strings names_in(Arena *arena, const Map *set) {
  Strings names = {0};
  for (unsigned i = 0; i < set->entries.count; i++) PUSH(arena, names, (Name)set->entries.items[i].key);
  return names;
}

Strings folder_modules(Arena *arena, Folder *folder) { return names_in(arena, &listed(folder)->modules); }

Strings folder_children(Arena *arena, Folder *folder) { return names_in(arena, &listed(folder)->children); }

bool folder_is_package(Folder *folder) { return listed(folder)->is_package; }

static bool holds_python(Folder *folder, unsigned levels) {
  if (listed(folder)->modules.entries.count) return true;
  if (!levels || folder->children.entries.count > MOST_SEARCHED_CHILDREN) return false;
  for (unsigned i = 0; i < folder->children.entries.count; i++) {
    Folder *child = folder_child(folder, folder->children.entries.items[i].key);
    if (child && holds_python(child, levels - 1)) return true;
  }
  return false;
}

bool folder_holds_python(Folder *folder) { return holds_python(folder, SEARCHED_LEVELS); }
