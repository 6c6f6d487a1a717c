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
static bool is_shared(const Machine *m, const Test *test) {
  const Datum *preset = test->left->preset;
  return test->kind == TEST_GREATER
             ? test->constant->number == 0
             : test->kind == TEST_TRUTH && preset && preset->number < 0 && !m->options->takes_defaults;
}

static bool is_open(const Thing *setting) {
  return thing_named(setting, NAMES_SWITCH | NAMES_BACK_END | NAMES_TRAINING | NAMES_VALIDATION);
}

void side_road_note(Machine *m, const Test *test) {
  const Thing *setting = test->left;
  if (test->right || test->atom <= GUARD_ALWAYS || is_shared(m, test)) return;
  Answer answer = setting->preset ? test_answer(test->kind, setting->preset, test->constant)
                  : test->kind == TEST_TRUTH && is_flag(setting) ? ANSWER_NO
                                                                 : ANSWER_UNKNOWN;
  if (!answer || is_open(setting)) return;
  unsigned atom = guard_cases(m->guards, test->atom).atom;
  while (m->usual_answers.count <= atom) PUSH(m->arena, m->usual_answers, ((UsualAnswer){0}));
  m->usual_answers.items[atom] =
      (UsualAnswer){answer, .stays_open = !setting->preset || thing_named(setting, NAMES_SAVING | NAMES_RESTORING)};
}

static UsualAnswer usual_answer(const Machine *m, unsigned atom) {
  return atom < m->usual_answers.count ? m->usual_answers.items[atom] : (UsualAnswer){0};
}

static Guard decided(Machine *m, Guard test) {
  enum { LARGEST_DECIDED = 14 };
  if (test <= GUARD_ALWAYS || guard_larger_than(m->guards, test, LARGEST_DECIDED)) return test;
  GuardCases cases = guard_cases(m->guards, test);
  UsualAnswer usual = usual_answer(m, cases.atom);
  if (usual.answer && !usual.stays_open) return decided(m, usual.answer == ANSWER_YES ? cases.then : cases.otherwise);
  Guard then = decided(m, cases.then), otherwise = decided(m, cases.otherwise);
  return guard_select(m->guards, guard_of_atom(m->guards, cases.atom), then, otherwise);
}

static bool is_in_a_checkpoint(const Machine *m) {
  for (const Frame *frame = m->frame; frame && frame->function; frame = frame->caller) {
    Conventions named = conventions_of(frame->function->closure.function->name);
    if (named & NAMES_SAVING || (named & NAMES_RESTORING && !(named & (NAMES_LOADER | NAMES_SETTINGS)))) return true;
  }
  return false;
}

Guard side_road_decide(Machine *m, Guard test) {
  if (!m->options->takes_defaults || m->keeps_test_open) return test;
  Guard left = decided(m, test);
  if (left == test || is_in_a_checkpoint(m)) return test;
  m->trace->given.has_taken_defaults |= !m->run;
  return left;
}

Value *side_road_text(Machine *m, Value *value) {
  const Datum *preset = value->kind == VALUE_OPAQUE && m->options->takes_defaults ? value->thing.preset : NULL;
  if (!preset || preset->kind != DATUM_TEXT || value->harmless || m->keeps_test_open || is_open(&value->thing) ||
      thing_named(&value->thing, NAMES_SAVING | NAMES_RESTORING))
    return value;
  m->trace->given.has_taken_defaults |= !m->run;
  return value_string(m, preset->text);
}

bool side_road_is_negative(const Machine *m, const Value *setting) {
  const Datum *preset = m->options->takes_defaults ? setting->thing.preset : NULL;
  return preset && preset->kind == DATUM_NUMBER && preset->number < 0 && !setting->thing.role;
}

// A recipe tells of checkpoints and of ranks under any settings.
bool side_road_matters(Machine *m, const Node *statement) {
  static const char words[] = "save(|save_|load(|state_dict(|checkpoint(|resume|Distributed|DDP(|init_process_group(";
  const Source *source = m->frame->scope->module->source;
  if (!m->options->takes_defaults || source->is_model) return false;
  Value *matters = map_get(&m->side_roads_that_matter, statement);
  if (!matters)
    map_put(m->arena, &m->side_roads_that_matter, statement,
            matters = value_bool(m, node_mentions(m, source, statement, words)));
  return matters == m->yes;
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
