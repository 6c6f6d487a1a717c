#include "source/data_formats.h"

#include "base/text.h"
#include "source/file.h"
#include "source/overlay.h"

#include <dirent.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
  Arena *arenas[DATA_FORMAT_COUNT]; // NULL until it is read as that format
  DataFile as[DATA_FORMAT_COUNT];
} Kept;

struct DataFiles {
  pthread_mutex_t lock;
  Arena *arena;
  Map kept; // by path
};

const Datum *data_number(Arena *arena, const char *text, Place place) {
  char digits[64], *end;
  size_t length = 0;
  const char *first = text + (*text == '-' || *text == '+');
  // A leading zero means octal to some readers.
  if (!*first || !strchr("0123456789.", *first) || (first[0] == '0' && first[1] >= '0' && first[1] <= '9')) return NULL;
  for (; *text && length + 1 < sizeof digits; text++)
    if (*text != '_') digits[length++] = *text;
  digits[length] = '\0';
  double number = strtod(digits, &end);
  if (*text || *end || !isfinite(number)) return NULL;
  Datum *datum = datum_new(arena, DATUM_NUMBER, place);
  datum->number = number;
  return datum;
}

static int is_yaml(const struct dirent *entry) { return ends_with(entry->d_name, ".yaml"); }

static const Datum *listing_of(Arena *arena, Name folder) {
  Datum *list = datum_new(arena, DATUM_LIST, (Place){0});
  struct dirent **entries = NULL;
  for (int i = 0, count = scandir(folder, &entries, is_yaml, alphasort); i < count; i++) {
    datum_append(arena, list, datum_text(arena, DATUM_TEXT, entries[i]->d_name, (Place){0}));
    free(entries[i]);
  }
  free((void *)entries);
  return list->members.entries.count ? list : NULL;
}

static DataFile read_file(Arena *arena, Name path, DataFormat format) {
  if (format == DATA_LISTING) return (DataFile){.root = listing_of(arena, path)};
  FileContents contents = overlay_peek(path);
  struct stat status;
  // An option whose default is "" names a folder.
  if (!contents.data && (stat(path, &status) != 0 || S_ISDIR(status.st_mode))) return (DataFile){0};
  if (!contents.data) contents = file_read_up_to(arena, path, DATA_SIZE_LIMIT);
  DataFile file = {.problem = contents.problem};
  if (contents.data) file.source = source_decode(arena, path, contents.data, contents.size, &file.problem);
  if (!file.source) return file;
  file.root = (format == DATA_YAML   ? data_of_yaml
               : format == DATA_TOML ? data_of_toml
                                     : data_of_json)(arena, file.source, &file.problem);
  return file;
}

DataFiles *data_files_new(void) {
  Arena *arena = arena_new();
  DataFiles *files = NEW(arena, DataFiles);
  files->arena = arena;
  pthread_mutex_init(&files->lock, NULL);
  return files;
}

void data_files_free(DataFiles *files) {
  for (unsigned i = 0; i < files->kept.entries.count; i++) data_files_forget(files, files->kept.entries.items[i].key);
  pthread_mutex_destroy(&files->lock);
  arena_free(files->arena);
}

DataFile data_files_get(DataFiles *files, const char *path, DataFormat format) {
  Name name = name_of(path);
  pthread_mutex_lock(&files->lock);
  Kept *kept = map_get(&files->kept, name);
  if (!kept) map_put(files->arena, &files->kept, name, kept = NEW(files->arena, Kept));
  if (!kept->arenas[format]) kept->as[format] = read_file(kept->arenas[format] = arena_new(), name, format);
  DataFile file = kept->as[format];
  pthread_mutex_unlock(&files->lock);
  return file;
}

void data_files_forget(DataFiles *files, const char *path) {
  Kept *kept = map_get(&files->kept, name_of(path));
  for (unsigned i = 0; kept && i < DATA_FORMAT_COUNT; i++) {
    arena_free(kept->arenas[i]);
    kept->arenas[i] = NULL;
  }
}
