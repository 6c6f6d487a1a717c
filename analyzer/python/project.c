// Resolves imports. We do not know `sys.path`, so we look where the usual ways of running a project would put it.
#include "python/project.h"

#include "python/catalog.h"
#include "python/installed.h"
#include "python/shape.h"
#include "python/store.h"
#include "python/strays.h"
#include "source/notebook.h"
#include "source/path.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MOST_BASES = 128 };

struct PythonProject {
  Program program;
  Arena *arena;
  Folders *folders;
  Store *store;
  DataFiles *data_files;
  Installed *installed; // may be NULL
  Catalog *catalog;
  Strays *strays;
  VECTOR(Folder *) roots;
};

// The folders in which an absolute import is looked for, in order.
typedef struct {
  Folder *items[MOST_BASES];
  unsigned count;
} Bases;

static const PythonModule *python_of(const Module *module) { return (const PythonModule *)module; }
static const Module *module_of(const PythonModule *python) { return python ? &python->module : NULL; }

static Name first_part(const char *dotted) { return name_intern(dotted, strcspn(dotted, ".")); }

static const PythonModule *folder_module(PythonProject *project, Folder *folder) {
  if (folder_is_package(folder)) return store_file(project->store, folder, "__init__");
  return folder_holds_python(folder) ? store_namespace(project->store, folder) : NULL;
}

// Finds a dotted name below `folder`, loading none of the packages on the way.
static const PythonModule *find_below(PythonProject *project, Folder *folder, const char *dotted) {
  for (const char *dot; folder && (dot = strchr(dotted, '.')); dotted = dot + 1)
    folder = folder_child(folder, first_part(dotted));
  if (!folder) return NULL;
  Name name = name_of(dotted);
  Folder *child = folder_child(folder, name);
  if (folder_has_module(folder, name) && !(child && folder_is_package(child)))
    return store_file(project->store, folder, name);
  return child ? folder_module(project, child) : NULL;
}

// Finds `name`, which may be empty, in the package that is `level` - 1 above the folder of `model`.
static const PythonModule *find_model_near(PythonProject *project, const Module *model, unsigned level, Name name) {
  const char *path = model->source->path;
  size_t length = strlen(path);
  for (; level; level--)
    while (length && path[--length] != '/') continue;
  char dotted[PATH_MAX];
  snprintf(dotted, sizeof dotted, "%.*s%s%s", (int)length, path, length && *name ? "." : "", name);
  for (char *slash = dotted; (slash = strchr(slash, '/'));) *slash = '.';
  return store_model(project->store, name_of(dotted));
}

static const PythonModule *find_relative(PythonProject *project, Folder *folder, unsigned level, Name name) {
  for (; folder && level > 1; level--) folder = folder_parent(folder);
  if (!folder) return NULL;
  return *name ? find_below(project, folder, name) : folder_module(project, folder);
}

static void add_base(Bases *bases, Folder *folder) {
  for (unsigned i = 0; i < bases->count; i++)
    if (bases->items[i] == folder) return;
  if (folder && bases->count < MOST_BASES) bases->items[bases->count++] = folder;
}

static bool is_within_a_root(const PythonProject *project, const Folder *folder) {
  for (; folder; folder = folder_parent(folder))
    for (unsigned i = 0; i < project->roots.count; i++)
      if (project->roots.items[i] == folder) return true;
  return false;
}

// Adds the nearest folder that is no package, and those above it up to a root.
static void add_surroundings(const PythonProject *project, Bases *bases, Folder *folder) {
  while (folder_is_package(folder) && folder_parent(folder)) folder = folder_parent(folder);
  add_base(bases, folder);
  while (is_within_a_root(project, folder = folder_parent(folder))) add_base(bases, folder);
}

static void list_bases(const PythonProject *project, const PythonModule *entry, const PythonModule *importer,
                       Bases *bases) {
  Folder *entry_folder = entry ? entry->folder : NULL;
  bases->count = 0;
  add_base(bases, entry_folder);
  const Notebook *notebook = entry ? entry->module.source->notebook : NULL;
  if (notebook) add_base(bases, folders_of_file(project->folders, notebook->path));
  add_surroundings(project, bases, importer->folder);
  if (entry_folder) add_surroundings(project, bases, entry_folder);
  for (unsigned i = 0; i < project->roots.count; i++) add_base(bases, project->roots.items[i]);
  // Scripts put these on `sys.path` themselves.
  for (unsigned i = 0, count = bases->count; i < count; i++) {
    add_base(bases, folder_child(bases->items[i], name_of("src")));
    add_base(bases, folder_child(bases->items[i], name_of("lib")));
  }
}

static bool is_regular(Folder *base, Name top) {
  Folder *child = folder_child(base, top);
  return folder_has_module(base, top) || (child && folder_is_package(child));
}

static const PythonModule *find_in_project(PythonProject *project, const PythonModule *entry,
                                           const PythonModule *importer, Name name) {
  Bases bases;
  list_bases(project, entry, importer, &bases);
  Name top = first_part(name);
  for (int wants_regular = 1; wants_regular >= 0; wants_regular--) {
    for (unsigned i = 0; i < bases.count; i++) {
      // A package's own folder is hardly on `sys.path`, so what it holds hides nothing that lies nearer.
      bool is_likely = !i || !folder_is_package(bases.items[i]);
      if ((is_likely && is_regular(bases.items[i], top)) != wants_regular) continue;
      const PythonModule *found = find_below(project, bases.items[i], name);
      if (found && (found != importer || found->is_package)) return found; // a wrapper may be named for what it wraps
    }
  }
  return NULL;
}

// A folder of examples may have an `__init__.py` and still be where its scripts are run from.
static const PythonModule *find_in_packages_above(PythonProject *project, const PythonModule *entry, Name name) {
  const PythonModule *found = NULL;
  for (Folder *base = entry->folder; !found && base && is_within_a_root(project, base = folder_parent(base));)
    if (strchr(name, '.') || folder_child(base, name) == entry->folder) found = find_below(project, base, name);
  return found;
}

// A lone name, or one that two folders have, may well be a library's or the wrong one.
static const PythonModule *find_stray(PythonProject *project, Name name) {
  const PythonModule *only = NULL;
  for (unsigned i = 0; i < project->roots.count && strchr(name, '.'); i++) {
    FolderList homes = strays_homes(project->strays, project->roots.items[i], first_part(name));
    for (unsigned j = 0; j < homes.count; j++) {
      const PythonModule *found = find_below(project, homes.items[j], name);
      if (found && only && found != only) return NULL;
      if (found) only = found;
    }
  }
  return only;
}

// An archive of a repository adds its branch. Any other word, as in `name-demo`, speaks of a user of that package.
static bool is_named_after(const char *folder, Name package) {
  if (!starts_with(folder, package)) return false;
  const char *rest = folder + strlen(package);
  return !*rest || !strcmp(rest, "-main") || !strcmp(rest, "-master");
}

// A repository that is itself the package.
static const PythonModule *find_by_name_of_root(PythonProject *project, Name name) {
  const char *dot = strchr(name, '.');
  for (unsigned i = 0; dot && i < project->roots.count; i++) {
    const char *folder = strrchr(folder_path(project->roots.items[i]), '/');
    if (!folder || !is_named_after(folder + 1, first_part(name))) continue;
    const PythonModule *found = find_below(project, project->roots.items[i], dot + 1);
    if (found) return found;
  }
  return NULL;
}

static bool is_a_librarys(PythonProject *project, Name top) {
  char small_model[PATH_MAX];
  snprintf(small_model, sizeof small_model, "_installed.%s", top);
  return store_model(project->store, name_of(small_model)) ||
         (project->installed && installed_home(project->installed, top));
}

static const PythonModule *find_anywhere(PythonProject *project, const PythonModule *entry,
                                         const PythonModule *importer, Name name) {
  const PythonModule *found = find_in_project(project, entry, importer, name);
  if (found || is_a_librarys(project, first_part(name))) return found;
  if (entry) found = find_in_packages_above(project, entry, name);
  if (!found) found = find_stray(project, name);
  if (!found) found = find_by_name_of_root(project, name);
  return found == importer ? NULL : found;
}

// A script's own `logging.py` hides the library. Inside a package, a file of that name does not.
static const PythonModule *find_sibling(PythonProject *project, const PythonModule *importer, Name name) {
  if (!folder_has_module(importer->folder, name) || folder_is_package(importer->folder)) return NULL;
  const PythonModule *sibling = store_file(project->store, importer->folder, name);
  return sibling == importer ? NULL : sibling;
}

static const Module *import(Program *program, const Module *entry, const Module *importer, Name name, unsigned level) {
  PythonProject *project = (PythonProject *)program;
  const PythonModule *from = python_of(importer);
  if (importer->source->is_model)
    return module_of(level ? find_model_near(project, importer, level, name) : store_model(project->store, name));
  if (level) return module_of(find_relative(project, from->folder, level, name));
  // What lies beside an installed package is found by `installed`, if at all.
  if (importer->source->is_installed && entry) from = python_of(entry);
  if (!store_model(project->store, first_part(name)))
    return module_of(find_anywhere(project, python_of(entry), from, name));
  const PythonModule *sibling = find_sibling(project, from, name);
  return module_of(sibling ? sibling : store_model(project->store, name));
}

static const Module *submodule(Program *program, const Module *package, Name name) {
  PythonProject *project = (PythonProject *)program;
  if (!python_of(package)->is_package) return NULL;
  if (package->source->is_model) return module_of(find_model_near(project, package, 1, name));
  return module_of(find_below(project, python_of(package)->folder, name));
}

static const Module *model(Program *program, Name name) {
  return module_of(store_model(((PythonProject *)program)->store, name));
}

static const Module *installed(Program *program, Name name) {
  PythonProject *project = (PythonProject *)program;
  Name top = first_part(name);
  if (!project->installed || store_model(project->store, top)) return NULL;
  const char *home = installed_home(project->installed, top);
  return home ? module_of(find_below(project, folders_get(project->folders, home, strlen(home)), name)) : NULL;
}

static DataFile data(Program *program, const char *path, DataFormat format) {
  return data_files_get(((PythonProject *)program)->data_files, path, format);
}

static Leads search(Program *program, const Module *near, Query query) {
  PythonProject *project = (PythonProject *)program;
  Folder *top = python_of(near)->folder;
  if (!top) return (Leads){0};
  // A package may have folders with no `__init__.py` in it.
  for (Folder *above = top; is_within_a_root(project, above = folder_parent(above));)
    if (folder_is_package(above)) top = above;
  while (folder_parent(top) && folder_is_package(folder_parent(top))) top = folder_parent(top);
  Leads leads = catalog_search(project->catalog, top, query);
  // Its top folder may lack one too, and a registry is filled from beside the package that holds it.
  Folder *above = folder_parent(top);
  bool may_be_beside = query.kind == QUERY_DECORATED && !leads.total && folder_is_package(top) && above &&
                       is_within_a_root(project, folder_parent(above));
  return may_be_beside ? catalog_search(project->catalog, above, query) : leads;
}

PythonProject *python_project_new(const char *const *roots, unsigned count) {
  shape_prepare();
  Arena *arena = arena_new();
  PythonProject *project = NEW(arena, PythonProject);
  project->program = (Program){
      .import = import, .submodule = submodule, .model = model, .installed = installed, .data = data, .search = search};
  project->arena = arena;
  project->folders = folders_new();
  project->data_files = data_files_new();
  project->store = store_new(project->folders);
  project->catalog = catalog_new(project->store);
  project->strays = strays_new();
  for (unsigned i = 0; i < count; i++)
    PUSH(arena, project->roots, folders_get(project->folders, roots[i], strlen(roots[i])));
  return project;
}

void python_project_free(PythonProject *project) {
  if (!project) return;
  catalog_free(project->catalog);
  strays_free(project->strays);
  store_free(project->store);
  installed_free(project->installed);
  data_files_free(project->data_files);
  folders_free(project->folders);
  arena_free(project->arena);
}

Program *python_project_program(PythonProject *project) { return &project->program; }

void python_project_overlay(PythonProject *project, const Source *source) {
  store_overlay(project->store, source);
  for (unsigned i = 0; is_notebook_path(source->path) && i < source->notebook->files.count; i++)
    store_overlay(project->store, source->notebook->files.items[i]);
}

void python_project_expect(PythonProject *project, const char *path) { folders_add_file(project->folders, path); }

bool python_project_forget(PythonProject *project, const char *path) {
  const char *name = path_name(path);
  if (ends_with(name, ".py"))
    catalog_note_change(project->catalog, folders_of_file(project->folders, path),
                        name_intern(name, strlen(name) - strlen(".py")));
  data_files_forget(project->data_files, path);
  return store_forget(project->store, path);
}

const Module *python_project_entry(PythonProject *project, const Source *source) {
  return module_of(store_source(project->store, source));
}

void python_project_add_models(PythonProject *project, const Strings *paths) {
  store_add_models(project->store, paths);
}

void python_project_add_installed(PythonProject *project, const Strings *folders, const Prefilter *prefilter) {
  if (folders->count) project->installed = installed_new(folders, prefilter);
  store_add_installed(project->store, folders);
}
