// How many backward passes, and how many batches, go into one step.
#include "ir/walk.h"
#include "recipe/facts.h"

static StepPasses unknown(void) { return (StepPasses){number_lost(), number_lost(), number_lost(), NULL}; }

static void multiply(const Study *study, StepPasses *all, const Thing *count, bool draws) {
  Sizes symbolic = study->sizes;
  symbolic.ranks = 0;
  Number number = number_of(study->sizes, count);
  // As in `max(1, n)`, which leaves no mark.
  if (number_is_plain(number) && number.coefficient < 1) number = number_lost();
  all->passes = number_times(all->passes, number, WHOLE);
  all->symbolic = number_times(all->symbolic, number_of(symbolic, count), WHOLE);
  if (draws) all->batches = number_times(all->batches, number, WHOLE);
  if (!number_is(number, 1) || !all->count) all->count = count;
}

// `range(a, b, c)` has the count of `range(a, b)`.
const Thing *loop_count(const Loop *loop) {
  const Node *source = loop->node && loop->node->kind == NODE_FOR ? loop->node->loop.source : NULL;
  bool has_stride = source && source->kind == NODE_CALL && source->call.arguments.count > 2 &&
                    node_name(source->call.callee) && ends_with(node_name(source->call.callee), "range");
  return loop->counted && !has_stride ? loop->count : NULL;
}

static bool is_in_loop(const Pass *pass, const Loop *loop) {
  while (pass && pass->loop->node != loop->node) pass = pass->outer;
  return pass;
}

// A generator that the program takes items from one by one has made all its draws where the first was taken.
static bool is_drawn_ahead(const Event *draw, const Pass *pass) {
  bool is_eager = false;
  for (const Pass *own = draw->pass; own; own = own->outer) is_eager |= own->loop->is_eager;
  return is_eager && !(pass->outer && is_in_loop(draw->pass, pass->outer->loop));
}

// Whether each pass of this loop has a batch of its own.
static Answer draws_in(const Study *study, const Pass *pass) {
  Answer answer = study->draws.count ? ANSWER_NO : ANSWER_UNKNOWN;
  for (unsigned i = 0; i < study->draws.count; i++) {
    if (is_in_loop(study->draws.items[i]->pass, pass->loop)) return ANSWER_YES;
    if (is_drawn_ahead(study->draws.items[i], pass) || study->draws.items[i]->how == HOW_UNSEEN)
      answer = ANSWER_UNKNOWN;
  }
  return answer;
}

// A framework's optimizer may step once for each of its variables.
static Guard guard_of_call(const Event *step, const Event *backward) {
  const Pass *pass = step->pass;
  bool is_in_own_loop = pass && !pass_within(backward->pass, pass) && place_same(pass->loop->place, step->place);
  return is_in_own_loop && step->statement ? step->statement->path : step->guard;
}

// A step that comes in one pass of so many, while each has a backward pass.
static void add_period(Study *study, StepPasses *all, const Event *backward, const Event *step) {
  enum { BY_CHANCE = DEPENDS_DATA | DEPENDS_OUTPUT | DEPENDS_GRADIENT | DEPENDS_FINITE | DEPENDS_RAISED };
  Trace *trace = study->trace;
  Guards *guards = trace->guards;
  Guard passes = defaults_narrow(&study->defaults, backward->guard);
  Guard steps = guard_forget(guards, defaults_narrow(&study->defaults, guard_of_call(step, backward)), BY_CHANCE);
  Guard launches = guard_and(guards, study->paths, study_launches(study, step->guard));
  Guard skipped = guard_without(guards, guard_and(guards, launches, passes), steps);
  if (skipped == GUARD_NEVER) return;
  const Thing *length = NULL;
  for (unsigned i = trace->periods.count; i--;) {
    const Period *period = &trace->periods.items[i];
    // One outcome of its test brings a step, and the other need not.
    if (guard_meets(guards, skipped, period->test) && guard_meets(guards, skipped, guard_not(period->test))) {
      if (guard_simplify(guards, steps, period->test) == steps ||
          guard_simplify(guards, passes, period->test) != passes)
        continue;
    } else if (!guard_meets(guards, passes, period->test) || !guard_meets(guards, passes, guard_not(period->test))) {
      continue;
    }
    if (length && !numbers_equal(number_of(study->sizes, length), number_of(study->sizes, period->length))) {
      *all = unknown();
      return;
    }
    length = period->length;
  }
  if (length)
    multiply(study, all, length, true);
  else
    *all = unknown();
}

static StepPasses between(Study *study, const Event *backward, const Event *step) {
  StepPasses all = {number_constant(1), number_constant(1), number_constant(1), NULL};
  for (const Pass *pass = backward->pass; pass && !pass_within(step->pass, pass); pass = pass->outer) {
    Answer draws = draws_in(study, pass);
    const Thing *count = loop_count(pass->loop);
    multiply(study, &all, count, draws == ANSWER_YES);
    if (draws == ANSWER_UNKNOWN && !number_is(number_of(study->sizes, count), 1)) all.batches = number_lost();
  }
  add_period(study, &all, backward, step);
  return all;
}

static bool agree(Number a, Number b) { return a.is_lost ? b.is_lost : numbers_equal(a, b); }

StepPasses passes_of_step(Study *study) {
  StepPasses all = unknown();
  if (study->has_silent_engine) return all;
  bool is_first = true;
  for (unsigned i = 0; i < study->steps.count; i++) {
    const Event *step = study->steps.items[i];
    for (unsigned j = 0; j < study->backwards.count; j++) {
      const Event *backward = study->backwards.items[j];
      if (backward->index > step->index || !study_meets(study, backward->guard, step->guard)) continue;
      StepPasses own = between(study, backward, step);
      if (is_first) all = own;
      is_first = false;
      if (!agree(all.passes, own.passes)) all.passes = all.symbolic = number_lost();
      if (!agree(all.batches, own.batches)) all.batches = number_lost();
    }
  }
  if (!facts_about(study, "passes", NULL).count) return all;
  const Fact *told = fact_about(study, "passes", NULL);
  if (!told) return unknown();
  Number passes = fact_number(study, told);
  // The engine's model may skip the steps itself.
  if (number_is(passes, 1) || numbers_equal(all.passes, passes)) return all;
  // Or the program asks its engine whether this pass is the last.
  if (!number_is(all.passes, 1)) return unknown();
  multiply(study, &all, told->value, true);
  return all;
}
