#include "recipe/facts.h"

#include "trace/cycle.h"
#include "trace/group.h"

#include <limits.h>
#include <string.h>

// What changes while one launch runs, or from rank to rank.
enum {
  WITHIN_A_LAUNCH = DEPENDS_LOOP | DEPENDS_DATA | DEPENDS_OUTPUT | DEPENDS_RANK | DEPENDS_GRADIENT |
                    DEPENDS_PARAMETERS | DEPENDS_RAISED | DEPENDS_FINITE | DEPENDS_CLOCK
};

Guard study_launches(Study *study, Guard guard) {
  return guard_forget(study->trace->guards, defaults_narrow(&study->defaults, guard), WITHIN_A_LAUNCH);
}

bool study_may(Study *study, const Event *event) {
  return (!event->run || event->run == study->run) &&
         guard_meets(study->trace->guards, study->paths, defaults_narrow(&study->defaults, event->guard));
}

bool study_must(Study *study, Guard guard) {
  return guard_implies(study->trace->guards, study->paths, study_launches(study, guard));
}

bool study_meets(Study *study, Guard a, Guard b) {
  return guard_meets(study->trace->guards, defaults_narrow(&study->defaults, a), defaults_narrow(&study->defaults, b));
}

bool study_trains(const Study *study, const Thing *model) { return model && things_related(study->models, model); }

const Event *study_escape(Study *study, const Thing *thing) {
  EACH_EVENT(escape, study->trace, EVENT_ESCAPE) {
    if (escape_reaches(escape, thing) && study_may(study, escape)) return escape;
  }
  return NULL;
}

const Event *study_watch(Study *study, const Thing *thing) {
  EACH_EVENT(watch, study->trace, EVENT_WATCH) {
    if (thing_within(thing, watch->subject, false) && study_may(study, watch)) return watch;
  }
  return NULL;
}

const Event *study_model_escape(Study *study) {
  const Event *escape = NULL;
  for (unsigned i = 0; i < study->models.count && !escape; i++) escape = study_escape(study, study->models.items[i]);
  return escape;
}

const Event *study_optimizer_escape(Study *study) {
  for (unsigned i = 0; i < study->steps.count; i++) {
    const Thing *optimizer = study->steps.items[i]->subject;
    const Event *watch = study_watch(study, optimizer);
    if (watch) return watch;
    EACH_EVENT(escape, study->trace, EVENT_ESCAPE) {
      bool gets_it = escape->subject ? thing_within(optimizer, escape->subject, false) : escape->how == HOW_ANYTHING;
      if (gets_it && study_may(study, escape)) return escape;
    }
  }
  return NULL;
}

const char *study_condition(Study *study, Guard guard) {
  Guard left = guard_simplify(study->trace->guards, study_launches(study, guard), study->paths);
  const char *setting = defaults_open_setting(&study->defaults, left);
  return setting ? arena_format(study->arena, "depending on `%s`", setting) : "on some paths";
}

static Guard launches_that_meet(Study *study, Goal goal) {
  Guards *guards = study->trace->guards;
  Guard always = defaults_narrow(&study->defaults, goal.always), any = goal.any.count ? GUARD_NEVER : GUARD_ALWAYS;
  for (unsigned i = 0; i < goal.any.count; i++) {
    Guard own = guard_and(guards, always, defaults_narrow(&study->defaults, goal.any.items[i]->guard));
    any = guard_or(guards, any, guard_forget(guards, own, WITHIN_A_LAUNCH));
  }
  return any;
}

static unsigned depth_of(const Pass *pass) { return pass ? 1 + depth_of(pass->outer) : 0; }

// How many passes hold both.
static unsigned shared_depth(const Event *a, const Event *b) {
  const Pass *pass = a->pass;
  while (pass && !pass_within(b->pass, pass)) pass = pass->outer;
  return depth_of(pass);
}

// The backward passes that are nearest to the step in the program's loops.
static Events backwards_of(Study *study, const Event *step, bool by_pass) {
  Trace *trace = study->trace;
  Things models = trace_optimizer_models(trace, step->subject);
  Events found = {0};
  unsigned deepest = 0;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->index > step->index) break;
    unsigned depth = shared_depth(backward, step);
    if (backward->run != step->run || depth < deepest || !study_may(study, backward) ||
        !study_meets(study, backward->guard, step->guard) ||
        !(by_pass ? step->pass && backward->pass == step->pass
                  : event_concerns(trace, backward, step->subject, models)))
      continue;
    if (depth > deepest) found.count = 0;
    deepest = depth;
    PUSH(study->arena, found, backward);
  }
  return found;
}

// A step outside every loop is a trial, and a first pass may be special.
static unsigned standing(const Event *step) { return (step->pass != NULL) + pass_is_later(step->pass); }

static void add_once(Arena *arena, Events *events, const Event *event) {
  for (unsigned i = 0; i < events->count; i++)
    if (events->items[i] == event) return;
  PUSH(arena, *events, event);
}

static void add_thing(Arena *arena, Things *things, const Thing *thing) {
  for (unsigned i = 0; i < things->count; i++)
    if (things->items[i] == thing) return;
  PUSH(arena, *things, thing);
}

// The first step, and each one that runs in launches in which no earlier one does.
static void find_steps(Study *study, bool by_pass) {
  enum { MOST_STEPS = 16 };
  Guards *guards = study->trace->guards;
  unsigned best = 0;
  EACH_EVENT(step, study->trace, EVENT_STEP) {
    if (step->run == study->run && standing(step) > best && study_may(study, step)) best = standing(step);
  }
  Guard open = study->paths;
  Things others = {0};
  EACH_EVENT(step, study->trace, EVENT_STEP) {
    if (step->run != study->run || !step->subject || standing(step) < best || !study_may(study, step)) continue;
    Guard launches = study_launches(study, step->guard);
    if (!guard_meets(guards, open, launches) || study->steps.count == MOST_STEPS) {
      bool is_new = true;
      for (unsigned i = 0; i < study->steps.count; i++)
        is_new &= !thing_related(study->steps.items[i]->subject, step->subject) &&
                  !place_same(study->steps.items[i]->subject->made_at, step->subject->made_at);
      if (is_new && step->subject->constructed) add_thing(study->arena, &others, step->subject);
      continue;
    }
    Events backwards = backwards_of(study, step, by_pass);
    if (!backwards.count) continue;
    open = guard_without(guards, open, launches);
    PUSH(study->arena, study->steps, step);
    for (unsigned i = 0; i < backwards.count; i++) add_once(study->arena, &study->backwards, backwards.items[i]);
  }
  study->other_optimizers = others.count;
  if (study->steps.count) study->paths = guard_without(guards, study->paths, open);
}

static void find_inputs(Study *study) {
  for (unsigned i = 0; i < study->backwards.count; i++) {
    const Event *backward = study->backwards.items[i];
    Events draws = trace_origins(study->trace, backward->origins, EVENT_DRAW, false);
    for (unsigned j = 0; j < draws.count; j++)
      if (study_may(study, draws.items[j]) && study_meets(study, draws.items[j]->guard, backward->guard))
        add_once(study->arena, &study->draws, draws.items[j]);
    Events forwards = trace_origins(study->trace, backward->origins, EVENT_FORWARD, true);
    for (unsigned j = 0; j < forwards.count; j++)
      if (forwards.items[j]->subject->tracked && study_may(study, forwards.items[j]))
        add_thing(study->arena, &study->models, forwards.items[j]->subject);
  }
  // A loop over some unknown list counts as a draw too. Beside a real loader, it is none.
  unsigned kept = 0;
  for (unsigned i = 0; i < study->draws.count; i++)
    if (study->draws.items[i]->how != HOW_UNSEEN) kept++;
  if (!kept) return;
  Guard seen = GUARD_NEVER;
  for (unsigned i = 0; i < study->draws.count; i++)
    if (study->draws.items[i]->how != HOW_UNSEEN)
      seen = guard_or(study->trace->guards, seen, study_launches(study, study->draws.items[i]->guard));
  kept = 0;
  for (unsigned i = 0; i < study->draws.count; i++) {
    const Event *draw = study->draws.items[i];
    Guard own = guard_and(study->trace->guards, study->paths, study_launches(study, draw->guard));
    if (draw->how != HOW_UNSEEN || !guard_implies(study->trace->guards, own, seen)) study->draws.items[kept++] = draw;
  }
  study->draws.count = kept;
}

// Where the way from the model to the loss is out of sight, the program still says which one it means to train.
static void find_models_by_their_mode(Study *study) {
  EACH_EVENT(mode, study->trace, EVENT_MODE) {
    if (mode->when == GUARD_ALWAYS && !mode->how && mode->subject && mode->subject->tracked &&
        mode->index < study->backwards.items[0]->index && study_may(study, mode))
      add_thing(study->arena, &study->models, mode->subject);
  }
}

static bool is_held_out(Study *study, const Event *draw) {
  enum { MOST_TESTS = 32 };
  // A network may keep something of a validation's batch, such as its length.
  for (const CallSite *call = draw->calls; call; call = call->caller)
    if (means_validation(conventions_of_callee(call->node))) return true;
  for (unsigned i = 0; i < study->trace->given.phases.count && i < MOST_TESTS; i++)
    if (!guard_meets(study->trace->guards, draw->guard, study->trace->given.phases.items[i])) return true;
  return false;
}

// One function often makes the loaders of all phases, and we may have lost which phase the training asked for.
static void drop_held_out_draws(Study *study) {
  Events kept = {0};
  for (unsigned i = 0; i < study->draws.count; i++)
    if (!is_held_out(study, study->draws.items[i])) PUSH(study->arena, kept, study->draws.items[i]);
  if (kept.count) study->draws = kept;
}

// In the other launches the samples come from somewhere else, of which these draws say nothing.
static void drop_occasional_draws(Study *study) {
  Guards *guards = study->trace->guards;
  Guard drawn = GUARD_NEVER, fed = GUARD_NEVER;
  for (unsigned i = 0; i < study->draws.count; i++)
    drawn = guard_or(guards, drawn, study_launches(study, study->draws.items[i]->guard));
  for (unsigned i = 0; i < study->backwards.count; i++)
    fed = guard_or(guards, fed, study_launches(study, study->backwards.items[i]->guard));
  if (!guard_implies(guards, guard_and(guards, study->paths, fed), drawn)) study->draws.count = 0;
}

static bool is_on_one_machine(const Trace *trace) {
  for (unsigned i = 0; i < trace->given.facts.count; i++)
    if (trace->given.facts.items[i].topic == name_of("hosts")) return false;
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    if (identify->how == HOW_ONE_MACHINE) return true;
  }
  return trace_has_world(trace, HOW_MAPPED) && !trace_has_world(trace, HOW_HOSTS);
}

static bool splits_model(Study *study) {
  EACH_EVENT(partition, study->trace, EVENT_PARTITION) {
    if ((partition->how == HOW_TENSOR || partition->how == HOW_CONTEXT) && study_may(study, partition)) return true;
  }
  EACH_EVENT(collective, study->trace, EVENT_COLLECTIVE) {
    const char *axis = collective->subject ? group_axis(collective->subject) : NULL;
    if (axis && strcmp(axis, "data") != 0 && study_may(study, collective)) return true;
  }
  return false;
}

// One call of the user's then holds the whole loop.
static bool is_run_by_an_engine(const Study *study) {
  const Event *step = study->steps.items[0];
  return step->pass && pass_within(study->backwards.items[0]->pass, step->pass) &&
         place_same(step->pass->loop->place, step->place);
}

// The number that the program itself fixes, or gives its engine; or 0.
static int own_ranks(Study *study, Place *place) {
  const Fact *told = fact_about(study, "ranks", NULL);
  Number number = fact_number(study, told);
  if (told) *place = number.place.source ? number.place : told->place;
  EACH_EVENT(identify, study->trace, EVENT_IDENTIFY) {
    if (identify->how != HOW_GROUP || !identify->other || !identify->other->is_constant ||
        !study_must(study, identify->guard))
      continue;
    number = number_constant(identify->other->constant);
    *place = identify->place;
  }
  return number_is_plain(number) && number.coefficient >= 1 && number.coefficient < INT_MAX ? (int)number.coefficient
                                                                                            : 0;
}

static void find_sizes(Study *study, int asked_ranks) {
  Launch launch = trace_launch(study->trace);
  bool is_left_to_engine = fact_truth(fact_about(study, "averages", NULL)) == ANSWER_YES;
  study->is_alone = !study->has_ranks && study->coverage->seen[PART_SYNC] && !study->run &&
                    !count_is_several(launch.ranks) && !is_left_to_engine;
  study->is_averaged_unseen = !study->has_ranks && is_left_to_engine;
  Place told_at = {0};
  int told = own_ranks(study, &told_at);
  Facts counts = facts_about(study, "ranks", NULL);
  for (unsigned i = 0; i < counts.count && !study->is_alone; i++)
    PUSH(study->arena, study->sizes.told, counts.items[i]->value);
  if (study->is_alone)
    study->sizes.ranks = 1;
  else if (!asked_ranks && study->sizes.ranks)
    study->ranks_from = launch.place;
  else if (!asked_ranks && (study->sizes.ranks = told))
    study->ranks_from = told_at;
}

Study study_of(Trace *trace, const Coverage *coverage, int asked_ranks) {
  Study study = {.trace = trace, .coverage = coverage, .arena = trace->arena};
  Events backwards = trace->of_kind[EVENT_BACKWARD];
  study.run = backwards.count ? backwards.items[0]->run : 0;
  Goal goal = {.always = trace_world(trace, study.run)};
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->run != study.run) continue;
    PUSH(study.arena, goal.any, backward);
    study.has_ranks |= guard_meets(trace->guards, backward->guard, goal.always);
  }
  if (!study.has_ranks) goal.always = GUARD_ALWAYS;
  Launch launch = trace_launch(trace);
  int ranks = asked_ranks ? asked_ranks : launch.ranks > 0 ? launch.ranks : 0;
  int machines = launch.machines > 0 && (ranks == launch.ranks || !ranks) ? launch.machines : is_on_one_machine(trace);
  study.sizes = (Sizes){.arena = study.arena, .ranks = ranks, .machines = machines};
  study.defaults = goal.any.count ? defaults_of(trace, study.sizes, goal) : (Defaults){.trace = trace};
  study.paths = launches_that_meet(&study, goal);
  find_steps(&study, false);
  // Where the way from the model to the optimizer is out of sight, the backward pass beside the step is its own.
  if (!study.steps.count) find_steps(&study, true);
  for (unsigned i = 0; i < goal.any.count && !study.steps.count; i++)
    if (study_may(&study, goal.any.items[i])) PUSH(study.arena, study.backwards, goal.any.items[i]);
  find_sizes(&study, asked_ranks);
  find_inputs(&study);
  study.sees_models = study.models.count;
  if (!study.sees_models && study.backwards.count) find_models_by_their_mode(&study);
  drop_occasional_draws(&study);
  drop_held_out_draws(&study);
  study.has_silent_engine =
      study.steps.count && is_run_by_an_engine(&study) && !facts_about(&study, "engine", NULL).count;
  study.splits_model = splits_model(&study);
  study.accumulation = passes_of_step(&study);
  return study;
}
