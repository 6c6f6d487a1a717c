// Runs each fuzz target on inputs/TARGET/*: its seeds, and whatever once made it fail.
#include "base/pool.h"
#include "interp/interpret.h"
#include "source/file.h"
#include "targets.h"
#include "tests/support.h"

#include <glob.h>

typedef struct {
  const FuzzTarget *target;
  FileContents input;
} Replay;

static void replay(void *context, unsigned index) {
  (void)index;
  const Replay *job = context;
  job->target->run(job->input.data, job->input.size);
}

static void no_kept_input_breaks_a_promise(void **state) {
  for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
    glob_t paths;
    assert_int_equal(glob(arena_format(*state, "tests/fuzz/inputs/%s/*", target->name), 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
      Replay job = {target, file_read(*state, paths.gl_pathv[i])};
      assert_non_null(job.input.data);
      print_message("%s\n", paths.gl_pathv[i]);
      pool_run(1, INTERPRET_STACK_SIZE, replay, &job);
    }
    globfree(&paths);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(no_kept_input_breaks_a_promise)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
