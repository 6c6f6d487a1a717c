// The intrinsics with which a framework's model records events and keeps the ledger.
#include "interp/training/training.h"
#include "trace/mode.h"

#include <string.h>

enum { NO_POSITION = 99 };

static const char *text_of(const Value *value) { return value->kind == VALUE_STRING ? value->text : NULL; }

static const Thing *thing_of(const Value *value) { return value->kind > VALUE_NONE ? &value->thing : NULL; }

typedef enum { PART_SUBJECT, PART_OTHER, PART_AMOUNT, PART_HOW, PART_COUNT } EventPart;

static unsigned result_depends(EventKind kind) {
  if (kind == EVENT_DRAW) return DEPENDS_DATA | DEPENDS_BATCH | DEPENDS_LOOP;
  if (kind == EVENT_SHARD) return DEPENDS_RANK_SLICE;
  return kind == EVENT_PARAMETERS ? DEPENDS_PARAMETERS : 0;
}

static bool is_sharded(Machine *m, const Thing *loader) {
  EACH_EVENT(shard, m->trace, EVENT_SHARD) {
    if (machine_can(m, shard->guard) && thing_within(shard->subject, loader, true)) return true;
  }
  return false;
}

// One event for each combination of the parts' alternatives.
static void record_each(Machine *m, Event event, Value **parts, unsigned from, Origin **results) {
  if (from == PART_COUNT) {
    event.subject = thing_of(parts[PART_SUBJECT]);
    event.other = thing_of(parts[PART_OTHER]);
    event.amount = thing_of(parts[PART_AMOUNT]);
    event.word = text_of(parts[PART_HOW]);
    event.how = how_named(event.word);
    if (event.kind == EVENT_COLLECTIVE && event.how == HOW_UNSEEN) event.kind = EVENT_UNSEEN_CALL;
    if (parts[PART_SUBJECT]->kind == VALUE_ABSENT) return;
    if (event.kind == EVENT_LAUNCH && parts[PART_SUBJECT]->kind > VALUE_STRING) parts[PART_SUBJECT]->launched = true;
    *results = origin_join(m, *results, record_result(m, record(m, event), 0)->origins);
    return;
  }
  Value *whole = parts[from];
  Split split = split_begin(m, whole);
  while (split_next(&split)) {
    parts[from] = split.value;
    record_each(m, event, parts, from + 1, results);
  }
  split_end(&split);
  parts[from] = whole;
}

// Where the rank picks one of many groups, each rank has its own, and one stands for them all.
static Value *own_group_among(Machine *m, Value *given) {
  given = choice_narrow(m, given);
  if (given->kind != VALUE_CHOICE) return given;
  GuardedValues merged = {0};
  Guarded own = {GUARD_NEVER, NULL};
  for (unsigned i = 0; i < given->items.count; i++) {
    Guarded item = given->items.items[i];
    if (!(guard_depends(m->guards, guard_simplify(m->guards, item.guard, m->path)) & DEPENDS_RANK)) {
      PUSH(m->arena, merged, item);
      continue;
    }
    own.guard = guard_or(m->guards, own.guard, item.guard);
    if (item.value->kind == VALUE_INSTANCE) own.value = item.value;
  }
  if (!own.value) return given;
  PUSH(m->arena, merged, own);
  return choice_of(m, merged);
}

// A model may hand over the group of all ranks, or a mesh, where a group is meant.
static Value *group_meant_by(Machine *m, Value *given) {
  Split split = split_begin(m, own_group_among(m, given));
  while (split_next(&split)) {
    Value *meant =
        split.value->kind == VALUE_INSTANCE ? attribute_of_class(m, split.value, name_of("_as_group")) : NULL;
    split_give(&split, meant ? meant : split.value);
  }
  return split_end(&split);
}

// A loop that training and validation share cannot take its branch for training while autograd is off.
static bool lacks_a_graph(Machine *m, Origin *origins) {
  if (machine_can(m, m->recording)) return false;
  Events forwards = trace_origins(m->trace, origins, EVENT_FORWARD, false);
  for (unsigned i = 0; i < forwards.count; i++)
    if (machine_can(m, forwards.items[i]->when)) return false;
  return forwards.count > 0;
}

Value *native_event(Machine *m, const Arguments *arguments, int variant) {
  Value *parts[PART_COUNT] = {
      native_argument(m, arguments, 0, "subject"), native_argument(m, arguments, NO_POSITION, "other"),
      native_argument(m, arguments, NO_POSITION, "amount"), native_argument(m, arguments, NO_POSITION, "how")};
  if (variant == EVENT_COLLECTIVE) parts[PART_SUBJECT] = group_meant_by(m, parts[PART_SUBJECT]);
  Value *value = native_argument(m, arguments, 1, "value");
  Value *when = argument(arguments, NO_POSITION, "when");
  Inputs inputs = {0};
  inputs_add(m, &inputs, value);
  Event event = {.kind = (EventKind)variant,
                 .origins = inputs.origins,
                 .depends = inputs.depends,
                 .computed_at = value->computed_at,
                 .when = when ? truth_of(m, when) : GUARD_ALWAYS};
  if (event.kind == EVENT_BACKWARD && lacks_a_graph(m, inputs.origins)) return m->none;
  if (event.kind == EVENT_BACKWARD || (event.kind == EVENT_STEP && inputs.depends & DEPENDS_GRADIENT)) {
    if (value->kind == VALUE_CHOICE) value = tensor_fuse(m, value->items);
    event.ledger = tensor_ledger(m, value);
  }
  // The parts of a network that is being built go with the whole.
  const Value *subject = parts[PART_SUBJECT];
  if (event.kind == EVENT_INITIALIZE && subject->kind == VALUE_INSTANCE &&
      m->construction_depth > !class_is_model(subject->class_))
    return m->none;
  Value *result = value_opaque(m, result_depends(event.kind));
  if (event.kind == EVENT_DRAW && is_sharded(m, &subject->thing)) result->thing.depends |= DEPENDS_SHARD;
  result->form = FORM_SAMPLES;
  result->harmless = true;
  result->is_one_shot = event.kind == EVENT_PARAMETERS && subject->kind == VALUE_INSTANCE;
  result->pass = m->pass;
  record_each(m, event, parts, 0, &result->origins);
  if (event.kind == EVENT_BACKWARD && result->origins) value->backward = result->origins->event;
  if (event.kind == EVENT_BUFFER && parts[PART_OTHER]->kind == VALUE_OPAQUE && result->origins)
    parts[PART_OTHER]->buffer = result->origins->event;
  return result;
}

FOR_EACH_ALTERNATIVE(forward) {
  Value *function = native_argument(m, arguments, 1, NULL);
  Arguments rest = *arguments;
  unsigned skipped = rest.positional.count < 2 ? rest.positional.count : 2;
  rest.positional = (Values){rest.positional.items + skipped, rest.positional.count - skipped, 0};
  if (first->kind <= VALUE_NONE) return m->absent;
  return record_forward(m, first, function == m->none ? NULL : function, &rest, HOW_PLAIN);
}

NATIVE(output) {
  Inputs inputs = inputs_of(m, arguments);
  // A loss function only passes on a gradient that its inputs have.
  if (variant == FORM_REDUCED && inputs.depends & DEPENDS_DATA && !(inputs.depends & DEPENDS_OUTPUT)) {
    Value *value = value_derive(m, inputs);
    value->form = FORM_SAMPLES;
    return value;
  }
  return tensor_output(m, inputs, variant == FORM_OPAQUE ? FORM_OPAQUE : FORM_SAMPLES);
}

// An unseen value turns out to be a loss, so what has scaled it was done to a loss.
static Value *loss_from(Machine *m, Value *value) {
  const Thing *thing = &value->thing;
  if (thing->operation != '/' && thing->operation != '*')
    return tensor_output(m, (Inputs){.depends = thing->depends, .origins = value->origins}, FORM_OPAQUE);
  Value *before = loss_from(m, (Value *)thing->operands[0]);
  Place place = m->place;
  m->place = thing->made_at;
  Value *loss =
      tensor_arithmetic(m, thing->operation == '/' ? OP_DIVIDE : OP_MULTIPLY, before, (Value *)thing->operands[1]);
  m->place = place;
  return loss;
}

FOR_EACH_ALTERNATIVE(as_loss) {
  if (first->kind != VALUE_OPAQUE) return first;
  bool is_untraced = !(first->thing.depends & (DEPENDS_WORLD | DEPENDS_OUTPUT)) && !tensor_ledger(m, first);
  return !value_is_tensor(first) || is_untraced ? loss_from(m, first) : first;
}

FOR_EACH_ALTERNATIVE(unknown_reduction) {
  Value *value = value_derive_from(m, first, NULL);
  value->form = FORM_OPAQUE;
  if (value->thing.depends & DEPENDS_GRADIENT) value->thing.depends |= DEPENDS_NORM;
  return value;
}

FOR_EACH_ALTERNATIVE(reduction) {
  Value *axis = native_argument(m, arguments, 1, "axis");
  if (first->kind == VALUE_LIST || first->kind == VALUE_GENERATOR) first = tensor_gather(m, first);
  return tensor_reduce(m, first, (EntryKind)variant, axis,
                       text_of(native_argument(m, arguments, NO_POSITION, "remark")));
}

FOR_EACH_ALTERNATIVE(enter) {
  Split split = split_begin(m, native_argument(m, arguments, 1, NULL));
  while (split_next(&split)) {
    Entry entry = {.kind = (EntryKind)variant,
                   .amount = &split.value->thing,
                   .implicit = argument(arguments, NO_POSITION, "implicit") == m->yes};
    split_give(&split, tensor_enter(m, first, entry));
  }
  return split_end(&split);
}

FOR_EACH_ALTERNATIVE(mark) {
  Value *result = native_argument(m, arguments, 1, NULL);
  if (first->kind != VALUE_OPAQUE && first->kind != VALUE_LIST && first->kind != VALUE_INSTANCE) return first;
  Inputs inputs = {0};
  inputs_add(m, &inputs, result);
  first->origins = origin_join(m, first->origins, inputs.origins);
  first->thing.depends |= inputs.depends & (DEPENDS_RANK_SLICE | DEPENDS_UNEVEN | DEPENDS_DEALT);
  return first;
}

FOR_EACH_ALTERNATIVE(detach) { return tensor_detach(m, first); }

FOR_EACH_ALTERNATIVE(gather) { return tensor_gather(m, first); }

FOR_EACH_ALTERNATIVE(replace) {
  // Autograd does not see what is done in place while it is off.
  if (tensor_is_live(first) && !machine_can(m, m->recording)) return first;
  Value *replacement = native_argument(m, arguments, 1, NULL);
  for (unsigned i = 0; first->kind == VALUE_LIST && i < first->items.count; i++)
    first->items.items[i].value = replacement;
  tensor_overwrite(m, first, replacement);
  return first;
}

FOR_EACH_ALTERNATIVE(descend) {
  return value_bool(m, record_descent(m, first, native_argument(m, arguments, 1, NULL)));
}

FOR_EACH_ALTERNATIVE(depends_on) {
  Inputs inputs = {0};
  inputs_add(m, &inputs, first);
  return value_bool(m, (inputs.depends & (unsigned)variant) != 0);
}

FOR_EACH_ALTERNATIVE(has_batch_norm) {
  EACH_EVENT(layer, m->trace, EVENT_NORMALIZE) {
    if (layer->how != HOW_CONVERTED && machine_must(m, layer->guard) &&
        thing_within(layer->subject, &first->thing, true))
      return m->yes;
  }
  return value_bool(m, false);
}

FOR_EACH_ALTERNATIVE(is_counter) { return value_bool(m, first->thing.depends == DEPENDS_LOOP); }

FOR_EACH_ALTERNATIVE(is_count) { return value_bool(m, first->thing.is_total); }

FOR_EACH_ALTERNATIVE(is_tensor) { return value_bool(m, value_is_tensor(first)); }

FOR_EACH_ALTERNATIVE(is_buffer) { return value_bool(m, first->buffer != NULL); }

FOR_EACH_ALTERNATIVE(may_be_model) {
  return value_bool(m, !value_is_tensor(first) && (first->may_be_model || first->thing.tracked));
}

FOR_EACH_ALTERNATIVE(is_held_gradient) { return value_bool(m, first->is_gradient && !first->unwritten); }

FOR_EACH_ALTERNATIVE(of_tokens) {
  first->thing.of_tokens = first->kind == VALUE_OPAQUE;
  return first;
}

FOR_EACH_ALTERNATIVE(use_up) {
  // One that each pass makes anew may seem to last, where a long path has lost which of them is at hand.
  bool lasts = !first->pass || (first->pass != m->pass && pass_within(m->pass, first->pass));
  if (lasts && first->kind == VALUE_GENERATOR) return value_bool(m, machine_must(m, first->generator->started));
  Value **used = memo_slot(m, OP_IN, first, first), *before = *used ? *used : m->no;
  if (!lasts || !(first->is_one_shot || *used)) return m->no;
  *used = value_bool(m, guard_or(m->guards, before->truth, m->path));
  return value_bool(m, guard_simplify(m->guards, before->truth, m->path));
}

FOR_EACH_ALTERNATIVE(has_run) {
  EACH_EVENT(forward, m->trace, EVENT_FORWARD) {
    if (thing_within(forward->subject, &first->thing, true)) return m->yes;
  }
  return m->no;
}

FOR_EACH_ALTERNATIVE(comes_after_forward) {
  if (arguments->positional.count > 1 && !(native_argument(m, arguments, 1, NULL)->thing.depends & DEPENDS_LOOP))
    return m->no;
  for (unsigned i = m->trace->events.count; m->pass && i-- && pass_within(m->trace->events.items[i]->pass, m->pass);) {
    const Event *event = m->trace->events.items[i];
    if (event->kind == EVENT_BACKWARD) break;
    if (event->kind == EVENT_REDUCE && event->subject == &first->thing) return m->yes;
  }
  return m->no;
}

FOR_EACH_ALTERNATIVE(as_mask) {
  Value *mask = tensor_detach(m, first);
  mask->is_mask = true;
  return mask;
}

FOR_EACH_ALTERNATIVE(is_activation) {
  if (first->is_input && !(first->thing.depends & DEPENDS_PARAMETERS)) return m->yes;
  return value_bool(m, first->thing.depends & DEPENDS_DATA &&
                           trace_origins(m->trace, first->origins, EVENT_FORWARD, false).count);
}

FOR_EACH_ALTERNATIVE(comes_from_a_key) {
  Inputs inputs = {0};
  inputs_add(m, &inputs, first);
  return value_bool(m, trace_origins(m->trace, inputs.origins, EVENT_SAMPLE, false).count > 0);
}

FOR_EACH_ALTERNATIVE(is_leaf) {
  enum { NUMBERS = DEPENDS_CONFIG | DEPENDS_WORLD | DEPENDS_LOOP };
  return value_bool(m, (first->thing.depends & ~(unsigned)NUMBERS) == DEPENDS_LEAF);
}

FOR_EACH_ALTERNATIVE(is_tracked) { return value_bool(m, first->thing.tracked); }

FOR_EACH_ALTERNATIVE(is_per_sample) {
  return value_bool(m, first->form == FORM_SAMPLES && first->thing.depends & DEPENDS_DATA);
}

// With a loss, gradients that carry its ledger; with parameters, a handle on the gradients that they hold.
FOR_EACH_ALTERNATIVE(gradients) {
  Value *value = value_opaque(m, DEPENDS_GRADIENT);
  value->origins = first->origins;
  value->is_gradient = variant;
  if (!variant) value->ledger = tensor_ledger(m, first);
  return value;
}

NATIVE(number_with_role) {
  static const unsigned depends[] = {[ROLE_WORLD] = DEPENDS_WORLD,
                                     [ROLE_RANK] = DEPENDS_RANK,
                                     [ROLE_BATCH] = DEPENDS_DATA,
                                     [ROLE_LAST_AXIS] = DEPENDS_DATA,
                                     [ROLE_STEPS] = DEPENDS_CONFIG};
  Value *number = value_opaque(m, depends[variant]);
  number->thing.role = (Role)variant;
  number->thing.operands[0] = thing_of(native_argument(m, arguments, 0, NULL));
  const char *extent = text_of(native_argument(m, arguments, NO_POSITION, "within"));
  if (extent) number->thing.extent = strcmp(extent, "job") == 0 ? EXTENT_JOB : EXTENT_MACHINE;
  number->harmless = true;
  return number;
}

// A loader that each branch of a test prepares has one length after it.
static Value *same_share(Machine *m, Value *steps) {
  const Thing *share = steps->thing.operands[0];
  if (!share || !share->product || product_world(share->product) >= 0) return steps;
  for (unsigned i = 0; i < m->shared_lengths.count; i++) {
    Value *earlier = m->shared_lengths.items[i];
    Product ratio = product_of(earlier->thing.operands[0]);
    if (product_multiply(&ratio, share->product, -WHOLE) && !ratio.count &&
        earlier->thing.depends == steps->thing.depends)
      return earlier;
  }
  PUSH(m->arena, m->shared_lengths, steps);
  return steps;
}

NATIVE(step_count) {
  Value *steps = number_with_role(m, arguments, ROLE_STEPS);
  steps->thing.depends |= inputs_of(m, arguments).depends & (DEPENDS_UNEVEN | DEPENDS_DEALT);
  return same_share(m, steps);
}

FOR_EACH_ALTERNATIVE(first_axis) { return tensor_first_axis(m, first); }

FOR_EACH_ALTERNATIVE(as_array) {
  first->is_array = value_is_tensor(first);
  return first;
}

NATIVE(steps_within) {
  unsigned steps = m->trace->of_kind[EVENT_STEP].count, clears = m->trace->of_kind[EVENT_CLEAR].count;
  bool was_in_a_step = m->is_in_a_step, is_by_hand = argument(arguments, 1, "by_hand") == m->yes;
  m->is_in_a_step |= !is_by_hand;
  call_with(m, native_argument(m, arguments, 0, NULL), NULL, NULL);
  m->is_in_a_step = was_in_a_step;
  return value_bool(m, m->trace->of_kind[EVENT_STEP].count != steps ||
                           (is_by_hand && m->trace->of_kind[EVENT_CLEAR].count != clears));
}

FOR_EACH_ALTERNATIVE(of_same_class) {
  const Value *source = native_argument(m, arguments, 1, NULL);
  if (first->kind == VALUE_OPAQUE && source->kind == VALUE_OPAQUE && !first->facts) first->facts = source->facts;
  return first;
}

NATIVE(recording) { return value_bool(m, guard_simplify(m->guards, m->recording, m->path)); }

NATIVE(set_recording) {
  Guard on = truth_of(m, native_argument(m, arguments, 0, NULL));
  m->recording = guard_select(m->guards, m->path, on, m->recording);
  return m->none;
}

NATIVE(has_modes) { return value_bool(m, m->trace->of_kind[EVENT_MODE].count > 0); }

NATIVE(is_amending) { return value_bool(m, m->is_amending); }

NATIVE(count_shuffles) { return value_number(m, m->trace->of_kind[EVENT_PERMUTE].count); }

NATIVE(is_called_by_user) {
  const Frame *caller = m->frame->caller;
  return value_bool(m, caller && !caller->scope->module->source->is_model);
}

NATIVE(in_loop) { return value_bool(m, m->pass != NULL); }

NATIVE(in_construction) { return value_bool(m, m->construction_depth > 0); }

NATIVE(in_forward) { return value_bool(m, m->forward != NULL); }

FOR_EACH_ALTERNATIVE(is_training) {
  Mode mode = mode_before(m->trace, &first->thing, m->trace->events.count, m->run, m->path);
  Guard unset = first->kind == VALUE_INSTANCE ? GUARD_ALWAYS : open_question(m, first, "training");
  Guard training = guard_or(m->guards, mode.training, guard_and(m->guards, mode.unset, unset));
  if (mode.unknown != GUARD_NEVER)
    training = guard_or(m->guards, training, guard_and(m->guards, mode.unknown, guard_atom(m->guards, DEPENDS_UNSEEN)));
  return value_bool(m, guard_simplify(m->guards, training, m->path));
}

// The layers that a value was computed by.
NATIVE(layers_of) {
  Inputs inputs = inputs_of(m, arguments);
  Events forwards = trace_origins(m->trace, inputs.origins, EVENT_FORWARD, false);
  Value *layers = list_new(m);
  for (unsigned i = 0; i < forwards.count; i++) {
    Value *layer = (Value *)forwards.items[i]->subject;
    layer->may_be_model = true;
    value_hold(m, layers, layer, true);
    PUSH(m->arena, layers->items, ((Guarded){GUARD_ALWAYS, layer}));
  }
  if (!forwards.count || inputs.depends & DEPENDS_UNSEEN) list_append(m, layers, unseen_result(m, &(Arguments){0}));
  layers->open = true;
  return layers;
}

NATIVE(show_values) {
  for (unsigned i = 0; i < arguments->positional.count; i++) record_shown(m, arguments->positional.items[i]);
  return m->none;
}

// 100 * major + minor, or None where the settings do not say.
NATIVE(version) {
  const char *framework = text_of(native_argument(m, arguments, 0, NULL));
  const Settings *settings = m->options->settings;
  for (unsigned i = 0; framework && settings && i < settings->versions.count; i++) {
    const FrameworkVersion *known = &settings->versions.items[i];
    if (strcmp(known->framework, framework) == 0) return value_number(m, known->major * 100.0 + known->minor);
  }
  return m->none;
}

NATIVE(oldest_version) {
  const char *framework = text_of(native_argument(m, arguments, 0, NULL));
  const Settings *settings = m->options->settings;
  Value *pinned = version(m, arguments, variant);
  double oldest = 0;
  for (unsigned i = 0; framework && settings && pinned == m->none && i < settings->lower_bounds.count; i++) {
    const FrameworkVersion *bound = &settings->lower_bounds.items[i];
    double number = bound->major * 100.0 + bound->minor;
    if (strcmp(bound->framework, framework) == 0 && number > oldest) oldest = number;
  }
  return oldest > 0 ? value_number(m, oldest) : pinned;
}

const Native training_natives[] = {
    {"oldest_version", oldest_version, 0},
    {"forward", forward, 0},
    {"samples", output, FORM_SAMPLES},
    {"opaque_output", output, FORM_OPAQUE},
    {"sample_losses", output, FORM_REDUCED},
    {"as_loss", as_loss, 0},
    {"unknown_reduction", unknown_reduction, 0},
    {"mean", reduction, ENTRY_MEAN},
    {"total", reduction, ENTRY_SUM},
    {"last_axis_mean", enter, ENTRY_AXIS_MEAN},
    {"multiply", enter, ENTRY_MULTIPLY},
    {"divide", enter, ENTRY_DIVIDE},
    {"per_global_batch", enter, ENTRY_GLOBAL_BATCH},
    {"per_accumulation", enter, ENTRY_ACCUMULATE},
    {"mark", mark, 0},
    {"detach", detach, 0},
    {"gather", gather, 0},
    {"replace", replace, 0},
    {"descend", descend, 0},
    {"has_parameters", depends_on, DEPENDS_PARAMETERS},
    {"has_gradients", depends_on, DEPENDS_GRADIENT},
    {"has_world_size", depends_on, DEPENDS_WORLD},
    {"has_rank", depends_on, DEPENDS_RANK | DEPENDS_RANK_SLICE},
    {"is_rank_slice", depends_on, DEPENDS_RANK_SLICE},
    {"has_entropy", depends_on, DEPENDS_ENTROPY},
    {"is_stored", depends_on, DEPENDS_STORED},
    {"has_unseen", depends_on, DEPENDS_UNSEEN},
    {"comes_from_a_key", comes_from_a_key, 0},
    {"is_leaf", is_leaf, 0},
    {"has_clock", depends_on, DEPENDS_CLOCK},
    {"is_uneven", depends_on, DEPENDS_UNEVEN},
    {"is_resumed", depends_on, DEPENDS_RESUMED},
    {"is_buffer", is_buffer, 0},
    {"is_activation", is_activation, 0},
    {"as_mask", as_mask, 0},
    {"has_run", has_run, 0},
    {"use_up", use_up, 0},
    {"in_loop", in_loop, 0},
    {"is_called_by_user", is_called_by_user, 0},
    {"count_shuffles", count_shuffles, 0},
    {"comes_after_forward", comes_after_forward, 0},
    {"is_amending", is_amending, 0},
    {"has_modes", has_modes, 0},
    {"of_tokens", of_tokens, 0},
    {"may_be_model", may_be_model, 0},
    {"is_held_gradient", is_held_gradient, 0},
    {"as_array", as_array, 0},
    {"has_batch_norm", has_batch_norm, 0},
    {"is_counter", is_counter, 0},
    {"is_count", is_count, 0},
    {"is_tensor", is_tensor, 0},
    {"is_tracked", is_tracked, 0},
    {"is_per_sample", is_per_sample, 0},
    {"gradients_of", gradients, false},
    {"gradients_held_by", gradients, true},
    {"new_world_size", number_with_role, ROLE_WORLD},
    {"new_rank", number_with_role, ROLE_RANK},
    {"last_axis", number_with_role, ROLE_LAST_AXIS},
    {"step_count", step_count, 0},
    {"first_axis", first_axis, 0},
    {"steps_within", steps_within, 0},
    {"of_same_class", of_same_class, 0},
    {"recording", recording, 0},
    {"set_recording", set_recording, 0},
    {"in_forward", in_forward, 0},
    {"in_construction", in_construction, 0},
    {"is_training", is_training, 0},
    {"layers_of", layers_of, 0},
    {"show", show_values, 0},
    {"version", version, 0},
    {NULL, NULL, 0},
};
