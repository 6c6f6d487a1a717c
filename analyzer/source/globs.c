#include "source/globs.h"

#include "base/text.h"
#include "source/path.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

typedef struct {
  Strings components; // a pattern with no slash has one, and matches at any depth
  bool negated, anchored, only_folders;
} Glob;

struct Globs {
  const char *folder;
  const Globs *outer;
  VECTOR(Glob) list;
};

Globs *globs_new(Arena *arena, const char *folder, const Globs *outer) {
  Globs *globs = NEW(arena, Globs);
  *globs = (Globs){.folder = folder, .outer = outer};
  return globs;
}

static bool is_any_depth(const char *component) { return strcmp(component, "**") == 0; }

static void add_line(Arena *arena, Globs *globs, const char *line, size_t length) {
  while (length && line[length - 1] == ' ' && (length == 1 || line[length - 2] != '\\')) length--;
  if (!length || line[0] == '#') return;
  Glob glob = {.negated = line[0] == '!', .only_folders = line[length - 1] == '/'};
  if (length <= (size_t)glob.negated + glob.only_folders) return;
  char *pattern = arena_string(arena, line + glob.negated, length - glob.negated - glob.only_folders), *rest;
  glob.anchored = strchr(pattern, '/');
  for (char *component = strtok_r(pattern, "/", &rest); component; component = strtok_r(NULL, "/", &rest))
    PUSH(arena, glob.components, component);
  if (!glob.components.count) return;
  // "a/**" matches what is inside a, and not a itself.
  if (is_any_depth(glob.components.items[glob.components.count - 1])) PUSH(arena, glob.components, "*");
  PUSH(arena, globs->list, glob);
}

void globs_add(Arena *arena, Globs *globs, const char *text) {
  while (*(text += strspn(text, "\r\n"))) {
    size_t length = strcspn(text, "\r\n");
    add_line(arena, globs, text, length);
    text += length;
  }
}

void globs_add_pattern(Arena *arena, Globs *globs, const char *pattern) {
  const char *below = path_below(globs->folder, pattern);
  if (below) pattern = arena_format(arena, "/%s", below);
  globs_add(arena, globs, pattern + starts_with(pattern, "./"));
}

static bool is_literal(char letter) { return letter != '*' && letter != '?' && letter != '[' && letter != ']'; }

static bool component_matches(const char *pattern, const char *name, size_t length) {
  // A usual .gitignore has some 200 patterns, and nearly all fail on their first or last letter.
  if (is_literal(pattern[0]) && pattern[0] != '\\' && pattern[0] != name[0]) return false;
  char last = pattern[strlen(pattern) - 1];
  if (length > NAME_MAX || (is_literal(last) && last != name[length - 1])) return false;
  char copy[NAME_MAX + 1];
  memcpy(copy, name, length);
  copy[length] = '\0';
  return fnmatch(pattern, copy, 0) == 0;
}

static const char *next_component(const char *path) {
  path += strcspn(path, "/");
  return *path ? path + 1 : path;
}

// Going back to the latest "**" alone is enough, and keeps the cost from growing with their number.
static bool path_matches(const Strings *components, const char *path) {
  unsigned at = 0, retry_at = 0;
  const char *retry_path = NULL;
  while (*path) {
    if (at < components->count && is_any_depth(components->items[at])) {
      retry_at = ++at;
      retry_path = path;
    } else if (at < components->count && component_matches(components->items[at], path, strcspn(path, "/"))) {
      at++;
      path = next_component(path);
    } else if (retry_path) {
      at = retry_at;
      path = retry_path = next_component(retry_path);
    } else {
      return false;
    }
  }
  return at == components->count;
}

bool globs_exclude(const Globs *globs, const char *path, bool is_folder) {
  for (; globs; globs = globs->outer) {
    const char *below = path_below(globs->folder, path), *name = path_name(path);
    for (unsigned i = globs->list.count; i-- > 0;) {
      const Glob *glob = &globs->list.items[i];
      if ((glob->only_folders && !is_folder) || (glob->anchored && !below)) continue;
      if (path_matches(&glob->components, glob->anchored ? below : name)) return !glob->negated;
    }
  }
  return false;
}

bool globs_cover(const Globs *globs, const char *top, const char *path) {
  const char *below = path_below(top, path);
  char folder[PATH_MAX];
  for (const char *slash = below; slash && (slash = strchr(slash, '/')) && slash - path < PATH_MAX; slash++) {
    memcpy(folder, path, (size_t)(slash - path));
    folder[slash - path] = '\0';
    if (globs_exclude(globs, folder, true)) return true;
  }
  return globs_exclude(globs, path, false);
}
