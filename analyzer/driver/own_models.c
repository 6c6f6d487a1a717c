#include "driver/own_models.h"

#include "base/pool.h"
#include "interp/interpret.h"
#include "python/project.h"
#include "source/discover.h"
#include "source/path.h"

#include <limits.h>
#include <string.h>

static const char NAME_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static FoundList stubs_in(Arena *arena, const char *root) {
  FoundList found = {0};
  if (ends_with(root, ".py"))
    PUSH(arena, found, ((Found){.path = root}));
  else
    discover_files(arena, root, NULL, UINT_MAX, &found);
  return found;
}

static const char *unknown_intrinsic(Arena *arena, const Source *source) {
  for (const char *at = source->text; (at = strstr(at, "rl.")); at++) {
    const char *name = arena_string(arena, at + strlen("rl."), strspn(at + strlen("rl."), NAME_CHARACTERS));
    bool is_own_word = at == source->text || !strchr(NAME_CHARACTERS, at[-1]);
    if (is_own_word && *name && strcmp(name, "Value") != 0 && !interpret_has_intrinsic(name))
      return arena_format(arena, "line %u: there is no intrinsic `rl.%s`",
                          source_position(source, (uint32_t)(at - source->text)).line, name);
  }
  return NULL;
}

typedef struct {
  Arena *arena;
  const Source *source;
  const char *problem;
} Parsing;

static void parse(void *context, unsigned index) {
  (void)index;
  Parsing *parsing = context;
  PythonProject *project = python_project_new(NULL, 0);
  uint32_t offset;
  if (python_syntax_error(python_project_entry(project, parsing->source), &offset))
    parsing->problem =
        arena_format(parsing->arena, "syntax error on line %u", source_position(parsing->source, offset).line);
  python_project_free(project);
}

static const char *problem_of(Arena *arena, const Found *stub) {
  Parsing parsing = {.arena = arena, .problem = stub->problem};
  if (parsing.problem || !ends_with(stub->path, ".py")) return parsing.problem;
  parsing.source = source_read(arena, stub->path, &parsing.problem);
  if (!parsing.source) return parsing.problem;
  pool_run(1, INTERPRET_STACK_SIZE, parse, &parsing);
  return parsing.problem ? parsing.problem : unknown_intrinsic(arena, parsing.source);
}

const char *own_models_problem(Arena *arena, const Settings *settings, const char *working_folder) {
  for (unsigned i = 0; i < settings->model_paths.count; i++) {
    FoundList stubs = stubs_in(arena, settings->model_paths.items[i]);
    for (unsigned j = 0; j < stubs.count; j++) {
      const char *problem = problem_of(arena, &stubs.items[j]);
      if (problem)
        return arena_format(arena, "%s: %s", path_relative(arena, working_folder, stubs.items[j].path), problem);
    }
  }
  return NULL;
}

void own_models_add_triggers(Arena *arena, const Settings *settings, Prefilter *prefilter) {
  Strings packages = {0};
  for (unsigned i = 0; i < settings->model_paths.count; i++) {
    const char *root = settings->model_paths.items[i];
    FoundList stubs = stubs_in(arena, root);
    for (unsigned j = 0; j < stubs.count; j++) {
      const char *path = stubs.items[j].path;
      const char *below = path == root ? strrchr(path, '/') + 1 : path_below(root, path);
      const char *package = arena_string(arena, below, strspn(below, NAME_CHARACTERS));
      if (!*package || strings_contain(&packages, package)) continue;
      PUSH(arena, packages, package);
      prefilter_add_import(prefilter, package);
    }
  }
}
