#include "source/imports.h"

#include "base/map.h"
#include "base/name.h"
#include "base/text.h"
#include "source/notebook.h"
#include "source/path.h"
#include "source/sieve.h"

#include <ctype.h>
#include <string.h>

typedef struct {
  const char *stem; // the path without ".py" or "/__init__.py"
  size_t length;
  unsigned number;
} KnownModule;

typedef VECTOR(KnownModule) KnownModules;

struct ImportIndex {
  Map by_last_name; // to KnownModules
  Map packages;     // the interned paths of folders with an __init__.py
  Sieve last_names;
  Models models;
};

ImportIndex *import_index_new(Arena *arena, const char *const *paths, unsigned count, Models models) {
  ImportIndex *index = NEW(arena, ImportIndex);
  index->models = models;
  for (unsigned number = 0; number < count; number++) {
    if (!ends_with(paths[number], ".py")) continue;
    bool is_package = ends_with(paths[number], "/__init__.py");
    size_t length = strlen(paths[number]) - strlen(is_package ? "/__init__.py" : ".py");
    const char *stem = arena_string(arena, paths[number], length);
    if (is_package) map_put(arena, &index->packages, name_of(stem), index);

    Name last_name = name_of(path_name(stem));
    KnownModules *modules = map_get(&index->by_last_name, last_name);
    if (!modules) {
      modules = NEW(arena, KnownModules);
      map_put(arena, &index->by_last_name, last_name, modules);
      sieve_add(&index->last_names, last_name);
    }
    PUSH(arena, *modules, ((KnownModule){stem, length, number}));
  }
  return index;
}

typedef struct {
  const ImportIndex *index;
  Arena *arena;
  const char *importer;
  ImportedFiles found;
} Scan;

// A model wins over the project's own files, except one beside the importer.
static bool is_hidden(const Scan *scan, const char *module, const KnownModule *candidate) {
  size_t folder_length = (size_t)(path_name(scan->importer) - scan->importer);
  bool is_beside = candidate->length == folder_length + strlen(module) && !strchr(module, '/') &&
                   strncmp(candidate->stem, scan->importer, folder_length) == 0;
  const Models *models = &scan->index->models;
  return *module != '/' && !is_beside &&
         models->has_model(models->context, arena_string(scan->arena, module, strcspn(module, "/")));
}

// `module` is a path with no extension: absolute for a relative import, and else relative to some search folder.
// Takes the modules whose search folder lies above the importer if `nearby`, and else those whose is no package.
static bool take_matches(Scan *scan, const KnownModules *known, const char *module, bool nearby) {
  unsigned before = scan->found.count;
  size_t length = strlen(module);
  for (unsigned i = 0; i < known->count; i++) {
    const KnownModule *candidate = &known->items[i];
    if (candidate->length < length) continue;
    size_t start = candidate->length - length;
    if ((start && candidate->stem[start - 1] != '/') || strcmp(candidate->stem + start, module) != 0) continue;
    if (nearby ? strncmp(candidate->stem, scan->importer, start) == 0
               : start && !map_get(&scan->index->packages, name_intern(candidate->stem, start - 1)))
      PUSH(scan->arena, scan->found, ((ImportedFile){candidate->number, is_hidden(scan, module, candidate)}));
  }
  return scan->found.count > before;
}

// Takes the module `name` of `package`, which is "" at the top.
static void resolve(Scan *scan, const char *package, const char *name) {
  const char *last = path_name(name);
  if (!sieve_admits(&scan->index->last_names, last, strlen(last))) return;
  const KnownModules *known = map_get(&scan->index->by_last_name, name_of(last));
  if (!known) return;
  const char *module = *package ? arena_format(scan->arena, "%s/%s", package, name) : name;
  if (!take_matches(scan, known, module, true)) take_matches(scan, known, module, false);
}

static bool is_name_byte(char byte) { return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80); }

// Reads "a.b" as "a/b".
static const char *read_dotted(Scan *scan, const char **at) {
  const char *start = *at;
  while (is_name_byte(**at) || **at == '.') ++*at;
  char *path = arena_string(scan->arena, start, (size_t)(*at - start));
  for (char *dot = path; (dot = strchr(dot, '.'));) *dot = '/';
  return path;
}

// Resolves each of the names that follow the word "import", and returns where they end.
static const char *read_names(Scan *scan, const char *package, const char *at) {
  bool in_brackets = false, expects_name = true;
  while (*at && *at != ')' && *at != ';' && (*at != '\n' || in_brackets)) {
    if (*at == '#') {
      at += strcspn(at, "\n");
    } else if (is_name_byte(*at)) {
      const char *name = read_dotted(scan, &at);
      if (expects_name) resolve(scan, package, name);
      expects_name = false;
    } else {
      in_brackets |= *at == '(';
      expects_name |= *at == ',';
      at += at[0] == '\\' && at[1] ? 2 : 1;
    }
  }
  return at;
}

// Resolves the module that follows the word "from", and returns it.
static const char *read_from(Scan *scan, const char *at) {
  at += strspn(at, " \t");
  const char *folder = *at == '.' ? scan->importer : NULL;
  for (; folder && *at == '.'; at++) folder = path_join(scan->arena, folder, "..");
  const char *module = read_dotted(scan, &at);
  if (folder) module = path_join(scan->arena, folder, module);
  resolve(scan, "", module);
  return module;
}

// Every byte of a project passes through here, and strstr takes several times as long.
static const char *find_import(const char *at, const char *end) {
  typedef char Bytes __attribute__((vector_size(16)));
  for (Bytes first, third, last; end - at >= (ptrdiff_t)(sizeof(Bytes) + strlen("mport")); at += sizeof(Bytes)) {
    memcpy(&first, at, sizeof first);
    memcpy(&third, at + 2, sizeof third);
    memcpy(&last, at + 5, sizeof last);
    Bytes hits = (Bytes)((first == 'i') & (third == 'p') & (last == 't'));
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    for (unsigned i = 0; (halves[0] | halves[1]) && i < sizeof(Bytes); i++)
      if (hits[i] && starts_with(at + i, "import")) return at + i;
  }
  return strstr(at, "import");
}

ImportedFiles import_index_scan(const ImportIndex *index, Arena *arena, const Source *source) {
  Scan scan = {.index = index, .arena = arena, .importer = source->path};
  if (is_notebook_path(source->path)) scan.importer = arena_format(arena, "%s/", source->path); // it holds its files
  for (const char *word, *at = source->text; (word = find_import(at, source->text + source->length));) {
    at = word + strlen("import");
    if (is_name_byte(*at) || (word > source->text && is_name_byte(word[-1]))) continue;
    Span line = source_line(source, (uint32_t)(word - source->text));
    const char *first = source->text + line.start + strspn(source->text + line.start, " \t");
    if (first == word)
      at = read_names(&scan, "", at);
    else if (starts_with(first, "from "))
      at = read_names(&scan, read_from(&scan, first + strlen("from ")), at);
    if (at < source->text + line.end) at = source->text + line.end;
  }
  return scan.found;
}
