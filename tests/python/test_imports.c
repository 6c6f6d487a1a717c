// Import resolution, over a small project on disk and a table of models that stands in for the real one.
#include "base/embedded.h"
#include "lowered.h"

#include <ftw.h>
#include <pthread.h>
#include <sys/stat.h>

const EmbeddedFile embedded_files[] = {
    {"frameworks/logging.py", "", 0},           {"frameworks/torch/__init__.py", "", 0},
    {"frameworks/torch/nn/__init__.py", "", 0}, {"frameworks/torch/nn/parallel.py", "", 0},
    {"frameworks/torch/utils/data.py", "", 0},
};
const size_t embedded_file_count = COUNT_OF(embedded_files);

static const char *const files[] = {
    "common.py",         "data/images/cat.png",  "loose/deep/tool.py", "pkg/__init__.py",
    "pkg/both.py",       "pkg/both/__init__.py", "pkg/logging.py",     "pkg/sub/__init__.py",
    "pkg/sub/leaf.py",   "scripts/common.py",    "scripts/logging.py", "scripts/pkg/notes.py",
    "scripts/train.py",  "src/lib/__init__.py",  "tools/run.py",       "tools/wandb.py",
    "torch/__init__.py", "torch/extra.py",
};

typedef struct {
  Arena *arena;
  char *root;
  PythonProject *project;
  Program *program;
} Tree;

static int make_tree(void **state) {
  Arena *arena = arena_new();
  Tree *tree = *state = NEW(arena, Tree);
  tree->arena = arena;
  tree->root = mkdtemp(arena_format(arena, "%s/ranklint-XXXXXX", P_tmpdir));
  assert_non_null(tree->root);
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    char *path = arena_format(arena, "%s/%s", tree->root, files[i]);
    for (char *slash = path + strlen(tree->root); (slash = strchr(slash + 1, '/'));)
      mkdir(arena_string(arena, path, (size_t)(slash - path)), 0700);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs("def f(): return 1\n", file);
    fclose(file);
  }
  tree->project = python_project_new((const char *const *)&tree->root, 1);
  tree->program = python_project_program(tree->project);
  return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

static int remove_tree(void **state) {
  Tree *tree = *state;
  python_project_free(tree->project);
  int failure = nftw(tree->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  arena_free(tree->arena);
  return failure;
}

static const Source *source_at(Tree *tree, const char *path, const char *text) {
  Source source = {
      .path = arena_format(tree->arena, "%s/%s", tree->root, path), .text = text, .length = (uint32_t)strlen(text)};
  return arena_copy(tree->arena, &source, sizeof source);
}

static const Module *entry(Tree *tree, const char *path) {
  return python_project_entry(tree->project, source_at(tree, path, ""));
}

// `name` may start with dots.
static const Module *import_in(Tree *tree, const Module *script, const Module *importer, const char *name) {
  unsigned level = (unsigned)strspn(name, ".");
  return tree->program->import(tree->program, script, importer, name_of(name + level), level);
}

static const char *path_of(Tree *tree, const Module *module) {
  if (!module) return "nothing";
  if (module->source->is_model) return arena_format(tree->arena, "model %s", module->source->path);
  return module->source->path + strlen(tree->root) + 1;
}

static const char *resolve(Tree *tree, const char *script, const char *name) {
  return path_of(tree, import_in(tree, entry(tree, script), entry(tree, script), name));
}

static void the_nearest_folder_wins(void **state) {
  Tree *tree = *state;
  assert_string_equal(resolve(tree, "scripts/train.py", "common"), "scripts/common.py");
  assert_string_equal(resolve(tree, "tools/run.py", "common"), "common.py");
  assert_string_equal(resolve(tree, "tools/run.py", "lib"), "src/lib/__init__.py");
  assert_string_equal(resolve(tree, "pkg/sub/leaf.py", "pkg.both"), "pkg/both/__init__.py");
  assert_string_equal(resolve(tree, "tools/run.py", "absent"), "nothing");
  assert_string_equal(resolve(tree, "tools/wandb.py", "wandb"), "nothing");
  const Module *found = import_in(tree, entry(tree, "scripts/train.py"), entry(tree, "pkg/sub/leaf.py"), "common");
  assert_string_equal(path_of(tree, found), "scripts/common.py");
}

static void relative_imports(void **state) {
  Tree *tree = *state;
  assert_string_equal(resolve(tree, "pkg/sub/leaf.py", "."), "pkg/sub/__init__.py");
  assert_string_equal(resolve(tree, "pkg/sub/leaf.py", "..logging"), "pkg/logging.py");
  assert_string_equal(resolve(tree, "pkg/__init__.py", ".sub.leaf"), "pkg/sub/leaf.py");
  assert_string_equal(resolve(tree, "pkg/__init__.py", "................a"), "nothing");
}

static void namespace_packages_come_last(void **state) {
  Tree *tree = *state;
  assert_string_equal(resolve(tree, "scripts/train.py", "pkg"), "pkg/__init__.py");
  assert_string_equal(resolve(tree, "scripts/train.py", "pkg.notes"), "scripts/pkg/notes.py");
  assert_string_equal(resolve(tree, "common.py", "data"), "nothing");
  const Module *loose = import_in(tree, entry(tree, "common.py"), entry(tree, "common.py"), "loose");
  assert_int_equal(loose->body->items.count, 0);
  const Module *deep = tree->program->submodule(tree->program, loose, name_of("deep"));
  assert_string_equal(path_of(tree, tree->program->submodule(tree->program, deep, name_of("tool"))),
                      "loose/deep/tool.py");
  assert_null(tree->program->submodule(tree->program, entry(tree, "common.py"), name_of("pkg")));
}

static void models_win_except_over_a_scripts_sibling(void **state) {
  Tree *tree = *state;
  assert_string_equal(resolve(tree, "common.py", "torch"), "model torch/__init__.py");
  assert_string_equal(resolve(tree, "common.py", "torch.extra"), "nothing");
  assert_string_equal(resolve(tree, "scripts/train.py", "logging"), "scripts/logging.py");
  assert_string_equal(resolve(tree, "scripts/logging.py", "logging"), "model logging.py");
  assert_string_equal(resolve(tree, "pkg/both.py", "logging"), "model logging.py");
}

static void models_import_only_each_other(void **state) {
  Tree *tree = *state;
  Program *program = tree->program;
  const Module *script = entry(tree, "scripts/train.py"),
               *parallel = program->model(program, name_of("torch.nn.parallel"));
  assert_string_equal(path_of(tree, import_in(tree, script, parallel, ".")), "model torch/nn/__init__.py");
  assert_string_equal(path_of(tree, import_in(tree, script, parallel, "..utils.data")), "model torch/utils/data.py");
  assert_string_equal(path_of(tree, import_in(tree, script, parallel, "logging")), "model logging.py");
  assert_null(import_in(tree, script, parallel, "common"));
  const Module *utils = program->submodule(program, program->model(program, name_of("torch")), name_of("utils"));
  assert_ptr_equal(program->submodule(program, utils, name_of("data")),
                   program->model(program, name_of("torch.utils.data")));
}

static void overlays_stand_in_for_files(void **state) {
  Tree *tree = *state;
  const Source *edited = source_at(tree, "common.py", "a = 1"), *unsaved = source_at(tree, "fresh/new.py", "");
  python_project_overlay(tree->project, edited);
  python_project_overlay(tree->project, unsaved);
  const Module *script = entry(tree, "tools/run.py");
  assert_ptr_equal(import_in(tree, script, script, "common")->source, edited);
  assert_ptr_equal(import_in(tree, script, script, "fresh.new")->source, unsaved);
  assert_ptr_equal(import_in(tree, script, script, "common"), python_project_entry(tree->project, edited));
}

typedef struct {
  Tree *tree;
  const Module *script;
  const Code *code;
} Worker;

static void *find_code(void *argument) {
  Worker *worker = argument;
  Function *function =
      import_in(worker->tree, worker->script, worker->script, "pkg.sub.leaf")->body->items.items[0]->function;
  worker->code = function->code(function);
  return NULL;
}

static void threads_share_modules_and_code(void **state) {
  enum { THREADS = 8 };
  Worker workers[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) workers[i] = (Worker){.tree = *state, .script = entry(*state, "common.py")};
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, find_code, &workers[i]);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; i++) assert_ptr_equal(workers[i].code, workers[0].code);
  assert_int_equal(workers[0].code->body->items.items[0]->kind, NODE_RETURN);
}

#define TREE_TEST(test) cmocka_unit_test_setup_teardown(test, make_tree, remove_tree)

int main(void) {
  const struct CMUnitTest tests[] = {
      TREE_TEST(the_nearest_folder_wins),        TREE_TEST(relative_imports),
      TREE_TEST(namespace_packages_come_last),   TREE_TEST(models_win_except_over_a_scripts_sibling),
      TREE_TEST(models_import_only_each_other),  TREE_TEST(overlays_stand_in_for_files),
      TREE_TEST(threads_share_modules_and_code),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
