#include "source/imports.h"
#include "tests/support.h"

static const char *const PATHS[] = {
    "/p/utils.py",        "/p/pkg/__init__.py", "/p/pkg/engine.py",   "/p/pkg/utils.py",
    "/p/pkg/sub/deep.py", "/p/other/utils.py",  "/p/src/lib/core.py", "/p/pkg/inner.py",
};

// The numbers of the imported files, as digits.
static const char *imported(Arena *arena, const char *importer, const char *text) {
  Source source = {.path = importer, .text = text, .length = (uint32_t)strlen(text)};
  FileNumbers numbers = import_index_scan(import_index_new(arena, PATHS, COUNT_OF(PATHS)), arena, &source);
  const char *digits = "";
  for (unsigned i = 0; i < numbers.count; i++) digits = arena_format(arena, "%s%u", digits, numbers.items[i]);
  return digits;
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
      ARENA_TEST(prose_is_not_an_import),
      ARENA_TEST(broken_lines_give_only_known_files),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
