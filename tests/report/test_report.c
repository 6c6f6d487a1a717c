#include "report/fingerprint.h"
#include "report/formats.h"
#include "tests/support.h"

#include <stdlib.h>

static Place place_of(Arena *arena, const char *text, const char *code) {
  const char *problem;
  uint32_t start = (uint32_t)(strstr(text, code) - text);
  return (Place){source_decode(arena, "/p/a.py", text, strlen(text), &problem),
                 {start, start + (uint32_t)strlen(code)}};
}

static Finding *add(Report *report, const char *rule, Severity severity, Place place, const char *message) {
  Findings findings = {.arena = report->arena, .rule = rule, .severity = severity};
  Finding *finding = findings_add(&findings, place, message);
  PUSH(report->arena, report->findings, finding);
  return finding;
}

static const char *written(Report *report, void (*writer)(const Report *, FILE *)) {
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  report_settle(report);
  writer(report, out);
  fclose(out);
  const char *copy = arena_string(report->arena, text, size);
  free(text);
  return copy;
}

static void the_order_of_arrival_does_not_matter(void **state) {
  for (unsigned round = 0; round < 50; round++) {
    Report report = {.arena = *state, .working_folder = "/p"};
    // Each place has a Source of its own, as when a file is both read and imported.
    add(&report, "r", SEVERITY_ADVICE, place_of(*state, "x\ny", "y"), "mild");
    add(&report, "r", SEVERITY_ERROR, place_of(*state, "x\ny", "y"), "severe");
    add(&report, "r", SEVERITY_ERROR, place_of(*state, "x\ny", "y"), "severe too");
    add(&report, "q", SEVERITY_ADVICE, place_of(*state, "x\ny", "y"), "another rule");
    add(&report, "r", SEVERITY_WARNING, place_of(*state, "x\ny", "x"), "earlier");
    for (unsigned i = 1; i < report.findings.count; i++) {
      const Finding **other = &report.findings.items[random_below(i + 1)], *moved = *other;
      *other = report.findings.items[i];
      report.findings.items[i] = moved;
    }
    assert_string_equal(written(&report, write_concise), "a.py:1:1: warning[r]: earlier\n"
                                                         "a.py:2:1: advice[q]: another rule\n"
                                                         "a.py:2:1: error[r]: severe\n");
    assert_string_equal(written(&report, write_summary),
                        "Found 1 error, 1 warning, 1 piece of advice. Saw no training program in 0 files.\n");
  }
}

static void the_underline_stands_under_the_code(void **state) {
  const char *text = "step()\n\t中 = mean(\x1b,\n  x)";
  Report report = {.arena = *state, .working_folder = "/p"};
  Finding *finding = add(&report, "r", SEVERITY_ERROR, place_of(*state, text, "mean(\x1b,\n  x)"), "too large");
  finding->label = "a mean";
  finding->help = "divide";
  Findings findings = {.arena = *state};
  findings_note(&findings, finding, place_of(*state, text, "step"), "summed here");
  findings_note(&findings, finding, place_of(*state, text, "step"), "a repeat");
  findings_note(&findings, finding, finding->place, "at the finding");
  findings_note(&findings, finding, (Place){0}, "nowhere");
  assert_string_equal(written(&report, write_full), "error[r]: too large\n"
                                                    " --> a.py:2:6\n"
                                                    "  |\n"
                                                    "2 |     中 = mean(\\x1b,\n"
                                                    "  |          ^^^^^^^^^^ a mean\n"
                                                    "  |\n"
                                                    "note: a.py:1:1: summed here\n"
                                                    "help: divide\n\n");
}

static void a_long_line_is_cut_around_the_place(void **state) {
  Report report = {.arena = *state, .working_folder = "/p"};
  add(&report, "r", SEVERITY_ERROR, place_of(*state, arena_format(*state, "%9000s%9000s", "here", "x"), "here"), "m");
  const char *text = written(&report, write_full);
  assert_non_null(strstr(text, "here"));
  assert_in_range(strlen(text), 1, 400);
}

static const char *fingerprint(Arena *arena, Map *seen, const char *text, const char *code) {
  return fingerprint_of(arena, seen, &(Finding){.rule = "r", .place = place_of(arena, text, code)}, "a.py");
}

static void fingerprints_follow_the_code_and_not_its_layout(void **state) {
  const char *plain = "f(x, 'a')", *spread = "f(\n  x,  # why\n  \"a\",\n)";
  Map seen = {0};
  const char *first = fingerprint(*state, &seen, plain, plain);
  assert_string_equal(fingerprint(*state, &(Map){0}, arena_format(*state, "\n\ny = %s", spread), spread), first);
  assert_string_not_equal(fingerprint(*state, &(Map){0}, "f(y, 'a')", "f(y, 'a')"), first);
  assert_string_not_equal(fingerprint(*state, &seen, plain, plain), first);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(the_order_of_arrival_does_not_matter),
      ARENA_TEST(the_underline_stands_under_the_code),
      ARENA_TEST(a_long_line_is_cut_around_the_place),
      ARENA_TEST(fingerprints_follow_the_code_and_not_its_layout),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
