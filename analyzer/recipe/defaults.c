#include "recipe/defaults.h"

enum { LARGEST_FORMULA = 64 };

static const void *key_of(unsigned number) {
  return (const void *)(uintptr_t)(number + 1); // NOLINT(performance-no-int-to-ptr)
}

static void keep(const Defaults *defaults, Map *map, unsigned number, Guard guard) {
  Arena *arena = defaults->trace->arena;
  map_put(arena, map, key_of(number), arena_copy(arena, &guard, sizeof guard));
}

static Guard narrowed_atom(Defaults *defaults, unsigned atom) {
  Guards *guards = defaults->trace->guards;
  const Guard *answer = map_get(&defaults->answers, key_of(atom));
  if (answer) return *answer;
  const Guard *formula = map_get(&defaults->abbreviations, key_of(atom));
  Guard meant = formula ? defaults_narrow(defaults, *formula) : GUARD_NEVER;
  return formula && !guard_larger_than(guards, meant, LARGEST_FORMULA) ? meant : guard_of_atom(guards, atom);
}

Guard defaults_narrow(Defaults *defaults, Guard guard) {
  Guards *guards = defaults->trace->guards;
  if (guard <= GUARD_ALWAYS) return guard;
  if (guard_not(guard) < guard) return guard_not(defaults_narrow(defaults, guard_not(guard)));
  const Guard *known = map_get(&defaults->narrowed, key_of(guard));
  if (known) return *known;
  GuardCases cases = guard_cases(guards, guard);
  Guard test = narrowed_atom(defaults, cases.atom);
  Guard then = test == GUARD_NEVER ? GUARD_NEVER : defaults_narrow(defaults, cases.then);
  Guard otherwise = test == GUARD_ALWAYS ? GUARD_NEVER : defaults_narrow(defaults, cases.otherwise);
  Guard result = guard_select(guards, test, then, otherwise);
  // Putting formulas back can make it grow without bound.
  Guard atom = guard_of_atom(guards, cases.atom);
  if (test > GUARD_ALWAYS && test != atom && guard_larger_than(guards, result, 4 * LARGEST_FORMULA))
    result = guard_select(guards, atom, then, otherwise);
  keep(defaults, &defaults->narrowed, guard, result);
  return result;
}

// A value as a test sees it; its kind is DATUM_UNKNOWN where no default gives it.
static Datum tested(Sizes sizes, const Thing *thing) {
  const Datum *value = thing->arithmetic ? NULL : setting_value(thing);
  if (value) return *value;
  Number number = number_of(sizes, thing);
  if (number_is_plain(number) && !number.is_rough) return (Datum){.kind = DATUM_NUMBER, .number = number.coefficient};
  return setting_value(thing) && thing->preset->text ? *thing->preset : (Datum){0};
}

static Answer answer_to(Sizes sizes, const Test *test) {
  Datum left = tested(sizes, test->left), right = test->right ? tested(sizes, test->right) : (Datum){0};
  return test_answer(test->kind, &left, test->constant ? test->constant : &right);
}

// `x > 0` shares the atom of `x`, and is what a default of -1 is there for.
static bool is_test_of_sign(const Test *test) {
  return test->kind == TEST_GREATER && test->constant && test->constant->number == 0;
}

static unsigned atom_of(const Trace *trace, const Test *test) {
  return test->atom > GUARD_ALWAYS ? guard_cases(trace->guards, test->atom).atom : 0;
}

static Map negative_settings(Trace *trace, Sizes sizes) {
  Map found = {0};
  for (unsigned i = 0; i < trace->given.tests.count; i++) {
    const Test *test = &trace->given.tests.items[i];
    if (is_test_of_sign(test) && answer_to(sizes, test) == ANSWER_NO) map_put(trace->arena, &found, test->left, trace);
  }
  return found;
}

static void note_abbreviation(void *context, Guard atom, Guard formula) {
  Defaults *defaults = context;
  keep(defaults, &defaults->abbreviations, guard_cases(defaults->trace->guards, atom).atom, formula);
}

typedef struct {
  const Test *test;
  bool holds;
} Answered;

typedef VECTOR(Answered) Answers;

static Answers answers_of(Trace *trace, Sizes sizes) {
  Map negative = negative_settings(trace, sizes);
  Answers answers = {0};
  for (unsigned i = 0; i < trace->given.tests.count; i++) {
    const Test *test = &trace->given.tests.items[i];
    if (is_test_of_sign(test) || !atom_of(trace, test)) continue;
    Answer answer = test->kind == TEST_TRUTH && map_get(&negative, test->left) ? ANSWER_NO : answer_to(sizes, test);
    if (answer != ANSWER_UNKNOWN) PUSH(trace->arena, answers, ((Answered){test, answer == ANSWER_YES}));
  }
  return answers;
}

// Takes the first `count` answers, and says whether the goal can then be met.
static bool try_answers(Defaults *defaults, Answers answers, unsigned count, Goal goal) {
  defaults->answers = defaults->narrowed = (Map){0};
  for (unsigned i = 0; i < count; i++)
    keep(defaults, &defaults->answers, atom_of(defaults->trace, answers.items[i].test), answers.items[i].holds);
  Guard always = defaults_narrow(defaults, goal.always);
  for (unsigned i = 0; i < goal.any.count && always != GUARD_NEVER; i++)
    if (guard_meets(defaults->trace->guards, always, defaults_narrow(defaults, goal.any.items[i]->guard))) return true;
  return false;
}

// The setting of the first answer that rules the goal out.
static const Thing *first_obstacle(Defaults *defaults, Answers answers, Goal goal) {
  unsigned good = 0, bad = answers.count;
  while (bad - good > 1) {
    unsigned middle = (good + bad) / 2;
    *(try_answers(defaults, answers, middle, goal) ? &good : &bad) = middle;
  }
  return answers.items[good].test->left;
}

Defaults defaults_of(Trace *trace, Sizes sizes, Goal goal) {
  enum { MOST_CHANGES = 6 };
  Defaults defaults = {.trace = trace};
  guards_abbreviations(trace->guards, note_abbreviation, &defaults);
  Answers answers = answers_of(trace, sizes);
  for (unsigned changes = 0; !try_answers(&defaults, answers, answers.count, goal); changes++) {
    // An abbreviation may be all that made it seem possible.
    if (changes == MOST_CHANGES || !answers.count || (!changes && !try_answers(&defaults, answers, 0, goal)))
      return (Defaults){.trace = trace};
    const Thing *setting = first_obstacle(&defaults, answers, goal);
    unsigned kept = 0;
    for (unsigned i = 0; i < answers.count; i++)
      if (answers.items[i].test->left != setting) answers.items[kept++] = answers.items[i];
    answers.count = kept;
    const char *name = setting->label ? arena_format(trace->arena, "`%s`", setting->label) : "some setting";
    if (!strings_contain(&defaults.changed, name)) PUSH(trace->arena, defaults.changed, name);
  }
  return defaults;
}

const char *defaults_open_setting(Defaults *defaults, Guard guard) {
  Trace *trace = defaults->trace;
  for (unsigned i = trace->given.tests.count; i--;) {
    const Test *test = &trace->given.tests.items[i];
    if (test->left->label && test->left->depends & DEPENDS_CONFIG && !test->left->role && !is_test_of_sign(test) &&
        guard_simplify(trace->guards, guard, test->atom) != guard)
      return test->left->label;
  }
  return NULL;
}
