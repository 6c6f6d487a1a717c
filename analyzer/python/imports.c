#include "python/imports.h"

#include "base/map.h"
#include "base/name.h"
#include "base/text.h"
#include "python/lexical.h"
#include "source/notebook.h"
#include "source/path.h"

#include <stdlib.h>
#include <string.h>

#define PACKAGE_FILE "/__init__.py"

typedef struct {
  const char *stem; // the path without ".py" or PACKAGE_FILE
  size_t length;
  unsigned number;
} KnownModule;

typedef VECTOR(KnownModule) KnownModules;

// More modules than this with one ending are sorted by their stems, and never gone through one by one.
enum { CROWD = 64 };

struct ImportIndex {
  Map by_ending; // to KnownModules: by the last name, and where those are a crowd also by one more
  Map by_folder; // to KnownModules
  Sieve last_names;
  Map packages; // the interned paths of folders with an __init__.py
  Models models;
};

static WordKey key_of(const char *word) { return word_key(word, strlen(word)); }

static void add_under(Arena *arena, Map *map, Name key, KnownModule module) {
  KnownModules *modules = map_get(map, key);
  if (!modules) map_put(arena, map, key, modules = NEW(arena, KnownModules));
  PUSH(arena, *modules, module);
}

// The ending of `path` that has one part more than `ending`, which points into it; or NULL.
static const char *longer_ending(const char *path, const char *ending) {
  if (ending <= path + 1) return NULL;
  for (ending--; ending > path && ending[-1] != '/';) ending--;
  return ending;
}

static int compare_stems(const void *a, const void *b) {
  const KnownModule *first = a, *second = b;
  int order = strcmp(first->stem, second->stem);
  return order ? order : (first->number > second->number) - (first->number < second->number);
}

// The map grows meanwhile, so that the longer endings get their turn too.
static void divide_crowds(Arena *arena, Map *by_ending) {
  for (unsigned i = 0; i < by_ending->entries.count; i++) {
    KnownModules *crowd = by_ending->entries.items[i].value;
    if (crowd->count <= CROWD) continue;
    qsort(crowd->items, crowd->count, sizeof *crowd->items, compare_stems);
    size_t length = strlen(by_ending->entries.items[i].key);
    for (unsigned j = 0; j < crowd->count; j++) {
      KnownModule module = crowd->items[j];
      const char *ending = longer_ending(module.stem, module.stem + module.length - length);
      if (ending) add_under(arena, by_ending, name_of(ending), module);
    }
  }
}

ImportIndex *import_index_new(Arena *arena, const char *const *paths, unsigned count, Models models) {
  ImportIndex *index = NEW(arena, ImportIndex);
  index->models = models;
  for (unsigned number = 0; number < count; number++) {
    if (!ends_with(paths[number], ".py")) continue;
    bool is_package = ends_with(paths[number], PACKAGE_FILE);
    size_t length = strlen(paths[number]) - strlen(is_package ? PACKAGE_FILE : ".py");
    const char *stem = arena_string(arena, paths[number], length), *last_name = path_name(stem);
    if (is_package) map_put(arena, &index->packages, name_of(stem), index);
    KnownModule module = {stem, length, number};
    add_under(arena, &index->by_ending, name_of(last_name), module);
    add_under(arena, &index->by_folder, name_intern(stem, (size_t)(last_name - stem)), module);
    sieve_add(&index->last_names, key_of(last_name));
  }
  divide_crowds(arena, &index->by_ending);
  return index;
}

typedef struct {
  const ImportIndex *index;
  Arena *arena;
  const char *importer;
  size_t folder_length; // with its last slash
  Sieve *used;          // in a package's own file, the words outside its imports; else NULL
  Imports found;
} Scan;

// `module` is a path with no extension: absolute for a relative import, and else relative to some search folder.
// Gives the modules whose search folder lies above the importer if `nearby`, and else those whose is no package.
static KnownModules matches_of(const Scan *scan, const KnownModules *known, const char *module, bool nearby) {
  KnownModules matches = {0};
  size_t length = strlen(module);
  for (unsigned i = 0; i < known->count; i++) {
    const KnownModule *candidate = &known->items[i];
    if (candidate->length < length) continue;
    size_t start = candidate->length - length;
    if ((start && candidate->stem[start - 1] != '/') || strcmp(candidate->stem + start, module) != 0) continue;
    if (nearby ? strncmp(candidate->stem, scan->importer, start) == 0
               : start && !map_get(&scan->index->packages, name_intern(candidate->stem, start - 1)))
      PUSH(scan->arena, matches, *candidate);
  }
  return matches;
}

// The position of the first module whose stem does not come before `path`.
static unsigned position_in(const KnownModules *crowd, const char *path) {
  unsigned low = 0, high = crowd->count;
  while (low < high) {
    unsigned middle = low + (high - low) / 2;
    if (strcmp(crowd->items[middle].stem, path) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Those whose search folder lies above the importer, or else those whose paths are most like the importer's.
static KnownModules nearest_in(const Scan *scan, const KnownModules *crowd, const char *module) {
  KnownModules above = {0};
  for (const char *slash = scan->importer; (slash = strchr(slash, '/')); slash++) {
    const char *stem = arena_format(scan->arena, "%.*s/%s", (int)(slash - scan->importer), scan->importer, module);
    for (unsigned i = position_in(crowd, stem); i < crowd->count && strcmp(crowd->items[i].stem, stem) == 0; i++)
      PUSH(scan->arena, above, crowd->items[i]);
  }
  if (above.count) return above;
  unsigned middle = position_in(crowd, scan->importer), first = middle > CROWD / 2 ? middle - CROWD / 2 : 0;
  if (first > crowd->count - CROWD) first = crowd->count - CROWD;
  return (KnownModules){crowd->items + first, CROWD, CROWD};
}

// At most a crowd's worth of modules that `module` may mean.
static KnownModules candidates_for(const Scan *scan, const char *module) {
  for (const char *ending = path_name(module), *longer;; ending = longer) {
    const KnownModules *known = map_get(&scan->index->by_ending, name_of(ending));
    if (!known || known->count <= CROWD) return known ? *known : (KnownModules){0};
    if (!(longer = longer_ending(module, ending))) return nearest_in(scan, known, module + (*module == '/'));
  }
}

// A model wins over the project's own files, except one beside the importer.
static bool is_hidden(const Scan *scan, const char *module, const KnownModule *candidate) {
  bool is_beside = candidate->length == scan->folder_length + strlen(module) && !strchr(module, '/') &&
                   strncmp(candidate->stem, scan->importer, scan->folder_length) == 0;
  const Models *models = &scan->index->models;
  return *module != '/' && !is_beside &&
         models->has_model(models->context, arena_string(scan->arena, module, strcspn(module, "/")));
}

// Returns the files that may lend names as the module `name` of `package`, which is "" at the top. Adds them, and those
// that are hidden, to `all` unless that is NULL.
static FileNumbers resolve(const Scan *scan, const char *package, const char *name, FileNumbers *all) {
  FileNumbers lenders = {0};
  const char *last = path_name(name);
  if (!sieve_admits(&scan->index->last_names, key_of(last))) return lenders;
  const char *module = *package ? arena_format(scan->arena, "%s/%s", package, name) : name;
  KnownModules known = candidates_for(scan, module), matches = matches_of(scan, &known, module, true);
  if (!matches.count) matches = matches_of(scan, &known, module, false);
  for (unsigned i = 0; i < matches.count; i++) {
    if (all) PUSH(scan->arena, *all, matches.items[i].number);
    if (!is_hidden(scan, module, &matches.items[i])) PUSH(scan->arena, lenders, matches.items[i].number);
  }
  return lenders;
}

static void borrow(Scan *scan, FileNumbers lenders, WordKey name, WordKey passed_as) {
  for (unsigned i = 0; i < lenders.count; i++)
    PUSH(scan->arena, scan->found.loans, ((Loan){lenders.items[i], name, passed_as}));
}

// What follows the word "from". In a plain import, the path is "".
typedef struct {
  const char *path;
  FileNumbers lenders;
} Origin;

static void take_name(Scan *scan, const Origin *from, const char *name, const char *alias) {
  WordKey passed_as = scan->used && *from->path ? key_of(alias ? alias : name) : 0;
  borrow(scan, from->lenders, key_of(name), passed_as);
  borrow(scan, resolve(scan, from->path, name, &scan->found.files), 0, passed_as);
  // `import a.b` gives all of `a`.
  for (const char *slash = name; !alias && (slash = strchr(slash, '/')); slash++)
    borrow(scan, resolve(scan, from->path, arena_string(scan->arena, name, (size_t)(slash - name)), NULL), 0, 0);
}

// Reads "a.b" as "a/b".
static const char *read_dotted(Scan *scan, const char **at) {
  const char *start = *at;
  while (lexical_is_word(**at) || **at == '.') ++*at;
  char *path = arena_string(scan->arena, start, (size_t)(*at - start));
  for (char *dot = path; (dot = strchr(dot, '.'));) *dot = '/';
  return path;
}

// Takes each of the names that follow the word "import", and returns where they end.
static const char *read_names(Scan *scan, Origin from, const char *at) {
  const char *name = NULL, *alias = NULL;
  for (bool in_brackets = false;;) {
    bool ends = !*at || *at == ')' || *at == ';' || (*at == '\n' && !in_brackets);
    if (name && (ends || *at == ',')) take_name(scan, &from, name, alias), name = alias = NULL;
    if (ends) return at;
    if (*at == '#') {
      at += strcspn(at, "\n");
    } else if (lexical_is_word(*at)) {
      *(name ? &alias : &name) = read_dotted(scan, &at); // `as` is the alias only until the next word
    } else {
      if (*at == '*') borrow(scan, from.lenders, 0, 0);
      in_brackets |= *at == '(';
      at += at[0] == '\\' && at[1] ? 2 : 1;
    }
  }
}

static Origin read_from(Scan *scan, const char *at) {
  at += strspn(at, " \t");
  const char *folder = *at == '.' ? scan->importer : NULL;
  for (; folder && *at == '.'; at++) folder = path_join(scan->arena, folder, "..");
  const char *module = read_dotted(scan, &at);
  if (folder) module = path_join(scan->arena, folder, module);
  return (Origin){module, resolve(scan, "", module, &scan->found.files)};
}

// A word that is a string of its own, as in `__all__`, reads no name.
static void note_uses(const Scan *scan, const char *at, const char *end) {
  for (const char *start = at; scan->used && at < end;) {
    uint32_t length = lexical_word_end(at, 0);
    if (length && !(at > start && lexical_is_quote(at[-1]) && lexical_is_quote(at[length])))
      sieve_add(scan->used, word_key(at, length));
    at += length ? length : 1;
  }
}

// A package also passes on its submodules, whether it imports them or not.
static void finish_package(Scan *scan) {
  for (unsigned i = 0; i < scan->found.loans.count; i++)
    if (sieve_admits(scan->used, scan->found.loans.items[i].passed_as)) scan->found.loans.items[i].passed_as = 0;
  const KnownModules *inside = map_get(&scan->index->by_folder, name_intern(scan->importer, scan->folder_length));
  for (unsigned i = 0; inside && i < inside->count; i++)
    PUSH(scan->arena, scan->found.loans,
         ((Loan){inside->items[i].number, 0, key_of(path_name(inside->items[i].stem))}));
}

Imports import_index_scan(const ImportIndex *index, Arena *arena, const Source *source) {
  Scan scan = {.index = index, .arena = arena, .importer = source->path};
  if (is_notebook_path(source->path)) scan.importer = arena_format(arena, "%s/", source->path); // it holds its files
  scan.folder_length = (size_t)(path_name(scan.importer) - scan.importer);
  if (ends_with(source->path, PACKAGE_FILE)) scan.used = NEW(arena, Sieve);
  const char *end = source->text + source->length, *code = source->text; // what follows the last import
  for (const char *word, *at = source->text; (word = text_find(at, (size_t)(end - at), "import", strlen("import")));) {
    at = word + strlen("import");
    if (starts_with(at, "_module(") && lexical_is_quote(at[strlen("_module(")])) {
      const char *name = at + strlen("_module('");
      borrow(&scan, resolve(&scan, "", read_dotted(&scan, &name), &scan.found.files), 0, 0);
    }
    if (lexical_is_word(*at) || (word > source->text && lexical_is_word(word[-1]))) continue;
    Span line = source_line(source, (uint32_t)(word - source->text));
    const char *first = source->text + line.start + strspn(source->text + line.start, " \t");
    if (first == word || starts_with(first, "from ")) {
      note_uses(&scan, code, first);
      code = at =
          read_names(&scan, first == word ? (Origin){.path = ""} : read_from(&scan, first + strlen("from ")), at);
    }
    if (at < source->text + line.end) at = source->text + line.end;
  }
  note_uses(&scan, code, end);
  if (scan.used) finish_package(&scan);
  return scan.found;
}

FileNumbers imports_hosts(Arena *arena, const Source *source, Loans loans, bool of_bases) {
  FileNumbers hosts = {0};
  const char *start = of_bases ? "\nclass " : "\n@";
  for (const char *at = source->text; (at = strstr(at, start));) {
    const char *end = at + 1 + strcspn(at + 1, of_bases ? ":" : "(\n");
    size_t length = (size_t)(end - at);
    bool counts =
        of_bases || memmem(at, length, "egist", strlen("egist")) || memmem(at, length, "EGIST", strlen("EGIST"));
    for (; counts && at < end; at += lexical_word_end(at, 0) + 1) {
      WordKey word = word_key(at, lexical_word_end(at, 0));
      for (unsigned i = 0; i < loans.count && lexical_is_word(*at); i++)
        if (loans.items[i].name == word) PUSH(arena, hosts, loans.items[i].lender);
    }
    at = end;
  }
  return hosts;
}
