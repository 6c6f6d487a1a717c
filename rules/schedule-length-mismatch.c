#include "rules/schedule-length-mismatch.h"

#include "trace/cycle.h"
#include "trace/schedule.h"

// Advances over length, as powers of W, of A, and of the steps in an epoch.
typedef struct {
  bool known, rests_on_a_name;
  int world, passes, epoch;
  Quantity accumulated; // A
  bool counts_samples;  // the length is b times too large, or more
  const Thing *epochs;  // their number, where the length is that of one; or NULL
  const Thing *period;  // of something else, such as a log, under which the advance stands; or NULL
} Mismatch;

static const Thing *steps_around(const Event *step) {
  for (const Pass *pass = step->pass; pass; pass = pass->outer)
    if (pass->loop->count && pass->loop->count->role == ROLE_STEPS) return pass->loop->count;
  return NULL;
}

static const Thing *passes_before(Trace *trace, const Event *step) {
  for (unsigned i = trace->of_kind[EVENT_BACKWARD].count; i--;) {
    const Event *backward = trace->of_kind[EVENT_BACKWARD].items[i];
    if (backward->index > step->index) continue;
    const Thing *passes = accumulation_of(trace, backward, step).passes;
    // An engine that runs the loop shows them only in its division.
    const Entry *division =
        backward->ledger && backward->ledger->count ? factor_of(&backward->ledger->terms[0], NULL).accumulation : NULL;
    return passes || !division ? passes : division->amount;
  }
  return NULL;
}

static int take_world(Quantity *ratio) {
  Product rest = {0};
  int halves = product_world(&ratio->symbols);
  for (unsigned i = 0; i < ratio->symbols.count; i++)
    if (ratio->symbols.powers[i].base->role != ROLE_WORLD) rest.powers[rest.count++] = ratio->symbols.powers[i];
  ratio->symbols = rest;
  return halves / WHOLE;
}

// A framework that runs the epochs has one symbol for their steps.
static Quantity steps_in(Quantity ratio) {
  for (unsigned i = 0; i < ratio.symbols.count; i++)
    if (ratio.symbols.powers[i].base->role == ROLE_STEPS) return quantity_of(ratio.symbols.powers[i].base);
  return (Quantity){0};
}

static bool is_a_setting(const Thing *number) {
  return number->label && !number->operands[0] && !(number->depends & ~(unsigned)(DEPENDS_CONFIG | DEPENDS_UNSEEN));
}

// One setting that is read twice, through a wrapper or a copy of the settings, is two symbols of one name.
static Quantity without_namesakes(Quantity ratio) {
  for (unsigned i = 0; i < ratio.symbols.count; i++)
    for (unsigned j = 0; j < i; j++) {
      Power a = ratio.symbols.powers[i], b = ratio.symbols.powers[j];
      if (a.halves != -b.halves || a.base->label != b.base->label || !is_a_setting(a.base) || !is_a_setting(b.base) ||
          !((a.base->depends | b.base->depends) & DEPENDS_UNSEEN))
        continue;
      return quantity_times(ratio, (Quantity){.known = true, .constant = 1, .symbols = {2, {a, b}}}, -1);
    }
  return ratio;
}

// A schedule's own steps may be epochs, as its default shows. A function of the program's calls them steps either way.
static bool is_named_for_steps(const Event *schedule) {
  enum { MOST_EPOCHS = 2000 };
  Quantity length = quantity_of(schedule->amount);
  take_world(&length);
  const Thing *only = length.symbols.count == 1 ? length.symbols.powers[0].base : NULL;
  if (!only || length.symbols.powers[0].halves < 0 || !is_a_setting(only) || !thing_named(only, NAMES_STEPS) ||
      thing_named(only, NAMES_EPOCHS))
    return false;
  if (only->preset && only->preset->kind == DATUM_NUMBER) return only->preset->number > MOST_EPOCHS;
  return schedule->how != HOW_BY_HAND && schedule->word != name_of("computed");
}

// Whether it advances at most once in each pass of a loop over a number of epochs, and the steps lie in a loop within
// that.
static bool advances_by_epoch(const Trace *trace, const Course *course, const Event *step) {
  const Pass *pass = course->advance->pass;
  EACH_EVENT(other, trace, EVENT_ADVANCE) {
    if (other->subject == course->advance->subject && !event_same_site(other, course->advance)) return false;
  }
  return !course->advance->how && pass && pass != step->pass && pass_within(step->pass, pass) &&
         thing_named(pass->loop->end, NAMES_EPOCHS) && steps_around(step);
}

// As in `epochs * len(dataset)`.
static bool counts_samples(Trace *trace, Quantity ratio, const Event *schedule, const Event *step) {
  enum { SMALLEST_BATCH = 8 };
  if (schedule->amount->is_constant || !steps_around(step)) return false;
  const Thing *batch = NULL;
  EACH_EVENT(draw, trace, EVENT_DRAW) {
    if (draw->pass == step->pass && draw->index < step->index) batch = draw->amount;
  }
  if (!batch || (batch->is_constant && batch->constant < SMALLEST_BATCH)) return false;
  Quantity rest = quantity_times(ratio, quantity_of(batch), 1);
  return take_world(&rest) <= 0 && quantity_is_one(rest);
}

// The number of epochs, if the run is that many times as long as the schedule. A cosine may be meant to rise again.
static const Thing *epochs_left_out(Quantity ratio, const Course *course, const Event *schedule) {
  const Pass *epoch = course->advance->pass ? course->advance->pass->outer : NULL;
  bool ends_at_zero = schedule->word == name_of("linear") || schedule->word == name_of("polynomial");
  return epoch && ends_at_zero && number_counts_steps(schedule->amount) &&
                 thing_named(epoch->loop->end, NAMES_EPOCHS) &&
                 quantity_is_one(quantity_times(ratio, quantity_of(epoch->loop->end), -1))
             ? epoch->loop->end
             : NULL;
}

// The period that the advance stands under and the step does not, if the length fits without it.
static const Thing *period_left_out(Trace *trace, Quantity ratio, const Course *course, const Event *step) {
  const Event *advance = course->advance;
  const Thing *period =
      advance->pass ? guard_period(trace, guard_simplify(trace->guards, advance->guard, advance->pass->path)) : NULL;
  return period && !number_same(period, guard_period(trace, step->guard)) &&
                 quantity_is_one(quantity_times(ratio, quantity_of(period), 1))
             ? period
             : NULL;
}

static Mismatch mismatch_of(Trace *trace, const Course *course, const Event *schedule, const Event *step) {
  static const int exponents[] = {0, 1, -1};
  Quantity ratio = without_namesakes(quantity_times(course->advances, quantity_of(schedule->amount), -1));
  Quantity passes = quantity_of(passes_before(trace, step));
  Quantity epoch = course->advance->how == HOW_IN_ALL ? steps_in(ratio) : quantity_of(steps_around(step));
  for (unsigned i = 0; i < COUNT_OF(exponents); i++)
    for (unsigned j = 0; j < COUNT_OF(exponents); j++) {
      Quantity rest = i ? quantity_times(ratio, epoch, -exponents[i]) : ratio;
      if (j) rest = quantity_times(rest, passes, -exponents[j]);
      int world = take_world(&rest);
      if (quantity_is_one(rest))
        return (Mismatch){
            .known = true, .world = world, .passes = exponents[j], .epoch = exponents[i], .accumulated = passes};
    }
  if (counts_samples(trace, ratio, schedule, step)) return (Mismatch){.known = true, .counts_samples = true};
  const Thing *period = period_left_out(trace, ratio, course, step);
  if (period) return (Mismatch){.known = true, .period = period};
  const Thing *epochs = epochs_left_out(ratio, course, schedule);
  if (epochs) return (Mismatch){.known = true, .epochs = epochs};
  // However many epochs a framework runs, they are no multiple of a loader's length.
  bool is_by_epoch =
      course->advance->how == HOW_IN_ALL && course->advance->amount && !number_counts_steps(course->advance->amount);
  is_by_epoch |= advances_by_epoch(trace, course, step);
  if (is_by_epoch && number_counts_steps(schedule->amount)) return (Mismatch){.known = true, .epoch = -1};
  bool rests_on_a_name = is_named_for_steps(schedule) && is_by_epoch;
  return rests_on_a_name ? (Mismatch){.known = true, .rests_on_a_name = true, .epoch = -1} : (Mismatch){0};
}

static const char *factor_of_side(Arena *arena, Mismatch mismatch, int side) {
  const char *passes =
      mismatch.accumulated.symbols.count ? "A" : arena_format(arena, "%g", mismatch.accumulated.constant);
  bool has_world = mismatch.world * side > 0, has_passes = mismatch.passes * side > 0;
  return has_world && has_passes ? arena_format(arena, "W*%s", passes) : has_world ? "W" : has_passes ? passes : NULL;
}

static const char *harm_of(Arena *arena, Mismatch mismatch) {
  if (mismatch.counts_samples)
    return "the schedule counts samples but advances with each batch, so the rate stays in its first 1/b, for batches "
           "of b";
  if (mismatch.period) return "the schedule advances only once in N passes, so the rate stays in its first 1/N";
  if (mismatch.epochs) return "the schedule is as long as one epoch, and all the others are past its end";
  if (mismatch.epoch > 0)
    return "the schedule counts epochs but advances with each step, so it ends N times too early, for N steps in an "
           "epoch";
  if (mismatch.epoch < 0)
    return "the schedule counts steps but advances once an epoch, so the rate stays in its first 1/N, for N steps in "
           "an epoch";
  const char *above = factor_of_side(arena, mismatch, 1), *below = factor_of_side(arena, mismatch, -1);
  if (above && below)
    return arena_format(arena, "the schedule advances %s/%s times as often as its length allows for", above, below);
  return above ? arena_format(arena, "the schedule ends %s times too early, and the rest of the run is past its end",
                              above)
               : arena_format(arena, "the run ends after 1/%s of the schedule, so the rate never comes down", below);
}

static bool is_wrong(Mismatch mismatch) {
  return mismatch.known && (mismatch.world || mismatch.passes || mismatch.epoch || mismatch.counts_samples ||
                            mismatch.epochs || mismatch.period);
}

// Another way to count may be the one that holds, if it fits or is beyond us.
static Guard excused_paths(Trace *trace, Courses courses, const Course *course, const Event *schedule,
                           const Event *step) {
  Guard excused = GUARD_NEVER;
  for (unsigned i = 0; i < courses.count; i++) {
    const Course *other = &courses.items[i];
    Mismatch mismatch = mismatch_of(trace, other, schedule, step);
    if (mismatch.known && !is_wrong(mismatch))
      excused =
          guard_or(trace->guards, excused, guard_forget(trace->guards, other->guard, DEPENDS_LOOP | DEPENDS_DATA));
    if (event_same_site(other->advance, course->advance)) continue;
    // One course stands for the loops over all the loaders that a setting may pick.
    EACH_EVENT(twin, trace, EVENT_ADVANCE) {
      if (twin->subject == schedule->subject && event_same_site(twin, other->advance))
        excused =
            guard_or(trace->guards, excused, guard_forget(trace->guards, twin->guard, DEPENDS_LOOP | DEPENDS_DATA));
    }
  }
  return excused;
}

static void check_length(Trace *trace, Findings *out, const Event *schedule, const Event *step, Courses courses) {
  for (unsigned i = 0; i < courses.count; i++) {
    const Course *course = &courses.items[i];
    Mismatch mismatch = mismatch_of(trace, course, schedule, step);
    if (!is_wrong(mismatch)) continue;
    Guard paths = guard_and(trace->guards, schedule->guard, course->guard);
    Claim claim = claim_on(guard_without(trace->guards, paths, excused_paths(trace, courses, course, schedule, step)));
    claim.needs_several_ranks = mismatch.world && !mismatch.passes && !mismatch.epoch;
    claim_assume_several(trace, &claim, mismatch.epochs ? mismatch.epochs : mismatch.period);
    claim.cause = schedule->place;
    if (mismatch.rests_on_a_name)
      claim_assume(trace, &claim, schedule->place, "assuming that this length is a number of steps, as its name says");
    // A setting picks the shape, and its default is a constant one, or may be.
    if (!schedule->how || schedule->how == HOW_CONSTANT) claim.at_most = SEVERITY_ADVICE;
    if (claim.paths == GUARD_NEVER) continue;
    Finding *finding = claim_report(trace, out, &claim, schedule->place, harm_of(out->arena, mismatch));
    if (!finding) continue;
    finding->label = schedule->how == HOW_CONSTANT
                         ? "its length matters once another shape is chosen than the constant default"
                     : schedule->how == HOW_BY_HAND ? "this follows a counter, as a part of a length"
                                                    : "its length is set here";
    finding->help = "give it the number of times that it advances";
    findings_note(out, finding, course->advance->place,
                  course->advance->amount && course->advance->amount->role == ROLE_WORLD
                      ? "once it is prepared, each of these calls advances it W times"
                      : "it advances here");
    return;
  }
}

// Two statements, each of which would advance it as often as its length says.
static void check_advanced_twice(Trace *trace, Findings *out, const Event *schedule, const Event *step,
                                 Courses courses) {
  const Event *fitting = NULL;
  for (unsigned i = 0; i < courses.count; i++) {
    const Event *advance = courses.items[i].advance;
    Mismatch mismatch = mismatch_of(trace, &courses.items[i], schedule, step);
    if (!mismatch.known || is_wrong(mismatch) || advance->how) continue;
    if (fitting && !event_same_site(fitting, advance) && fitting->pass == advance->pass &&
        fitting->guard == advance->guard) {
      Finding *finding =
          report_on(trace, out, guard_and(trace->guards, schedule->guard, courses.items[i].guard), advance->place,
                    "the schedule ends 2 times too early, and the rest of the run is past its end");
      if (!finding) return;
      finding->label = "it advances a second time";
      finding->help = "remove one of the two";
      findings_note(out, finding, fitting->place, "it advances here already");
      return;
    }
    fitting = advance;
  }
}

// Its milestones count epochs, and the engine takes each call for one step of every rank.
static void check_milestones(Trace *trace, Findings *out, const Event *schedule, const Event *step, Courses courses) {
  const Event *advance = courses.count == 1 ? courses.items[0].advance : NULL;
  bool has_milestones = schedule->how == HOW_EXPONENTIAL || schedule->word == name_of("stepwise");
  if (!advance || !has_milestones || schedule->depends & DEPENDS_WORLD || advance->how || !advance->amount ||
      advance->amount->role != ROLE_WORLD || !advance->pass || pass_within(advance->pass, step->pass))
    return;
  Claim claim = claim_on(guard_and(trace->guards, schedule->guard, advance->guard));
  claim.needs_several_ranks = true;
  claim.cause = schedule->place;
  Finding *finding = claim_report(trace, out, &claim, schedule->place, "the rate falls W times too early, for W ranks");
  if (!finding) return;
  finding->label = "this counts epochs";
  finding->help = "do not prepare it, or pass `step_scheduler_with_optimizer=False`";
  findings_note(out, finding, advance->place, "once it is prepared, each of these calls advances it W times");
}

static void check_advanced_by_engine(Trace *trace, Findings *out, const Event *by_engine) {
  EACH_EVENT(own, trace, EVENT_ADVANCE) {
    if (own->subject != by_engine->subject || own->how || !pass_within(by_engine->pass, own->pass) || !own->pass)
      continue;
    Claim claim = claim_on(guard_and(trace->guards, own->guard, by_engine->guard));
    claim.cause = own->place;
    Finding *finding = claim_report(trace, out, &claim, own->place,
                                    "the schedule ends too early: the engine advances it with each step as well");
    if (!finding) continue;
    finding->label = "it advances a second time";
    finding->help = "remove this call, or do not hand the schedule to the engine";
    findings_note(out, finding, by_engine->place, "it advances here already");
    return;
  }
}

static void check_by_hand(Trace *trace, Findings *out, const Event *progress) {
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (!step->pass || step->run != progress->run || step->index < progress->index) continue;
    check_length(trace, out, progress, step, progress_courses(trace, progress));
    return;
  }
}

static bool has_milestones_in_epochs(const Trace *trace, const Event *schedule) {
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (hazard->subject == schedule->subject && hazard->word == name_of("counts epochs")) return true;
  }
  return false;
}

static void check_early_milestones(Trace *trace, Findings *out, const Event *schedule, const Event *step,
                                   Courses courses) {
  const Course *course = courses.count ? &courses.items[0] : NULL;
  const Pass *batch = course ? course->advance->pass : NULL;
  if (!batch || batch != step->pass || !batch->outer || course->advance->how || !course->advances.known ||
      !steps_around(step) || !thing_named(batch->outer->loop->end, NAMES_EPOCHS) ||
      !has_milestones_in_epochs(trace, schedule))
    return;
  // A setting may choose between the two places.
  for (unsigned i = 1; i < courses.count; i++)
    if (!event_same_site(courses.items[i].advance, course->advance)) return;
  Claim claim = claim_on(guard_and(trace->guards, schedule->guard, course->guard));
  if (!guard_implies(trace->guards, guard_and(trace->guards, schedule->guard, step->guard), course->guard)) return;
  claim.cause = schedule->place;
  claim_assume(trace, &claim, schedule->place, "assuming that so small a milestone is a number of epochs");
  Finding *finding = claim_report(trace, out, &claim, schedule->place,
                                  "the schedule counts epochs but advances with each step, so the rate falls N times "
                                  "too early, for N steps in an epoch");
  if (!finding) return;
  finding->label = "its milestones count epochs";
  finding->help = "advance it once an epoch";
  findings_note(out, finding, course->advance->place, "it advances here");
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(progress, trace, EVENT_PROGRESS) check_by_hand(trace, out, progress);
  EACH_EVENT(advance, trace, EVENT_ADVANCE) {
    if (advance->how == HOW_ENGINE && !pass_is_later(advance->pass)) check_advanced_by_engine(trace, out, advance);
  }
  EACH_EVENT(schedule, trace, EVENT_SCHEDULE) {
    schedule_check_optimizer(trace, out, schedule);
    const Event *step =
        schedule->how == HOW_CONSTANT && schedule->when == GUARD_ALWAYS ? NULL : schedule_step(trace, schedule);
    if (!step) continue;
    Courses courses = schedule_courses(trace, schedule);
    if (schedule->how == HOW_CONSTANT) {
      if (schedule->amount) check_length(trace, out, schedule, step, courses);
      continue;
    }
    if (courses.count && !schedule->run) findings_acquit(out, schedule->place);
    if (!courses.count)
      schedule_check_advanced(trace, out, schedule, step);
    else
      schedule_check_every_rank(trace, out, schedule, step);
    schedule_check_position(trace, out, schedule);
    check_milestones(trace, out, schedule, step, courses);
    check_early_milestones(trace, out, schedule, step, courses);
    if (!schedule->amount || schedule->how == HOW_CYCLIC) continue;
    check_length(trace, out, schedule, step, courses);
    check_advanced_twice(trace, out, schedule, step, courses);
  }
}

const Rule schedule_length_mismatch = {
    .name = "schedule-length-mismatch",
    .family = "rate",
    .summary = "A schedule's length and the number of its advances differ",
    .severity = SEVERITY_WARNING,
    .check = check,
};
