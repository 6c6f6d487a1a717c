#include "python/role.h"

#include "base/regex.h"
#include "base/text.h"
#include "source/path.h"

#include <pthread.h>
#include <string.h>

// Trainers define test_step and its kin as well.
#define TEST_NAME "test(?!(?:_step|_epoch|_dataloader|_loop|_loop_fn|ing_step)?\\()\\w*"
// A trainer calls its own test_model; a test case is only ever found by its runner.
#define NEVER_USED "(?![\\s\\S]*?\\b\\1\\b)"

enum {
  CASE_CLASS,
  RUNNER_IMPORT,
  CASE,
  UNCALLED_CASE,
  BARE_CASE,
  MAIN,
  MAIN_TEST,
  COMMAND,
  TOP_LEVEL_ACTION,
  SIGN_COUNT
};

static const char *const PATTERNS[SIGN_COUNT] = {
    [CASE_CLASS] = "^[ \\t]*class \\w+\\([^()]*TestCase",
    [RUNNER_IMPORT] = "^(?:import (?:pytest|unittest)\\b(?!\\.mock)|from pytest\\b)",
    [CASE] = ("def " TEST_NAME "\\("),
    [UNCALLED_CASE] = ("def (" TEST_NAME ")\\(" NEVER_USED),
    [BARE_CASE] = ("^def (test_\\w+)\\(\\)(?=[\\s\\S]*?assert )" NEVER_USED),
    [MAIN] = "__main__", // much faster to rule out than the next
    [MAIN_TEST] = "^if\\b.*__main__",
    [COMMAND] = "@hydra\\.main\\(",
    [TOP_LEVEL_ACTION] = "^(?:[A-Za-z_][\\w.]*\\(|(?:for|while|with) .*:[ \\t]*(?:#|$))",
};

static Regex *signs[SIGN_COUNT]; // kept for the life of the process

static void compile_signs(void) {
  for (int sign = 0; sign < SIGN_COUNT; sign++) signs[sign] = regex_new(PATTERNS[sign]);
}

static bool shows(const Source *source, int sign) {
  static pthread_once_t compiled = PTHREAD_ONCE_INIT;
  pthread_once(&compiled, compile_signs);
  return regex_search(signs[sign], source->text, source->length);
}

bool role_is_unit_test(const Source *source) {
  if (!shows(source, CASE)) return false;
  if (shows(source, CASE_CLASS) || shows(source, RUNNER_IMPORT)) return true;
  if (role_has_main_test(source)) return false;
  // pytest needs no import, so the signs that are left are weaker.
  const char *name = path_name(source->path);
  if (starts_with(name, "test_") || ends_with(name, "_test.py")) return shows(source, UNCALLED_CASE);
  return shows(source, BARE_CASE);
}

bool role_is_test_script(const Source *source) {
  return starts_with(path_name(source->path), "test_") && strstr(source->text, "assert ") && shows(source, CASE);
}

bool role_has_main_test(const Source *source) {
  return (shows(source, MAIN) && shows(source, MAIN_TEST)) || shows(source, COMMAND);
}
bool role_acts_at_top_level(const Source *source) { return shows(source, TOP_LEVEL_ACTION); }
