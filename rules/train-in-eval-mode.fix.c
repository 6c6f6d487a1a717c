#include "rules/fixes.h"

// On the paths where nothing asks for its parameters, a pretrained model is meant to stay in eval mode.
static Guard trained_paths(Trace *trace, const Event *forward, const Event *eval) {
  Guard asked = eval->how == HOW_LOADED ? GUARD_NEVER : GUARD_ALWAYS;
  EACH_EVENT(parameters, trace, EVENT_PARAMETERS) {
    if (parameters->index < forward->index && thing_related(parameters->subject, forward->subject))
      asked = guard_or(trace->guards, asked, parameters->guard);
  }
  return asked;
}

void fix_training_mode(Repair repair, const Event *forward, const Event *eval) {
  if (!source_is_python(eval->place.source)) {
    fix_mode_in_c(repair, forward, eval);
    return;
  }
  Trace *trace = repair.trace;
  const Statement *loop = statement_common_loop(forward->statement, eval->statement);
  const Statement *training =
      loop ? statement_below(loop, forward->statement) : statement_outermost_loop(forward->statement, eval->statement);
  const Thing *whole = thing_within(forward->subject, eval->subject, true) ? eval->subject : forward->subject;
  Naming model = name_model(trace, training, whole);
  if (!model.text) return;
  Guard where = trained_paths(trace, forward, eval);
  const char *condition = model.may_be_none ? arena_format(repair.out->arena, "%s is not None", model.text) : NULL;
  if (trace_is_feasible(
          trace, guard_without(trace->guards, guard_and(trace->guards, forward->guard, training->path), where))) {
    condition = name_condition(trace, training, where);
    if (!condition) return;
  }
  Draft draft = draft_new(repair.out, !has_part_in_own_mode(trace, forward->subject), MODE_INTENT,
                          "call `train()` before training");
  draft_before(&draft, training->place,
               line_under(draft.arena, condition, arena_format(draft.arena, "%s.train()", model.text)));
  draft_offer(&draft, repair.finding);
}

void fix_training_argument(Repair repair, const Event *forward, bool training) {
  CallText call = text_call(forward->entered_at);
  if (!call.count) return;
  Draft draft = draft_new(repair.out, true, MODE_INTENT, training ? "pass `training=True`" : "pass `training=False`");
  Place given = call_argument(&call, ~0U, "training");
  if (!given.source && training)
    draft_replace(&draft, place_end(call.arguments[call.count - 1]), ", training=True");
  else if (!training)
    draft_replace(&draft, place_find(given, "True"), "False");
  draft_offer(&draft, repair.finding);
}
