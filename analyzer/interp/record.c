#include "interp/machine.h"

// A network's insides matter only where they compute the loss, which is near the top.
enum { DEEPEST_FORWARD = 3, STEPS_FOR_A_FORWARD = 5000, STEPS_FOR_A_PART = 400 };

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
  case EVENT_CLEAR:
  case EVENT_LOSS_SCALE:
  case EVENT_PERMUTE:
  case EVENT_NORMALIZE:
  case EVENT_TAPE:
  case EVENT_INITIALIZE:
  case EVENT_LAUNCH:
  case EVENT_USE:
  case EVENT_WATCH:
  case EVENT_ESCAPE: return false;
  default: return true;
  }
}

Event *record(Machine *m, Event event) {
  event.run = m->run;
  event.guard = m->path;
  event.place = m->place;
  event.calls = m->frame->calls;
  event.statement = m->statement;
  event.pass = m->pass;
  event.outer = m->forward;
  event.spares = m->spares;
  bool concerns_object = makes_subject_tracked(&event);
  if (event.subject && concerns_object) ((Thing *)event.subject)->tracked = true;
  bool is_routine = event.kind == EVENT_PARAMETERS || event.kind == EVENT_FREEZE;
  if (((event.subject && concerns_object) || event.kind == EVENT_CLEAR) && !is_routine && !m->forward_depth)
    m->progress = m->steps;
  if (event.kind != EVENT_ESCAPE && event.kind != EVENT_WATCH && event.kind != EVENT_NORMALIZE)
    m->progress_event = m->trace->events.count;
  m->milestones += is_milestone(&event) && !m->forward_depth;
  Event *added = trace_add(m->trace, &event);
  effects_note_event(m, added);
  return added;
}

static Origin *origin_of(Machine *m, Event *event, Origin *earlier) {
  Origin *origin = NEW(m->arena, Origin);
  *origin = (Origin){.event = event, .left = earlier};
  return origin;
}

Value *record_result(Machine *m, Event *event, unsigned depends) {
  Value *result = value_opaque(m, depends);
  result->origins = origin_of(m, event, event->origins);
  result->form = FORM_SAMPLES;
  return result;
}

static bool is_users(const Value *function) {
  if (function->kind == VALUE_METHOD) return is_users(function->bound.function);
  return function->kind != VALUE_FUNCTION || !function->closure.scope->module->source->is_model;
}

static Value *follow(Machine *m, Value *function, const Arguments *arguments) {
  if (!is_users(function)) return call(m, function, arguments);
  unsigned long limit = m->frame->step_limit;
  if (m->forward_depth >= DEEPEST_FORWARD || m->steps > limit) return m->absent;
  const Value *definition = function->kind == VALUE_METHOD ? function->bound.function : function;
  bool infers = definition->kind == VALUE_FUNCTION && !m->forward_depth && !machine_can(m, m->recording);
  if (infers && budget_skips_inference(m, definition)) return m->absent;
  unsigned long first_step = m->steps;
  unsigned long own_limit = m->steps + (m->forward_depth ? STEPS_FOR_A_PART : STEPS_FOR_A_FORWARD);
  if (own_limit < limit) m->frame->step_limit = own_limit;
  // What a network checks about its input is nothing that the rest of the run needs to know.
  Guard path = m->path;
  Guard ended = m->ended;
  m->forward_depth++;
  Value *result = call(m, function, arguments);
  m->forward_depth--;
  if (infers) budget_charge_inference(m, definition, first_step);
  m->path = path;
  m->ended = ended;
  m->frame->step_limit = limit;
  return result;
}

static Place entry_into(Machine *m, const Value *model) {
  Place place = m->place;
  for (const Frame *frame = m->frame; frame && frame->draws == m->trace->of_kind[EVENT_DRAW].count;
       frame = frame->caller) {
    Value *receiver = frame->receiver;
    bool called_by_user = frame->caller && !frame->caller->scope->module->source->is_model;
    if (called_by_user && receiver && receiver->thing.is_network &&
        thing_within(&model->thing, &receiver->thing, true) && !m->forward)
      place = frame->called_at;
  }
  return place;
}

Value *record_forward(Machine *m, Value *model, Value *function, const Arguments *arguments, const char *how) {
  Inputs inputs = inputs_of(m, arguments);
  const Event *outer = m->forward;
  Origin *outer_origins = m->forward_origins;
  if (!m->forward_depth || model->thing.tracked) {
    Event *event = record(m, (Event){.kind = EVENT_FORWARD,
                                     .subject = &model->thing,
                                     .origins = inputs.origins,
                                     .when = m->recording,
                                     .how = how,
                                     .entered_at = entry_into(m, model),
                                     .discarded = m->result_dropped,
                                     .uses_mode = mode_use_of(m, model)});
    m->forward = event;
    m->forward_origins = origin_of(m, event, outer_origins);
  }
  Value *result = function ? follow(m, function, arguments) : m->absent;
  bool untraced = result->kind == VALUE_OPAQUE && !result->ledger && !(result->thing.depends & DEPENDS_OUTPUT) &&
                  !result->may_be_model;
  if (untraced) inputs_add(m, &inputs, result);
  if (untraced || result->kind == VALUE_ABSENT) {
    Shape shape = result->shape;
    result = tensor_output(m, inputs, FORM_OPAQUE);
    result->shape = shape;
  }
  m->forward = outer;
  m->forward_origins = outer_origins;
  return result;
}

static bool was_summed_over_ranks(const Ledger *ledger) {
  for (unsigned i = 0; i < ledger->count; i++)
    for (const Entry *entry = ledger->terms[i].last; entry; entry = entry->previous)
      if (entry->kind == ENTRY_RANK_SUM) return true;
  return false;
}

static void record_shown_within(Machine *m, Value *value, unsigned depth) {
  value = choice_narrow(m, value);
  record_use(m, value);
  if (value->ledger && was_summed_over_ranks(value->ledger))
    record(m, (Event){.kind = EVENT_SHOW, .ledger = value->ledger, .origins = value->origins});
  if (value->kind == VALUE_DICT) value = dict_view(m, value, DICT_VALUES);
  for (unsigned i = 0; (value->kind == VALUE_LIST || value->kind == VALUE_CHOICE) && i < value->items.count; i++)
    if (depth < 2) record_shown_within(m, value->items.items[i].value, depth + 1);
}

void record_shown(Machine *m, Value *value) { record_shown_within(m, value, 0); }

void record_use(Machine *m, const Value *value) {
  if (value->launched) record(m, (Event){.kind = EVENT_USE, .subject = &value->thing});
}

void record_unseen_call(Machine *m) {
  if (!m->is_watched && !m->construction_depth && guard_depends(m->guards, m->path) & DEPENDS_DIVERGES)
    record(m, (Event){.kind = EVENT_COLLECTIVE, .how = "unseen"});
}

bool record_descent(Machine *m, Value *parameters, Value *change) {
  if (parameters->kind != VALUE_OPAQUE || parameters->is_gradient || !change->is_gradient ||
      (parameters->thing.depends & (DEPENDS_PARAMETERS | DEPENDS_OUTPUT)) != DEPENDS_PARAMETERS || !m->place.source)
    return false;
  gradient_write_back(m, change);
  // The statement stands for the optimizer.
  const char *site = m->place.source->text + m->place.span.start;
  Value *optimizer = map_get(&m->descents, site);
  bool is_new = !optimizer;
  if (is_new) map_put(m->arena, &m->descents, site, optimizer = value_opaque(m, 0));
  record(m, (Event){.kind = EVENT_STEP, .subject = &optimizer->thing, .how = "sgd"});
  if (is_new)
    record(m,
           (Event){
               .kind = EVENT_OPTIMIZE, .subject = &optimizer->thing, .origins = parameters->origins, .how = "by hand"});
  return true;
}
