#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/mode.h"
#include "trace/validation.h"

static bool is_scored(Trace *trace, const Event *forward) {
  EACH_EVENT(score, trace, EVENT_SCORE) {
    if (score->index > forward->index && origins_hold(trace, score->origins, forward)) return true;
  }
  return false;
}

// The latest training pass of the model between two events. `from` may be NULL.
static const Event *trained_between(Trace *trace, const Thing *model, const Event *from, const Event *to) {
  const Event *latest = NULL;
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->run == to->run && forward->index < to->index && (!from || forward->index > from->index) &&
        thing_within(model, forward->subject, true) && guard_meets(trace->guards, forward->differentiated, to->guard))
      latest = forward;
  }
  return latest;
}

// Whether the next use of the model after this statement is, at some time, a training pass.
static bool ever_leads_to_training(Trace *trace, const Event *train) {
  EACH_EVENT(same, trace, EVENT_MODE) {
    if (!place_same(same->place, train->place)) continue;
    EACH_EVENT(forward, trace, EVENT_FORWARD) {
      if (forward->index < same->index || !thing_related(forward->subject, same->subject)) continue;
      if (forward->differentiated != GUARD_NEVER) return true;
      break;
    }
  }
  return false;
}

typedef struct {
  bool in_train_mode;
  const Event *train; // NULL where the model has been in train mode since it was made
  Claim claim;
} Cause;

// `train(args.flag)` before a training pass is train mode for whoever sets that flag.
static bool sets_train_mode(Trace *trace, const Event *mode, Guard here, const Event *trained) {
  if (guard_implies(trace->guards, here, mode->when)) return true;
  return trained && trained->index > mode->index && !mode->how && guard_meets(trace->guards, here, mode->when) &&
         !(guard_depends(trace->guards, mode->when) & ~(unsigned)DEPENDS_CONFIG);
}

// Whether this part has had its mode since before the training, and the dropout lies elsewhere; or gets it in each
// pass.
static bool is_beside_the_point(const Trace *trace, const Event *mode, const Event *forward, const Event *trained) {
  if (!trained || forward->uses_mode != ANSWER_YES) return false;
  if (mode->index > trained->index) return mode->outer == trained;
  if (!thing_within(mode->subject, forward->subject, true))
    return !thing_within(forward->subject, mode->subject, false);
  EACH_EVENT(inner, trace, EVENT_FORWARD) {
    if (inner->outer == forward && inner->subject == mode->subject) return inner->uses_mode == ANSWER_NO;
  }
  return false;
}

// What runs as a part of the training step is followed by the next one, so it leaves the model in train mode.
static const Event *end_of_step(const Trace *trace, const Event *trained, const Event *validation) {
  const Event *end = trained;
  bool is_apart = !pass_within(validation->pass, trained->pass);
  for (unsigned i = trained->index; trained->pass && i < validation->index; i++) {
    const Event *event = trace->events.items[i];
    if (is_apart ? pass_within(event->pass, trained->pass) : event->kind == EVENT_STEP && event->pass == trained->pass)
      end = event;
  }
  return end;
}

static Cause cause_of(Trace *trace, const Event *forward) {
  Guards *guards = trace->guards;
  ModeHistory history = mode_history(trace, forward->subject, forward->index, forward->run);
  const Event *train = NULL;
  Guard paths = forward->guard;
  const Event *trained = trained_between(trace, forward->subject, NULL, forward);
  bool is_overruled = false; // by a `train()` of the whole that the training runs under
  while (!train && mode_history_next(&history)) {
    Guard here = guard_and(guards, forward->guard, history.event->guard);
    if (here == GUARD_NEVER || event_is_rare(trace, history.event, forward->guard)) continue;
    if (!history.whole && is_overruled && thing_within(history.event->subject, forward->subject, true)) continue;
    if (!history.whole && is_beside_the_point(trace, history.event, forward, trained)) continue;
    // A part that an option keeps in eval mode for training too says nothing of the runs without that option.
    if (!history.whole && trained && history.event->index < trained->index && history.event->when == GUARD_NEVER) {
      paths = guard_without(guards, paths,
                            trace_possibly(trace, guard_forget(guards, history.event->guard, DEPENDS_UNSEEN)));
      if (paths != GUARD_NEVER) continue;
    }
    if (!history.whole || !sets_train_mode(trace, history.event, here, trained)) return (Cause){0};
    if (here == forward->guard) train = history.event;
    is_overruled |= trained && guard_implies(trace->guards, trained->guard, history.event->guard);
  }
  if (train && trained && train->index < trained->index) {
    Guard kept_in_eval =
        guard_forget(guards, mode_set_on_stranger(trace, false, train, trained, trained), DEPENDS_UNSEEN);
    paths = guard_without(guards, paths, trace_possibly(trace, kept_in_eval));
  }
  // Whoever calls `eval()` on some networks, and never `train()` on this one, may know that it has no dropout.
  bool matters = train || forward->uses_mode == ANSWER_YES;
  if (paths == GUARD_NEVER ||
      guard_meets(guards, paths, mode_set_on_stranger(trace, false, train, forward, matters ? trained : NULL)))
    return (Cause){0};
  Cause cause = {train || trained || forward->subject->constructed, train, claim_on(paths)};
  // Whatever unseen code did before a training pass, it left the model fit for that pass.
  const Event *since =
      trained && (!train || trained->index > train->index) ? end_of_step(trace, trained, forward) : train;
  claim_lacks(trace, &cause.claim,
              (Question){EFFECT_MODE, forward->subject, .after = since, .before = forward,
                         .sets_mode_itself = train && !train->how && forward->uses_mode == ANSWER_YES});
  return cause;
}

static bool only_freezes(Trace *trace, const Event *parameters) {
  EACH_EVENT(freeze, trace, EVENT_FREEZE) {
    if (freeze->when != GUARD_NEVER && origins_hold(trace, freeze->origins, parameters)) return true;
  }
  return false;
}

// A checkpoint of the whole says nothing of one part, such as a momentum encoder that the forward pass itself updates.
static bool loads_an_owner(const Event *load, const Event *forward) {
  for (const Event *outer = forward->outer; outer; outer = outer->outer)
    if (outer->subject == load->subject && outer->differentiated != GUARD_NEVER) return true;
  return false;
}

// Where the model got its weights, if it got them once and nothing updates them; or NULL.
static const Event *loaded_for_good(Trace *trace, const Event *forward) {
  // A new head on a frozen backbone is there to be trained.
  if (forward->subject->has_new_part) return NULL;
  const Event *loaded = NULL;
  EACH_EVENT(load, trace, EVENT_LOAD) {
    if (!thing_related(load->subject, forward->subject)) continue;
    if (load->index > forward->index) return NULL;
    if (thing_within(forward->subject, load->subject, true) &&
        guard_meets(trace->guards, load->guard, forward->guard) && !loads_an_owner(load, forward))
      loaded = load;
  }
  EACH_EVENT(parameters, trace, EVENT_PARAMETERS) {
    // One of many networks in a table may be any of them.
    bool may_be_any =
        parameters->subject && !parameters->subject->constructed && !parameters->subject->label && parameters->pass;
    if (loaded && (may_be_any || thing_within(parameters->subject, forward->subject, false)) &&
        !only_freezes(trace, parameters))
      return NULL;
  }
  // A wrapper's or an owner's parameters include the model's.
  EACH_EVENT(parameters, trace, EVENT_PARAMETERS) {
    if (loaded && thing_within(forward->subject, parameters->subject, false) && !only_freezes(trace, parameters) &&
        !guard_implies(trace->guards, forward->guard, trace_frozen(trace, forward)))
      return NULL;
  }
  Question updated = {EFFECT_RESTORE, forward->subject, .paths = GUARD_ALWAYS};
  return loaded && trace_ask(trace, updated).happened == HAPPENED_NO ? loaded : NULL;
}

static Finding *report(Trace *trace, Findings *out, const Claim *claim, const Event *forward, const char *role,
                       const char *harm) {
  Finding *finding = claim_report(trace, out, claim, forward->entered_at,
                                  arena_format(out->arena, "%s runs in train mode: %s", role, harm));
  if (finding) finding->help = "call `eval()` on the model first";
  return finding;
}

static bool has_parameters_in_use(const Trace *trace, const Thing *model) {
  EACH_EVENT(parameters, trace, EVENT_PARAMETERS) {
    if (thing_related(parameters->subject, model)) return true;
  }
  EACH_EVENT(freeze, trace, EVENT_FREEZE) {
    if (freeze->subject == model) return false;
  }
  // So it is where unseen code has made the optimizer.
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_DDP && wrap->subject == model) return true;
  }
  return false;
}

// A frozen part that a caller out of sight has made has the mode that the caller gave it.
static bool has_a_callers_frozen_part(Trace *trace, const Event *forward) {
  if (!forward->run) return false;
  EACH_EVENT(freeze, trace, EVENT_FREEZE) {
    if (freeze->when == GUARD_NEVER) continue;
    Things parts =
        freeze->subject ? (Things){(const Thing **)&freeze->subject, 1, 1} : trace_models(trace, freeze->origins);
    for (unsigned i = 0; i < parts.count; i++)
      if (!parts.items[i]->constructed && parts.items[i] != forward->subject &&
          thing_within(parts.items[i], forward->subject, true))
        return true;
  }
  return false;
}

static bool is_a_slip(Trace *trace, const Event *forward, const Event *train, const Event *trained) {
  if (train && train->how == HOW_ARGUMENT) return is_scored(trace, forward);
  // A loss module that we cannot see into is differentiated too, but nobody asks for its parameters. An
  // unseen method may run no layer at all.
  if (trained)
    return train || forward->uses_mode == ANSWER_YES ||
           (forward->how != HOW_METHOD && has_parameters_in_use(trace, forward->subject) &&
            !has_a_callers_frozen_part(trace, forward));
  // `train()` right before a pass is a choice, unless that statement is there for the training phase.
  if (train) return ever_leads_to_training(trace, train);
  // An untrained model is being timed or tested, if it runs on no data with autograd on, or the program trains nothing.
  if (forward->when == GUARD_ALWAYS && !trace_origins(trace, forward->origins, EVENT_DRAW, false).count) return false;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->run == forward->run) return forward->uses_mode == ANSWER_YES;
  }
  return false;
}

// Whoever switches another model for this validation may know that this one, which shows no dropout, has none.
static bool is_passed_over(Trace *trace, const Event *forward, const Event *trained) {
  if (!trained || forward->uses_mode == ANSWER_YES || !forward->subject->constructed) return false;
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->index > trained->index && mode->index < forward->index && !mode->how && mode->when == GUARD_NEVER &&
        mode->subject->constructed && guard_meets(trace->guards, mode->guard, forward->guard))
      return true;
  }
  EACH_EVENT(other, trace, EVENT_FORWARD) {
    Question switched = {EFFECT_MODE, other->subject, .after = trained, .before = forward, .paths = forward->guard};
    if (other->pass == forward->pass && !other->outer && other->subject != forward->subject &&
        trace_ask(trace, switched).happened == HAPPENED_UNKNOWN)
      return true;
  }
  return false;
}

static void check_validation(Trace *trace, Findings *out, const Event *forward, Cause cause) {
  bool by_argument = cause.train && cause.train->how == HOW_ARGUMENT;
  const Event *trained = trained_between(trace, forward->subject, cause.train, forward);
  if (!is_a_slip(trace, forward, cause.train, trained)) return;
  if (!cause.train && is_passed_over(trace, forward, trained)) {
    claim_assume(trace, &cause.claim, forward->subject->made_at, "assuming that this model has dropout or batch norm");
    cause.claim.at_most = SEVERITY_ADVICE;
  }
  claim_lacks(trace, &cause.claim,
              (Question){EFFECT_BACKWARD, .result = forward, .after = forward, .paths = GUARD_ALWAYS});
  Finding *finding = report(trace, out, &cause.claim, forward, "validation",
                            "dropout makes it noisy, and batch norm learns from its data");
  if (!finding) return;
  finding->label = "no backward pass uses this result";
  finding->help = by_argument ? "pass `training=False`" : "call `eval()` before the validation, and `train()` after it";
  if (forward->how == HOW_FLAG) finding->help = "run this pass in inference mode, and go back to training after it";
  if (by_argument)
    fix_training_argument((Repair){trace, out, finding}, forward, false);
  else if (validation_draw(trace, forward))
    fix_validation_mode((Repair){trace, out, finding}, forward, validation_draw(trace, forward));
  if (cause.train)
    findings_note(out, finding, cause.train->place, "train mode is set here");
  else if (trained)
    findings_note(out, finding, trained->entered_at, "the model is trained here, and its mode does not change");
}

static void check_dropout(Trace *trace, Findings *out, const Event *dropout) {
  const Event *forward = dropout->outer;
  while (forward->outer) forward = forward->outer;
  Mode mode = mode_before(trace, forward->subject, forward->index, forward->run, dropout->guard);
  Guard in_eval =
      guard_without(trace->guards, dropout->guard,
                    guard_or(trace->guards, mode.training, guard_or(trace->guards, mode.unknown, mode.unset)));
  if (in_eval == GUARD_NEVER || forward->used_in_training != GUARD_NEVER) return;
  Claim claim = {.paths = in_eval,
                 .at_most = dropout->when == GUARD_ALWAYS ? SEVERITY_WARNING : SEVERITY_ADVICE,
                 .cause = dropout->place};
  Finding *finding =
      claim_report(trace, out, &claim, dropout->place, "dropout stays on in eval mode, so validation is noisy");
  if (!finding) return;
  finding->label = "this does not ask for the mode";
  finding->help = "let `self.training` decide whether it drops anything";
  findings_note(out, finding, forward->entered_at, "a pass in eval mode");
}

static bool is_an_optimizers(const Event *mode) {
  return !mode->how && thing_named(mode->subject, NAMES_OPTIMIZER | NAMES_OPTION_OR_OPTIMIZER) &&
         !mode->subject->is_network;
}

// The `train()` of an optimizer that has stepped, if no optimizer's mode is set between it and the pass; or NULL.
static const Event *optimizer_left_in_train_mode(const Trace *trace, const Event *trained, const Event *forward) {
  const Event *latest = NULL;
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (event_precedes(mode, forward) && is_an_optimizers(mode)) latest = mode;
  }
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (latest && latest->when == GUARD_ALWAYS && step->subject == latest->subject && step->index > trained->index &&
        step->index < forward->index)
      return latest;
  }
  return NULL;
}

// Averaged weights are put in by other means, or both kinds of weights are validated in turn.
static bool sees_averaged_weights(const Trace *trace, const Event *trained, const Event *forward) {
  for (unsigned i = trained->index; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (i > forward->index && event->kind == EVENT_BACKWARD) break;
    bool swaps = (event->kind == EVENT_LOAD && thing_related(event->subject, forward->subject)) ||
                 (thing_named(event->subject, NAMES_AVERAGE) && !pass_within(event->pass, trained->pass));
    if (i < forward->index ? swaps
                           : event->kind == EVENT_MODE && event->when == GUARD_NEVER && is_an_optimizers(event) &&
                                 event->pass && pass_within(forward->pass, event->pass))
      return true;
  }
  return false;
}

// A schedule-free optimizer has modes of its own, and puts the averaged weights into the model only in `eval()`.
static void check_optimizer(Trace *trace, Findings *out, const Event *forward) {
  const Event *trained = trained_between(trace, forward->subject, NULL, forward);
  const Event *train = trained ? optimizer_left_in_train_mode(trace, trained, forward) : NULL;
  if (!train || !(validation_draw(trace, forward) || validation_is_called(trace, forward)) ||
      sees_averaged_weights(trace, trained, forward))
    return;
  Claim claim = claim_on(guard_and(trace->guards, train->guard, forward->guard));
  claim.cause = train->place;
  claim_lacks(trace, &claim, (Question){EFFECT_MODE, train->subject, .after = trained, .before = forward});
  Finding *finding =
      claim_report(trace, out, &claim, forward->entered_at,
                   "validation runs with the optimizer in train mode, so on weights that are not averaged");
  if (!finding) return;
  finding->label = "no backward pass uses this result";
  finding->help = "call the optimizer's `eval()` before the validation, and its `train()` after it";
  findings_note(out, finding, train->place, "its train mode is set here");
}

static bool has_optimizer_with_modes(const Trace *trace) {
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (is_an_optimizers(mode)) return true;
  }
  return false;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (hazard->word == name_of("dropout") && hazard->outer) check_dropout(trace, out, hazard);
  }
  // The backward pass that would clear a forward pass may lie in the part that we did not reach.
  if (trace->incomplete) return;
  bool optimizer_has_modes = has_optimizer_with_modes(trace);
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (optimizer_has_modes && forward->pass && !forward->outer) check_optimizer(trace, out, forward);
    if (!mode_matters(forward) || !forward->pass) continue;
    bool validates = forward_validates(trace, forward);
    bool teaches = forward->uses_mode == ANSWER_YES && forward->used_in_training != GUARD_NEVER;
    if (!validates && !(teaches && loaded_for_good(trace, forward))) continue;
    Cause cause = cause_of(trace, forward);
    if (!cause.in_train_mode) continue;
    bool meant = cause.train && mode_is_aimed_at(trace, cause.train, forward->subject);
    const Event *load = !meant && forward->uses_mode == ANSWER_YES ? loaded_for_good(trace, forward) : NULL;
    if (load) {
      Finding *finding =
          report(trace, out, &cause.claim, forward, thing_text(out->arena, forward->subject, "a frozen model"),
                 "dropout makes its outputs noisy, and its batch norm drifts");
      if (!finding) continue;
      finding->label = "a loaded model that nothing updates";
      if (!cause.train) fix_teacher_mode((Repair){trace, out, finding}, forward, load);
      if (cause.train)
        findings_note(out, finding, cause.train->place, "this puts all the parts in train mode");
      else
        findings_note(out, finding, load->place, "its weights are loaded here, which leaves it in train mode");
    } else if (validates) {
      check_validation(trace, out, forward, cause);
    }
  }
}

const Rule eval_in_train_mode = {
    .name = "eval-in-train-mode",
    .family = "model",
    .summary = "Validation or a frozen teacher runs with dropout on",
    .severity = SEVERITY_WARNING,
    .check = check,
};
