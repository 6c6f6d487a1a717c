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

// `x > 0` has the atom of `x`, and is what a default of -1 is there for.
static bool is_shared(const Test *test) {
  const Datum *preset = test->left->preset;
  return test->kind == TEST_GREATER ? test->constant->number == 0
                                    : test->kind == TEST_TRUTH && preset && preset->number < 0;
}

static bool is_open(Machine *m, const Thing *setting) {
  return thing_named(setting, NAMES_SWITCH | NAMES_BACK_END | NAMES_TRAINING | NAMES_VALIDATION) ||
         (m->options->open_settings.count && setting->label &&
          strings_contain(&m->options->open_settings, arena_format(m->arena, "`%s`", setting->label)));
}

void side_road_note(Machine *m, const Test *test) {
  const Thing *setting = test->left;
  if (test->right || test->atom <= GUARD_ALWAYS || is_shared(test)) return;
  Answer answer = setting->preset ? test_answer(test->kind, setting->preset, test->constant)
                  : test->kind == TEST_TRUTH && is_flag(setting) ? ANSWER_NO
                                                                 : ANSWER_UNKNOWN;
  if (!answer || is_open(m, setting)) return;
  unsigned atom = guard_cases(m->guards, test->atom).atom;
  while (m->usual_answers.count <= atom) PUSH(m->arena, m->usual_answers, ((UsualAnswer){0}));
  m->usual_answers.items[atom] = (UsualAnswer){answer, .is_guess = !setting->preset};
}

static UsualAnswer usual_answer(const Machine *m, unsigned atom) {
  return atom < m->usual_answers.count ? m->usual_answers.items[atom] : (UsualAnswer){0};
}

Guard side_road_decide(Machine *m, Guard test) {
  enum { LARGEST_DECIDED = 14 };
  if (test <= GUARD_ALWAYS || guard_larger_than(m->guards, test, LARGEST_DECIDED)) return test;
  GuardCases cases = guard_cases(m->guards, test);
  UsualAnswer usual = usual_answer(m, cases.atom);
  if (usual.answer && !usual.is_guess)
    return side_road_decide(m, usual.answer == ANSWER_YES ? cases.then : cases.otherwise);
  Guard then = side_road_decide(m, cases.then), otherwise = side_road_decide(m, cases.otherwise);
  return guard_select(m->guards, guard_of_atom(m->guards, cases.atom), then, otherwise);
}

static bool may_usually_hold(const Machine *m, Guard test) {
  if (test <= GUARD_ALWAYS) return test;
  GuardCases cases = guard_cases(m->guards, test);
  Answer answer = usual_answer(m, cases.atom).answer;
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
