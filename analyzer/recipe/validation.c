// The line "validation": the mode of the passes that train nothing, and what the ranks do with their results.
#include "recipe/facts.h"
#include "trace/mode.h"

static bool is_named_for_validation(const Event *forward) {
  for (const CallSite *call = forward->calls; call; call = call->caller)
    if (conventions_of_callee(call->node) & NAMES_VALIDATION) return true;
  return false;
}

static bool is_in_a_training_pass(const Study *study, const Event *forward) {
  EACH_EVENT(backward, study->trace, EVENT_BACKWARD) {
    if (backward->pass && backward->pass == forward->pass) return true;
  }
  return false;
}

// The draw from a loader that does not train; or NULL.
static const Event *own_draw(Study *study, const Event *forward) {
  Events draws = trace_origins(study->trace, forward->origins, EVENT_DRAW, false);
  const Event *found = NULL;
  for (unsigned i = 0; i < draws.count; i++) {
    const Event *draw = draws.items[i];
    if (!study_may(study, draw) && study_may(study, forward)) continue;
    if (draw->used_in_training != GUARD_NEVER) return NULL;
    if (draw->how != HOW_UNSEEN || (!found && thing_named(draw->subject, NAMES_LOADER | NAMES_VALIDATION)))
      found = draw;
  }
  return found;
}

static bool validates(Study *study, const Event *forward) {
  if (forward->outer || forward->used_in_training != GUARD_NEVER || forward->discarded || forward->how == HOW_METHOD ||
      (forward->run && forward->run != study->run) || !study_trains(study, forward->subject) ||
      !forward->subject->tracked)
    return false;
  return is_named_for_validation(forward) || (!is_in_a_training_pass(study, forward) && own_draw(study, forward));
}

// Unseen code between a validation's `eval()` and its passes is not there to undo it.
static bool follows_its_own_eval(Study *study, const Event *forward) {
  ModeHistory history = mode_history(study->trace, forward->subject, forward->index, forward->run);
  while (mode_history_next(&history)) {
    const Event *mode = history.event;
    if (!study_meets(study, forward->guard, mode->guard)) continue;
    if (mode->when != GUARD_NEVER) return false;
    bool stands_for_it = mode->subject->is_blurred && thing_within(forward->subject, mode->subject, false);
    if (!history.whole && !stands_for_it) continue; // `eval()` on a part undoes nothing
    if (!mode->statement || !is_named_for_validation(mode)) return false;
    // It may stand in a loop over the parts of the model, but under no test that the pass is not under.
    const Statement *block = mode->statement->outer;
    if (block && statement_is_loop(block)) block = block->outer;
    return block && statement_within(forward->statement, block);
  }
  return false;
}

static const char *mode_of(Study *study, const Event *forward) {
  Guards *guards = study->trace->guards;
  Mode mode = mode_before(study->trace, forward->subject, forward->index, forward->run, forward->guard);
  Guard all = guard_and(guards, study->paths, defaults_narrow(&study->defaults, forward->guard));
  Guard training = forward->subject->constructed ? guard_or(guards, mode.training, mode.unset) : mode.training;
  Guard other = guard_or(guards, guard_or(guards, mode.training, mode.unset), mode.unknown);
  if (!guard_meets(guards, all, defaults_narrow(&study->defaults, other))) return "eval mode";
  if (follows_its_own_eval(study, forward)) return "eval mode";
  ModeHistory history = mode_history(study->trace, forward->subject, forward->index, forward->run);
  // A part may have been put in eval mode, and another name may stand for the model.
  if ((mode_history_next(&history) && !history.whole) ||
      mode_set_on_stranger(study->trace, false, NULL, forward, NULL) != GUARD_NEVER)
    return NULL;
  return guard_implies(guards, all, defaults_narrow(&study->defaults, training)) ? "train mode" : NULL;
}

static bool is_on_one_rank(Study *study, const Event *forward) {
  Trace *trace = study->trace;
  Guard paths = defaults_narrow(&study->defaults, forward->guard);
  for (unsigned i = 0; i < trace->rank_tests.count; i++)
    if (!guard_meets(trace->guards, paths, trace->rank_tests.items[i].is_not_first) &&
        trace->rank_tests.items[i].rank->extent == EXTENT_JOB)
      return true;
  return false;
}

// Whether something between this pass and the next training may bring the ranks' results together.
static bool may_be_gathered(Study *study, const Event *forward) {
  const Trace *trace = study->trace;
  for (unsigned i = forward->index + 1; i < trace->events.count && trace->events.items[i]->kind != EVENT_BACKWARD;
       i++) {
    const Event *event = trace->events.items[i];
    bool may_gather = (event->kind == EVENT_COLLECTIVE && event->how != HOW_BARRIER && event->how != HOW_BACKWARD &&
                       event->how != HOW_BUFFERS) ||
                      event->kind == EVENT_COMBINE || event->kind == EVENT_ESCAPE ||
                      (event->kind == EVENT_FORWARD && event->how != HOW_PLAIN && !event->subject->is_network);
    if (may_gather && study_may(study, event)) return true;
  }
  return false;
}

static const char *sharing_of(Study *study, const Event *forward) {
  if (study->is_alone) return NULL;
  if (is_on_one_rank(study, forward)) return "on the first rank only";
  EACH_EVENT(combine, study->trace, EVENT_COMBINE) {
    if (combine->index > forward->index && study_may(study, combine) &&
        origins_hold(study->trace, combine->origins, forward))
      return "reduced over the ranks";
  }
  const Event *draw = own_draw(study, forward);
  Answer split =
      draw && !(guard_depends(study->trace->guards, defaults_narrow(&study->defaults, forward->guard)) & DEPENDS_RANK)
          ? data_is_split(study, draw)
          : ANSWER_UNKNOWN;
  if (split == ANSWER_NO) return "each rank runs all of it";
  if (split == ANSWER_UNKNOWN) return NULL;
  return may_be_gathered(study, forward) ? "split over the ranks" : "split over the ranks, and not reduced";
}

static bool is_always_in_eval_mode(Trace *trace, const Event *forward) {
  Mode mode = mode_before(trace, forward->subject, forward->index, forward->run, forward->guard);
  Guard other = guard_or(trace->guards, guard_or(trace->guards, mode.training, mode.unset), mode.unknown);
  return !guard_meets(trace->guards, forward->guard, other);
}

static RecipeLine no_validation(Study *study, const Event *by_other_settings) {
  RecipeLine line = {0};
  const Event *escape = study_model_escape(study);
  bool has_other_pass = false;
  EACH_EVENT(forward, study->trace, EVENT_FORWARD) {
    has_other_pass |= !forward->outer && forward->used_in_training == GUARD_NEVER && study_may(study, forward) &&
                      (forward->subject->is_network || forward->subject->tracked) &&
                      !is_in_a_training_pass(study, forward);
  }
  line.is_known = !escape && !has_other_pass && study->sees_models && study->coverage->is_whole && !study->run &&
                  !study->has_silent_engine;
  if (by_other_settings) line.place = by_other_settings->entered_at;
  if (by_other_settings && is_always_in_eval_mode(study->trace, by_other_settings) && !line.is_known) {
    line.is_known = true;
    line_say(study, &line, "with other settings: eval mode");
  } else if (line.is_known)
    line_say(study, &line, "%s", by_other_settings ? "none with the defaults" : "none found");
  else
    line_say(study, &line, "unknown: none was seen");
  if (!line.is_known && escape) line.place = escape->place;
  return line;
}

RecipeLine validation_line(Study *study) {
  enum { MOST_PASSES = 24 };
  RecipeLine line = {0};
  const char *mode = NULL, *sharing = NULL;
  const Event *first = NULL, *by_other_settings = NULL;
  unsigned count = 0;
  EACH_EVENT(forward, study->trace, EVENT_FORWARD) {
    if (count == MOST_PASSES || !validates(study, forward)) continue;
    by_other_settings = forward;
    if (!study_may(study, forward)) continue;
    // The line speaks of the place that it names.
    if (first && !place_same(first->entered_at, forward->entered_at)) continue;
    const char *own_mode = mode_of(study, forward), *own_sharing = sharing_of(study, forward);
    mode = !count || own_mode == mode ? own_mode : NULL;
    sharing = !count || own_sharing == sharing ? own_sharing : NULL;
    if (!count++) first = forward;
  }
  Answer by_engine = facts_switch(study, "validates");
  if (!first && by_engine == ANSWER_NO) return no_validation(study, by_other_settings);
  if (!first)
    return (RecipeLine){.text = by_engine == ANSWER_YES ? "eval mode; run by the engine"
                                                        : "unknown: it is up to the engine's settings",
                        .is_known = by_engine == ANSWER_YES,
                        .place = facts_about(study, "validates", NULL).items[0]->place};
  line.place = first->entered_at;
  line.is_known = mode;
  line_say(study, &line, "%s", mode ? mode : "its mode is unknown");
  if (sharing) line_say(study, &line, "%s", sharing);
  return line;
}
