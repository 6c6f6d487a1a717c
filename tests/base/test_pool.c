#include "base/name.h"
#include "base/pool.h"
#include "tests/support.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { JOBS = 2000, DISTINCT_NAMES = 500 };

static void count_visit(void *visits, unsigned index) { atomic_fetch_add((atomic_uint *)visits + index, 1); }

static void each_job_runs_once(void **state) {
  atomic_uint *visits = NEW_ARRAY(*state, atomic_uint, JOBS);
  setenv("RANKLINT_THREADS", "7", 1);
  pool_run(0, 0, count_visit, visits);
  pool_run(JOBS, 0, count_visit, visits);
  for (unsigned i = 0; i < JOBS; i++) assert_int_equal(atomic_load(&visits[i]), 1);
}

static void intern_a_name(void *names, unsigned index) {
  char text[32];
  snprintf(text, sizeof text, "name%u", index / (JOBS / DISTINCT_NAMES));
  ((Name *)names)[index] = name_of(text);
}

static void threads_agree_on_names(void **state) {
  Name *names = NEW_ARRAY(*state, Name, JOBS);
  setenv("RANKLINT_THREADS", "7", 1);
  pool_run(JOBS, 0, intern_a_name, names);
  for (unsigned i = 0; i < JOBS; i++) assert_ptr_equal(names[i], names[i - i % (JOBS / DISTINCT_NAMES)]);
}

static void fill_the_stack(void *result, unsigned index) {
  volatile char deep[24 << 20];
  for (size_t at = sizeof deep; at > 0; at -= 4096) deep[at - 4096] = 1;
  *(char *)result = deep[index];
}

static void jobs_get_the_stack_that_was_asked_for(void **state) {
  char *result = NEW(*state, char);
  pool_run(1, 64 << 20, fill_the_stack, result);
  assert_int_equal(*result, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(each_job_runs_once),
      ARENA_TEST(threads_agree_on_names),
      ARENA_TEST(jobs_get_the_stack_that_was_asked_for),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
