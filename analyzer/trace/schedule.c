#include "trace/schedule.h"

#include "trace/cycle.h"

#include <math.h>

enum { DEEPEST_NUMBER = 6, DEEPEST_LOOP = 12 };

static const Quantity ONE = {.known = true, .constant = 1};

Quantity quantity_times(Quantity a, Quantity b, int exponent) {
  a.known = a.known && b.known && product_multiply(&a.symbols, &b.symbols, exponent * WHOLE);
  a.constant *= pow(b.constant, exponent);
  return a;
}

bool quantity_is_one(Quantity quantity) {
  // Lengths are rounded, and an epoch more or less is no factor.
  const double slack = 1.3;
  return quantity.known && !quantity.symbols.count && quantity.constant < slack && quantity.constant > 1 / slack;
}

// What a sum comes to, where one side is a mere offset; or NULL.
static const Thing *without_offset(const Thing *number) {
  if (number->is_constant) return NULL;
  if (number->arithmetic == '-' || (number->arithmetic == '+' && number->operands[1]->is_constant))
    return number->operands[0];
  return NULL;
}

static Quantity quantity_within(const Thing *number, unsigned depth) {
  if (!number || depth > DEEPEST_NUMBER) return (Quantity){0};
  Quantity quantity = ONE;
  Product product = product_of(number);
  for (unsigned i = 0; i < product.count; i++) {
    const Thing *base = product.powers[i].base;
    const Thing *meant = base->role == ROLE_STEPS && base->operands[0] && base->operands[0]->product ? base->operands[0]
                         : base->role                                                                ? NULL
                                      : without_offset(base);
    Quantity factor = {.known = true, .constant = 1, .symbols = {1, {{base, WHOLE}}}};
    if (meant) factor = quantity_within(meant, depth + 1);
    if (base->is_constant && !base->role) factor = (Quantity){.known = base->constant > 0, .constant = base->constant};
    if (product.powers[i].halves % WHOLE) return (Quantity){0};
    quantity = quantity_times(quantity, factor, product.powers[i].halves / WHOLE);
  }
  return quantity;
}

Quantity quantity_of(const Thing *number) { return quantity_within(number, 0); }

bool number_counts_steps(const Thing *number) {
  Product product = product_of(number);
  for (unsigned i = 0; i < product.count; i++)
    if (product.powers[i].base->role == ROLE_STEPS && product.powers[i].halves > 0) return true;
  return false;
}

const Event *schedule_step(Trace *trace, const Event *schedule) {
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->subject == schedule->other && step->index > schedule->index && step->run == schedule->run && step->pass &&
        step->pass != schedule->pass && guard_meets(trace->guards, step->guard, schedule->guard))
      return step;
  }
  return NULL;
}

// The loops around a pass, outermost first.
typedef struct {
  const Loop *loops[DEEPEST_LOOP];
  unsigned count;
} Nest;

static Nest nest_of(const Pass *pass) {
  Nest nest = pass ? nest_of(pass->outer) : (Nest){0};
  if (pass && nest.count < DEEPEST_LOOP) nest.loops[nest.count++] = pass->loop;
  return nest;
}

static unsigned shared_depth(const Nest *a, const Nest *b) {
  unsigned depth = 0;
  while (depth < a->count && depth < b->count && place_same(a->loops[depth]->place, b->loops[depth]->place)) depth++;
  return depth;
}

static Quantity passes_of(const Loop *loop) {
  Quantity count = quantity_of(loop->count);
  // A resumed run goes on with the same schedule.
  bool starts_anywhere = loop->end && loop->count != loop->end && !loop->count->is_constant && !loop->count->product;
  return starts_anywhere ? quantity_of(loop->end) : count;
}

// How often something happens in the loops from `first` inwards.
static Quantity times_within(Trace *trace, const Nest *nest, unsigned first, Guard guard, const Pass *pass) {
  Quantity times = ONE;
  for (unsigned depth = first; depth < nest->count; depth++)
    times = quantity_times(times, passes_of(nest->loops[depth]), 1);
  const Thing *period = pass ? guard_period(trace, guard_simplify(trace->guards, guard, pass->path)) : NULL;
  // A small loop may itself stand under the period.
  if (!period && pass && pass->outer && nest->count >= first + 2)
    period = guard_period(trace, guard_simplify(trace->guards, pass->path, pass->outer->path));
  return period ? quantity_times(times, quantity_of(period), -1) : times;
}

// Whether we know in which passes it happens: in all, in those of a period, or with the optimizer's step.
static bool is_regular(Trace *trace, const Event *advance, const Thing *optimizer) {
  enum { IRREGULAR = DEPENDS_LOOP | DEPENDS_UNSEEN | DEPENDS_DATA };
  Guards *guards = trace->guards;
  if (!advance->pass) return false;
  Guard own = guard_simplify(guards, advance->guard, advance->pass->path);
  if (!(guard_depends(guards, own) & IRREGULAR)) return true;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->subject != optimizer || step->pass != advance->pass || !guard_meets(guards, step->guard, own)) continue;
    if (guard_implies(guards, step->guard, guard_keep(guards, own, DEPENDS_LOOP))) return true;
  }
  for (unsigned i = 0; i < trace->periods.count; i++) {
    const Period *period = &trace->periods.items[i];
    if (period->count && period->pass == advance->pass && !thing_named(period->length, NAMES_ACCUMULATION) &&
        !guard_meets(guards, own, period->test) &&
        !(guard_depends(guards, guard_simplify(guards, own, guard_not(period->test))) & IRREGULAR))
      return true;
  }
  return false;
}

// The paths on which this limit decides the test.
static Guard deciding_paths(Guards *guards, Guard test, const Limit *limit) {
  Guard below = guard_simplify(guards, test, limit->test), above = guard_simplify(guards, test, guard_not(limit->test));
  return guard_select(guards, below, guard_not(above), above);
}

static Guard ending_paths(Trace *trace, const Nest *nest, const Limit *limit) {
  Guard paths = GUARD_NEVER;
  for (unsigned i = 0; i < nest->count; i++)
    paths = guard_or(trace->guards, paths, deciding_paths(trace->guards, nest->loops[i]->test, limit));
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->leaves_loop && guard_depends(trace->guards, branch->test) & DEPENDS_LOOP)
      paths = guard_or(trace->guards, paths, deciding_paths(trace->guards, branch->test, limit));
  }
  return guard_forget(trace->guards, paths, DEPENDS_LOOP);
}

// As the patience of an early stop does. Its limit does not say how long the run is meant to be.
static bool counts_results(Trace *trace, const Tick *tick, const Event *advance) {
  Guard own = tick->pass ? guard_simplify(trace->guards, tick->guard, tick->pass->path) : tick->guard;
  return guard_depends(trace->guards, guard_simplify(trace->guards, own, advance->guard)) &
         (DEPENDS_DATA | DEPENDS_OUTPUT);
}

static void add_limits(Trace *trace, Courses *courses, const Event *advance, Guard guard, Quantity each) {
  enum { MOST_LIMITS = 64 };
  Nest nest = nest_of(advance->pass);
  for (unsigned i = 0; i < trace->limits.count && i < MOST_LIMITS; i++) {
    const Limit *limit = &trace->limits.items[i];
    const Tick *tick = limit->counter->tick;
    if (counts_results(trace, tick, advance)) continue;
    Nest counted = nest_of(tick->pass);
    unsigned shared = shared_depth(&nest, &counted);
    Guard paths = shared ? guard_and(trace->guards, advance->guard, ending_paths(trace, &nest, limit)) : GUARD_NEVER;
    if (paths == GUARD_NEVER) continue;
    Quantity advances = quantity_times(each, quantity_of(limit->bound), 1);
    advances = quantity_times(advances, times_within(trace, &nest, shared, guard, advance->pass), 1);
    advances = quantity_times(advances, times_within(trace, &counted, shared, tick->guard, tick->pass), -1);
    PUSH(trace->arena, *courses, ((Course){advance, paths, advances}));
  }
}

// A later pass shows nothing new.
static bool repeats(const Courses *courses, const Event *advance) {
  for (unsigned i = 0; i < courses->count; i++)
    if (courses->items[i].advance->pass != advance->pass && event_same_site(courses->items[i].advance, advance))
      return true;
  return false;
}

// A resumed run may advance its schedule to where it was, in a loop before the training.
static bool only_catches_up(Trace *trace, const Event *schedule, const Event *advance) {
  const Event *step = schedule_step(trace, schedule);
  Nest own = nest_of(advance->pass), training = nest_of(step ? step->pass : NULL), outside = nest_of(schedule->pass);
  return step && !advance->how && advance->index < step->index && own.count > outside.count &&
         shared_depth(&own, &training) <= outside.count;
}

Courses schedule_courses(Trace *trace, const Event *schedule) {
  Courses courses = {0};
  Nest outside = nest_of(schedule->pass);
  EACH_EVENT(advance, trace, EVENT_ADVANCE) {
    if (advance->subject != schedule->subject || advance->guard == GUARD_NEVER || repeats(&courses, advance) ||
        only_catches_up(trace, schedule, advance))
      continue;
    Quantity each = advance->amount ? quantity_of(advance->amount) : ONE;
    Guard guard = guard_simplify(trace->guards, advance->guard, schedule->guard);
    Course course = {advance, advance->guard, {0}};
    bool is_counted = !advance->how && is_regular(trace, advance, schedule->other);
    Nest nest = nest_of(advance->pass);
    if (advance->how == HOW_IN_ALL) course.advances = quantity_of(advance->amount);
    if (is_counted)
      course.advances =
          quantity_times(each, times_within(trace, &nest, shared_depth(&nest, &outside), guard, advance->pass), 1);
    PUSH(trace->arena, courses, course);
    if (is_counted) add_limits(trace, &courses, advance, guard, each);
  }
  return courses;
}

static const Thing *counter_in(const Thing *count) {
  for (unsigned depth = 0; count && !count->tick && depth < DEEPEST_NUMBER; depth++) {
    const Thing *left = count->operands[0], *right = count->operands[1];
    if (!left || !right || (left->depends & right->depends & DEPENDS_LOOP)) return NULL;
    const Thing *rest = left->depends & DEPENDS_LOOP ? right : left;
    // A factor with no dependence and no value is a constant of a library, as pi is.
    bool is_angle = count->arithmetic == '*' && !rest->depends && !rest->is_constant;
    if (!is_angle && count->arithmetic != '+' && !(count->arithmetic == '-' && rest == right)) return NULL;
    count = rest == right ? left : right;
  }
  return count && count->tick && count->tick->pass && !count->is_total ? count : NULL;
}

Courses progress_courses(Trace *trace, const Event *progress) {
  Courses courses = {0};
  const Thing *counter = counter_in(progress->other);
  if (!counter) return courses;
  Event tick = {
      .kind = EVENT_ADVANCE, .place = counter->made_at, .guard = counter->tick->guard, .pass = counter->tick->pass};
  const Event *advance = arena_copy(trace->arena, &tick, sizeof tick);
  Guard own = guard_simplify(trace->guards, tick.guard, tick.pass->path);
  if (guard_depends(trace->guards, own) & (DEPENDS_LOOP | DEPENDS_UNSEEN | DEPENDS_DATA) && !guard_period(trace, own))
    return courses;
  Nest nest = nest_of(tick.pass);
  PUSH(trace->arena, courses, ((Course){advance, tick.guard, times_within(trace, &nest, 0, tick.guard, tick.pass)}));
  add_limits(trace, &courses, advance, tick.guard, ONE);
  return courses;
}

bool schedule_may_advance_by_another_name(const Trace *trace, const Event *schedule) {
  // A warm-up that we cannot see hands over to the schedule that it was given.
  for (const Holder *holder = schedule->subject->holders; holder; holder = holder->next)
    if (holder->thing->depends & DEPENDS_UNSEEN && thing_named(holder->thing, NAMES_SCHEDULE)) return true;
  EACH_EVENT(watch, trace, EVENT_WATCH) {
    if (watch->pass && thing_named(watch->subject, NAMES_SCHEDULE) && !thing_named(watch->subject, NAMES_NOISE))
      return true;
  }
  EACH_EVENT(advance, trace, EVENT_ADVANCE) {
    if (advance->subject && place_same(advance->subject->made_at, schedule->subject->made_at)) return true;
  }
  return false;
}
