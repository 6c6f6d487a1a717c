// The line "schedule": the shape and the length of the rate's schedule, beside how often it is advanced.
#include "recipe/facts.h"

#include <string.h>

static const char UNKNOWN_SHAPE[] = "a schedule of unknown shape";
static const char COMPUTED[] = "the program computes the rate as it goes";

static bool is_of_the_optimizer(const Study *study, const Thing *optimizer) {
  for (unsigned i = 0; i < study->steps.count; i++)
    if (study->steps.items[i]->subject == optimizer) return true;
  return false;
}

static const char *shape_text(Study *study, RecipeLine *line, const char *shape, Number length) {
  line_figure(study, line, "length", length);
  if (!shape || !*shape) shape = UNKNOWN_SHAPE;
  if (strcmp(shape, "plateau") == 0) shape = "lowered on a plateau";
  return length.is_lost ? shape
                        : arena_format(study->arena, "%s over %s steps", shape, count_text(study->arena, length));
}

// Whether it happens in each pass of its loop, on every rank.
static bool is_in_each_pass(Study *study, const Event *event) {
  Guards *guards = study->trace->guards;
  Guard passes =
      guard_and(guards, study_launches(study, event->guard), defaults_narrow(&study->defaults, event->pass->path));
  return guard_implies(guards, guard_and(guards, study->paths, passes),
                       defaults_narrow(&study->defaults, event->guard));
}

static bool goes_with_the_step(Study *study, const Event *advance) {
  Guards *guards = study->trace->guards;
  Guard own = defaults_narrow(&study->defaults, advance->guard), steps = GUARD_NEVER;
  EACH_EVENT(step, study->trace, EVENT_STEP) {
    if (step->pass == advance->pass && is_of_the_optimizer(study, step->subject))
      steps = guard_or(guards, steps, defaults_narrow(&study->defaults, step->guard));
  }
  Guard launches = guard_and(guards, study->paths, study_launches(study, advance->guard));
  return steps != GUARD_NEVER && guard_and(guards, launches, own) == guard_and(guards, launches, steps);
}

// The test alone is far cheaper to narrow than its path.
static bool is_undecided(Study *study, const Branch *branch) {
  return defaults_narrow(&study->defaults, branch->test) > GUARD_ALWAYS &&
         study_meets(study, branch->path, branch->test) && study_meets(study, branch->path, guard_not(branch->test));
}

static bool may_end_early(Study *study, const Pass *pass) {
  for (unsigned i = 0; i < study->trace->branches.count; i++) {
    const Branch *branch = &study->trace->branches.items[i];
    if (branch->leaves_loop && pass_within(branch->pass, pass) && is_undecided(study, branch)) return true;
  }
  return false;
}

// How many passes the loops around the advance make after the schedule is made.
static Number passes_around(Study *study, const Event *advance, const Event *schedule) {
  Number count = number_constant(1);
  for (const Pass *pass = advance->pass; pass && !pass_within(schedule->pass, pass); pass = pass->outer) {
    if (may_end_early(study, pass)) return number_lost();
    count = number_times(count, number_of(study->sizes, loop_count(pass->loop)), WHOLE);
  }
  return count;
}

static bool holds_a_step_deeper(const Study *study, const Event *advance) {
  EACH_EVENT(step, study->trace, EVENT_STEP) {
    if (is_of_the_optimizer(study, step->subject) && step->pass != advance->pass &&
        pass_within(step->pass, advance->pass))
      return true;
  }
  return false;
}

// NULL where we cannot tell. `count` is lost unless the whole run can be counted.
static const char *pace_of(Study *study, const Event *advance, const Event *schedule, Number *count) {
  Arena *arena = study->arena;
  Number each = advance->amount ? number_of(study->sizes, advance->amount) : number_constant(1);
  *count = advance->how == HOW_IN_ALL && facts_switch(study, "stops early") == ANSWER_NO ? each : number_lost();
  if (advance->how == HOW_IN_ALL) return "by the engine";
  if (advance->how || !advance->pass || each.is_lost) return NULL;
  bool is_regular = is_in_each_pass(study, advance), is_with_step = goes_with_the_step(study, advance);
  if (is_regular) *count = number_times(each, passes_around(study, advance, schedule), WHOLE);
  const char *times = number_is(each, 1) ? "once" : arena_format(arena, "%s times", number_text(arena, each));
  if (is_with_step) return arena_format(arena, "%s a step", times);
  if (is_regular && holds_a_step_deeper(study, advance)) return arena_format(arena, "%s an epoch", times);
  for (unsigned i = 0; is_regular && i < study->backwards.count; i++)
    if (study->backwards.items[i]->pass && study->backwards.items[i]->pass->loop->node == advance->pass->loop->node)
      return arena_format(arena, "%s a pass", times);
  return NULL;
}

static void say_advances(Study *study, RecipeLine *line, const Event *schedule) {
  const Event *last = NULL;
  EACH_EVENT(advance, study->trace, EVENT_ADVANCE) {
    if (advance->subject != schedule->subject || !study_may(study, advance)) continue;
    if (last && !event_same_site(last, advance)) return;
    last = advance;
  }
  if (!last) {
    if (!study_escape(study, schedule->subject) && !study->run && !study_watch(study, schedule->subject))
      line_say(study, line, "never advanced");
    return;
  }
  Number count;
  const char *pace = pace_of(study, last, schedule, &count);
  if (!pace) return;
  if (!number_is_plain(count) || count.is_rough) {
    line_say(study, line, "advanced %s", pace);
    return;
  }
  line_figure(study, line, "advances", count);
  line_say(study, line, "advanced %s times, %s", number_text(study->arena, count), pace);
}

// A schedule that another one drives is a part of that.
static bool is_a_part(const Study *study, const Event *schedule) {
  EACH_EVENT(advance, study->trace, EVENT_ADVANCE) {
    if (advance->subject == schedule->subject && advance->how == HOW_SET && advance->pass == schedule->pass)
      return true;
  }
  return false;
}

// A class of the program's own goes by its name.
static const char *shape_of(Study *study, const Event *schedule) {
  Facts made = schedule->word && *schedule->word ? (Facts){0} : facts_about(study, "schedule class", schedule->subject);
  const Thing *class_ = made.count == 1 ? made.items[0]->value : NULL;
  bool is_own = class_ && class_->label && class_->made_at.source && !class_->made_at.source->is_model;
  return is_own ? arena_format(study->arena, "`%s`", class_->label) : schedule->word;
}

static bool describe_object(Study *study, RecipeLine *line) {
  enum { MOST_LISTED = 3 };
  Events found = {0};
  Guard made = GUARD_NEVER;
  EACH_EVENT(schedule, study->trace, EVENT_SCHEDULE) {
    if (!is_of_the_optimizer(study, schedule->other) || !study_may(study, schedule) || is_a_part(study, schedule))
      continue;
    PUSH(study->arena, found, schedule);
    made = guard_or(study->trace->guards, made, study_launches(study, schedule->guard));
  }
  if (!found.count) return false;
  line->place = found.items[0]->place;
  Strings shapes = {0};
  RecipeLine first = *line;
  for (unsigned i = 0; i < found.count; i++) {
    RecipeLine other = {0};
    texts_add(study->arena, &shapes,
              shape_text(study, i ? &other : &first, shape_of(study, found.items[i]),
                         number_of(study->sizes, found.items[i]->amount)));
  }
  if (shapes.count == 1) *line = (RecipeLine){.basis = first.basis, .place = first.place, .figures = first.figures};
  line->is_known = shapes.count <= MOST_LISTED && !strings_contain(&shapes, UNKNOWN_SHAPE);
  line_say(study, line, "%s",
           shapes.count <= MOST_LISTED ? texts_joined(study->arena, shapes, " or ") : "unknown: it is one of several");
  if (!study_must(study, made))
    line->text = arena_format(study->arena, "%s, %s", line->text, study_condition(study, made));
  if (found.count == 1) say_advances(study, line, found.items[0]);
  return true;
}

static bool describe_stated(Study *study, RecipeLine *line) {
  const Thing *optimizer = study->steps.items[0]->subject;
  const Fact *rate = fact_about(study, "rate", optimizer);
  if (rate && facts_about(study, "schedule", rate->value).count) optimizer = rate->value;
  const Fact *shape = fact_about(study, "schedule", optimizer),
             *length = fact_about(study, "schedule steps", optimizer);
  if (!facts_about(study, "schedule", optimizer).count) return false;
  line->is_known = fact_text(shape);
  if (!line->is_known) {
    line_say(study, line, "unknown: the settings that choose it were not seen");
    return true;
  }
  line->place = shape->place;
  Number steps = fact_number(study, length);
  bool has_length = !(number_is_plain(steps) && steps.coefficient <= 0) && !starts_with(fact_text(shape), "constant");
  line_say(study, line, "%s", shape_text(study, line, fact_text(shape), has_length ? steps : number_lost()));
  if (strcmp(fact_text(shape), "constant") != 0) line_say(study, line, "advanced once a step");
  return true;
}

// Outside PyTorch, what stands for the rate may be a schedule that we have no model of.
static bool is_a_number(Study *study, const Event *rate) {
  if (fact_text(fact_about(study, "framework", NULL)) == name_of("PyTorch")) return true;
  Sizes sizes = study->sizes;
  sizes.ranks = 1;
  return number_is_plain(number_of(sizes, rate->amount));
}

// A changing rate that is written into a group of an optimizer that is out of sight; or NULL.
static const Fact *rate_set_by_hand(Study *study) {
  for (unsigned i = 0; i < study->trace->given.facts.count; i++) {
    const Fact *fact = &study->trace->given.facts.items[i];
    if (fact->topic != name_of("sets rate") || !fact->subject || !study_meets(study, fact->guard, study->paths))
      continue;
    for (unsigned j = 0; j < study->steps.count && fact->value->depends & DEPENDS_LOOP; j++)
      if (thing_within(fact->subject, study->steps.items[j]->subject, false)) return fact;
  }
  return NULL;
}

// What the rates at the steps say, where no schedule is in sight.
static void describe_rates(Study *study, RecipeLine *line) {
  const Event *varying = NULL;
  bool is_steady = true, has_rate = false;
  EACH_EVENT(rate, study->trace, EVENT_RATE) {
    if (!is_of_the_optimizer(study, rate->subject) || !study_may(study, rate)) continue;
    has_rate = true;
    if (rate->amount && rate->amount->depends & DEPENDS_LOOP) varying = rate;
    is_steady &= rate->amount && !rate->how && rate_is_as_made(study, rate) && is_a_number(study, rate);
  }
  const Fact *set = varying ? NULL : rate_set_by_hand(study);
  if (set) {
    *line = (RecipeLine){.text = COMPUTED, .is_known = true, .place = set->place};
    return;
  }
  const Event *escape = study_optimizer_escape(study);
  line->is_known = varying || (has_rate && is_steady && !escape && !study->run && !study->has_silent_engine &&
                               facts_switch(study, "rescales") == ANSWER_NO);
  line->place = varying ? varying->amount->made_at : escape ? escape->place : study->steps.items[0]->subject->made_at;
  line_say(study, line, "%s", varying ? COMPUTED : line->is_known ? "constant" : "unknown: none was seen");
}

RecipeLine schedule_line(Study *study) {
  RecipeLine line = {0};
  if (!study->steps.count)
    line_say(study, &line, "unknown: the optimizer was not seen");
  else if (!describe_object(study, &line) && !describe_stated(study, &line))
    describe_rates(study, &line);
  return line;
}
