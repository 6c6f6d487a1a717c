#include "interp/core/core.h"

#include <string.h>

enum { TENSOR_DEPENDS = DEPENDS_DATA | DEPENDS_OUTPUT | DEPENDS_PARAMETERS | DEPENDS_GRADIENT, DEEPEST_INPUT = 4 };

Value *value_new(Machine *m, ValueKind kind) {
  Value *value = NEW(m->arena, Value);
  value->kind = kind;
  value->thing.id = ++m->things;
  value->thing.made_at = m->place;
  return value;
}

Value *value_bool(Machine *m, Guard truth) {
  if (truth <= GUARD_ALWAYS) return truth ? m->yes : m->no;
  Value *value = value_new(m, VALUE_BOOL);
  value->truth = guard_abbreviate(m->guards, truth, LARGEST_GUARD);
  value->thing.depends = guard_depends(m->guards, truth) & ~(unsigned)DEPENDS_RAISED;
  return value;
}

Value *value_number(Machine *m, double number) {
  Value *value = value_new(m, VALUE_NUMBER);
  value->thing.is_constant = true;
  value->thing.constant = number;
  return value;
}

Value *value_string(Machine *m, Name text) {
  Value *value = value_new(m, VALUE_STRING);
  value->text = text;
  return value;
}

Value *value_opaque(Machine *m, unsigned depends) {
  Value *value = value_new(m, VALUE_OPAQUE);
  value->thing.depends = depends;
  return value;
}

Value *value_wrapping(Machine *m, ValueKind kind, Value *inner) {
  Value *value = value_new(m, kind);
  value->inner = inner;
  return value;
}

Value *value_method(Machine *m, Value *function, Value *receiver) {
  Value *method = value_new(m, VALUE_METHOD);
  method->bound.function = function;
  method->bound.receiver = receiver;
  return method;
}

bool value_is_constant(const Value *value) {
  return value->kind == VALUE_NONE || value->kind == VALUE_NUMBER || value->kind == VALUE_STRING ||
         (value->kind == VALUE_BOOL && value->truth <= GUARD_ALWAYS);
}

bool value_is_tensor(const Value *value) {
  return value->kind == VALUE_OPAQUE && value->thing.depends & TENSOR_DEPENDS;
}

bool value_is_object(const Value *value) {
  if (value->kind == VALUE_OPAQUE) return value->thing.tracked || !(value->harmless || value_is_tensor(value));
  return value->kind == VALUE_INSTANCE;
}

void value_hold(Machine *m, Value *whole, Value *part, bool sure) {
  if (part->kind == VALUE_CHOICE) {
    for (unsigned i = 0; i < part->items.count; i++) value_hold(m, whole, part->items.items[i].value, sure);
    return;
  }
  if (part->kind == VALUE_METHOD) {
    value_hold(m, whole, part->bound.receiver, false);
    return;
  }
  if (part == whole || !(value_is_object(part) || part->kind == VALUE_LIST || part->kind == VALUE_DICT)) return;
  if (part->thing.holders && part->thing.holders->thing == &whole->thing) return;
  thing_add_holder(m->arena, &part->thing, &whole->thing, sure);
}

// Settings come from files and command lines that we do not read, so their conventional names are all that we have.
static void presume_meaning(Thing *thing) {
  Conventions named = conventions_of(thing->label);
  if (named & NAMES_WORLD_SIZE) {
    thing->role = ROLE_WORLD;
    thing->depends |= DEPENDS_WORLD;
  } else if (named & NAMES_RANK) {
    thing->role = ROLE_RANK;
    // A launcher passes this option. The parameter of a function that nothing calls may be anything.
    if (thing->depends == DEPENDS_CONFIG && named & NAMES_LOCAL) thing->extent = EXTENT_MACHINE;
    if (named & NAMES_GLOBAL) thing->extent = EXTENT_JOB;
    thing->depends |= DEPENDS_RANK;
  } else if (named & NAMES_RANK_TEST) {
    thing->role = ROLE_RANK_TEST;
    thing->depends |= DEPENDS_RANK;
  }
}

// A factory calls all that it makes `instance` or `result`, and only its caller's name says what that is.
static bool is_named_better(const Value *value, Name label) {
  const Conventions parts = NAMES_OPTIMIZER | NAMES_SCALER | NAMES_SCHEDULE | NAMES_LOADER;
  return value->kind == VALUE_OPAQUE && value->may_be_model && !value->open && !value->thing.is_network &&
         value->thing.label != label && !conventions_of(value->thing.label) && conventions_of(label) & parts;
}

void value_label(Machine *m, Value *value, Name label) {
  if (value->kind == VALUE_CHOICE) {
    for (unsigned i = 0; i < value->items.count; i++) value_label(m, value->items.items[i].value, label);
  }
  // A front end's own names start with "$".
  if ((value->thing.label && !is_named_better(value, label)) || *label == '$' || strcmp(label, "self") == 0) return;
  value->thing.label = label;
  if (value->kind == VALUE_OPAQUE && value->thing.depends & DEPENDS_BATCH)
    value->thing.of_tokens |= (conventions_of(label) & NAMES_TOKEN_MASK) != 0;
  if (value->kind == VALUE_OPAQUE && !value->thing.role && !value->thing.product && !value_is_tensor(value))
    presume_meaning(&value->thing);
}

Origin *origin_join(Machine *m, Origin *a, Origin *b) {
  if (!a || a == b) return b;
  if (!b || (!a->detached && (a->left == b || a->right == b))) return a;
  if (!b->detached && (b->left == a || b->right == a)) return b;
  Origin *joined = NEW(m->arena, Origin);
  *joined = (Origin){.left = a, .right = b};
  return joined;
}

Origin *origin_detach(Machine *m, Origin *origins) {
  if (!origins || origins->detached) return origins;
  Origin *detached = NEW(m->arena, Origin);
  *detached = (Origin){.left = origins, .detached = true};
  return detached;
}

// As after `if args.distributed: labels = gather(labels)`. An optional reduction is there to be switched on.
static bool is_gathered_on_some_path(Machine *m, const Value *choice) {
  for (unsigned i = 0; i < choice->items.count; i++) {
    unsigned depends = choice->items.items[i].value->thing.depends & (DEPENDS_DATA | DEPENDS_WORLD | DEPENDS_SHARD);
    bool is_of_some_ranks = guard_depends(m->guards, choice->items.items[i].guard) & DEPENDS_RANK;
    if (depends == (DEPENDS_DATA | DEPENDS_WORLD) && !is_of_some_ranks) return true;
  }
  return false;
}

static void add_within(Machine *m, Inputs *inputs, Value *value, unsigned depth) {
  if (value->current) value = choice_narrow(m, value);
  inputs->depends |= value->thing.depends;
  inputs->origins = origin_join(m, inputs->origins, value->origins);
  inputs->gradient |= value->is_gradient;
  if (value->kind == VALUE_OPAQUE && value->thing.depends & DEPENDS_OUTPUT) {
    inputs->reduced |= value->form == FORM_REDUCED;
    inputs->opaque |= value->form == FORM_OPAQUE;
  }
  if (depth == DEEPEST_INPUT) return;
  if (value->kind == VALUE_CHOICE || value->kind == VALUE_LIST) {
    m->steps += value->items.count / 4;
    unsigned before = inputs->depends;
    for (unsigned i = 0; i < value->items.count; i++) add_within(m, inputs, value->items.items[i].value, depth + 1);
    if (inputs->depends & ~before & DEPENDS_SHARD && value->kind == VALUE_CHOICE && is_gathered_on_some_path(m, value))
      inputs->depends &= ~(unsigned)DEPENDS_SHARD;
    return;
  }
  if (value->kind == VALUE_DICT && value->inner) add_within(m, inputs, value->inner, depth + 1);
  const Map *slots = value->kind == VALUE_DICT        ? &value->fields
                     : value->kind == VALUE_GENERATOR ? &value->generator->scope->slots
                                                      : NULL;
  for (unsigned i = 0; slots && i < slots->entries.count; i++) {
    const Slot *slot = slots->entries.items[i].value;
    if (slot->value && slots->entries.items[i].key != m->names.device) add_within(m, inputs, slot->value, depth + 1);
    m->steps++;
  }
}

void inputs_add(Machine *m, Inputs *inputs, Value *value) {
  if (value) add_within(m, inputs, value, 0);
}

Inputs inputs_of(Machine *m, const Arguments *arguments) {
  Inputs inputs = {0};
  for (unsigned i = 0; i < arguments->positional.count; i++) inputs_add(m, &inputs, arguments->positional.items[i]);
  // A device says where a result lies, and has no part in its numbers.
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    if (arguments->keywords.items[i].name != m->names.device)
      inputs_add(m, &inputs, arguments->keywords.items[i].value);
  inputs_add(m, &inputs, arguments->spread);
  return inputs;
}

Value *value_derive(Machine *m, Inputs inputs) {
  // Parameters that meet a batch are a model written out.
  if (inputs.depends & DEPENDS_PARAMETERS && inputs.depends & DEPENDS_BATCH) inputs.depends |= DEPENDS_OUTPUT;
  Value *value = value_opaque(m, inputs.depends & ~(unsigned)(DEPENDS_SWITCH | DEPENDS_DIVERGES));
  value->origins = inputs.origins;
  value->form = inputs.reduced || inputs.opaque ? FORM_OPAQUE : FORM_SAMPLES;
  if (!value_is_tensor(value)) return value;
  if (inputs.depends & DEPENDS_OUTPUT) value->origins = origin_join(m, value->origins, m->forward_origins);
  if (inputs.depends & DEPENDS_OUTPUT && !machine_can(m, m->recording)) {
    value->thing.depends = (value->thing.depends & ~(unsigned)DEPENDS_OUTPUT) | DEPENDS_DATA;
    value->origins = origin_detach(m, value->origins);
  }
  return value;
}

Value *value_derive_from(Machine *m, Value *first, Value *second) {
  Inputs inputs = {0};
  inputs_add(m, &inputs, first);
  inputs_add(m, &inputs, second);
  return value_derive(m, inputs);
}

Value *argument(const Arguments *arguments, unsigned position, const char *name) {
  if (position < arguments->positional.count) return arguments->positional.items[position];
  for (unsigned i = 0; name && i < arguments->keywords.count; i++)
    if (strcmp(arguments->keywords.items[i].name, name) == 0) return arguments->keywords.items[i].value;
  return NULL;
}

bool tensor_is_live(const Value *value) {
  return value->kind == VALUE_OPAQUE && value->thing.depends & (DEPENDS_OUTPUT | DEPENDS_PARAMETERS);
}

bool class_is_model(const Value *class_) { return class_->type.scope->module->source->is_model; }
