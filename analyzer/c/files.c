#include "c/files.h"

#include "base/name.h"
#include "base/pool.h"
#include "c/headers.h"
#include "source/discover.h"
#include "source/path.h"

#include <string.h>

static void outline_file(void *context, unsigned index) {
  CFile *file = ((CFileSet *)context)->all.items[index];
  file->arena = arena_new();
  file->code = text_code(file->arena, file->source->text);
  file->outline = text_outline(file->arena, file->code);
  file->is_header = is_c_header_path(file->source->path);
}

static bool is_among(CFiles files, const CFile *file) {
  for (unsigned i = 0; i < files.count; i++)
    if (files.items[i] == file) return true;
  return false;
}

static void add_under(Arena *arena, Map *map, Name key, CFile *file) {
  CFiles *files = map_get(map, key);
  if (!files) map_put(arena, map, key, files = NEW(arena, CFiles));
  if (!files->count || files->items[files->count - 1] != file) PUSH(arena, *files, file);
}

static size_t nearness(const CFile *a, const CFile *b) {
  size_t shared = 0;
  for (size_t i = 0; a->source->path[i] && a->source->path[i] == b->source->path[i]; i++)
    shared += a->source->path[i] == '/';
  return shared;
}

// `*folder` is set where the file is not found from the folder of `from`.
static CFile *find_included(const CFileSet *set, Arena *arena, const CFile *from, const char *written,
                            const Strings *folders, const char **folder) {
  const CFiles *named = map_get(&set->by_name, name_of(path_name(written)));
  if (!named) return NULL;
  const char *beside = path_join(arena, path_parent(arena, from->source->path), written);
  const char *ending = arena_format(arena, "/%s", written);
  CFile *best = NULL;
  size_t best_score = 0;
  for (unsigned i = 0; i < named->count; i++) {
    const char *path = named->items[i]->source->path;
    if (strcmp(path, beside) == 0 && named->items[i] != from) return *folder = NULL, named->items[i];
    if (!ends_with(path, ending) || named->items[i] == from) continue;
    // A copy of a library's header declares that library's functions, which have models, and not the user's.
    if (headers_own_text(arena, written)) continue;
    const char *base = arena_string(arena, path, strlen(path) - strlen(ending));
    // A project's own `time.h` is rarely the one that is meant from afar.
    bool is_known = strings_contain(folders, base);
    if (!is_known && text_is_any(written, "cuda.h|math.h|time.h|string.h|stdint.h|unistd.h|assert.h")) continue;
    size_t score = is_known ? SIZE_MAX : 1 + nearness(from, named->items[i]);
    if (score <= best_score) continue;
    best = named->items[i], best_score = score, *folder = base;
  }
  return best;
}

void c_files_index(CFileSet *set) {
  pool_run(set->all.count, 0, outline_file, set);
  for (unsigned i = 0; i < set->all.count; i++) {
    CFile *file = set->all.items[i];
    add_under(set->arena, &set->by_name, name_of(path_name(file->source->path)), file);
    for (unsigned j = 0; j < file->outline.definitions.count && !file->is_header; j++)
      add_under(set->arena, &set->definitions, file->outline.definitions.items[j], file);
  }
  for (unsigned i = 0; i < set->all.count; i++) {
    CFile *file = set->all.items[i];
    for (unsigned j = 0; j < file->outline.includes.count; j++) {
      const char *folder = NULL;
      CFile *included = find_included(set, set->arena, file, file->outline.includes.items[j], &(Strings){0}, &folder);
      if (included) included->is_included = true;
    }
  }
}

void c_files_free(CFileSet *set) {
  for (unsigned i = 0; i < set->all.count; i++) arena_free(set->all.items[i]->arena);
}

CFiles c_files_included(const CFileSet *set, Arena *arena, CFile *file, Strings *folders) {
  CFiles files = {0};
  PUSH(arena, files, file);
  for (unsigned next = 0; next < files.count; next++) {
    const CFile *from = files.items[next];
    for (unsigned i = 0; i < from->outline.includes.count; i++) {
      const char *folder = NULL;
      CFile *found = find_included(set, arena, from, from->outline.includes.items[i], folders, &folder);
      if (found && folder && !strings_contain(folders, folder)) PUSH(arena, *folders, folder);
      if (found && !is_among(files, found)) PUSH(arena, files, found);
    }
  }
  return files;
}

// Positive if `a` is nearer to the caller than `b`, or else nearer to the program.
static int compare_nearness(const CFile *a, const CFile *b, const CFile *caller, const CFile *program) {
  int order = (int)nearness(a, caller) - (int)nearness(b, caller);
  return order ? order : (int)nearness(a, program) - (int)nearness(b, program);
}

CFiles c_files_defining(const CFileSet *set, Arena *arena, const char *function, const CFile *from,
                        const CFile *program) {
  const CFiles *all = map_get(&set->definitions, name_of(function));
  CFiles files = {0};
  for (unsigned i = 0; all && i < all->count; i++) {
    CFile *file = all->items[i];
    if (file->outline.has_main) continue;
    PUSH(arena, files, file);
    unsigned at = files.count - 1;
    for (; at && compare_nearness(file, files.items[at - 1], from, program) > 0; at--)
      files.items[at] = files.items[at - 1];
    files.items[at] = file;
  }
  return files;
}

static bool any_has_trigger(CFiles files) {
  for (unsigned i = 0; i < files.count; i++)
    if (files.items[i]->has_trigger) return true;
  return false;
}

// The one file that the program means by this name, or NULL. Where two are as near, it may be a method of many classes.
static CFile *sole_definer(const CFiles *files, const CFile *caller, const CFile *program) {
  CFile *best = NULL;
  bool is_tied = false;
  for (unsigned i = 0; files && i < files->count; i++) {
    CFile *file = files->items[i];
    if (file == caller || file == program) return NULL;
    if (file->outline.has_main) continue;
    int order = best ? compare_nearness(file, best, caller, program) : 1;
    if (order > 0) best = file;
    if (order >= 0) is_tied = !order;
  }
  return is_tied ? NULL : best;
}

CFiles c_files_called(const CFileSet *set, Arena *arena, CFile *program) {
  CFiles reached = {0};
  Map is_reached = {0};
  PUSH(arena, reached, program);
  for (unsigned next = 0; next < reached.count; next++) {
    Strings calls = reached.items[next]->outline.calls;
    for (unsigned i = 0; i < calls.count; i++) {
      CFile *file = sole_definer(map_get(&set->definitions, calls.items[i]), reached.items[next], program);
      if (!file || map_get(&is_reached, file)) continue;
      map_put(arena, &is_reached, file, file);
      PUSH(arena, reached, file);
    }
  }
  return reached;
}

CFiles c_files_entries(const CFileSet *set, Arena *arena, bool with_libraries) {
  CFiles entries = {0};
  for (unsigned i = 0; i < set->all.count; i++) {
    CFile *file = set->all.items[i];
    bool runs = file->outline.has_main ? any_has_trigger(c_files_included(set, arena, file, &(Strings){0})) ||
                                             any_has_trigger(c_files_called(set, arena, file))
                                       : with_libraries && file->has_trigger && !file->is_included;
    if (runs) PUSH(arena, entries, file);
  }
  return entries;
}
