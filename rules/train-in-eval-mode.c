#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/mode.h"
#include "trace/parting.h"

// How a forward pass came to be in eval mode.
typedef struct {
  const Event *eval;       // NULL where it is not, or we cannot tell
  const Event *validation; // the forward pass that `eval` was called for, or NULL
  Claim claim;
  bool is_inherited; // `eval` is of the model that this one is a copy of
} Cause;

static bool is_put_in_train_mode(Trace *trace, const Thing *model) {
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->when != GUARD_NEVER && mode->how != HOW_RESTORED && thing_related(mode->subject, model)) return true;
  }
  return false;
}

static bool draws_between(const Trace *trace, const Event *first, const Event *last) {
  EACH_EVENT(draw, trace, EVENT_DRAW) {
    if (draw->index > first->index && draw->index < last->index && !draw->how) return true;
  }
  return false;
}

static bool spans(const Event *eval, const Event *forward) {
  return eval->statement && pass_within(forward->pass, eval->pass) &&
         statement_within(forward->statement, eval->statement->outer);
}

// An `eval()` that begins each step, of what is never put in train mode, is meant.
static bool begins_each_step(Trace *trace, const Event *eval, const Event *forward) {
  if (eval->how || !eval->pass || !spans(eval, forward) || !guard_implies(trace->guards, forward->guard, eval->guard) ||
      (eval->pass != forward->pass && draws_between(trace, eval, forward)))
    return false;
  // A part's own `train()` does not answer the `eval()` of all the networks.
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->when == GUARD_ALWAYS && !mode->how && thing_within(eval->subject, mode->subject, false)) return false;
  }
  return true;
}

// Its result may seem to reach a later loss, by way of something that the model keeps.
static bool is_in_a_loop_of_validation(Trace *trace, const Event *forward, const Event *trained) {
  return !guard_meets(trace->guards, forward->guard, forward->when) && forward->pass &&
         !pass_within(trained->pass, forward->pass) && means_validation(conventions_in(forward->pass->loop->node));
}

static const Event *validation_between(Trace *trace, const Event *eval, const Event *forward, Guard guard) {
  EACH_EVENT(other, trace, EVENT_FORWARD) {
    if (other->index < eval->index || other->index >= forward->index || !thing_related(other->subject, eval->subject) ||
        !guard_meets(trace->guards, guard, other->guard))
      continue;
    // The first use after `eval()` shows what it was for: a validation, or the targets of this very step.
    bool validates =
        guard_meets(trace->guards, guard, guard_without(trace->guards, other->guard, other->used_in_training)) ||
        is_in_a_loop_of_validation(trace, other, forward);
    bool makes_targets = eval->pass && eval->pass == forward->pass && other->pass == forward->pass &&
                         !guard_meets(trace->guards, guard, other->when);
    // Two passes side by side, both with autograd on, are both what the `eval()` is for.
    if (other->statement && forward->statement && other->statement->outer == forward->statement->outer &&
        other->pass == forward->pass && guard_implies(trace->guards, guard, other->when))
      return NULL;
    if (makes_targets && spans(eval, forward) && !is_put_in_train_mode(trace, forward->subject)) return NULL;
    if (event_same_site(other, forward) || guard_meets(trace->guards, guard, other->differentiated)) return NULL;
    return validates || makes_targets ? other : NULL;
  }
  return NULL;
}

// Whether this `train()` only undoes an `eval()` under the same condition.
static bool undoes_own_eval(Trace *trace, const Event *train) {
  ModeHistory history = mode_history(trace, train->subject, train->index, train->run);
  while (mode_history_next(&history))
    if (history.whole) return history.event->guard == train->guard && history.event->when == GUARD_NEVER;
  return false;
}

// The paths that a test of the validation's result, as for a new best, keeps from the `train()`.
static Guard parted_by_a_result(Trace *trace, const Event *eval, const Event *train) {
  Guards *guards = trace->guards;
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->events <= eval->index || branch->events > train->index || branch->pass != train->pass ||
        !train->statement || branch->scope != train->statement->scope ||
        !(guard_depends(guards, branch->test) & DEPENDS_DATA))
      continue;
    Guard taken = guard_meets(guards, train->guard, branch->test) ? branch->test : guard_not(branch->test);
    if (guard_implies(guards, train->guard, taken)) return guard_without(guards, branch->path, taken);
  }
  return GUARD_NEVER;
}

static bool returns_from_a_loop(Trace *trace, const Event *eval, const Event *train) {
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->events <= eval->index || branch->events > train->index || branch->pass == eval->pass) continue;
    Guard taken = guard_and(trace->guards, branch->path, branch->test);
    if (taken != GUARD_NEVER && !guard_meets(trace->guards, taken, train->guard)) return true;
  }
  return false;
}

// The paths that run a validation, and then leave the block of `eval()` before they reach its `train()`.
static Guard leaving_early(Trace *trace, const Event *eval, const Event *train) {
  Guards *guards = trace->guards;
  if (!eval->statement || !train->statement || eval->statement->outer != train->statement->outer || train->how)
    return GUARD_NEVER;
  Guard gone = guard_without(guards, eval->guard, train->guard), validated = GUARD_NEVER;
  unsigned depends = guard_depends(guards, guard_simplify(guards, gone, eval->guard));
  // A test of a count after the loop may only ask whether there was any data.
  if (depends & (DEPENDS_UNSEEN | DEPENDS_RAISED | DEPENDS_FINITE) ||
      (depends & (DEPENDS_LOOP | DEPENDS_DATA) && !returns_from_a_loop(trace, eval, train)))
    return GUARD_NEVER;
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->index > eval->index && forward->index < train->index && !forward->outer && validated == GUARD_NEVER)
      validated = guard_and(guards, gone, forward->guard);
  }
  EACH_EVENT(other, trace, EVENT_MODE) {
    if (other->index > eval->index && other->index < train->index) return GUARD_NEVER;
  }
  return validated;
}

// Those of the paths on which the `eval()` before this `train()` stands: it is for other ranks, or other results, or
// comes after a `return`.
static Guard left_in_eval_mode(Trace *trace, const Thing *model, const Event *train, Guard paths) {
  Guard others = guard_and(trace->guards, paths, ranks_left_out(trace, train->guard, BY_RANK));
  if (guard_implies(trace->guards, paths, train->guard)) return GUARD_NEVER;
  ModeHistory history = mode_history(trace, model, train->index, train->run);
  if (!mode_history_next(&history)) return GUARD_NEVER;
  const Event *eval = history.event;
  if (!history.whole || eval->when != GUARD_NEVER || eval->calls != train->calls ||
      !guard_implies(trace->guards, train->guard, eval->guard))
    return GUARD_NEVER;
  Guard gone = guard_and(trace->guards, paths, leaving_early(trace, eval, train));
  if (gone != GUARD_NEVER && others == GUARD_NEVER) return gone;
  bool is_for_all = !(guard_depends(trace->guards, eval->guard) & DEPENDS_DIVERGES);
  if (!is_for_all || others != GUARD_NEVER) return is_for_all ? others : GUARD_NEVER;
  return guard_and(trace->guards, paths, parted_by_a_result(trace, eval, train));
}

static Cause cause_before(Trace *trace, const Thing *model, const Event *until, Guard open) {
  Guards *guards = trace->guards;
  ModeHistory history = mode_history(trace, model, until->index, until->run);
  Cause latest = {0};
  while (open != GUARD_NEVER && mode_history_next(&history)) {
    const Event *event = history.event;
    Guard here = guard_and(guards, open, event->guard);
    if (here == GUARD_NEVER) continue;
    if (latest.eval && !(event->pass && pass_within(latest.eval->pass, event->pass))) break;
    if (guard_meets(guards, here, event->when)) {
      Guard others = left_in_eval_mode(trace, model, event, open);
      if (others != GUARD_NEVER) {
        open = others;
        continue;
      }
      // Any other condition on `train()` may be linked to the one on `eval()`.
      if (!event_is_rare(trace, event, open) && !(history.whole && undoes_own_eval(trace, event))) break;
      open = guard_without(guards, open, here);
    } else if (history.whole) {
      if (!latest.eval && begins_each_step(trace, event, until)) break;
      Cause cause = event->how == HOW_COPIED
                        ? cause_before(trace, event->other, event, here)
                        : (Cause){event, validation_between(trace, event, until, here), claim_on(here), false};
      cause.is_inherited = event->how == HOW_COPIED;
      claim_lacks(trace, &cause.claim,
                  (Question){EFFECT_MODE, model, .after = event, .before = until, .paths = open,
                             .sets_mode_itself = !event->how});
      if (cause.validation || event->how) return latest.eval && !cause.validation ? latest : cause;
      bool is_right_before = event->calls == until->calls && event->pass != until->pass && spans(event, until);
      if (!latest.eval && is_right_before) return cause;
      // It may only repeat an earlier one, as where a helper restores the mode that it has found.
      if (!latest.eval) latest = cause;
    }
  }
  return latest;
}

// The one part of the model that optimizers update, as where the rest is a frozen teacher or a loss; else the model.
static const Thing *trained_part(Trace *trace, const Thing *model) {
  const Thing *part = NULL;
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    Things models = trace_models(trace, optimize->origins);
    for (unsigned i = 0; i < models.count; i++) {
      if (!thing_related(models.items[i], model) || models.items[i] == part) continue;
      if (part || !thing_within(models.items[i], model, true)) return model;
      part = models.items[i];
    }
  }
  return part ? part : model;
}

static Cause cause_of(Trace *trace, const Event *forward) {
  return cause_before(trace, trained_part(trace, forward->subject), forward,
                      guard_and(trace->guards, forward->differentiated, forward->when));
}

// What the same statement did the first time: train as usual, or run in eval mode on purpose.
static Answer began_in_train_mode(Trace *trace, const Event *forward) {
  EACH_EVENT(first, trace, EVENT_FORWARD) {
    if (first == forward) break;
    if (first->subject != forward->subject || !event_same_site(first, forward)) continue;
    Cause cause = cause_of(trace, first);
    if (!cause.eval || cause.claim.unknown_on != GUARD_NEVER) return ANSWER_YES;
    // Only some runs validate before they train, as those that resume.
    if (cause.validation && !guard_implies(trace->guards, first->differentiated, cause.eval->guard)) return ANSWER_YES;
    return cause.validation || cause.eval->how == HOW_LOADED ? ANSWER_UNKNOWN : ANSWER_NO;
  }
  return ANSWER_UNKNOWN;
}

// Whatever runs next in its block, it may be given the model.
static bool precedes_inference(const Trace *trace, const Event *eval) {
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->index > eval->index)
      return !guard_meets(trace->guards, forward->guard, forward->when) && eval->statement && eval->statement->outer &&
             !statement_is_loop(eval->statement->outer) && statement_within(forward->statement, eval->statement->outer);
  }
  return false;
}

// An `eval()` at the end of a pass, in each or now and then, is for a checkpoint or a validation out of sight.
static bool follows_a_step(Trace *trace, const Event *eval) {
  if (guard_depends(trace->guards, eval->guard) & DEPENDS_LOOP && !guard_period(trace, eval->guard) &&
      !precedes_inference(trace, eval))
    return false;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (eval->pass && step->index < eval->index && pass_within(step->pass, eval->pass)) return true;
  }
  return false;
}

// A program that records its passes on tapes does not train with one that it makes between two of them.
static bool is_between_tapes(const Trace *trace, const Event *forward) {
  int started = 0;
  int stopped = 0;
  EACH_EVENT(tape, trace, EVENT_TAPE) {
    started += tape->index < forward->index && tape->how == HOW_START;
    stopped += tape->index < forward->index && tape->how == HOW_STOP;
  }
  return started && started == stopped;
}

// As a critic in its generator's step: the tapes that follow are asked for the gradients of other models alone.
static bool serves_another_model(Trace *trace, const Event *forward) {
  bool is_asked = false;
  for (unsigned i = forward->index; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (is_asked && event->kind == EVENT_TAPE && event->how == HOW_START) break;
    if (event->kind != EVENT_OPTIMIZE) continue;
    Things models = trace_models(trace, event->origins);
    if (!models.count || things_related(models, forward->subject)) return false;
    is_asked = true;
  }
  return is_asked;
}

// A helper that puts a part in eval mode and freezes it means both.
static bool comes_with_freezing(Trace *trace, const Event *eval) {
  enum { NEAR = 6 };
  for (unsigned i = eval->index + 1; eval->calls && !eval->how && i < trace->events.count && i < eval->index + NEAR;
       i++) {
    const Event *next = trace->events.items[i];
    if (next->calls != eval->calls || next->kind == EVENT_FORWARD) break;
    if (next->kind == EVENT_FREEZE && next->when != GUARD_NEVER &&
        (next->subject ? next->subject == eval->subject
                       : things_related(trace_models(trace, next->origins), eval->subject)))
      return true;
  }
  return false;
}

// Gradients that the same call throws away before any step are only looked at, as for a map of sensitivity.
static bool is_only_looked_at(const Trace *trace, const Event *forward) {
  const Event *backward = NULL;
  for (unsigned i = forward->index; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_STEP) break;
    if (event->kind == EVENT_BACKWARD) backward = event;
    if (event->kind == EVENT_CLEAR && backward)
      return event->calls == backward->calls &&
             (event->pass == backward->pass ||
              (event->pass && backward->pass && event->pass->loop == backward->pass->loop));
  }
  return false;
}

// As for guidance or a saliency map: its gradient is asked for, and nothing in the same pass goes on to train.
static bool is_only_asked_about(const Trace *trace, const Event *forward) {
  bool is_asked = false;
  for (unsigned i = forward->index; i < trace->events.count && pass_within(trace->events.items[i]->pass, forward->pass);
       i++) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_STEP || (event->kind == EVENT_BACKWARD && event->how != HOW_ASK)) return false;
    is_asked |= event->kind == EVENT_BACKWARD;
  }
  return is_asked;
}

// A loop over one tensor that was made for it times or tests something.
static bool runs_on_one_input(Trace *trace, const Event *forward) {
  return forward->pass && forward->input && forward->input->id <= forward->pass->things && !forward->has_unseen_input &&
         !trace_origins(trace, forward->origins, EVENT_DRAW, false).count;
}

static const char *message_about(Findings *out, const Thing *model) {
  return arena_format(out->arena, "%s is trained in eval mode: dropout is off and batch norm is frozen",
                      thing_text(out->arena, model, "the model"));
}

static Finding *report(Trace *trace, Findings *out, const Claim *claim, const Event *forward) {
  // In C, a flag stands for the model.
  Finding *finding = claim_report(trace, out, claim, forward->entered_at,
                                  message_about(out, forward->how == HOW_FLAG ? NULL : forward->subject));
  if (finding) finding->label = "a training step's forward pass";
  return finding;
}

static Finding *report_at_eval(Trace *trace, Findings *out, const Claim *claim, const Event *eval) {
  Finding *finding = claim_report(trace, out, claim, eval->place, message_about(out, NULL));
  if (!finding) return NULL;
  finding->label = "this is not undone";
  finding->help = "call `train()` after the validation";
  return finding;
}

// A student that is made as a copy of its teacher has the teacher's mode.
static void check_copy(Trace *trace, Findings *out, const Event *forward, Cause cause) {
  if (forward->outer || forward->uses_mode != ANSWER_YES || is_put_in_train_mode(trace, forward->subject) ||
      !guard_meets(trace->guards, cause.claim.paths, trace_optimised(trace, forward).surely))
    return;
  cause.claim.at_most = SEVERITY_WARNING;
  Finding *finding = report(trace, out, &cause.claim, forward);
  if (!finding) return;
  finding->help = "call `train()` on it before the loop";
  findings_note(out, finding, cause.eval->place, "the model that it is a copy of is put in eval mode here");
}

static void check_forward(Trace *trace, Findings *out, const Event *forward) {
  Guards *guards = trace->guards;
  Cause cause = cause_of(trace, forward);
  if (cause.eval && cause.is_inherited && !cause.eval->how && !cause.validation) {
    check_copy(trace, out, forward, cause);
    return;
  }
  if (!cause.eval || cause.eval->run != forward->run || is_between_tapes(trace, forward) ||
      comes_with_freezing(trace, cause.eval) || is_only_looked_at(trace, forward) ||
      is_only_asked_about(trace, forward))
    return;
  bool loaded = cause.eval->how == HOW_LOADED;
  bool by_default = cause.eval->how == HOW_DEFAULT;
  // A part is often kept in eval mode on purpose, but not one that holds the trained weights and began in train mode.
  bool is_kept_part =
      forward->outer && (cause.eval->outer || cause.eval->subject != forward->subject ||
                         !follows_a_step(trace, cause.eval) || began_in_train_mode(trace, forward) != ANSWER_YES);
  if (!loaded && (is_kept_part || !(cause.validation || by_default || follows_a_step(trace, cause.eval)))) return;
  if (guard_meets(guards, cause.claim.paths, mode_set_on_stranger(trace, true, cause.eval, forward, NULL))) return;
  if (trace_is_made_up(trace, forward->run)) {
    cause.claim.at_most = SEVERITY_WARNING;
    if (!forward->outer && cause.eval->subject == forward->subject)
      report_at_eval(trace, out, &cause.claim, cause.eval);
    return;
  }
  Optimised optimised = trace_optimised(trace, forward);
  bool is_trained_part = !loaded && cause.validation && cause.eval->subject == trained_part(trace, forward->subject);
  bool surely_optimised = guard_meets(guards, cause.claim.paths, is_trained_part ? optimised.partly : optimised.surely);

  if (loaded || by_default) cause.claim.at_most = SEVERITY_WARNING;
  if (by_default && surely_optimised && forward->uses_mode == ANSWER_YES) {
    if (is_put_in_train_mode(trace, forward->subject) && serves_another_model(trace, forward)) return;
    Finding *finding = report(trace, out, &cause.claim, forward);
    if (!finding) return;
    finding->help = "pass `training=True`";
    fix_training_argument((Repair){trace, out, finding}, forward, true);
  } else if (loaded && surely_optimised && !is_put_in_train_mode(trace, forward->subject)) {
    if (runs_on_one_input(trace, forward)) cause.claim.at_most = SEVERITY_ADVICE;
    for (const Event *whole = forward; whole; whole = whole->outer) cause.claim.cause = whole->entered_at;
    Finding *finding = report(trace, out, &cause.claim, forward);
    if (!finding) return;
    finding->help = "call `train()` on it before the loop";
    fix_training_mode((Repair){trace, out, finding}, forward, cause.eval);
    findings_note(out, finding, cause.eval->place, "`from_pretrained` returns a model in eval mode");
  } else if (!loaded && !by_default) {
    Answer began_training = began_in_train_mode(trace, forward);
    if (began_training == ANSWER_NO || (!cause.validation && began_training != ANSWER_YES) ||
        !(surely_optimised || (optimised.possibly && began_training == ANSWER_YES)))
      return;
    if (forward->uses_mode == ANSWER_UNKNOWN)
      claim_assume(trace, &cause.claim, forward->subject->made_at,
                   "assuming that this model has dropout or batch norm");
    cause.claim.cause = cause.eval->place;
    Finding *finding = report(trace, out, &cause.claim, forward);
    if (!finding) return;
    finding->help =
        forward->how == HOW_FLAG ? "set the flag back after the validation" : "call `train()` after the validation";
    fix_training_mode((Repair){trace, out, finding}, forward, cause.eval);
    findings_note(out, finding, cause.eval->place, "this is not undone");
    if (cause.validation)
      findings_note(out, finding, cause.validation->entered_at, "the validation that it was called for");
  }
}

// Whether this statement has run in a call that went on to a backward pass, and so is a part of the training step.
static bool has_begun_a_step(const Trace *trace, const Event *eval) {
  EACH_EVENT(earlier, trace, EVENT_MODE) {
    if (!place_same(earlier->place, eval->place) || !earlier->statement) continue;
    EACH_EVENT(backward, trace, EVENT_BACKWARD) {
      if (backward->index > earlier->index && backward->pass == earlier->pass &&
          statement_within(backward->statement, earlier->statement->outer))
        return true;
    }
  }
  return false;
}

// A large trainer's second step may be beyond the budget. It starts as the first pass has ended, and goes as that
// began.
static void check_step_not_followed(Trace *trace, Findings *out, const Event *eval) {
  const Pass *pass = NULL;
  const Event *backward = mode_outlasts_the_steps_in_sight(trace, eval, &pass);
  if (!backward || has_begun_a_step(trace, eval)) return;
  Claim claim = claim_on(eval->guard);
  claim_assume(trace, &claim, pass->loop->place,
               "assuming that the next pass trains as the first did, and that no code out of sight sets the mode");
  Finding *finding = report_at_eval(trace, out, &claim, eval);
  if (finding) findings_note(out, finding, backward->place, "a training step's backward pass");
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->when == GUARD_NEVER && mode->subject && !mode->how && !mode->outer)
      check_step_not_followed(trace, out, mode);
  }
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->differentiated != GUARD_NEVER && mode_matters(forward)) check_forward(trace, out, forward);
  }
}

const Rule train_in_eval_mode = {
    .name = "train-in-eval-mode",
    .family = "model",
    .summary = "A model is trained with dropout off and batch norm frozen",
    .severity = SEVERITY_ERROR,
    .check = check,
};
