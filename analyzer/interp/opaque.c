#include "interp/machine.h"

#include <ctype.h>

enum { DEEPEST_ESCAPE = 3 };

static bool belongs_to_model(const Value *object) {
  if (object->kind == VALUE_MODULE) return object->scope->module->source->is_model;
  if (object->kind == VALUE_CLASS) return class_is_model(object) && !object->open;
  if (object->kind == VALUE_INSTANCE) return class_is_model(object->class_) && !object->open;
  return object->harmless || object->kind == VALUE_NATIVE || value_is_constant(object);
}

Value *opaque_member(Machine *m, Value *object, const void *key, Name name) {
  // These keep something else in their fields.
  if (object->kind == VALUE_DICT || object->kind == VALUE_LIST) return value_derive_from(m, object, NULL);
  Slot *slot = slot_in(m, &object->fields, key);
  if (slot->value) return choice_narrow(m, slot->value);
  Value *member = value_opaque(m, object->thing.depends);
  member->harmless = belongs_to_model(object);
  if (object->kind != VALUE_OPAQUE && !member->harmless) member->thing.depends |= DEPENDS_UNSEEN;
  member->origins = object->origins;
  member->form = object->form;
  member->ledger = object->ledger;
  member->is_gradient = object->is_gradient;
  if (name) value_label(m, member, name);
  if (object->kind == VALUE_OPAQUE || object->kind == VALUE_INSTANCE) value_hold(m, object, member, true);
  *slot = (Slot){.value = member, .defined = GUARD_ALWAYS, .guessed = true};
  return member;
}

void lose_sight(Machine *m, const char *reason, bool over_budget) {
  if (!m->place.source || m->forward_depth || m->construction_depth) return;
  const char *start = m->place.source->text + m->place.span.start;
  if (map_get(&m->reported, start)) return;
  map_put(m->arena, &m->reported, start, m);
  PUSH(m->arena, m->trace->lost, ((LostSight){m->place, reason, over_budget}));
}

// `keeper` is what the unseen code gives back, which may hold on to the value.
static void escape_within(Machine *m, Value *value, Value *keeper, unsigned depth) {
  // A forward pass's own helpers are taken to leave the model as it is.
  if (depth > DEEPEST_ESCAPE || m->forward_depth) return;
  value = choice_narrow(m, value);
  switch (value->kind) {
  case VALUE_CHOICE: {
    Split split = split_begin(m, value);
    while (split_next(&split)) escape_within(m, split.value, keeper, depth);
    split_end(&split);
    return;
  }
  case VALUE_LIST:
    for (unsigned i = 0; i < value->items.count; i++) escape_within(m, value->items.items[i].value, keeper, depth + 1);
    return;
  case VALUE_DICT: escape_within(m, dict_view(m, value, DICT_VALUES), keeper, depth); return;
  case VALUE_FUNCTION: value->is_handed_over |= !m->frame->function; return;
  case VALUE_METHOD: escape_within(m, value->bound.receiver, keeper, depth + 1); return;
  case VALUE_GENERATOR: {
    const Map *slots = &value->generator->scope->slots;
    for (unsigned i = 0; i < slots->entries.count; i++) {
      const Slot *slot = slots->entries.items[i].value;
      if (slot->value) escape_within(m, slot->value, keeper, depth + 1);
    }
    return;
  }
  case VALUE_INSTANCE:
  case VALUE_OPAQUE: break;
  default: return;
  }
  if (value->thing.depends & (DEPENDS_OUTPUT | DEPENDS_PARAMETERS | DEPENDS_GRADIENT)) {
    if (m->is_watched) return;
    const char *how = value->thing.depends & DEPENDS_OUTPUT     ? "output"
                      : value->thing.depends & DEPENDS_GRADIENT ? "gradients"
                                                                : "parameters";
    record(m, (Event){.kind = EVENT_ESCAPE, .origins = value->origins, .how = how});
  } else if (value->thing.product && value->thing.depends & DEPENDS_WORLD) {
    record(m, (Event){.kind = EVENT_ESCAPE, .amount = &value->thing, .how = "number"});
  }
  if (!value_is_object(value)) return;
  if (keeper) value_hold(m, keeper, value, false);
  if (value->kind == VALUE_INSTANCE && m->construction_depth) value->open = true;
  if (value->kind != VALUE_INSTANCE && !value->thing.tracked && !value->may_be_model && !value->fields.entries.count)
    return;
  const Event *last = value->escaped;
  bool is_news = !last || last->index < m->progress_event || last->run != m->run || !machine_must(m, last->guard) ||
                 last->spares & ~m->spares;
  if (is_news && m->is_watched)
    record(m, (Event){.kind = EVENT_WATCH, .subject = &value->thing});
  else if (is_news)
    value->escaped = record(m, (Event){.kind = EVENT_ESCAPE, .subject = &value->thing});
}

void escape(Machine *m, Value *value) { escape_within(m, value, NULL, 0); }

static void escape_arguments(Machine *m, const Arguments *arguments, Value *keeper) {
  for (unsigned i = 0; i < arguments->positional.count; i++)
    escape_within(m, arguments->positional.items[i], keeper, 0);
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    escape_within(m, arguments->keywords.items[i].value, keeper, 0);
  if (arguments->spread) escape_within(m, arguments->spread, keeper, 0);
}

static Value *unseen_from(Machine *m, Inputs inputs, const Arguments *arguments) {
  inputs.depends = (inputs.depends | DEPENDS_UNSEEN) & ~(unsigned)(DEPENDS_PARAMETERS | DEPENDS_SHARD);
  inputs.opaque = true;
  Value *result = value_derive(m, inputs);
  result->may_be_model = !value_is_tensor(result);
  if (m->forward_depth) return result;
  record_unseen_call(m);
  unsigned events = m->trace->events.count;
  escape_arguments(m, arguments, result);
  if (m->trace->events.count != events && !m->is_watched)
    lose_sight(m, "code that we cannot see gets its arguments", false);
  return result;
}

Value *unseen_result(Machine *m, const Arguments *arguments) {
  return unseen_from(m, inputs_of(m, arguments), arguments);
}

static bool is_worth_tracking(Machine *m, Value *value) {
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (is_worth_tracking(m, value->items.items[i].value)) return true;
  return value->thing.tracked || (value->kind == VALUE_INSTANCE &&
                                  (value->thing.is_network || class_member(m, value->class_, m->names.iter, NULL)));
}

// A function that changes nothing may still give back a wrapper or a container of its argument.
static bool may_wrap_an_object(Machine *m, const Arguments *arguments) {
  if (m->result_dropped) return false;
  for (unsigned i = 0; i < arguments->positional.count; i++)
    if (is_worth_tracking(m, arguments->positional.items[i])) return true;
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    if (is_worth_tracking(m, arguments->keywords.items[i].value)) return true;
  return false;
}

static Value *harmless_result(Machine *m, Value *callee, const Arguments *arguments) {
  if (may_wrap_an_object(m, arguments)) return unseen_result(m, arguments);
  Inputs inputs = inputs_of(m, arguments);
  inputs_add(m, &inputs, callee);
  Value *result = value_derive(m, inputs);
  result->harmless = true;
  return result;
}

static bool has_optimizer(const Arguments *arguments) {
  for (unsigned i = 0; i < arguments->positional.count; i++)
    if (thing_named(&arguments->positional.items[i]->thing, "optimizer")) return true;
  return argument(arguments, ~0U, "optimizer") != NULL;
}

// What gets one batch while autograd is off, along with a model, only runs that model.
static bool is_inference(Machine *m, const Arguments *arguments) {
  return !machine_can(m, m->recording) && inputs_of(m, arguments).depends & DEPENDS_BATCH;
}

static Value *opaque_forward(Machine *m, Value *model, const Arguments *arguments, const char *how) {
  Value *output = record_forward(m, model, NULL, arguments, how);
  output->thing.depends |= DEPENDS_UNSEEN;
  // Anything but a known model may be a reduction over ranks.
  if (!model->thing.tracked) {
    output->thing.depends &= ~(unsigned)DEPENDS_SHARD;
    record_unseen_call(m);
  }
  // Whoever is given a loss and an optimizer trains with them.
  Value *first = argument(arguments, 0, NULL);
  if (first && tensor_is_live(first) && has_optimizer(arguments))
    record(m, (Event){.kind = EVENT_BACKWARD, .origins = first->origins});
  // A known model only computes; anything else may be a function that calls `backward`, or trains its arguments.
  unsigned spares = m->spares;
  if (is_inference(m, arguments)) m->spares = ALL_EFFECTS;
  escape_arguments(m, arguments, NULL);
  m->spares = spares;
  return output;
}

static bool may_be_given_a_model(Machine *m, const Arguments *arguments) {
  Value *first = argument(arguments, 0, "module");
  if (!first) first = argument(arguments, 0, "model");
  return first && (first->may_be_model || first->kind == VALUE_CHOICE || is_worth_tracking(m, first));
}

// Libraries offer their own variants of some classes and functions under the same names.
static Value *namesake_of(Machine *m, const Value *callee) {
  Value *namesake = callee->kind == VALUE_OPAQUE && callee->thing.label && m->opaque_class
                        ? class_member(m, m->opaque_class, callee->thing.label, NULL)
                        : NULL;
  return namesake && (namesake->kind == VALUE_CLASS || namesake->kind == VALUE_STATIC) ? namesake : NULL;
}

static Value *call_unseen(Machine *m, Value *callee, const Arguments *arguments) {
  Value *namesake = namesake_of(m, callee);
  if (namesake) return call(m, namesake, arguments);
  // A getter such as `get_rank` has been given its meaning by its name.
  if (callee->thing.role && !arguments->positional.count && !arguments->keywords.count) return callee;
  if (thing_named(&callee->thing, "seed|setup|init|determin|reproduc"))
    record(m, (Event){.kind = EVENT_ESCAPE, .how = "seed"});
  Inputs inputs = inputs_of(m, arguments);
  if (callee->thing.tracked || inputs.depends & (DEPENDS_DATA | DEPENDS_OUTPUT))
    return opaque_forward(m, callee, arguments, "unseen");
  inputs_add(m, &inputs, callee);
  Value *result = unseen_from(m, inputs, arguments);
  // By convention, only a class has a capital.
  result->thing.constructed =
      callee->thing.label && isupper((unsigned char)callee->thing.label[0]) && !may_be_given_a_model(m, arguments);
  if (callee->may_be_model || callee->kind == VALUE_INSTANCE) escape_within(m, callee, result, 0);
  return result;
}

Value *opaque_call(Machine *m, Value *callee, const Arguments *arguments) {
  bool was_watched = m->is_watched;
  m->is_watched = is_bystander(m, callee, NULL);
  bool is_harmless = callee->harmless && !callee->thing.tracked;
  Value *result = is_harmless ? harmless_result(m, callee, arguments) : call_unseen(m, callee, arguments);
  m->is_watched = was_watched;
  return result;
}

static Value *call_unseen_method(Machine *m, Value *receiver, const Arguments *arguments, bool discarded) {
  if (receiver->kind == VALUE_OPAQUE && !value_is_object(receiver)) {
    // An item of an unseen loop counts as data, though it may be a callback.
    if (!receiver->harmless && !tensor_is_live(receiver) && discarded) escape_arguments(m, arguments, NULL);
    return harmless_result(m, receiver, arguments);
  }
  Inputs inputs = inputs_of(m, arguments);
  bool computes = inputs.depends & (DEPENDS_DATA | DEPENDS_OUTPUT) ||
                  (receiver->thing.tracked && arguments->positional.count && !machine_can(m, m->recording));
  if (!discarded && computes) return opaque_forward(m, receiver, arguments, "method");
  inputs_add(m, &inputs, receiver);
  Value *result = unseen_from(m, inputs, arguments);
  escape_within(m, receiver, result, 0);
  return result;
}

Value *opaque_method_call(Machine *m, Value *receiver, Name name, const Arguments *arguments, bool discarded) {
  bool is_known = receiver->kind != VALUE_OPAQUE && !receiver->open;
  if (is_known) return opaque_call(m, opaque_member(m, receiver, name, name), arguments);
  bool is_library = receiver->kind == VALUE_OPAQUE && receiver->open;
  Value *guess = m->opaque_class ? class_member(m, m->opaque_class, name, NULL) : NULL;
  // Some names mean one thing only on what a harmless library has made.
  if (!guess && m->opaque_class && receiver->harmless)
    guess = class_member(m, m->opaque_class, name_of(arena_format(m->arena, "%s_of_a_library", name)), NULL);
  if (guess && guess->kind == VALUE_FUNCTION && !is_library) {
    Arguments all = arguments_after(m, receiver, arguments);
    return call(m, guess, &all);
  }
  if (is_library && value_is_object(receiver)) return opaque_call(m, opaque_member(m, receiver, name, name), arguments);
  bool was_watched = m->is_watched;
  m->is_watched = is_bystander(m, receiver, name);
  Value *result = call_unseen_method(m, receiver, arguments, discarded);
  m->is_watched = was_watched;
  return result;
}
