#include "trace/absence.h"

#include "trace/cycle.h"
#include "trace/rate.h"

bool escape_may_have(const Event *escape, Effect effect) { return !(escape->ruled_out >> effect & 1U); }

bool event_is_rare(Trace *trace, const Event *event, Guard given) {
  Guards *guards = trace->guards;
  if (!(guard_depends(guards, event->guard) & (DEPENDS_RAISED | DEPENDS_FINITE))) return false;
  Guard usual = guard_keep(guards, guard_deny(guards, event->guard, DEPENDS_RAISED), DEPENDS_FINITE);
  return !guard_implies(guards, guard_deny(guards, given, DEPENDS_RAISED), usual);
}

bool trace_starts_afresh(const Trace *trace, const Thing *optimizer, const Event *after, const Event *before) {
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    if ((!optimizer || optimize->subject == optimizer) && optimize->index > after->index &&
        optimize->index < before->index && optimize->how != HOW_BY_HAND)
      return true;
  }
  return false;
}

// What unseen code can do depends on what it got.

static bool gets_part_of(const Event *escape, const Thing *thing) {
  // A model holds its settings too, and they do not lead back to it.
  const Thing *given = escape->subject;
  return given && (given->tracked || given->is_network) && thing_within(given, thing, true);
}

bool escape_reaches(const Event *escape, const Thing *thing) {
  if (!escape->subject) return escape->how == HOW_ANYTHING;
  for (const Holder *whole = escape->subject->holders; escape->subject->is_any_part && whole; whole = whole->next)
    if (whole->thing->is_network && thing_within(thing, whole->thing, true)) return true;
  return thing_within(thing, escape->subject, false) || gets_part_of(escape, thing);
}

// An optimizer may have been made from the whole model, but whoever gets it works on the parameters.
bool escape_may_set_mode(const Event *escape, const Thing *model) {
  const Thing *given = escape->subject;
  return escape_may_have(escape, EFFECT_MODE) && escape_reaches(escape, model) &&
         !(thing_named(given, NAMES_OPTIMIZER) && !given->is_network && !thing_within(model, given, true));
}

bool escape_may_reach_gradients(const Event *escape) {
  return escape->how != HOW_OUTPUT && escape->how != HOW_NUMBER && escape->how != HOW_SEED;
}

static bool gets_gradients(Trace *trace, const Event *escape, const Question *question) {
  if (!escape_may_reach_gradients(escape)) return false;
  // Gradients that are values can be reached only as such.
  if (trace_splits_batches(trace)) return escape->how == HOW_GRADIENTS;
  if (!question->models.count) return true;
  if (!escape->subject) return event_concerns(trace, escape, question->thing, question->models);
  for (unsigned i = 0; i < question->models.count; i++)
    if (escape_reaches(escape, question->models.items[i])) return true;
  return escape_reaches(escape, question->thing);
}

static bool may_do(Trace *trace, const Event *escape, const Question *question) {
  const Thing *thing = question->thing;
  if (!escape_may_have(escape, question->effect)) return false;
  switch (question->effect) {
  case EFFECT_MODE: return escape_may_set_mode(escape, thing);
  case EFFECT_CLEAR:
  case EFFECT_FILL: return gets_gradients(trace, escape, question);
  case EFFECT_SYNC:
  case EFFECT_SCALE: return thing ? gets_gradients(trace, escape, question) : escape->how == HOW_GRADIENTS;
  case EFFECT_UNSCALE: return escape->how == HOW_GRADIENTS || escape_reaches(escape, thing);
  case EFFECT_RESUME:
    // A schedule holds its optimizer, which does not lead back to it.
    return escape_reaches(escape, thing) &&
           !(gets_part_of(escape, thing) && escape->subject != thing &&
             thing_named(escape->subject, NAMES_OPTIMIZER | NAMES_OPTION_OR_OPTIMIZER));
  case EFFECT_SEED: return escape->how == HOW_SEED;
  case EFFECT_RESTORE: return (question->before && escape->how == HOW_PARAMETERS) || escape_reaches(escape, thing);
  case EFFECT_REBUILD:
    // Whoever gets the gradients may hook a reduction to them.
    return escape_reaches(escape, thing) ||
           (escape->how == HOW_GRADIENTS && things_related(trace_models(trace, escape->origins), thing));
  case EFFECT_RATE:
    return question->result ? escape->amount && number_is_scaled_from(escape->amount, question->result->amount)
                            : escape_reaches(escape, thing);
  case EFFECT_BACKWARD: return escape->how == HOW_OUTPUT && origins_hold(trace, escape->origins, question->result);
  default: return escape_reaches(escape, thing);
  }
}

// Whether a function that is named for one of these leads to the event, and not to the step.
static bool is_in_an_interlude(const Event *event, const Event *step, Conventions kinds) {
  for (const CallSite *call = event->calls; call && !event_is_called_through(step, call->place); call = call->caller) {
    Conventions named = call->node ? conventions_of_callee(call->node) : 0;
    if (named & kinds && !(named & NAMES_TRAINING)) return true;
  }
  return false;
}

// Whether the answer rests on a guess about this code, which could do it.
static bool is_presumed_not_to(const Event *escape, const Question *question) {
  const Thing *given = escape->subject;
  if (escape->kind == EVENT_WATCH) {
    // Schedulers set rates and averages set weights, but no logger has a use for a bare sampler or loader.
    bool has_no_other_use =
        question->effect == EFFECT_RESEED && given->tracked && thing_within(question->thing, given, true);
    return question->effect != EFFECT_RATE && question->effect != EFFECT_RESTORE && !has_no_other_use;
  }
  // A program that sets the mode itself does not leave that to what it computes with the model, or to a checkpoint.
  if (question->sets_mode_itself &&
      (escape->only_computes || (is_in_an_interlude(escape, question->before, NAMES_SAVING) &&
                                 !is_in_an_interlude(escape, question->before, NAMES_VALIDATION))))
    return true;
  // Nor does one that steps by itself leave the clearing to a call that it makes for a result, without the optimizer.
  if (question->effect == EFFECT_CLEAR && escape->only_computes && given && given != question->thing &&
      !thing_within(question->thing, given, false))
    return true;
  // An attribute that we have only guessed to be a layer, such as `model.config`, is not the model.
  return question->effect == EFFECT_MODE && given && !given->tracked && !given->constructed && !given->is_any_part &&
         !thing_within(question->thing, given, false);
}

// Whether the event is in the outermost pass that holds `step` and not `other`.
static bool shares_round(const Event *event, const Event *step, const Event *other) {
  const Pass *round = step->pass;
  while (round && round->outer && !pass_within(other->pass, round->outer)) round = round->outer;
  return pass_within(event->pass, round);
}

// Whether some passes that make a backward pass may go without a step.
static bool may_skip(Trace *trace, const Event *step) {
  Guard guard = step->guard;
  for (unsigned i = trace->of_kind[EVENT_BACKWARD].count; i--;) {
    const Event *backward = trace->of_kind[EVENT_BACKWARD].items[i];
    if (backward->index > step->index || !pass_within(backward->pass, step->pass)) continue;
    if (!guard_meets(trace->guards, guard, backward->guard)) continue;
    if (guard_period(trace, guard) == guard_period(trace, backward->guard))
      guard = guard_simplify(trace->guards, guard, backward->guard);
    break;
  }
  return guard_depends(trace->guards, guard) & (DEPENDS_LOOP | DEPENDS_UNSEEN);
}

// One call has an event for each of the objects that a setting may pick.
static Guard paths_of_statement(Trace *trace, const Event *event) {
  Guard paths = GUARD_NEVER;
  EACH_EVENT(twin, trace, event->kind) {
    if (twin->pass == event->pass && event_same_site(twin, event)) paths = guard_or(trace->guards, paths, twin->guard);
  }
  return paths;
}

// What is done outside the loop, or only now and then, cannot clear the gradients for each step.
static bool is_regular(Trace *trace, const Event *event, const Question *question) {
  const Event *step = question->before;
  const Thing *period = guard_period(trace, event->guard);
  if (event_is_rare(trace, event, question->paths)) return false;
  if (!step || !question->after) return true;
  // Checkpoints and validations come now and then, although a long path may hide their period in an abbreviation.
  if (is_in_an_interlude(event, step, NAMES_SAVING | NAMES_VALIDATION)) return false;
  // The period of an inner loop may well come round in each pass of the outer one.
  if (event->pass != step->pass && pass_within(event->pass, step->pass)) period = NULL;
  if (event->kind == EVENT_ESCAPE || event->kind == EVENT_WATCH)
    return (shares_round(event, step, question->after) || shares_round(event, question->after, step)) &&
           (!period || number_same(period, guard_period(trace, step->guard)));
  // A periodic `break` leaves its mark on all that follows.
  if (!period || (event->pass == question->after->pass && number_same(period, guard_period(trace, step->guard))))
    return true;
  Guard runs = paths_of_statement(trace, event);
  return guard_implies(trace->guards, step->guard, runs) ||
         guard_implies(trace->guards, question->after->guard, runs) || may_skip(trace, step);
}

// What the program does in sight.

// Dropping the gradients of some parameters in some passes freezes them, and clears nothing else.
static bool is_occasional_drop(Trace *trace, const Event *clear, const Event *step) {
  Guard guard = guard_forget(trace->guards, clear->guard, DEPENDS_PARAMETERS | DEPENDS_GRADIENT);
  return !clear->subject && !clear->how && pass_within(clear->pass, step->pass) && !guard_period(trace, guard) &&
         !guard_implies(trace->guards, step->guard, guard_keep(trace->guards, guard, DEPENDS_LOOP));
}

static bool clears(Trace *trace, const Event *event, const Question *question) {
  if (event->kind == EVENT_SCALE)
    return event->amount && event->amount->is_constant && !event->amount->constant &&
           event_concerns(trace, event, question->thing, question->models);
  return event->kind == EVENT_CLEAR && clear_concerns(trace, event, question->thing, question->models) &&
         !is_occasional_drop(trace, event, question->before);
}

static bool unscales(Trace *trace, const Event *event, const Question *question) {
  if (event->kind != EVENT_LOSS_SCALE || event->how == HOW_SCALE)
    return event->kind == EVENT_SCALE && !(event->amount && event->amount->role == ROLE_WORLD);
  // What is left over after a loop that accumulates has not been through the loop's own steps.
  if (!pass_within(question->before->pass, event->pass) && guard_period(trace, event->guard)) return false;
  Things wanted = question->models, unscaled = event->other ? trace_optimizer_models(trace, event->other) : (Things){0};
  for (unsigned i = 0; i < wanted.count; i++)
    if (things_related(unscaled, wanted.items[i]) || !wanted.items[i]->constructed) return true;
  // A lone optimizer holds the weights that train, by whatever names they go.
  return !wanted.count || !unscaled.count || optimizer_is_alone(trace, event->other);
}

static bool restores(const Event *event, const Thing *model) {
  bool sets_weights = event->kind == EVENT_LOAD ||
                      (event->kind == EVENT_WRAP && event->how != HOW_LOCAL && event->when != GUARD_NEVER) ||
                      (event->kind == EVENT_REDUCE && event->how == HOW_OTHER);
  return sets_weights && (!event->subject || thing_related(event->subject, model));
}

// A mode, an order, a reduction and a wait have a history, from which a rule has its `after`: see mode.h and update.h.
static bool does(Trace *trace, const Event *event, const Question *question) {
  switch (question->effect) {
  case EFFECT_CLEAR: return clears(trace, event, question);
  case EFFECT_FILL: return event->kind == EVENT_BACKWARD;
  case EFFECT_UNSCALE: return unscales(trace, event, question);
  case EFFECT_RESTORE: return question->before && restores(event, question->thing);
  default: return false;
  }
}

static bool is_in_question(Trace *trace, const Event *event, const Question *question, Guard guard) {
  if (question->before && !event_precedes(event, question->before)) return false;
  return guard_meets(trace->guards, guard, question->paths) &&
         (question->effect != EFFECT_CLEAR || is_regular(trace, event, question));
}

static bool is_done_in_sight(Trace *trace, const Question *question, Place *place) {
  enum { SEEN = 1 << EFFECT_CLEAR | 1 << EFFECT_FILL | 1 << EFFECT_UNSCALE | 1 << EFFECT_RESTORE };
  if (!(SEEN >> question->effect & 1) || !question->before) return false;
  for (unsigned i = question->after ? question->after->index + 1 : 0; i < question->before->index; i++) {
    const Event *event = trace->events.items[i];
    if (event->guard == GUARD_NEVER || !does(trace, event, question)) continue;
    *place = event->place;
    if (is_in_question(trace, event, question,
                       question->effect == EFFECT_UNSCALE ? event->guard : trace_possibly(trace, event->guard)))
      return true;
  }
  return false;
}

static void weigh_unseen(Trace *trace, const Question *question, Events events, Reply *reply) {
  // Only a reduction is a matter of one path. For the rest, the setting that leads to unseen code may be linked.
  bool by_path = question->effect == EFFECT_SYNC;
  for (unsigned i = events.count; i-- && reply->unknown_on != GUARD_ALWAYS;) {
    const Event *escape = events.items[i];
    if (question->after && escape->index <= question->after->index) return;
    if ((question->before && escape->index >= question->before->index) || !may_do(trace, escape, question)) continue;
    // Two passes stand for many, so a clearing in every A-th pass may lie between any two steps.
    Guard guard =
        question->effect == EFFECT_CLEAR ? guard_forget(trace->guards, escape->guard, DEPENDS_LOOP) : escape->guard;
    if (!is_in_question(trace, escape, question, guard)) continue;
    Happened happened = is_presumed_not_to(escape, question) ? HAPPENED_NO_IF : HAPPENED_UNKNOWN;
    if (happened > reply->happened) reply->happened = happened, reply->place = escape->place;
    if (happened == HAPPENED_UNKNOWN)
      reply->unknown_on =
          by_path ? guard_or(trace->guards, reply->unknown_on, trace_possibly(trace, escape->guard)) : GUARD_ALWAYS;
  }
}

static bool trains_under(const Trace *trace, Place decorator) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    for (const CallSite *call = backward->calls; call; call = call->caller)
      if (place_same(call->decorator, decorator)) return true;
  }
  return false;
}

// A test or a decorator that we cannot read may ask for the rank, unless training itself stands under it.
static Reply ask_for_rank_test(Trace *trace, const Event *event, Guard paths) {
  Guards *guards = trace->guards;
  EACH_EVENT(other, trace, event->kind) {
    if (event_same_site(other, event) && guard_depends(guards, other->guard) & DEPENDS_RANK)
      return (Reply){.happened = HAPPENED_YES, .place = event->place};
  }
  Guard guard = guard_forget(guards, event->guard, DEPENDS_DATA | DEPENDS_OUTPUT | DEPENDS_LOOP);
  if (!guard_implies(guards, paths, guard_keep(guards, guard, DEPENDS_SWITCH)))
    return (Reply){.happened = HAPPENED_YES, .place = event->place};
  if (!guard_implies(guards, paths, guard_keep(guards, guard, DEPENDS_UNSEEN)))
    return (Reply){HAPPENED_UNKNOWN, trace_test_before(trace, event, DEPENDS_UNSEEN), GUARD_ALWAYS};
  for (const CallSite *call = event->calls; call; call = call->caller)
    if (call->decorator.source && !trains_under(trace, call->decorator))
      return (Reply){HAPPENED_UNKNOWN, call->decorator, GUARD_ALWAYS};
  return (Reply){0};
}

Reply trace_ask(Trace *trace, Question question) {
  if (question.effect == EFFECT_RANK_TEST) return ask_for_rank_test(trace, question.before, question.paths);
  Place place;
  if (is_done_in_sight(trace, &question, &place)) return (Reply){.happened = HAPPENED_YES, .place = place};
  // The caller of a function that we run on its own may have set the seed.
  if (question.effect == EFFECT_SEED && question.before->run && !question.after)
    return (Reply){.happened = HAPPENED_UNKNOWN, .unknown_on = GUARD_ALWAYS};
  Reply reply = {0};
  weigh_unseen(trace, &question, trace->of_kind[EVENT_ESCAPE], &reply);
  weigh_unseen(trace, &question, trace->of_kind[EVENT_WATCH], &reply);
  return reply;
}

bool event_may_use_gradients(const Event *event) {
  switch (event->kind) {
  case EVENT_STEP:
  case EVENT_PARAMETERS:
  case EVENT_CLIP: return true;
  case EVENT_ESCAPE: return escape_may_reach_gradients(event) && !event->only_computes;
  default: return false;
  }
}
