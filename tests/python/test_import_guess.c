#include "python/borrowers.h"
#include "tests/support.h"

static const char *const PATHS[] = {
    "/p/utils.py",       "/p/pkg/__init__.py", "/p/pkg/engine.py", "/p/pkg/utils.py",      "/p/pkg/sub/deep.py",
    "/p/other/utils.py", "/p/src/lib/core.py", "/p/pkg/inner.py",  "/p/framework/core.py", "/p/other/framework.py",
};

static bool has_model(void *context, const char *package) {
  (void)context;
  return strcmp(package, "framework") == 0;
}

static Imports scan(Arena *arena, const char *importer, const char *text) {
  Source source = {.path = importer, .text = text, .length = (uint32_t)strlen(text)};
  const ImportIndex *index = import_index_new(arena, PATHS, COUNT_OF(PATHS), (Models){.has_model = has_model});
  return import_index_scan(index, arena, &source);
}

// The numbers of the imported files, as digits.
static const char *imported(Arena *arena, const char *importer, const char *text) {
  FileNumbers files = scan(arena, importer, text).files;
  const char *digits = "";
  for (unsigned i = 0; i < files.count; i++) digits = arena_format(arena, "%s%u", digits, files.items[i]);
  return digits;
}

// Whether train.py may use pkg/engine.py, given its text and that of pkg/__init__.py.
static bool uses_engine(Arena *arena, const char *script, const char *package) {
  enum { PACKAGE = 1, ENGINE = 2, SCRIPT = COUNT_OF(PATHS) };
  Loans loans[SCRIPT + 1] = {
      [PACKAGE] = scan(arena, PATHS[PACKAGE], package).loans, [SCRIPT] = scan(arena, "/p/train.py", script).loans};
  bool uses[SCRIPT + 1] = {[ENGINE] = true};
  borrowers_mark(arena, loans, uses, COUNT_OF(uses));
  return uses[SCRIPT];
}

static void every_form_of_import_is_read(void **state) {
  assert_string_equal(imported(*state, "/p/train.py", "import os, pkg.engine as utils, utils"), "20");
  assert_string_equal(imported(*state, "/p/train.py", "def f():\n  from pkg import (  # (a)\n engine,\n utils)"),
                      "123");
  assert_string_equal(imported(*state, "/p/train.py", "from pkg import x, \\\n  engine\nutils"), "12");
  assert_string_equal(imported(*state, "/p/pkg/sub/deep.py", "from .. import engine\nfrom ..utils import *"), "123");
}

static void a_nearby_module_hides_distant_ones(void **state) {
  assert_string_equal(imported(*state, "/p/train.py", "import utils"), "0");
  assert_string_equal(imported(*state, "/p/train.py", "import lib.core"), "6");
  assert_string_equal(imported(*state, "/p/train.py", "import inner"), "");
}

static void a_crowd_of_namesakes_gives_only_the_nearest(void **state) {
  enum { COUNT = 500 };
  const char *paths[COUNT + 1] = {[COUNT] = "/q/far/lib/utils.py"};
  for (unsigned i = 0; i < COUNT; i++) paths[i] = arena_format(*state, "/p/%03u/lib/utils.py", i);
  const ImportIndex *index = import_index_new(*state, paths, COUNT + 1, (Models){.has_model = has_model});
  const struct {
    const char *importer, *text;
    unsigned count, among;
  } cases[] = {
      {"/p/300/lib/train.py", "import utils", 1, 300},        {"/p/300/deep/er/train.py", "import lib.utils", 1, 300},
      {"/p/300/lib/train.py", "from . import utils", 1, 300}, {"/p/300/train.py", "import far.lib.utils", 1, COUNT},
      {"/p/300/train.py", "import utils", 64, 300},           {"/p/000/train.py", "import utils", 64, 0},
      {"/p/499/train.py", "import utils", 64, 499},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Source source = {.path = cases[i].importer, .text = cases[i].text, .length = (uint32_t)strlen(cases[i].text)};
    FileNumbers files = import_index_scan(index, *state, &source).files;
    assert_int_equal(files.count, cases[i].count);
    unsigned found = 0;
    for (unsigned j = 0; j < files.count; j++) found += files.items[j] == cases[i].among;
    assert_int_equal(found, 1);
  }
}

static void a_model_hides_its_package_but_not_a_sibling(void **state) {
  assert_string_equal(imported(*state, "/p/train.py", "import framework.core"), "8");
  assert_int_equal(scan(*state, "/p/train.py", "import framework.core").loans.count, 0);
  assert_int_equal(scan(*state, "/p/framework/a.py", "from .core import x").loans.count, 1);
  assert_int_equal(scan(*state, "/p/other/train.py", "import framework").loans.count, 1);
}

static void a_package_passes_on_single_names(void **state) {
  const char *package = "from .engine import (run as go, stop)\nfrom .utils import log\n__all__ = ['go', \"stop\"]";
  assert_true(uses_engine(*state, "from pkg import log, go", package));
  assert_true(uses_engine(*state, "from pkg import stop as log", package));
  assert_true(uses_engine(*state, "from pkg import *", package));
  assert_true(uses_engine(*state, "import pkg.utils", package));
  assert_true(uses_engine(*state, "import pkg", ""));
  assert_false(uses_engine(*state, "from pkg import log as go, run", package));
  assert_false(uses_engine(*state, "import pkg.utils as utils", package));
}

static void a_package_that_reads_a_name_uses_it(void **state) {
  assert_true(uses_engine(*state, "from pkg import log", "from .engine import run\nlog = run"));
  assert_true(uses_engine(*state, "from pkg import log", "from .engine import run; log = run\nimport os"));
  assert_true(uses_engine(*state, "from pkg import log", "def log():\n  from . import engine\n  engine.run()"));
  assert_true(uses_engine(*state, "from pkg import log", "from .engine import *"));
}

static void an_import_is_found_at_any_offset(void **state) {
  for (int blanks = 0; blanks < 40; blanks++)
    assert_string_equal(imported(*state, "/p/train.py",
                                 arena_format(*state, "%*s\nimport utils\n%*s", blanks, "input", blanks / 2, "")),
                        "0");
}

static void prose_is_not_an_import(void **state) {
  assert_string_equal(imported(*state, "/p/train.py", "# import utils\nimportant = utils\nx = 'import utils'"), "");
}

static void broken_lines_give_only_known_files(void **state) {
  static const char *const pieces[] = {"import ", "from ", ".", "..",  "(",     ")", "\\",
                                       "\n",      "#",     ",", "pkg", "utils", " "};
  for (unsigned round = 0; round < 3000; round++) {
    const char *digits = imported(*state, "/p/pkg/a.py", random_text(*state, pieces, COUNT_OF(pieces), 12));
    assert_int_equal(strspn(digits, "0135"), strlen(digits));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(every_form_of_import_is_read),
      ARENA_TEST(a_nearby_module_hides_distant_ones),
      ARENA_TEST(a_crowd_of_namesakes_gives_only_the_nearest),
      ARENA_TEST(a_model_hides_its_package_but_not_a_sibling),
      ARENA_TEST(an_import_is_found_at_any_offset),
      ARENA_TEST(a_package_passes_on_single_names),
      ARENA_TEST(a_package_that_reads_a_name_uses_it),
      ARENA_TEST(prose_is_not_an_import),
      ARENA_TEST(broken_lines_give_only_known_files),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
