#include "python/store.h"

#include "base/embedded.h"
#include "base/map.h"
#include "python/code.h"
#include "source/notebook.h"
#include "source/path.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define MODELS "frameworks/"

typedef struct {
  pthread_mutex_t lock;
  bool is_tried;
  const Source *overlay;
  Source own;   // of a model or a namespace
  Arena *arena; // holds the text, if we read it
  PythonModule *module;
} Slot;

struct Store {
  Folders *folders;
  pthread_mutex_t lock;
  Arena *arena;
  Map slots; // by path, or by a model's dotted name, which has no slash
  Strings model_paths, installed;
};

Store *store_new(Folders *folders) {
  Arena *arena = arena_new();
  Store *store = NEW(arena, Store);
  store->folders = folders;
  store->arena = arena;
  pthread_mutex_init(&store->lock, NULL);
  return store;
}

void store_free(Store *store) {
  for (unsigned i = 0; i < store->slots.entries.count; i++) {
    Slot *slot = store->slots.entries.items[i].value;
    python_module_free(slot->module);
    arena_free(slot->arena);
    pthread_mutex_destroy(&slot->lock);
  }
  pthread_mutex_destroy(&store->lock);
  arena_free(store->arena);
}

static Slot *lock_slot(Store *store, Name key) {
  pthread_mutex_lock(&store->lock);
  Slot *slot = map_get(&store->slots, key);
  if (!slot) {
    slot = NEW(store->arena, Slot);
    pthread_mutex_init(&slot->lock, NULL);
    map_put(store->arena, &store->slots, key, slot);
  }
  pthread_mutex_unlock(&store->lock);
  pthread_mutex_lock(&slot->lock);
  return slot;
}

static const PythonModule *unlock_slot(Slot *slot) {
  const PythonModule *module = slot->module;
  slot->is_tried = true;
  pthread_mutex_unlock(&slot->lock);
  return module;
}

static PythonModule *load(Store *store, const Source *source) {
  PythonModule *module = python_module_new(source);
  const char *slash = strrchr(source->path, '/');
  module->is_package = slash && strcmp(slash, "/__init__.py") == 0;
  if (is_notebook_path(source->path)) // the files that it writes come first, and lie below it
    module->folder = folders_get(store->folders, source->path, strlen(source->path));
  else if (!source->is_model)
    module->folder = folders_of_file(store->folders, source->path);
  return module;
}

void store_overlay(Store *store, const Source *source) {
  Slot *slot = lock_slot(store, name_of(source->path));
  slot->overlay = source;
  if (!slot->module) slot->is_tried = false;
  pthread_mutex_unlock(&slot->lock);
  folders_add_file(store->folders, source->path);
}

bool store_forget(Store *store, const char *path) {
  Slot *slot = map_get(&store->slots, name_of(path));
  if (!slot) return false;
  const Notebook *notebook = slot->overlay && is_notebook_path(path) ? slot->overlay->notebook : NULL;
  for (unsigned i = 0; notebook && i < notebook->files.count; i++) store_forget(store, notebook->files.items[i]->path);
  bool was_unreadable = slot->is_tried && !slot->module;
  python_module_free(slot->module);
  arena_free(slot->arena);
  slot->module = NULL;
  slot->arena = NULL;
  slot->overlay = NULL;
  slot->is_tried = false;
  return was_unreadable;
}

const PythonModule *store_source(Store *store, const Source *source) {
  Slot *slot = lock_slot(store, name_of(source->path));
  if (!slot->module) slot->module = load(store, slot->overlay ? slot->overlay : source);
  return unlock_slot(slot);
}

void store_add_installed(Store *store, const Strings *folders) { store->installed = *folders; }

static bool is_installed(const Store *store, const char *path) {
  for (unsigned i = 0; i < store->installed.count; i++)
    if (path_below(store->installed.items[i], path)) return true;
  return false;
}

const PythonModule *store_file(Store *store, const Folder *folder, const char *name) {
  char text[PATH_MAX];
  if ((size_t)snprintf(text, sizeof text, "%s/%s.py", folder_path(folder), name) >= sizeof text) return NULL;
  Name path = name_of(text);
  Slot *slot = lock_slot(store, path);
  if (!slot->is_tried) {
    const char *problem;
    if (!slot->arena) slot->arena = arena_new();
    const Source *source = slot->overlay ? slot->overlay : code_read(slot->arena, path, &problem);
    if (source && !slot->overlay && is_installed(store, path)) {
      slot->own = *source;
      slot->own.is_installed = true;
      source = &slot->own;
    }
    if (source) slot->module = load(store, source);
  }
  return unlock_slot(slot);
}

const PythonModule *store_namespace(Store *store, Folder *folder) {
  Slot *slot = lock_slot(store, folder_path(folder));
  if (!slot->module) {
    slot->own =
        (Source){.path = folder_path(folder), .text = "", .is_installed = is_installed(store, folder_path(folder))};
    slot->module = python_module_new(&slot->own);
    slot->module->folder = folder;
    slot->module->is_package = true;
  }
  return unlock_slot(slot);
}

// Writes where the model `name` would be embedded, and returns `path`.
static const char *model_path(char path[PATH_MAX], Name name, const char *ending) {
  size_t name_end = strlen(MODELS) + strlen(name);
  snprintf(path, PATH_MAX, MODELS "%s%s", name, ending);
  for (size_t i = 0; i < name_end && path[i]; i++)
    if (path[i] == '.') path[i] = '/';
  return path;
}

void store_add_models(Store *store, const Strings *paths) { store->model_paths = *paths; }

// Where the project's own `root`, a stub or a folder of them, has the file that is embedded at `path`; or NULL.
static const char *own_path(Arena *arena, const char *root, const char *path) {
  const char *relative = path + strlen(MODELS);
  if (!ends_with(root, ".py")) return arena_format(arena, "%s/%s", root, relative);
  return strcmp(strrchr(root, '/') + 1, relative) == 0 ? root : NULL;
}

static bool read_own_model(Store *store, Slot *slot, Name name) {
  static const char *const endings[] = {"/__init__.py", ".py"};
  if (store->model_paths.count) slot->arena = arena_new();
  for (unsigned i = 0; i < store->model_paths.count * COUNT_OF(endings); i++) {
    char path[PATH_MAX];
    model_path(path, name, endings[i % COUNT_OF(endings)]);
    const char *problem, *file = own_path(slot->arena, store->model_paths.items[i / COUNT_OF(endings)], path);
    const Source *source = file ? code_read(slot->arena, file, &problem) : NULL;
    if (!source) continue;
    slot->own = (Source){
        .path = name_of(path + strlen(MODELS)), .text = source->text, .length = source->length, .is_model = true};
    slot->module = load(store, &slot->own);
    return true;
  }
  return false;
}

const PythonModule *store_model(Store *store, Name name) {
  Slot *slot = lock_slot(store, name);
  if (slot->is_tried || read_own_model(store, slot, name)) return unlock_slot(slot);
  char path[PATH_MAX];
  const EmbeddedFile *file = embedded_find(model_path(path, name, "/__init__.py"));
  if (!file) file = embedded_find(model_path(path, name, ".py"));
  slot->own = (Source){.text = "", .is_model = true};
  if (file) {
    slot->own.path = file->path + strlen(MODELS);
    slot->own.text = file->text;
    slot->own.length = (uint32_t)file->length;
  } else if (embedded_has_prefix(model_path(path, name, "/"))) {
    slot->own.path = name_of(model_path(path, name, "/__init__.py") + strlen(MODELS));
  }
  if (slot->own.path) slot->module = load(store, &slot->own);
  return unlock_slot(slot);
}
