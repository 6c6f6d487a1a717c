// What a call of unseen code probably is: a forward pass, a namesake of a framework's class, or a method that
// frameworks/_opaque.py knows.
#include "interp/training/training.h"

#include <ctype.h>
#include <string.h>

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
    if (thing_named(&arguments->positional.items[i]->thing, NAMES_OPTIMIZER)) return true;
  return argument(arguments, ~0U, "optimizer") != NULL;
}

// What gets one batch while autograd is off, along with a model, only runs that model.
static bool is_inference(Machine *m, const Arguments *arguments) {
  return !machine_can(m, m->recording) && inputs_of(m, arguments).depends & DEPENDS_BATCH;
}

// Whoever is given a wrapped model along with a batch runs it. Returns the wrapper's method for that; or NULL.
static Value *runner_among(Machine *m, const Arguments *arguments) {
  unsigned by_position = arguments->positional.count;
  for (unsigned i = 0; i < by_position + arguments->keywords.count; i++) {
    Value *given = i < by_position ? arguments->positional.items[i] : arguments->keywords.items[i - by_position].value;
    Value *runner = given->kind == VALUE_INSTANCE ? attribute_of_class(m, given, name_of("_run_unseen")) : NULL;
    if (runner) return runner;
  }
  return NULL;
}

// What is on its way to the backward pass is rarely reduced, and then the function's name says so.
static bool may_reduce_over_ranks(Machine *m, const Arguments *arguments) {
  Conventions named = conventions_of_callee(m->node);
  return named & NAMES_REDUCTION || !(named & NAMES_CRITERION || inputs_of(m, arguments).depends & DEPENDS_OUTPUT);
}

static Value *opaque_forward(Machine *m, Value *model, const Arguments *arguments, How how) {
  Value *output = record_forward(m, model, NULL, arguments, how);
  // A function that is named for evaluating runs the model in a mode of its own choice, and trains nothing.
  Conventions named = conventions_of(model->thing.label);
  bool evaluates = named & (NAMES_VALIDATION | NAMES_INFERENCE) && !(named & NAMES_TRAINING);
  Value *runner = m->forward_depth || evaluates ? NULL : runner_among(m, arguments);
  output->thing.depends |= DEPENDS_UNSEEN;
  if (!model->thing.tracked) {
    if (may_reduce_over_ranks(m, arguments)) output->thing.depends &= ~(unsigned)DEPENDS_SHARD;
    record_unseen_call(m);
  }
  if (runner && machine_can(m, m->recording)) {
    Inputs through = {0};
    inputs_add(m, &through, call_with(m, runner, output, NULL));
    output->origins = through.origins;
  }
  // Whoever is given a loss and an optimizer trains with them.
  Value *first = argument(arguments, 0, NULL);
  if (first && !m->forward_depth && tensor_is_live(first) && has_optimizer(arguments))
    record(m, (Event){.kind = EVENT_BACKWARD, .origins = first->origins});
  // A known model only computes; anything else may be a function that calls `backward`, or trains its arguments.
  unsigned ruled_out = m->ruled_out;
  if (is_inference(m, arguments)) m->ruled_out = ALL_EFFECTS;
  escape_arguments(m, arguments, NULL);
  m->ruled_out = ruled_out;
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

static void call_hook(Machine *m, const char *name, Value *made, Value *given) {
  Value *hook = m->opaque_class ? class_member(m, m->opaque_class, name_of(name), NULL) : NULL;
  if (hook) call_with(m, hook, made, given);
}

// What unseen code makes with a learning rate may be an optimizer.
static void note_rate(Machine *m, Value *made, const Arguments *arguments) {
  Value *rate = argument(arguments, ~0U, "lr");
  if (rate) call_hook(m, "_made_with_rate", made, rate);
}

// So may what it makes of parameters.
static void note_parameters(Machine *m, Value *made, const Arguments *arguments) {
  Value *first = argument(arguments, 0, "params");
  Inputs inputs = {0};
  if (first && !m->is_watched && m->opaque_class) inputs_add(m, &inputs, first);
  if ((inputs.depends & (DEPENDS_PARAMETERS | DEPENDS_GRADIENT)) != DEPENDS_PARAMETERS) return;
  call_hook(m, "_made_with_parameters", made, NULL);
  if (argument(arguments, ~0U, "lr") && !first->thing.is_network) call_hook(m, "_made_to_optimize", made, first);
}

// A class of loaders takes the size of a batch as PyTorch's does. A function may well divide it first.
static void note_batch(Machine *m, const Value *callee, Value *made, const Arguments *arguments) {
  Value *size = argument(arguments, ~0U, "batch_size");
  Name name = callee->thing.label;
  if (!size || !name || !isupper((unsigned char)*name) || !ends_with(name, "DataLoader")) return;
  call_hook(m, "_made_with_batch", made, size);
}

static Value *call_unseen(Machine *m, Value *callee, const Arguments *arguments) {
  Value *namesake = namesake_of(m, callee);
  if (namesake) return call(m, namesake, arguments);
  // A getter such as `get_rank` has been given its meaning by its name.
  if (callee->thing.role && !arguments->positional.count && !arguments->keywords.count) return callee;
  if (thing_named(&callee->thing, NAMES_SEEDER)) record(m, (Event){.kind = EVENT_ESCAPE, .how = HOW_SEED});
  Inputs inputs = inputs_of(m, arguments);
  // Its groups may come from a loop over unseen settings, whose items count as data.
  bool makes_an_optimizer = argument(arguments, ~0U, "params") || thing_named(&callee->thing, NAMES_OPTIMIZER);
  if (makes_an_optimizer && !(inputs.depends & DEPENDS_OUTPUT) && inputs.depends & DEPENDS_PARAMETERS)
    inputs.depends &= ~(unsigned)(DEPENDS_DATA | DEPENDS_BATCH | DEPENDS_LOOP);
  if (callee->thing.tracked || inputs.depends & (DEPENDS_DATA | DEPENDS_OUTPUT))
    return opaque_forward(m, callee, arguments, HOW_UNSEEN);
  inputs_add(m, &inputs, callee);
  Value *result = unseen_from(m, inputs, arguments);
  // By convention, only a class has a capital.
  result->thing.constructed =
      callee->thing.label && isupper((unsigned char)callee->thing.label[0]) && !may_be_given_a_model(m, arguments);
  if (callee->may_be_model || callee->kind == VALUE_INSTANCE) escape(m, callee, result);
  note_batch(m, callee, result, arguments);
  note_parameters(m, result, arguments);
  note_rate(m, result, arguments);
  return result;
}

// The unseen library whose function this is; or NULL.
static Value *library_of(const Value *callee) {
  Value *owner = callee->thing.holders ? (Value *)callee->thing.holders->oldest : NULL;
  return owner && owner->kind == VALUE_OPAQUE && owner->open ? owner : NULL;
}

Value *opaque_call(Machine *m, Value *callee, const Arguments *arguments) {
  bool was_watched = m->is_watched;
  m->is_watched = is_bystander(m, callee, NULL);
  bool is_harmless = callee->harmless && !callee->thing.tracked;
  Value *owner = m->unseen_owner, *library = m->unseen_owner = is_harmless ? NULL : library_of(callee);
  Name outer_callee = m->unseen_callee;
  m->unseen_callee = callee->thing.label;
  Value *result = is_harmless ? harmless_result(m, callee, arguments) : call_unseen(m, callee, arguments);
  m->unseen_callee = outer_callee;
  m->unseen_owner = owner;
  if (library && library->keeps_callbacks) escape(m, library, NULL);
  m->is_watched = was_watched;
  return result;
}

static Value *call_unseen_method(Machine *m, Value *receiver, const Arguments *arguments, bool discarded) {
  if (receiver->kind == VALUE_OPAQUE && !value_is_object(receiver)) {
    if (!discarded) record_use(m, receiver);
    // An item of an unseen loop counts as data, though it may be a callback.
    if (!receiver->harmless && !tensor_is_live(receiver) && discarded) escape_arguments(m, arguments, NULL);
    return harmless_result(m, receiver, arguments);
  }
  Inputs inputs = inputs_of(m, arguments);
  bool computes = inputs.depends & (DEPENDS_DATA | DEPENDS_OUTPUT) ||
                  (receiver->thing.tracked && arguments->positional.count && !machine_can(m, m->recording));
  if (!discarded && computes) return opaque_forward(m, receiver, arguments, HOW_METHOD);
  inputs_add(m, &inputs, receiver);
  Value *result = unseen_from(m, inputs, arguments);
  escape(m, receiver, result);
  note_parameters(m, result, arguments);
  note_rate(m, result, arguments);
  return result;
}

static bool takes_gradients_and_more(const Arguments *arguments) {
  return arguments->positional.count > 1 && arguments->positional.items[0]->is_gradient;
}

// Some names mean one thing only with a seed, with gradients, on a loss scaler, or on what a harmless library has made.
static Value *guess_at(Machine *m, const Value *receiver, Name name, const Arguments *arguments) {
  Value *guess = class_member(m, m->opaque_class, name, NULL);
  if (guess) return guess;
  const char *ending = argument(arguments, ~0U, "seed")              ? "with_a_seed"
                       : takes_gradients_and_more(arguments)         ? "with_gradients"
                       : thing_named(&receiver->thing, NAMES_SCALER) ? "of_a_scaler"
                       : receiver->harmless                          ? "of_a_library"
                                                                     : NULL;
  return ending ? class_member(m, m->opaque_class, name_of(arena_format(m->arena, "%s_%s", name, ending)), NULL) : NULL;
}

// Taken for batches, they would make data of all that is looked up in the settings later.
static bool lists_settings(const Value *mapping, Name method) {
  return (strcmp(method, "items") == 0 || strcmp(method, "keys") == 0) && mapping->kind == VALUE_OPAQUE &&
         mapping->thing.preset && mapping->thing.depends == DEPENDS_CONFIG;
}

Value *opaque_method_call(Machine *m, Value *receiver, Name name, const Arguments *arguments, bool discarded) {
  bool is_known = receiver->kind != VALUE_OPAQUE && !receiver->open;
  if (is_known) return opaque_call(m, opaque_member(m, receiver, name, name), arguments);
  if (receiver->thing.preset && name == name_of("update")) note_bulk_write(m, receiver);
  bool is_library = receiver->kind == VALUE_OPAQUE && receiver->open;
  Value *guess = m->opaque_class ? guess_at(m, receiver, name, arguments) : NULL;
  if (guess && guess->kind == VALUE_FUNCTION && !is_library) {
    Arguments all = arguments_after(m, receiver, arguments);
    return call(m, guess, &all);
  }
  bool is_a_namesake = guess && guess->kind == VALUE_CLASS;
  if ((is_library || is_a_namesake) && value_is_object(receiver))
    return opaque_call(m, opaque_member(m, receiver, name, name), arguments);
  if ((conventions_of(name) & (NAMES_TRAINING | NAMES_VALIDATION)) == NAMES_TRAINING &&
      !is_bystander(m, receiver, name)) {
    Events draws = trace_origins(m->trace, inputs_of(m, arguments).origins, EVENT_DRAW, false);
    for (unsigned i = 0; i < draws.count; i++) m->trace->events.items[draws.items[i]->index]->goes_to_training = true;
  }
  bool was_watched = m->is_watched;
  m->is_watched = is_bystander(m, receiver, name);
  Value *owner = m->unseen_owner;
  m->unseen_owner = receiver;
  Value *result = call_unseen_method(m, receiver, arguments, discarded);
  result->lists_settings |= lists_settings(receiver, name);
  m->unseen_owner = owner;
  m->is_watched = was_watched;
  return result;
}
