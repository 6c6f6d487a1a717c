#include "source/pins.h"

#include "source/file.h"
#include "source/json_stream.h"
#include "source/path.h"
#include "source/toml.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 64, LARGEST_NUMBER = 9999, FIRST_TENSORFLOW_WITH_KERAS_3 = 16, DISPUTED = -1 };
enum { MOST_INCLUDED = 256 };

typedef struct {
  Arena *arena;
  const Strings *frameworks;
  VECTOR(FrameworkVersion) found; // a major of DISPUTED stands for several versions
  VECTOR(FrameworkVersion) lower_bounds;
  unsigned settled;          // how many of them come from something that wins over the files being read
  Strings requirement_files; // that have been read
} Pins;

static FrameworkVersion *pin_of(const Pins *pins, const char *framework) {
  for (unsigned i = 0; i < pins->found.count; i++)
    if (strcmp(pins->found.items[i].framework, framework) == 0) return &pins->found.items[i];
  return NULL;
}

// The modelled framework that a distribution installs, or NULL.
static const char *framework_of(const Pins *pins, const char *distribution, size_t length) {
  static const char *const variants[] = {"_cpu", "_gpu", "_macos", "_rocm", "_intel", "_aarch64", "_base"};
  char name[LONGEST_NAME] = "";
  if (length >= sizeof name) return NULL;
  for (size_t i = 0; i < length; i++)
    name[i] = (char)(strchr("-.", distribution[i]) ? '_' : tolower((unsigned char)distribution[i]));
  for (size_t i = 0; i < COUNT_OF(variants); i++)
    if (ends_with(name, variants[i])) name[strlen(name) - strlen(variants[i])] = '\0';
  const char *imported = strcmp(name, "pytorch") == 0 ? "torch" : name;
  int index = strings_find(pins->frameworks->items, pins->frameworks->count, imported);
  return index < 0 ? NULL : pins->frameworks->items[index];
}

// One comparison, such as ">=2.15.1".
typedef struct {
  char sign[4];
  long numbers[3];
  unsigned count;
  bool has_star;
} Clause;

static const char *read_clause(const char *at, Clause *clause) {
  at += strspn(at, " \t(\"',");
  size_t length = strspn(at, "<>=!~^");
  *clause = (Clause){0};
  if (length < sizeof clause->sign) memcpy(clause->sign, at, length);
  at += length + strspn(at + length, " ");
  for (char *end; clause->count < COUNT_OF(clause->numbers) && isdigit((unsigned char)*at); at = end + (*end == '.'))
    clause->numbers[clause->count++] = strtol(at, &end, 10);
  clause->has_star = *at == '*';
  return at + strcspn(at, ",;#\n|");
}

// Whether the clause alone fixes the first two numbers. The signs are those of pip, Poetry and conda.
static bool fixes_minor(const Clause *clause) {
  const char *sign = clause->sign;
  if (strcmp(sign, "~=") == 0) return clause->count > 2;
  if (starts_with(sign, "==")) return clause->count >= 1U + clause->has_star;
  return clause->count >= 2 && (!*sign || strcmp(sign, "=") == 0 || strcmp(sign, "~") == 0);
}

// Where it does not, `pin` is left with the lower bound, or empty.
static bool pinned_by(const char *specifier, Clause *pin) {
  *pin = (Clause){0};
  if (specifier[strcspn(specifier, "|;#\n")] == '|') return false;
  Clause lower = {0}, upper = {0};
  do {
    specifier = read_clause(specifier, pin);
    if (fixes_minor(pin)) return true;
    if (*pin->sign == '>') lower = *pin;
    if (*pin->sign == '<') upper = *pin;
  } while (*specifier == ',');
  *pin = lower;
  bool stops_at_next = !upper.sign[1] && !upper.numbers[2] && upper.numbers[1] - 1 == lower.numbers[1];
  return lower.count && upper.count && upper.numbers[0] == lower.numbers[0] &&
         (stops_at_next || upper.numbers[1] == lower.numbers[1]);
}

// `framework` may be NULL.
static void note(Pins *pins, const char *framework, const char *specifier) {
  Clause pin;
  if (!framework) return;
  bool is_pinned = pinned_by(specifier, &pin);
  if (pin.numbers[0] > LARGEST_NUMBER || pin.numbers[1] > LARGEST_NUMBER) return;
  FrameworkVersion version = {framework, (int)pin.numbers[0], (int)pin.numbers[1]}, *known = pin_of(pins, framework);
  if (!is_pinned && pin.count) PUSH(pins->arena, pins->lower_bounds, version);
  if (!is_pinned) return;
  if (!known)
    PUSH(pins->arena, pins->found, version);
  else if (known >= pins->found.items + pins->settled &&
           (known->major != version.major || known->minor != version.minor))
    known->major = DISPUTED;
}

// Takes `tensorflow[and-cuda]==2.15.*; python_version < "3.12"`, up to a line end.
static void note_requirement(Pins *pins, const char *text) {
  size_t length = 0;
  while (isalnum((unsigned char)text[length]) || (text[length] && strchr("-_.", text[length]))) length++;
  const char *rest = text + length + strspn(text + length, " ");
  if (*rest == '[') rest += strcspn(rest, "]\n");
  note(pins, framework_of(pins, text, length), rest + (*rest == ']'));
}

// Tools write these files, in one layout, and a parse of their megabytes would take longer than a whole check.
static void read_lock(Pins *pins, const char *path, FileContents contents) {
  static const char NAME[] = "\nname = \"", VERSION[] = "\nversion = ";
  (void)path;
  for (const char *at = contents.data; (at = strstr(at, NAME));) {
    at += strlen(NAME);
    const char *next_line = at + strcspn(at, "\n");
    if (starts_with(next_line, VERSION))
      note(pins, framework_of(pins, at, strcspn(at, "\"")), next_line + strlen(VERSION));
  }
}

static void read_pipfile_package(Pins *pins, JsonStream *stream, const char *framework) {
  for (const char *key; (key = json_stream_next_key(stream));) {
    bool is_version = strcmp(key, "\"version\"") == 0;
    const char *value = json_stream_take(stream, LONGEST_NAME);
    if (is_version && value) note(pins, framework, value);
  }
}

static void read_pipfile_lock(Pins *pins, const char *path, FileContents contents) {
  (void)path;
  JsonStream *stream = json_stream_of_bytes(contents.data, contents.size);
  for (bool is_object = json_stream_enter(stream, '{'); is_object && json_stream_next_key(stream);) {
    bool is_section = json_stream_enter(stream, '{');
    if (!is_section) json_stream_skip(stream);
    for (const char *key; is_section && (key = json_stream_next_key(stream));) {
      const char *framework = *key ? framework_of(pins, key + 1, strlen(key) - 2) : NULL;
      if (framework && json_stream_enter(stream, '{'))
        read_pipfile_package(pins, stream, framework);
      else
        json_stream_skip(stream);
    }
  }
  json_stream_free(stream);
}

// The file that `-r FILE`, `--requirement=FILE` or the same for constraints names; or NULL.
static const char *included_file(Arena *arena, const char *line) {
  static const char *const options[] = {"--requirement", "--constraint", "-r", "-c"};
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    if (!starts_with(line, options[i])) continue;
    line += strlen(options[i]);
    line += strspn(line, " \t=");
    return arena_string(arena, line, strcspn(line, " \t\n\"'"));
  }
  return NULL;
}

// Also takes the items of conda's lists, as in `- conda-forge::pytorch=2.1`.
static void read_requirements(Pins *pins, const char *path, FileContents contents) {
  if (pins->requirement_files.count == MOST_INCLUDED || strings_contain(&pins->requirement_files, path)) return;
  PUSH(pins->arena, pins->requirement_files, path);
  for (const char *line = text_by_its_mark(pins->arena, contents.data, contents.size); *(line += strspn(line, " \t\n"));
       line += strcspn(line, "\n")) {
    if (starts_with(line, "- ")) line += 2 + strspn(line + 2, " \"'");
    const char *included = included_file(pins->arena, line), *colon = line + strcspn(line, ": #\n");
    if (!included) {
      note_requirement(pins, starts_with(colon, "::") ? colon + 2 : line);
      continue;
    }
    included = path_join(pins->arena, path_parent(pins->arena, path), included);
    FileContents more = file_read(pins->arena, included);
    if (more.data) read_requirements(pins, included, more);
  }
}

static bool key_is(Strings key, unsigned index, const char *word) {
  return index < key.count && strcmp(key.items[index], word) == 0;
}

static void read_pyproject(Pins *pins, const char *path, FileContents contents) {
  const char *problem;
  const Source *source = source_decode(pins->arena, path, contents.data, contents.size, &problem);
  TomlEntries entries = {0};
  uint32_t error_offset;
  if (!source || !toml_read(pins->arena, source, &entries, &error_offset)) return;
  for (unsigned i = 0; i < entries.count; i++) {
    Strings key = entries.items[i].key;
    const TomlValue *value = &entries.items[i].value;
    bool is_list =
        key_is(key, 0, "dependency-groups") ||
        (key_is(key, 0, "project") && (key_is(key, 1, "dependencies") || key_is(key, 1, "optional-dependencies")));
    for (unsigned j = 0; is_list && j < value->items.count; j++)
      if (value->items.items[j].kind == TOML_STRING) note_requirement(pins, value->items.items[j].text);
    bool is_poetry =
        key_is(key, 1, "poetry") && key_is(key, 2, "dependencies") && (key.count == 4 || key_is(key, 4, "version"));
    if (is_poetry && value->kind == TOML_STRING)
      note(pins, framework_of(pins, key.items[3], strlen(key.items[3])), value->text);
  }
}

// The surest first.
static const struct {
  const char *pattern;
  void (*read)(Pins *pins, const char *path, FileContents contents);
} KINDS[] = {
    {"uv.lock", read_lock},
    {"poetry.lock", read_lock},
    {"pdm.lock", read_lock},
    {"pylock*.toml", read_lock},
    {"Pipfile.lock", read_pipfile_lock},
    {"requirements*.txt", read_requirements},
    {"pyproject.toml", read_pyproject},
    {"environment.y*ml", read_requirements},
};

static void read_folder(Pins *pins, const char *folder) {
  Strings paths[COUNT_OF(KINDS)] = {0};
  DIR *stream = opendir(folder);
  for (const struct dirent *entry; stream && (entry = readdir(stream));)
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
      if (*entry->d_name == *KINDS[i].pattern && fnmatch(KINDS[i].pattern, entry->d_name, 0) == 0)
        PUSH(pins->arena, paths[i], path_join(pins->arena, folder, entry->d_name));
  if (stream) closedir(stream);
  for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
    pins->settled = pins->found.count;
    for (unsigned j = 0; j < paths[i].count; j++) {
      FileContents contents = file_read_up_to(pins->arena, paths[i].items[j], 4 * SOURCE_SIZE_LIMIT);
      if (contents.data) KINDS[i].read(pins, paths[i].items[j], contents);
    }
  }
}

// Up to 2.15, TensorFlow brings a Keras 2 with its own second number.
static void infer_keras(Pins *pins) {
  const FrameworkVersion *tensorflow = pin_of(pins, "tensorflow");
  if (!tensorflow || tensorflow->major == DISPUTED || pin_of(pins, "keras")) return;
  FrameworkVersion keras = {"keras", 2, tensorflow->major < 2 ? 0 : tensorflow->minor};
  if (tensorflow->major <= 2 && keras.minor < FIRST_TENSORFLOW_WITH_KERAS_3) PUSH(pins->arena, pins->found, keras);
}

void pins_complete(Arena *arena, const char *folder, const char *top, const Strings *frameworks, Settings *settings) {
  Pins pins = {.arena = arena_new(), .frameworks = frameworks};
  unsigned given = settings->versions.count;
  for (unsigned i = 0; i < given; i++) PUSH(pins.arena, pins.found, settings->versions.items[i]);
  infer_keras(&pins);
  for (; folder && path_below(top, folder); folder = path_parent(pins.arena, folder)) {
    read_folder(&pins, folder);
    infer_keras(&pins);
  }
  for (unsigned i = given; i < pins.found.count; i++)
    if (pins.found.items[i].major != DISPUTED) PUSH(arena, settings->versions, pins.found.items[i]);
  for (unsigned i = 0; i < pins.lower_bounds.count; i++)
    PUSH(arena, settings->lower_bounds, pins.lower_bounds.items[i]);
  arena_free(pins.arena);
}
