#include "source/discover.h"

#include "base/map.h"
#include "base/name.h"
#include "base/text.h"
#include "source/file.h"
#include "source/git.h"
#include "source/notebook.h"
#include "source/path.h"
#include "source/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const SKIPPED_FOLDERS[] = {
    ".eggs",         ".git",  ".hg",           ".ipynb_checkpoints", ".mypy_cache",
    ".nox",          ".pixi", ".pytest_cache", ".ruff_cache",        ".svn",
    ".tox",          ".venv", "__pycache__",   "__pypackages__",     "node_modules",
    "site-packages", "venv",
};

typedef struct {
  const char *path;
  const Globs *ignores; // from the folders above it
} Folder;

typedef struct {
  const char *name;
  bool is_folder;
} Child;

// Only the children that matter: folders and source files.
typedef struct {
  VECTOR(Child) children;
  bool has_gitignore, is_repository, is_environment;
} Listing;

bool is_python_path(const char *path) { return ends_with(path, ".py") || ends_with(path, ".pyw"); }

static bool has_extension(const char *path, const char *const *extensions, unsigned count) {
  const char *dot = strrchr(path, '.');
  return dot && strings_find(extensions, count, dot + 1) >= 0;
}

bool is_c_header_path(const char *path) {
  static const char *const extensions[] = {"h", "hh", "hpp", "hxx", "cuh"};
  return has_extension(path, extensions, COUNT_OF(extensions));
}

bool is_c_path(const char *path) {
  static const char *const extensions[] = {"c", "cc", "cpp", "cxx", "cu"};
  return has_extension(path, extensions, COUNT_OF(extensions)) || is_c_header_path(path);
}

static bool entry_is_folder(DIR *folder, const struct dirent *entry) {
  if (entry->d_type != DT_UNKNOWN) return entry->d_type == DT_DIR;
  struct stat status;
  return fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

static int compare_children(const void *a, const void *b) {
  return strcmp(((const Child *)a)->name, ((const Child *)b)->name);
}

static bool is_code(const char *path) { return is_python_path(path) || is_notebook_path(path) || is_c_path(path); }

static bool list_folder(Arena *arena, const char *path, bool (*is_wanted)(const char *name), Listing *listing) {
  DIR *folder = opendir(path);
  if (!folder) return false;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    const char *name = entry->d_name;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) continue;
    listing->has_gitignore |= strcmp(name, ".gitignore") == 0;
    listing->is_repository |= strcmp(name, ".git") == 0;
    listing->is_environment |= strcmp(name, "pyvenv.cfg") == 0 || strcmp(name, "conda-meta") == 0;
    bool is_folder = entry_is_folder(folder, entry);
    if (is_folder ? strings_find(SKIPPED_FOLDERS, COUNT_OF(SKIPPED_FOLDERS), name) < 0 : is_wanted(name))
      PUSH(arena, listing->children, ((Child){arena_string(arena, name, strlen(name)), is_folder}));
  }
  closedir(folder);
  if (listing->children.count) qsort(listing->children.items, listing->children.count, sizeof(Child), compare_children);
  return true;
}

static const Globs *with_ignore_file(Arena *arena, const Globs *outer, const char *folder, const char *name) {
  FileContents contents = file_read(arena, path_join(arena, folder, name));
  if (!contents.data) return outer;
  Globs *globs = globs_new(arena, folder, outer);
  globs_add(arena, globs, text_by_its_mark(arena, contents.data, contents.size));
  return globs;
}

// A repository inside another inherits nothing from it.
static const Globs *repository_ignores(Arena *arena, const char *folder) {
  return with_ignore_file(arena, NULL, folder, path_join(arena, git_common_folder(arena, folder), "info/exclude"));
}

// Collects what the folders above `folder` ignore. Returns false, and collects nothing, outside a repository.
static bool inherit_ignores(Arena *arena, const char *folder, const Globs **ignores) {
  if (path_holds(arena, folder, ".git")) {
    *ignores = repository_ignores(arena, folder);
    return true;
  }
  const char *parent = path_parent(arena, folder);
  if (!parent || !inherit_ignores(arena, parent, ignores)) return false;
  *ignores = with_ignore_file(arena, *ignores, parent, ".gitignore");
  return true;
}

// Git's patterns leave out only the files that it does not track.
static void add_tracked(Arena *arena, const char *top, Strings ignored, const Globs *excludes,
                        bool (*is_wanted)(const char *name), FoundList *found) {
  Map by_repository = {0};
  for (unsigned i = 0; i < ignored.count; i++) {
    const char *root = git_root(arena, path_parent(arena, ignored.items[i]));
    if (!root) continue;
    Strings *paths = map_get(&by_repository, name_of(root));
    if (!paths) map_put(arena, &by_repository, name_of(root), paths = NEW(arena, Strings));
    PUSH(arena, *paths, ignored.items[i]);
  }
  for (unsigned i = 0; i < by_repository.entries.count; i++) {
    MapEntry entry = by_repository.entries.items[i];
    Strings tracked = git_tracked(arena, entry.key, *(Strings *)entry.value);
    for (unsigned j = 0; j < tracked.count; j++) {
      const char *path = tracked.items[j];
      if (is_wanted(path_name(path)) && !globs_cover(excludes, top, path) && !discover_skips(arena, top, path) &&
          path_holds(arena, path_parent(arena, path), path_name(path)))
        PUSH(arena, *found, ((Found){.path = path}));
    }
  }
}

bool discover_files(Arena *arena, const char *folder, const Globs *excludes, unsigned most_folders, FoundList *found) {
  return discover_matching(arena, folder, excludes, most_folders, is_code, found);
}

bool discover_matching(Arena *arena, const char *folder, const Globs *excludes, unsigned most_folders,
                       bool (*is_wanted)(const char *name), FoundList *found) {
  VECTOR(Folder) queue = {0};
  Strings ignored = {0};
  Folder top = {.path = folder};
  inherit_ignores(arena, folder, &top.ignores);
  PUSH(arena, queue, top);

  for (unsigned next = 0; next < queue.count && next < most_folders; next++) {
    Folder current = queue.items[next];
    Listing listing = {0};
    if (!list_folder(arena, current.path, is_wanted, &listing)) {
      PUSH(arena, *found, ((Found){current.path, file_problem(arena, errno)}));
      continue;
    }
    if (listing.is_environment && next > 0) continue;
    if (listing.is_repository) current.ignores = repository_ignores(arena, current.path);
    if (listing.has_gitignore) current.ignores = with_ignore_file(arena, current.ignores, current.path, ".gitignore");

    for (unsigned i = 0; i < listing.children.count; i++) {
      Child child = listing.children.items[i];
      const char *path = path_join(arena, current.path, child.name);
      if (globs_exclude(excludes, path, child.is_folder)) continue;
      if (globs_exclude(current.ignores, path, child.is_folder))
        PUSH(arena, ignored, path);
      else if (child.is_folder)
        PUSH(arena, queue, ((Folder){path, current.ignores}));
      else
        PUSH(arena, *found, ((Found){.path = path}));
    }
  }
  add_tracked(arena, folder, ignored, excludes, is_wanted, found);
  return queue.count <= most_folders;
}

bool discover_skips(Arena *arena, const char *top, const char *path) {
  for (const char *below; (path = path_parent(arena, path)) && (below = path_below(top, path)) && *below;)
    if (strings_find(SKIPPED_FOLDERS, COUNT_OF(SKIPPED_FOLDERS), path_name(path)) >= 0 ||
        path_holds(arena, path, "pyvenv.cfg") || path_holds(arena, path, "conda-meta"))
      return true;
  return false;
}

const char *discover_project(Arena *arena, const char *folder) {
  static const char *const marks[] = {".git", "ranklint.toml", "pyproject.toml", "setup.py"};
  for (; folder; folder = path_parent(arena, folder))
    for (size_t i = 0; i < COUNT_OF(marks); i++)
      if (path_holds(arena, folder, marks[i])) return folder;
  return NULL;
}
