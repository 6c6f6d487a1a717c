// The intrinsics for storage and arithmetic in C, which the front end and the models in frameworks/_c call.
#include "interp/memory/memory.h"

enum { OWN = DEPENDS_RANK | DEPENDS_DATA | DEPENDS_SHARD, MOST_COUNTS = 256 };

static Value *given(Machine *m, const Arguments *arguments, unsigned position) {
  return native_argument(m, arguments, position, NULL);
}

static Name text_of(const Value *value) { return value->kind == VALUE_STRING ? value->text : NULL; }

// The rule on learning rates looks for a scaled one that is stored and then not used.
static void note_product(Machine *m, const Value *value) {
  Place made = value->thing.made_at;
  if (value->thing.product && product_world(value->thing.product) > 0 && made.source == m->place.source &&
      made.span.start >= m->place.span.start && made.span.end <= m->place.span.end)
    record(m, (Event){.kind = EVENT_PRODUCT, .amount = &value->thing});
}

typedef enum { CELL_PLAIN, CELL_ZEROED, CELL_PARAMETER } CellKind;

NATIVE(cell) {
  Name label = text_of(given(m, arguments, 0));
  Value *storage = region_new(m, label);
  Region *region = storage->pointer->region;
  region->zeroed = variant == CELL_ZEROED;
  region->is_parameter = variant == CELL_PARAMETER;
  if (arguments->positional.count < 2) return storage;
  Value *value = given(m, arguments, 1);
  if (label) value_label(m, value, label);
  if (label && variant == CELL_PLAIN) note_product(m, value);
  region->content = (Slot){.value = value, .defined = m->path};
  return storage;
}

NATIVE(field) { return memory_field(m, given(m, arguments, 0), text_of(given(m, arguments, 1))); }

NATIVE(element) {
  return memory_element(m, given(m, arguments, 0), given(m, arguments, 1), given(m, arguments, 2) == m->yes, variant);
}

NATIVE(read_place) { return memory_read(m, given(m, arguments, 0), (ReadKind)variant); }

NATIVE(write_place) {
  Value *value = given(m, arguments, 1);
  note_product(m, value);
  memory_write(m, given(m, arguments, 0), value);
  return value;
}

NATIVE(copy) {
  Value *to = given(m, arguments, 0), *from = given(m, arguments, 1);
  if (to != from) memory_transfer(m, to, from, NULL, NULL);
  return to;
}

NATIVE(last) { return arguments->positional.count ? given(m, arguments, arguments->positional.count - 1) : m->none; }

enum { IN_PLACE = 1 << 8 };

NATIVE(calculate) {
  return flow_arithmetic(m, (Operator)(variant & ~IN_PLACE), given(m, arguments, 0), given(m, arguments, 1),
                         variant & IN_PLACE);
}

FOR_EACH_ALTERNATIVE(negate) {
  if (first->kind == VALUE_NUMBER && !first->thing.product) return negated_constant(m, first);
  // A sign changes no scale, but a test of a negated symbol must be a new one.
  return first->thing.role == ROLE_RANK ? value_derive_from(m, first, NULL) : first;
}

// Any function of numbers that is no scaling.
NATIVE(combine) {
  Value *result = value_derive(m, inputs_of(m, arguments));
  if (!(result->thing.depends & DEPENDS_MEMORY)) return result;
  result = data_from(m, result, NULL);
  for (unsigned i = 0; i < arguments->positional.count; i++) norm_bound(m, result, given(m, arguments, i));
  return result;
}

FOR_EACH_ALTERNATIVE(root) {
  Value *result = data_from(m, first, NULL);
  norm_take_root(m, result, first);
  return result;
}

NATIVE(order) {
  return value_bool(m, parting_compare(m, (Operator)variant, given(m, arguments, 0), given(m, arguments, 1)));
}

FOR_EACH_ALTERNATIVE(verdict) {
  Value *result = memory_symbol(m, first->thing.depends | DEPENDS_FINITE, first->origins);
  result->is_verdict = parting_is_own(m, first);
  return result;
}

NATIVE(passes) {
  Memory *memory = memory_of(m);
  Value *start = given(m, arguments, 0), *stop = given(m, arguments, 1), *step = argument(arguments, 2, NULL);
  Value *count = memory_symbol(m, inputs_of(m, arguments).depends | parting_of_passes(m, start, stop, step), NULL);
  if (step && step->thing.role == ROLE_WORLD) weight_note_split(m, stop);
  bool is_new = start->kind == VALUE_NUMBER && !step && memory->counts.count < MOST_COUNTS;
  for (unsigned i = 0; i < memory->counts.count; i++) is_new &= memory->counts.items[i] != stop;
  if (is_new) PUSH(m->arena, memory->counts, stop);
  Value *range = value_wrapping(m, VALUE_RANGE, count);
  range->origins = value_derive_from(m, start, NULL)->origins;
  range->thing.depends = start->thing.depends & DEPENDS_RANK;
  return range;
}

FOR_EACH_ALTERNATIVE(counter) {
  Origin *clue = clue_new(m, CLUE_COUNTER, NULL, first->kind == VALUE_RANGE ? first->inner : NULL);
  return memory_symbol(m, DEPENDS_LOOP | first->thing.depends, origin_join(m, clue, first->origins));
}

FOR_EACH_ALTERNATIVE(each) {
  return memory_is_pointer(first) ? value_wrapping(m, VALUE_RANGE, memory_symbol(m, DEPENDS_UNSEEN, NULL)) : first;
}

FOR_EACH_ALTERNATIVE(item) {
  if (memory_is_pointer(first))
    return memory_element(m, first, memory_symbol(m, DEPENDS_LOOP, clue_new(m, CLUE_COUNTER, NULL, NULL)),
                          given(m, arguments, 2) == m->yes, false);
  Value *storage = region_new(m, NULL);
  storage->pointer->region->content = (Slot){.value = given(m, arguments, 1), .defined = m->path};
  return storage;
}

// A member of a value whose type we do not know, such as `batch.data`.
FOR_EACH_ALTERNATIVE(member) {
  return value_is_tensor(first) ? first : opaque_member(m, first, text_of(given(m, arguments, 1)), NULL);
}

static Value *append_to_place(Machine *m, Value *place, void *context) {
  Region *region = place->pointer->region;
  Value *index = m->pass ? memory_symbol(m, DEPENDS_LOOP, NULL) : value_number(m, region->items);
  if (!m->pass && !region->items) region->items = 1;
  return memory_element(m, place, index, value_is_data(context), false);
}

// The storage for a new element like the second argument.
NATIVE(appended) { return for_each_place(m, given(m, arguments, 0), append_to_place, given(m, arguments, 1)); }

static Value *attach_to_place(Machine *m, Value *place, void *model) {
  (void)m;
  place->pointer->region->model = model;
  return NULL;
}

NATIVE(attach) { return for_each_place(m, given(m, arguments, 0), attach_to_place, given(m, arguments, 1)); }

FOR_EACH_ALTERNATIVE(attached) { return memory_model(m, first); }

FOR_EACH_ALTERNATIVE(is_pointer) { return value_bool(m, memory_is_pointer(first)); }

FOR_EACH_ALTERNATIVE(is_element) { return value_bool(m, first->pointer && first->pointer->index); }

FOR_EACH_ALTERNATIVE(is_data) { return value_bool(m, value_is_data(first)); }

static Value *agreed_number(Machine *m, Value *number, Region *to, void *context) {
  Origin *clue = clue_new(m, *(const ClueKind *)context, NULL, NULL);
  if (to->is_array) return data_from(m, memory_symbol(m, 0, clue), NULL);
  Inputs inputs = {0};
  inputs_add(m, &inputs, number);
  // What all ranks hold already stays as it is.
  bool is_common = number->kind == VALUE_OPAQUE && !(inputs.depends & (OWN | DEPENDS_UNSEEN)) && !inputs.origins;
  if (is_common && *(const ClueKind *)context == CLUE_AGREED) return number;
  return memory_symbol(m, DEPENDS_CONFIG | (inputs.depends & DEPENDS_WORLD), clue);
}

NATIVE(receive) {
  memory_transfer(m, given(m, arguments, 0), NULL, agreed_number, &(ClueKind){(ClueKind)variant});
  return m->none;
}

static Value *own_number(Machine *m, Value *number, Region *to, void *context) {
  (void)context;
  Value *own = agreed_number(m, number, to, &(ClueKind){CLUE_INPUT});
  // A buffer that nothing has indexed yet may still turn out to hold reals.
  own->thing.depends |= DEPENDS_DATA | DEPENDS_SHARD;
  return own;
}

NATIVE(receive_share) {
  memory_transfer(m, given(m, arguments, 0), NULL, own_number, NULL);
  return m->none;
}

static Value *zero(Machine *m, Value *number, Region *to, void *context) {
  (void)number, (void)context;
  to->zeroed = true;
  to->computed_in = m->pass;
  return value_number(m, 0);
}

NATIVE(clear) {
  memory_transfer(m, given(m, arguments, 0), NULL, zero, NULL);
  return given(m, arguments, 0);
}

typedef struct {
  How how;
  bool is_single;
} Reducing;

static Value *reduced_number(Machine *m, Value *number, Region *to, void *context) {
  const Reducing *reducing = context;
  bool sums = reducing->how == HOW_SUM, averages = reducing->how == HOW_MEAN;
  Inputs inputs = {0};
  inputs_add(m, &inputs, number);
  Origin *origins = origin_join(m, inputs.origins, clue_new(m, CLUE_AGREED, NULL, NULL));
  if (!to->is_array && !(inputs.depends & DEPENDS_MEMORY) &&
      (reducing->is_single || to->parts.entries.count || to->many)) {
    // A count becomes W times what it is on an average rank.
    Value *average = memory_symbol(m, DEPENDS_CONFIG | (sums || averages ? 0 : DEPENDS_UNSEEN), origins);
    average->thing.label = "batch";
    return sums ? flow_arithmetic(m, OP_MULTIPLY, average, m->world, false) : average;
  }
  to->is_array |= !reducing->is_single;
  to->is_reduced = true;
  Value *result = data_from(m, memory_symbol(m, DEPENDS_GRADIENT_SIZE, origins), NULL);
  Events calls = m->trace->of_kind[EVENT_COLLECTIVE];
  Event *call = calls.count ? m->trace->events.items[calls.items[calls.count - 1]->index] : NULL;
  norm_reduce(m, result, number, sums ? call : NULL);
  if (!sums && !averages) return result;
  Reduction *reduction = NEW(m->arena, Reduction);
  *reduction = (Reduction){.site = flow_site(m), .input = number, .averages = averages};
  reduction->scatters = call && call->word == name_of("reduce_scatter");
  if (reduction->scatters || (call && call->how == HOW_ALL_REDUCE && !reducing->is_single)) reduction->call = call;
  data_add(m, result, strand_new(m, (Strand){.kind = STRAND_REDUCED, .reduction = reduction}), GUARD_ALWAYS);
  return result;
}

// (how, to, from, count)
FOR_EACH_ALTERNATIVE(reduce) {
  Value *count = given(m, arguments, 3);
  Reducing reducing = {text_of(first) ? how_named(first->text) : HOW_OTHER,
                       count->kind == VALUE_NUMBER && count->thing.constant == 1};
  memory_transfer(m, given(m, arguments, 1), given(m, arguments, 2), reduced_number, &reducing);
  return m->none;
}

static Value *launch_on_place(Machine *m, Value *place, void *handle) {
  // A collective on one layer's gradients may well overlap the work on another's.
  if (place->pointer->region->many || place->pointer->through) return NULL;
  place->launched = true;
  record(m, (Event){.kind = EVENT_LAUNCH, .subject = &place->thing, .other = &((Value *)handle)->thing});
  return NULL;
}

// (handle, buffer)
FOR_EACH_ALTERNATIVE(launch) { return for_each_place(m, given(m, arguments, 1), launch_on_place, first); }

NATIVE(any_launched) { return value_bool(m, m->trace->of_kind[EVENT_LAUNCH].count != 0); }

// With no argument, back on the host.
NATIVE(run_on) {
  Value *stream = given(m, arguments, 0);
  memory_of(m)->has_streams |= arguments->positional.count > 0;
  memory_of(m)->stream = !arguments->positional.count ? NULL : stream->kind == VALUE_INSTANCE ? stream : m->none;
  return m->none;
}

// The setting is the second argument from here on: the rank, or W.
FOR_EACH_ALTERNATIVE(identify) {
  Value *meaning = given(m, arguments, 1);
  bool is_setting = first->kind == VALUE_OPAQUE && !first->thing.operands[0] && !(first->thing.depends & DEPENDS_LOOP);
  if (is_setting && first != meaning) first->current = meaning;
  return first;
}

NATIVE(random_number) { return order_draw(m, given(m, arguments, 0)); }

NATIVE(advance) { return order_advance(m, given(m, arguments, 0)); }

NATIVE(entropy) {
  return memory_symbol(m, DEPENDS_UNSEEN | DEPENDS_LOOP | (unsigned)variant, clue_new(m, CLUE_ENTROPY, NULL, NULL));
}

static Value *shuffle_place(Machine *m, Value *place, void *random) {
  place->pointer->region->is_own_order |= (place->pointer->depends & DEPENDS_RANK) != 0;
  order_shuffle(m, place->pointer->region, random);
  return NULL;
}

NATIVE(shuffle) {
  return for_each_place(m, given(m, arguments, 0), shuffle_place, order_draw(m, given(m, arguments, 1))->origins);
}

NATIVE(flag_test) {
  flag_tested(m, given(m, arguments, 0));
  return m->none;
}

static Value *forward_of_place(Machine *m, Value *place, void *training) {
  flag_forward(m, place->pointer->region, truth_of(m, training));
  return NULL;
}

// (layer, training). A flag that the caller has tested speaks for the layer.
NATIVE(layer_forward) {
  return flag_current(m) && ((const Value *)m->memory->forward->event->subject)->pointer->region->has_mode
             ? m->none
             : for_each_place(m, given(m, arguments, 0), forward_of_place, given(m, arguments, 1));
}

static Value *backward_of_place(Machine *m, Value *place, void *input) {
  Origin *origins = flag_differentiate(m, place->pointer->region, ((Value *)input)->origins);
  record(m, (Event){.kind = EVENT_BACKWARD, .origins = origins});
  return NULL;
}

// (layer, what its gradient is computed from...)
NATIVE(layer_backward) {
  return for_each_place(m, given(m, arguments, 0), backward_of_place, linking_unseen(m, arguments, 1, 0, true));
}

const Native memory_natives[] = {
    {"c_cell", cell, CELL_PLAIN},
    {"c_zeroed", cell, CELL_ZEROED},
    {"c_parameter", cell, CELL_PARAMETER},
    {"c_field", field, 0},
    {"c_element", element, false},
    {"c_offset", element, true},
    {"c_read", read_place, READ_ANY},
    {"c_read_integer", read_place, READ_INTEGER},
    {"c_read_real", read_place, READ_REAL},
    {"c_write", write_place, 0},
    {"c_copy", copy, 0},
    {"c_last", last, 0},
    {"c_add", calculate, OP_ADD},
    {"c_subtract", calculate, OP_SUBTRACT},
    {"c_increase", calculate, OP_ADD | IN_PLACE},
    {"c_decrease", calculate, OP_SUBTRACT | IN_PLACE},
    {"c_multiply", calculate, OP_MULTIPLY},
    {"c_divide", calculate, OP_DIVIDE},
    {"c_quotient", calculate, OP_FLOOR_DIVIDE},
    {"c_remainder", calculate, OP_MODULO},
    {"c_negate", negate, 0},
    {"c_combine", combine, 0},
    {"c_root", root, 0},
    {"c_less", order, OP_LESS},
    {"c_at_most", order, OP_LESS_EQUAL},
    {"c_greater", order, OP_GREATER},
    {"c_at_least", order, OP_GREATER_EQUAL},
    {"c_verdict", verdict, 0},
    {"c_passes", passes, 0},
    {"c_counter", counter, 0},
    {"c_each", each, 0},
    {"c_item", item, 0},
    {"c_member", member, 0},
    {"c_appended", appended, 0},
    {"c_attach", attach, 0},
    {"c_attached", attached, 0},
    {"c_is_pointer", is_pointer, 0},
    {"c_is_element", is_element, 0},
    {"c_is_data", is_data, 0},
    {"c_receive", receive, CLUE_AGREED},
    {"c_input", receive, CLUE_INPUT},
    {"c_input_share", receive_share, 0},
    {"c_clear", clear, 0},
    {"c_reduce", reduce, 0},
    {"c_launch", launch, 0},
    {"c_any_launched", any_launched, 0},
    {"c_run_on", run_on, 0},
    {"c_identify", identify, 0},
    {"c_random", random_number, 0},
    {"c_advance", advance, 0},
    {"c_entropy", entropy, 0},
    {"c_clock", entropy, DEPENDS_CLOCK},
    {"c_shuffle", shuffle, 0},
    {"c_flag_test", flag_test, 0},
    {"c_layer_forward", layer_forward, 0},
    {"c_layer_backward", layer_backward, 0},
    {NULL, NULL, 0},
};
