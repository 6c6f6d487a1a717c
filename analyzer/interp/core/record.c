#include "interp/core/core.h"

static bool is_milestone(const Event *event) {
  switch (event->kind) {
  case EVENT_SHUFFLE:
  case EVENT_MODE:
  case EVENT_BACKWARD:
  case EVENT_STEP: return true;
  default: return false;
  }
}

static bool makes_subject_tracked(const Event *event) {
  switch (event->kind) {
  case EVENT_DRAW:
  case EVENT_FORWARD:
  case EVENT_SHARD: return !event->how;
  case EVENT_LOSS_SCALE: return event->subject && event->subject->depends & DEPENDS_UNSEEN;
  case EVENT_HAZARD: return event->how != HOW_ADDED && event->how != HOW_ASSIGNED;
  case EVENT_CLEAR:
  case EVENT_IDENTIFY:
  case EVENT_PERMUTE:
  case EVENT_NORMALIZE:
  case EVENT_TAPE:
  case EVENT_INITIALIZE:
  case EVENT_STORE:
  case EVENT_RESTORE:
  case EVENT_RESUME:
  case EVENT_CAST:
  case EVENT_AUTOCAST:
  case EVENT_PARTITION:
  case EVENT_BUFFER:
  case EVENT_SAMPLE:
  case EVENT_CLIP:
  case EVENT_FORK:
  case EVENT_LAUNCH:
  case EVENT_USE:
  case EVENT_WATCH:
  case EVENT_ESCAPE: return false;
  default: return true;
  }
}

// As `clip_gradients(model.parameters())`, and not `clip_and_step(optimizer)`.
static bool clears_nothing(const Machine *m, const Event *escape) {
  Conventions named = conventions_of_callee(m->node) | conventions_of(m->unseen_callee);
  bool resets_state =
      (named & (NAMES_RESETS | NAMES_GRADIENT)) == NAMES_RESETS && escape->subject && escape->subject->is_any_part;
  return (named & NAMES_CLEARS_NOTHING || resets_state) && !(named & (NAMES_TRAINING | NAMES_OPTIMIZER)) &&
         escape->how != HOW_ANYTHING && !(escape->subject && thing_named(escape->subject, NAMES_OPTIMIZER));
}

static bool is_a_computation(Machine *m) {
  const Node *call = m->node;
  if (!call || call->kind != NODE_CALL) return false;
  Conventions named = conventions_of_callee(call);
  return (!m->result_dropped || !machine_can(m, m->recording) || named & NAMES_ADJUSTS) &&
         !(named & (NAMES_TRAINING | NAMES_VALIDATION));
}

Event *record(Machine *m, Event event) {
  event.run = m->run;
  event.guard = m->path;
  event.place = m->place;
  event.calls = m->frame->calls;
  event.statement = m->statement;
  event.pass = m->pass;
  event.outer = m->forward;
  event.ruled_out = m->ruled_out;
  // The kernels that an optimizer calls do its arithmetic.
  if (m->is_in_a_step) event.ruled_out |= ALL_EFFECTS & ~(1U << EFFECT_SYNC | 1U << EFFECT_WAIT);
  if (event.kind == EVENT_ESCAPE && clears_nothing(m, &event)) event.ruled_out |= 1U << EFFECT_CLEAR;
  event.only_computes = event.kind == EVENT_ESCAPE && event.how != HOW_ANYTHING && is_a_computation(m);
  bool concerns_object = makes_subject_tracked(&event);
  if (event.subject && concerns_object) ((Thing *)event.subject)->tracked = true;
  bool is_routine = event.kind == EVENT_PARAMETERS || event.kind == EVENT_FREEZE;
  if (((event.subject && concerns_object) || event.kind == EVENT_CLEAR) && !is_routine && !m->forward_depth)
    m->progress = m->steps;
  if (event.kind != EVENT_ESCAPE && event.kind != EVENT_WATCH && event.kind != EVENT_NORMALIZE)
    m->progress_event = m->trace->events.count;
  if (is_milestone(&event) && !m->forward_depth) m->milestones++, m->last_milestone = m->steps;
  if (event.kind == EVENT_FORWARD && !event.how && !m->forward_depth) m->last_milestone = m->steps;
  if (event.kind == EVENT_BACKWARD) budget_note_backward(m);
  if (event.kind == EVENT_COLLECTIVE) m->last_collective = m->steps;
  if (event.kind == EVENT_STEP) budget_note_step(m);
  return trace_add(m->trace, &event);
}

Origin *origin_of_event(Machine *m, Event *event, Origin *earlier) {
  Origin *origin = NEW(m->arena, Origin);
  *origin = (Origin){.event = event, .left = earlier};
  return origin;
}

Value *record_result(Machine *m, Event *event, unsigned depends) {
  Value *result = value_opaque(m, depends);
  result->origins = origin_of_event(m, event, event->origins);
  result->form = FORM_SAMPLES;
  return result;
}

void record_unseen_call(Machine *m) {
  if (!m->is_watched && !m->construction_depth && guard_depends(m->guards, m->path) & DEPENDS_DIVERGES)
    record(m, (Event){.kind = EVENT_UNSEEN_CALL});
}

static const Event *buffer_of(const Value *value) {
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (value->items.items[i].value->buffer) return value->items.items[i].value->buffer;
  return value->buffer;
}

void record_overwrite(Machine *m, const Value *old, Value *written) {
  const Event *buffer = buffer_of(old);
  if (!buffer) return;
  Inputs inputs = {0};
  inputs_add(m, &inputs, written);
  record(m, (Event){.kind = EVENT_BUFFER,
                    .subject = buffer->subject,
                    .other = buffer->other,
                    .origins = inputs.origins,
                    .depends = inputs.depends,
                    .how = HOW_ASSIGNED});
  if (written->kind != VALUE_OPAQUE || written->buffer) return;
  written->buffer = buffer;
  written->origins = origin_of_event(m, (Event *)buffer, written->origins);
}

// Whether the load is made on the side of an `if` that the current statement lies on, at whatever depth in it.
static bool shares_a_branch(const Machine *m, const Event *load) {
  if (load->guard == m->path && load->guard != GUARD_ALWAYS && load->calls == m->frame->calls) return true;
  for (const Statement *own = m->statement; own && own->outer; own = own->outer)
    for (const Statement *other = load->statement; other && other->outer; other = other->outer)
      if (other->outer == own->outer)
        return own->outer->kind == STATEMENT_COMPOUND && own->path != own->outer->path && other->path == own->path &&
               own->scope == m->frame->scope && own->scope == own->outer->scope;
  return false;
}

Value *resumed_progress(Machine *m, Name name, Value *value) {
  Events loads = m->trace->of_kind[EVENT_LOAD];
  if (!loads.count || m->pass || value->kind != VALUE_OPAQUE || value->thing.depends & DEPENDS_RESUMED) return value;
  const Event *load = loads.items[loads.count - 1];
  if (!(load->depends & DEPENDS_STORED) || value_is_tensor(value) ||
      !(means_progress(conventions_of(name)) || thing_named(&value->thing, NAMES_PROGRESS)) ||
      !shares_a_branch(m, load))
    return value;
  Value *progress = value_opaque(m, value->thing.depends | DEPENDS_RESUMED);
  record(m, (Event){.kind = EVENT_RESUME, .subject = &progress->thing, .word = name});
  return progress;
}
