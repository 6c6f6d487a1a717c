// Guards against truth tables: with six atoms, a formula's table is one 64-bit word.
#include "tests/support.h"
#include "trace/guard.h"

enum { ATOMS = 6, FORMULAS = 400, ROWS = 1 << ATOMS };

typedef struct {
  Guards *guards;
  Guard formulas[FORMULAS];
  uint64_t tables[FORMULAS];
} Sample;

// The first two atoms depend on the rank.
static Sample sample_new(void) {
  Sample sample = {.guards = guards_new()};
  for (unsigned atom = 0; atom < ATOMS; atom++) {
    sample.formulas[atom] = guard_atom(sample.guards, atom < 2 ? DEPENDS_RANK : DEPENDS_CONFIG);
    for (unsigned row = 0; row < ROWS; row++) sample.tables[atom] |= (uint64_t)(row >> atom & 1) << row;
  }
  for (unsigned i = ATOMS; i < FORMULAS; i++) {
    unsigned a = random_below(i), b = random_below(i), c = random_below(ATOMS);
    sample.formulas[i] =
        guard_select(sample.guards, sample.formulas[c], sample.formulas[a], guard_not(sample.formulas[b]));
    sample.tables[i] = (sample.tables[c] & sample.tables[a]) | (~sample.tables[c] & ~sample.tables[b]);
  }
  return sample;
}

static uint64_t table_of(const Sample *sample, Guard guard) {
  uint64_t table = 0;
  for (unsigned row = 0; row < ROWS; row++) {
    Guard path = guard;
    for (unsigned atom = 0; atom < ATOMS; atom++)
      path =
          guard_and(sample->guards, path, row >> atom & 1 ? sample->formulas[atom] : guard_not(sample->formulas[atom]));
    table |= (uint64_t)(path != GUARD_NEVER) << row;
  }
  return table;
}

static void equal_formulas_are_equal_guards(void **state) {
  (void)state;
  Sample sample = sample_new();
  for (unsigned i = 0; i < FORMULAS; i++) {
    assert_true(table_of(&sample, sample.formulas[i]) == sample.tables[i]);
    for (unsigned j = 0; j < i; j++) {
      assert_int_equal(sample.formulas[i] == sample.formulas[j], sample.tables[i] == sample.tables[j]);
      assert_int_equal(guard_meets(sample.guards, sample.formulas[i], sample.formulas[j]),
                       (sample.tables[i] & sample.tables[j]) != 0);
    }
  }
  guards_free(sample.guards);
}

static void simplifying_keeps_the_truth_where_it_matters(void **state) {
  (void)state;
  Sample sample = sample_new();
  for (unsigned i = 1; i < FORMULAS; i++) {
    uint64_t simple = table_of(&sample, guard_simplify(sample.guards, sample.formulas[i], sample.formulas[i - 1]));
    assert_true(((simple ^ sample.tables[i]) & sample.tables[i - 1]) == 0);
  }
  guards_free(sample.guards);
}

static void forgetting_holds_where_some_rank_does(void **state) {
  (void)state;
  Sample sample = sample_new();
  for (unsigned i = 0; i < FORMULAS; i++) {
    uint64_t expected = 0;
    for (unsigned row = 0; row < ROWS; row += 4) expected |= (sample.tables[i] >> row & 0xF ? 0xFULL : 0) << row;
    Guard forgotten = guard_forget(sample.guards, sample.formulas[i], DEPENDS_RANK);
    assert_true(table_of(&sample, forgotten) == expected);
    assert_int_equal(guard_keep(sample.guards, sample.formulas[i], DEPENDS_CONFIG), forgotten);
  }
  guards_free(sample.guards);
}

static void a_large_formula_has_one_abbreviation(void **state) {
  (void)state;
  Sample sample = sample_new();
  Guard both = guard_and(sample.guards, sample.formulas[0], sample.formulas[2]);
  assert_int_equal(guard_abbreviate(sample.guards, both, 2), both);
  Guard atom = guard_abbreviate(sample.guards, both, 1);
  assert_false(guard_larger_than(sample.guards, atom, 1));
  assert_int_equal(guard_abbreviate(sample.guards, guard_not(both), 1), guard_not(atom));
  assert_int_equal(guard_depends(sample.guards, atom), DEPENDS_RANK | DEPENDS_CONFIG | DEPENDS_UNSEEN);
  guards_free(sample.guards);
}

static void a_path_that_the_greedy_search_finds_exists(void **state) {
  (void)state;
  Sample sample = sample_new();
  unsigned found = 0;
  for (unsigned i = 2; i < FORMULAS; i++) {
    Guard all[] = {sample.formulas[i], guard_not(sample.formulas[i - 1]), sample.formulas[i - 2]};
    if (!guards_surely_meet(sample.guards, all, COUNT_OF(all))) continue;
    assert_true((sample.tables[i] & ~sample.tables[i - 1] & sample.tables[i - 2]) != 0);
    found++;
  }
  assert_true(found > 0);
  guards_free(sample.guards);
}

// The parity of n atoms has n nodes, and 2^n as a tree. So many also make the tables grow past a huge page.
static void sizes_do_not_depend_on_earlier_questions(void **state) {
  (void)state;
  enum { MANY = 100000, COUNTED = 300 };
  Guards *guards = guards_new();
  Guard parity = GUARD_NEVER;
  for (unsigned size = 1; size <= MANY; size++) {
    parity = guard_select(guards, guard_atom(guards, DEPENDS_CONFIG), guard_not(parity), parity);
    for (unsigned i = 0; i < COUNTED && size <= COUNTED; i++) {
      unsigned limit = random_below(COUNTED);
      assert_int_equal(guard_larger_than(guards, parity, limit), size > limit);
    }
  }
  assert_true(guard_larger_than(guards, parity, COUNTED));
  guards_free(guards);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(equal_formulas_are_equal_guards),
      cmocka_unit_test(simplifying_keeps_the_truth_where_it_matters),
      cmocka_unit_test(forgetting_holds_where_some_rank_does),
      cmocka_unit_test(a_large_formula_has_one_abbreviation),
      cmocka_unit_test(a_path_that_the_greedy_search_finds_exists),
      cmocka_unit_test(sizes_do_not_depend_on_earlier_questions),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
