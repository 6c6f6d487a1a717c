// A side road is a branch that a launch with the default settings does not take. A large trainer has hundreds, each
// with a feature of its own, and together they would take the steps that the training needs. They are still run, on few
// steps.
#include "interp/core/core.h"

enum { LARGEST_TEST = 8, STEPS_FOR_A_SIDE_ROAD = 5000 };

// An option that the program tests for its truth is most often a flag, and off.
static bool is_flag(const Thing *thing) {
  return thing->label && !(thing->depends & ~(unsigned)(DEPENDS_CONFIG | DEPENDS_UNSEEN)) && !thing->tracked &&
         !thing->role;
}

void side_road_note(Machine *m, const Test *test) {
  const Thing *setting = test->left;
  if (test->right || test->atom <= GUARD_ALWAYS || test->kind == TEST_GREATER) return;
  Answer answer = setting->preset ? test_answer(test->kind, setting->preset, test->constant)
                  : test->kind == TEST_TRUTH && is_flag(setting) ? ANSWER_NO
                                                                 : ANSWER_UNKNOWN;
  if (!answer || thing_named(setting, NAMES_SWITCH | NAMES_BACK_END | NAMES_TRAINING | NAMES_VALIDATION)) return;
  unsigned atom = guard_cases(m->guards, test->atom).atom;
  while (m->usual_answers.count <= atom) PUSH(m->arena, m->usual_answers, ANSWER_UNKNOWN);
  m->usual_answers.items[atom] = answer;
}

static bool may_usually_hold(const Machine *m, Guard test) {
  if (test <= GUARD_ALWAYS) return test;
  GuardCases cases = guard_cases(m->guards, test);
  Answer answer = cases.atom < m->usual_answers.count ? m->usual_answers.items[cases.atom] : ANSWER_UNKNOWN;
  return (answer != ANSWER_NO && may_usually_hold(m, cases.then)) ||
         (answer != ANSWER_YES && may_usually_hold(m, cases.otherwise));
}

void execute_branch(Machine *m, Guard test, const Node *branch) {
  bool begins = !m->side_road_end && budget_is_tight(m) && test > GUARD_ALWAYS && !machine_in_model(m) &&
                !guard_larger_than(m->guards, test, LARGEST_TEST) && !may_usually_hold(m, test);
  if (begins) m->side_road_end = m->steps + STEPS_FOR_A_SIDE_ROAD;
  execute(m, branch);
  if (begins) m->side_road_end = 0;
}

bool side_road_refuses(Machine *m, const Value *function, Purpose purpose) {
  if (!m->side_road_end || function->closure.scope->module == m->entry) return false;
  bool is_spent = m->steps > m->side_road_end;
  if (purpose < PURPOSE_PART) return is_spent;
  Name name = function->closure.function->name;
  bool is_main_work = name == m->names.step || conventions_of(name) & (NAMES_TRAINING | NAMES_VALIDATION) ||
                      (purpose == PURPOSE_TRAINING && !is_spent && function_mentions(m, function, "backward"));
  if (is_main_work) m->side_road_end = 0;
  return is_spent && !is_main_work;
}
