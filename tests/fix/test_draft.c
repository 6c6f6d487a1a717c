#include "fix/draft.h"
#include "report/patch.h"
#include "tests/support.h"

static void add_neighbour(Draft *draft, Place statement) { draft_after(draft, statement, "more();"); }

// The file after `edit` of its statement `work()`, or NULL if that spoils the draft.
static const char *edited(Arena *arena, const char *path, const char *text, void (*edit)(Draft *, Place)) {
  const char *problem;
  FileContents bytes = {.data = arena_string(arena, text, strlen(text)), .size = strlen(text)};
  const Source *source = source_decode(arena, path, bytes.data, bytes.size, &problem);
  Draft draft = draft_in_any_language(&(Findings){.arena = arena}, true, (Intent){0}, "");
  edit(&draft, place_find((Place){source, {0, source->length}}, "work()"));
  return draft.spoilt ? NULL : patch_apply(arena, bytes, draft.fix.edits.items, draft.fix.edits.count).data;
}

static void a_block_goes_with_its_last_statement(void **state) {
  assert_string_equal(edited(*state, "/a.py", "a()\nfor p in q:\n  if p == '#':\n    work()\nb()\n", draft_delete),
                      "a()\nb()\n");
  assert_string_equal(edited(*state, "/a.py", "if x:\n  y()\nelse:\n  work()\n", draft_delete), "if x:\n  y()\n");
  assert_string_equal(edited(*state, "/a.py", "if x:\n  y()  # then:\n  work()\n", draft_delete),
                      "if x:\n  y()  # then:\n");
}

static void a_block_that_must_stay_is_not_emptied(void **state) {
  assert_null(edited(*state, "/a.py", "if x:\n  work()\nelse:\n  y()\n", draft_delete));
  assert_null(edited(*state, "/a.py", "if n := f():\n  work()\n", draft_delete));
  assert_null(edited(*state, "/a.py", "def f():\n  work()\n", draft_delete));
}

static void a_deletion_keeps_comments_and_leaves_one_blank_line(void **state) {
  assert_string_equal(edited(*state, "/a.py", "if x:  # when\n  work()  # why\n", draft_delete), "# when\n# why\n");
  assert_string_equal(edited(*state, "/a.py", "a()\n\nwork()\n\nb()\n", draft_delete), "a()\n\nb()\n");
}

static void cut_division(Draft *draft, Place kept) {
  draft_cut(draft, (Place){kept.source, {kept.span.start, kept.span.end + (uint32_t)strlen(" / n")}}, kept.span);
}

static void a_cut_leaves_no_needless_brackets(void **state) {
  assert_string_equal(edited(*state, "/a.py", "(work() / n).backward()\n", cut_division), "work().backward()\n");
  assert_string_equal(edited(*state, "/a.py", "scale(work() / n)\n", cut_division), "scale(work())\n");
  assert_string_equal(edited(*state, "/a.py", "x = (\n  work() / n\n)\n", cut_division), "x = work()\n");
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
  assert_string_equal(edited(*state, "/a.c", "{\nwork(); /* why */\n}", draft_delete), "{\n/* why */\n}");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(a_block_goes_with_its_last_statement),
      ARENA_TEST(a_block_that_must_stay_is_not_emptied),
      ARENA_TEST(a_deletion_keeps_comments_and_leaves_one_blank_line),
      ARENA_TEST(a_cut_leaves_no_needless_brackets),
      ARENA_TEST(a_body_without_braces_gets_no_neighbour),
      ARENA_TEST(code_behind_a_comment_is_not_deleted),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
