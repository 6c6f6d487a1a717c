#include "trace/validation.h"

static bool is_loader(const Event *draw) {
  return draw->how != HOW_UNSEEN || thing_named(draw->subject, NAMES_LOADER | NAMES_VALIDATION);
}

// Several passes over one batch sample the dropout on purpose, unlike passes over its crops or along its time.
static bool repeats_its_input(const Event *forward, const Pass *pass) {
  bool goes_along_the_batch = pass->loop->depends & (DEPENDS_DATA | DEPENDS_BATCH) && forward->uses_mode == ANSWER_YES;
  return pass->loop->counted && !goes_along_the_batch && (!forward->input || forward->input->id <= pass->things);
}

// In a large trainer, the budget may end between a later pass and its backward pass.
static bool has_fed_training_before(const Trace *trace, const Event *draw) {
  EACH_EVENT(earlier, trace, EVENT_DRAW) {
    if (earlier->subject == draw->subject && earlier->used_in_training != GUARD_NEVER && event_same_site(earlier, draw))
      return trace_is_cut_short(trace);
  }
  return false;
}

bool mode_is_aimed_at(const Trace *trace, const Event *train, const Thing *model) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->other == train->subject && wrap->subject == model) return true;
  }
  // As in `deepcopy(wrapped).requires_grad_(False).train()`.
  EACH_EVENT(freeze, trace, EVENT_FREEZE) {
    if (freeze->subject == train->subject && freeze->statement == train->statement && freeze->when != GUARD_NEVER)
      return true;
  }
  return train->subject == model;
}

// A `train()` of the whole model that stands in a loop shows that eval mode is meant, and matters.
static bool is_set_to_train_in_a_loop(const Trace *trace, const Event *forward) {
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->index < forward->index && mode->pass && mode->when == GUARD_ALWAYS && !mode->how &&
        mode_is_aimed_at(trace, mode, forward->subject))
      return true;
  }
  return false;
}

const Event *validation_draw(Trace *trace, const Event *forward) {
  if (forward->used_in_training != GUARD_NEVER || forward->discarded) return NULL;
  Events draws = trace_origins(trace, forward->origins, EVENT_DRAW, false);
  const Event *draw = NULL;
  for (unsigned i = 0; i < draws.count; i++) {
    if (draws.items[i]->used_in_training != GUARD_NEVER) return NULL;
    if (draws.items[i]->pass && pass_within(forward->pass, draws.items[i]->pass) && is_loader(draws.items[i]))
      draw = draws.items[i];
  }
  if (!draw || has_fed_training_before(trace, draw)) return NULL;
  for (const Pass *pass = forward->pass; pass != draw->pass; pass = pass->outer)
    if (repeats_its_input(forward, pass)) return NULL;
  for (unsigned i = draw->index; i < trace->events.count && pass_within(trace->events.items[i]->pass, draw->pass);
       i++) {
    const Event *event = trace->events.items[i];
    bool trains = event->kind == EVENT_BACKWARD || event->kind == EVENT_STEP;
    if (trains && guard_meets(trace->guards, event->guard, forward->guard)) return NULL;
  }
  return draw;
}

// One batch is taken with `next` from a loader that never feeds training, and runs with autograd off.
static bool runs_on_held_out_batch(Trace *trace, const Event *forward) {
  if (forward->used_in_training != GUARD_NEVER || forward->discarded || forward->uses_mode != ANSWER_YES ||
      guard_meets(trace->guards, forward->guard, forward->when))
    return false;
  Events draws = trace_origins(trace, forward->origins, EVENT_DRAW, false);
  for (unsigned i = 0; i < draws.count; i++) {
    if (!draws.items[i]->pass || !draws.items[i]->pass->loop->is_eager || draws.items[i]->how) return false;
    EACH_EVENT(other, trace, EVENT_DRAW) {
      if (other->subject == draws.items[i]->subject && other->used_in_training != GUARD_NEVER) return false;
    }
  }
  return draws.count > 0;
}

// A loop of its own over one batch, in which nothing trains.
static bool samples_dropout(const Trace *trace, const Event *forward) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (pass_within(backward->pass, forward->pass)) return false;
  }
  return repeats_its_input(forward, forward->pass);
}

// With no loader at all, the batch's own name tells, as in `model(val_inputs)` with autograd off.
static bool runs_on_named_batch(Trace *trace, const Event *forward) {
  return forward->input && means_validation(conventions_of(forward->input->label)) &&
         forward->used_in_training == GUARD_NEVER && !forward->discarded && forward->how != HOW_METHOD &&
         !guard_meets(trace->guards, forward->guard, forward->when) && !samples_dropout(trace, forward);
}

// As in `for batch in val_batches` or `for _ in range(eval_steps)`, whatever the batches come from.
static bool runs_in_named_loop(Trace *trace, const Event *forward) {
  if (forward->used_in_training != GUARD_NEVER || forward->discarded || forward->how == HOW_METHOD ||
      forward->how == HOW_FLAG || (forward->uses_mode != ANSWER_YES && !is_set_to_train_in_a_loop(trace, forward)))
    return false;
  const Pass *pass = forward->pass;
  for (; pass; pass = pass->outer) {
    if (repeats_its_input(forward, pass) && forward->input) return false;
    if (means_validation(conventions_in(pass->loop->node))) break;
  }
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    for (const Pass *own = backward->pass; pass && own; own = own->outer)
      if (place_same(own->loop->place, pass->loop->place)) return false;
  }
  return pass != NULL;
}

// A `train()` at the end of the same call shows that too.
static bool is_switched_back(const Trace *trace, const Event *forward) {
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->index > forward->index && thing_within(forward->subject, mode->subject, true))
      return mode->when == GUARD_ALWAYS && mode->calls && mode->calls == forward->calls;
  }
  return false;
}

bool validation_is_called(Trace *trace, const Event *forward) {
  if (forward->used_in_training != GUARD_NEVER || forward->discarded || forward->how == HOW_FLAG) return false;
  // Of a network that we cannot see into, only a plain call with autograd off is surely a pass.
  if (forward->uses_mode != ANSWER_YES &&
      (forward->how == HOW_METHOD || guard_meets(trace->guards, forward->guard, forward->when) ||
       !(is_switched_back(trace, forward) || is_set_to_train_in_a_loop(trace, forward))))
    return false;
  const CallSite *call = forward->calls;
  while (call && !(conventions_of_callee(call->node) & NAMES_VALIDATION)) call = call->caller;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (call && event_is_called_through(backward, call->place)) return false;
  }
  Events draws = trace_origins(trace, forward->origins, EVENT_DRAW, false);
  for (unsigned i = 0; i < draws.count; i++)
    if (is_loader(draws.items[i]) &&
        (draws.items[i]->used_in_training != GUARD_NEVER ||
         (repeats_its_input(forward, forward->pass) && forward->pass != draws.items[i]->pass &&
          pass_within(forward->pass, draws.items[i]->pass))))
      return false;
  return call != NULL;
}

// Whether a `train()` follows in the same function, and the block around both trains nothing.
static bool ends_in_train(const Trace *trace, const Event *forward, const Event *train) {
  const Statement *block = train->statement->outer;
  while (block && block->scope == train->statement->scope && !statement_within(forward->statement, block))
    block = block->outer;
  if (!block || !statement_within(forward->statement, block)) return false;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (statement_within(backward->statement, block)) return false;
  }
  return true;
}

// As where samples are drawn with autograd off. An unseen method may call `eval()` by itself.
static bool is_an_interlude(Trace *trace, const Event *forward) {
  if (forward->used_in_training != GUARD_NEVER || forward->discarded || forward->how == HOW_METHOD ||
      forward->how == HOW_FLAG || guard_meets(trace->guards, forward->guard, forward->when))
    return false;
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->index < forward->index || !thing_within(forward->subject, mode->subject, true)) continue;
    return !mode->how && mode->statement && mode->when != GUARD_NEVER && pass_within(forward->pass, mode->pass) &&
           guard_meets(trace->guards, mode->guard, forward->guard) && ends_in_train(trace, forward, mode);
  }
  return false;
}

bool forward_validates(Trace *trace, const Event *forward) {
  return !forward->outer && (validation_draw(trace, forward) || validation_is_called(trace, forward) ||
                             runs_on_held_out_batch(trace, forward) || runs_on_named_batch(trace, forward) ||
                             runs_in_named_loop(trace, forward) || is_an_interlude(trace, forward));
}
