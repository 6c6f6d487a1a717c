#include "python/catalog.h"

#include "base/map.h"
#include "base/text.h"
#include "python/code.h"
#include "python/lexical.h"
#include "python/role.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_FOLDER = 8, MOST_FILES = 5000 };

typedef struct {
  Folder *folder;
  Name module;
  bool differentiates; // it seems to hold a training step
} File;

typedef struct {
  const File *file;
  Name defined;
} Entry;

typedef VECTOR(Entry) Entries;

typedef struct {
  Map entries[QUERY_KINDS]; // by the name that is asked for
  unsigned files, changes_read;
} Shelf;

struct Catalog {
  Store *store;
  pthread_mutex_t lock; // guards the rest
  Arena *arena;
  Map shelves; // by top folder
  VECTOR(File) changes;
};

Catalog *catalog_new(Store *store) {
  Arena *arena = arena_new();
  Catalog *catalog = NEW(arena, Catalog);
  *catalog = (Catalog){.store = store, .arena = arena};
  pthread_mutex_init(&catalog->lock, NULL);
  return catalog;
}

void catalog_free(Catalog *catalog) {
  pthread_mutex_destroy(&catalog->lock);
  arena_free(catalog->arena);
}

typedef struct {
  Arena *arena;
  Shelf *shelf;
  const File *file;
} Scan;

static void add(const Scan *scan, QueryKind kind, Name key, Name defined) {
  Entries *entries = map_get(&scan->shelf->entries[kind], key);
  if (!entries) map_put(scan->arena, &scan->shelf->entries[kind], key, entries = NEW(scan->arena, Entries));
  for (unsigned i = entries->count; i-- && entries->items[i].file == scan->file;)
    if (entries->items[i].defined == defined) return;
  PUSH(scan->arena, *entries, ((Entry){scan->file, defined}));
}

static Name word_at(const char *at) { return name_intern(at, lexical_word_end(at, 0)); }

// Each word up to the first of the characters in `ends` becomes a key.
static void add_words(const Scan *scan, QueryKind kind, const char *at, const char *ends, Name defined) {
  for (const char *end = at + strcspn(at, ends); at < end; at += lexical_word_end(at, 0) + 1)
    if (lexical_is_word(*at)) add(scan, kind, word_at(at), defined);
}

// A line such as `    loss_fn=cross_entropy,`.
static void scan_keyword(const Scan *scan, const char *at) {
  const char *value = at + lexical_word_end(at, 0);
  if (value == at || *value++ != '=' || !lexical_is_word(*value) || lexical_is_digit(*value)) return;
  const char *end = value + lexical_word_end(value, 0);
  if (end[0] == ',' && end[1] == '\n' && word_at(at) != word_at(value))
    add(scan, QUERY_KEYWORD, word_at(at), word_at(value));
}

static const char *next_line(const char *line) {
  const char *end = line + strcspn(line, "\n");
  return *end ? end + 1 : end;
}

static void scan_source(Arena *arena, Shelf *shelf, File file, const Source *source) {
  if (role_is_unit_test(source)) return;
  file.differentiates = strstr(source->text, "backward(") || strstr(source->text, "training_step");
  bool makes_loaders = strstr(source->text, "DataLoader(");
  Scan scan = {arena, shelf, arena_copy(arena, &file, sizeof file)};
  const char *decorators = NULL;
  Name class_ = NULL;
  for (const char *line = source->text; *line; line = next_line(line)) {
    if (*line == '@' && !decorators) decorators = line;
    const char *code = line + strspn(line, " \t");
    if (code != line) scan_keyword(&scan, code);
    if (class_ && code != line && (file.differentiates || makes_loaders) && starts_with(code, "def "))
      add(&scan, QUERY_METHOD, word_at(code + strlen("def ")), class_);
    bool is_class = starts_with(line, "class ");
    if (!is_class && !starts_with(line, "def ")) continue;
    const char *name = strchr(line, ' ') + 1, *after = name + lexical_word_end(name, 0);
    class_ = is_class ? word_at(name) : NULL;
    if (is_class) add(&scan, QUERY_CLASS, class_, class_);
    if (is_class) add_words(&scan, QUERY_SUBCLASS, after, ":", word_at(name));
    for (; decorators && decorators < line; decorators = strchr(decorators, '\n') + 1)
      if (*decorators == '@') add_words(&scan, QUERY_DECORATED, decorators, "(\n", word_at(name));
    decorators = NULL;
  }
}

static int by_text(const void *a, const void *b) { return strcmp(*(const Name *)a, *(const Name *)b); }

static Strings sorted(Strings names) {
  if (names.count) qsort(names.items, names.count, sizeof *names.items, by_text);
  return names;
}

static void scan_folder(Catalog *catalog, Shelf *shelf, Folder *folder, unsigned depth) {
  Arena *scratch = arena_new();
  Strings modules = sorted(folder_modules(scratch, folder));
  for (unsigned i = 0; i < modules.count && shelf->files < MOST_FILES; i++, shelf->files++) {
    Arena *text = arena_new();
    const char *problem;
    const Source *source =
        code_read(text, arena_format(text, "%s/%s.py", folder_path(folder), modules.items[i]), &problem);
    if (source) scan_source(catalog->arena, shelf, (File){folder, modules.items[i], false}, source);
    arena_free(text);
  }
  Strings children = sorted(folder_children(scratch, folder));
  for (unsigned i = 0; i < children.count && depth < DEEPEST_FOLDER; i++) {
    Folder *child = folder_child(folder, children.items[i]);
    if (child && folder_holds_python(child)) scan_folder(catalog, shelf, child, depth + 1);
  }
  arena_free(scratch);
}

static bool is_below(const Folder *folder, const Folder *top) {
  while (folder && folder != top) folder = folder_parent(folder);
  return folder;
}

static Shelf *shelf_of(Catalog *catalog, Folder *top) {
  Shelf *shelf = map_get(&catalog->shelves, top);
  if (!shelf) {
    map_put(catalog->arena, &catalog->shelves, top, shelf = NEW(catalog->arena, Shelf));
    scan_folder(catalog, shelf, top, 0);
  }
  while (shelf->changes_read < catalog->changes.count) {
    File file = catalog->changes.items[shelf->changes_read++];
    const PythonModule *now = is_below(file.folder, top) ? store_file(catalog->store, file.folder, file.module) : NULL;
    if (now) scan_source(catalog->arena, shelf, file, now->module.source);
  }
  return shelf;
}

void catalog_note_change(Catalog *catalog, Folder *folder, Name module) {
  if (catalog->shelves.entries.count) PUSH(catalog->arena, catalog->changes, ((File){folder, module, false}));
}

static bool lies_aside(const Folder *folder, const Folder *top) {
  return text_holds_any(folder_path(folder) + strlen(folder_path(top)),
                        "/experiment|/example|/contrib|/legacy|/deprecated");
}

// What others derive from, or name as often, is the more typical.
static unsigned weight_of(const Shelf *shelf, const Entries *all, Entry entry) {
  const Entries *subclasses = map_get(&shelf->entries[QUERY_SUBCLASS], entry.defined);
  unsigned weight = subclasses ? subclasses->count : 0;
  for (unsigned i = 0; i < all->count; i++) weight += all->items[i].defined == entry.defined;
  return weight;
}

typedef struct {
  Entry entry;
  unsigned weight;
} Ranked;

// Keeps the heaviest, and the first of equals.
static void rank(Ranked *best, unsigned *count, Ranked candidate) {
  for (unsigned i = 0; i < *count; i++)
    if (best[i].entry.defined == candidate.entry.defined) return;
  unsigned at = *count;
  for (; at && best[at - 1].weight < candidate.weight; at--)
    if (at < MOST_LEADS) best[at] = best[at - 1];
  if (at < MOST_LEADS) best[at] = candidate;
  *count += *count < MOST_LEADS;
}

Leads catalog_search(Catalog *catalog, Folder *top, Query query) {
  Ranked best[MOST_LEADS];
  Leads leads = {0};
  unsigned count = 0;
  pthread_mutex_lock(&catalog->lock);
  const Shelf *shelf = shelf_of(catalog, top);
  const Entries *entries = map_get(&shelf->entries[query.kind], query.name);
  // The project's main line comes first.
  for (unsigned i = 0; entries && i < 2 * entries->count; i++) {
    Entry entry = entries->items[i % entries->count];
    if ((query.defined && entry.defined != query.defined) || (query.must_train && !entry.file->differentiates))
      continue;
    bool is_aside = i >= entries->count;
    if (lies_aside(entry.file->folder, top) != is_aside) continue;
    leads.total++;
    if (leads.total <= MOST_FILES / 25)
      rank(best, &count, (Ranked){entry, is_aside ? 0 : weight_of(shelf, entries, entry)});
  }
  pthread_mutex_unlock(&catalog->lock);
  for (unsigned i = 0; i < count && leads.total <= query.most; i++) {
    const PythonModule *module = store_file(catalog->store, best[i].entry.file->folder, best[i].entry.file->module);
    if (module) leads.items[leads.count++] = (Lead){&module->module, best[i].entry.defined};
  }
  return leads;
}
