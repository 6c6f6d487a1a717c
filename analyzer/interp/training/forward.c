// Forward passes.
#include "interp/training/training.h"
#include "trace/query.h"

// A network's insides matter only where they compute the loss, which is near the top.
enum { DEEPEST_FORWARD = 3, STEPS_FOR_A_FORWARD = 5000, STEPS_FOR_A_PART = 400 };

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
    if (called_by_user && receiver && receiver->thing.is_network && !m->forward &&
        thing_within(&model->thing, &receiver->thing, true))
      place = frame->called_at;
  }
  return place;
}

static bool is_from_unseen_code(const Value *value) {
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (!is_from_unseen_code(value->items.items[i].value)) return false;
  return value->kind == VALUE_CHOICE ||
         (value->kind == VALUE_OPAQUE && value->thing.depends & DEPENDS_UNSEEN && !value->harmless);
}

static bool has_unseen_input(const Arguments *arguments) {
  const Value *input = arguments->positional.count ? arguments->positional.items[0]
                       : arguments->keywords.count ? arguments->keywords.items[0].value
                                                   : arguments->spread;
  return input && is_from_unseen_code(input);
}

static bool speaks_of_a_sum(Machine *m, const Value *function) {
  if (function && function->kind == VALUE_METHOD) function = function->bound.function;
  return function && function->kind == VALUE_FUNCTION && is_users(function) &&
         function_mentions(m, function, "\"sum\"|'sum'");
}

// A model that is told how to weigh its loss may give this pass's share of the step's.
static bool is_told_a_share(const Arguments *arguments) {
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    if (conventions_of(arguments->keywords.items[i].name) & NAMES_LOSS_SHARE) return true;
  return false;
}

// As in `loss(x, train=False)`, which sets the mode where we cannot see it.
static bool is_told_not_to_train(const Machine *m, const Arguments *arguments) {
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    if (arguments->keywords.items[i].value == m->no &&
        conventions_of(arguments->keywords.items[i].name) & NAMES_TRAINING)
      return true;
  return false;
}

static void state_rows(Machine *m, Value *model, const Arguments *arguments) {
  if (!m->rows.entries.count || m->forward_depth || !arguments->positional.count || !machine_can(m, m->recording))
    return;
  Split inputs = split_begin(m, arguments->positional.items[0]);
  while (split_next(&inputs)) {
    Value *rows = map_get(&m->rows, inputs.value);
    fact_add(m, name_of("rows"), rows ? rows : m->none, model, m->path);
  }
  split_end(&inputs);
}

// A wrapper averages gradients because each rank has other samples, wherever those come from.
static bool trains_on_own_samples(Machine *m, const Value *model, Inputs inputs) {
  Events reduces = m->trace->of_kind[EVENT_REDUCE];
  bool is_announced = false;
  for (unsigned i = reduces.count; i-- && !is_announced;) {
    const Event *reduce = reduces.items[i];
    if (reduce->pass != m->pass || !place_same(reduce->place, m->place)) break;
    is_announced = (reduce->how == HOW_WRAPPER || reduce->how == HOW_SKIPPED) && reduce->subject &&
                   thing_related(reduce->subject, &model->thing);
  }
  if (!is_announced || trace_has_peers(m->trace)) return false;
  Events draws = trace_origins(m->trace, inputs.origins, EVENT_DRAW, false);
  EACH_EVENT(sweep, m->trace, EVENT_SWEEP) {
    for (unsigned i = 0; i < draws.count; i++)
      if (draws.items[i]->subject == sweep->subject && machine_must(m, sweep->guard)) return false;
  }
  return true;
}

Value *record_forward(Machine *m, Value *model, Value *function, const Arguments *arguments, How how) {
  Inputs inputs = inputs_of(m, arguments);
  if (arguments->positional.count) arguments->positional.items[0]->is_input = true;
  state_rows(m, model, arguments);
  const Event *outer = m->forward;
  Origin *outer_origins = m->forward_origins;
  bool had_own_samples = m->has_own_samples;
  if (!m->forward_depth) m->has_own_samples = trains_on_own_samples(m, model, inputs);
  if (!m->forward_depth || model->thing.tracked) {
    Event *event = record(
        m, (Event){.kind = EVENT_FORWARD,
                   .subject = &model->thing,
                   .origins = inputs.origins,
                   .input = arguments->positional.count ? &arguments->positional.items[0]->thing : NULL,
                   .has_unseen_input = has_unseen_input(arguments),
                   .may_sum = speaks_of_a_sum(m, function) || is_told_a_share(arguments),
                   .when = m->recording,
                   .how = how,
                   .entered_at = entry_into(m, model),
                   .discarded = m->result_dropped,
                   .uses_mode = !function && is_told_not_to_train(m, arguments) ? ANSWER_NO : mode_use_of(m, model)});
    m->forward = event;
    m->forward_origins = origin_of_event(m, event, outer_origins);
  }
  Value *result = function ? follow(m, function, arguments) : m->absent;
  bool untraced = result->kind == VALUE_OPAQUE && !result->ledger && !(result->thing.depends & DEPENDS_OUTPUT) &&
                  !result->may_be_model;
  if (untraced) inputs_add(m, &inputs, result);
  if (untraced || result->kind == VALUE_ABSENT) {
    TensorShape shape = result->shape;
    result = tensor_output(m, inputs, FORM_OPAQUE);
    result->shape = shape;
  }
  m->has_own_samples = had_own_samples;
  m->forward = outer;
  m->forward_origins = outer_origins;
  return result;
}
