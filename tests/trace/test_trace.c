#include "tests/support.h"
#include "trace/cycle.h"
#include "trace/update.h"

static void spend_all_work(Guards *guards) {
  enum { PAIRS = 40 };
  Guard firsts[PAIRS], any = GUARD_NEVER;
  for (unsigned i = 0; i < PAIRS; i++) firsts[i] = guard_atom(guards, 0);
  // With the halves of each pair so far apart, the formula doubles with every pair.
  for (unsigned i = 0; i < PAIRS && !guards_exhausted(guards); i++)
    any = guard_or(guards, any, guard_and(guards, firsts[i], guard_atom(guards, 0)));
}

static void nothing_outlives_the_events_of_an_exhausted_trace(void **state) {
  (void)state;
  Trace *trace = trace_new(&(Settings){0});
  Thing optimizer = {0};
  trace_add(trace, &(Event){.kind = EVENT_WORLD, .guard = GUARD_ALWAYS});
  trace_add(trace, &(Event){.kind = EVENT_STEP, .guard = GUARD_ALWAYS, .subject = &optimizer});
  assert_int_equal(trace_updates(trace)->windows.count, 1);
  assert_int_equal(trace_cycles(trace)->list.count, 1);
  spend_all_work(trace->guards);
  assert_false(trace_confirm(trace));
  assert_int_equal(trace_updates(trace)->windows.count, 0);
  assert_int_equal(trace_cycles(trace)->list.count, 0);
  trace_free(trace);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_outlives_the_events_of_an_exhausted_trace)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
