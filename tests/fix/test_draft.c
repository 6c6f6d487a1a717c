#include "fix/draft.h"
#include "report/patch.h"
#include "tests/support.h"

static void add_neighbour(Draft *draft, Place statement) { draft_after(draft, statement, "more();"); }

// The file after `edit` of its statement `work()`, or NULL if that spoils the draft.
static const char *edited(Arena *arena, const char *path, const char *text, void (*edit)(Draft *, Place)) {
  const char *problem;
  FileContents bytes = {.data = arena_string(arena, text, strlen(text)), .size = strlen(text)};
  const Source *source = source_decode(arena, path, bytes.data, bytes.size, &problem);
  Draft draft = draft_in_any_language(&(Findings){.arena = arena}, true, "");
  edit(&draft, place_find((Place){source, {0, source->length}}, "work()"));
  return draft.spoilt ? NULL : patch_apply(arena, bytes, draft.fix.edits.items, draft.fix.edits.count).data;
}

static void a_block_is_never_left_empty(void **state) {
  assert_string_equal(edited(*state, "/a.py", "if mark == '#':  # why\n  work()\n", draft_delete),
                      "if mark == '#':  # why\n  pass\n");
  assert_string_equal(edited(*state, "/a.py", "if x:\n  y()  # then:\n  work()\n", draft_delete),
                      "if x:\n  y()  # then:\n");
}

static void a_body_without_braces_gets_no_neighbour(void **state) {
  assert_null(edited(*state, "/a.c", "if (x)\n  work();\n", add_neighbour));
  assert_null(edited(*state, "/a.c", "if (x) /* why */\n  work();\n", add_neighbour));
  assert_null(edited(*state, "/a.c", "if (x)\n#define END \\\n  ;\n  work();\n", add_neighbour));
  assert_string_equal(edited(*state, "/a.c", "puts(\"//\");\n#if A\nwork();\n", add_neighbour),
                      "puts(\"//\");\n#if A\nwork();\nmore();\n");
}

static void code_behind_a_comment_is_not_deleted(void **state) {
  assert_null(edited(*state, "/a.c", "{\nwork(); /* and */ other();\n}", draft_delete));
  assert_null(edited(*state, "/a.c", "{\nwork(); /* of two\nlines */\n}", draft_delete));
  assert_string_equal(edited(*state, "/a.c", "{\nwork(); /* why */\n}", draft_delete), "{\n}");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(a_block_is_never_left_empty),
      ARENA_TEST(a_body_without_braces_gets_no_neighbour),
      ARENA_TEST(code_behind_a_comment_is_not_deleted),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
