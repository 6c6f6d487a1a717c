#include "interp/core/core.h"
#include "ir/walk.h"

enum { DEEPEST_ESCAPE = 3 };

static bool belongs_to_model(const Value *object) {
  if (object->kind == VALUE_MODULE) return object->scope->module->source->is_model;
  if (object->kind == VALUE_CLASS) return class_is_model(object) && !object->open;
  if (object->kind == VALUE_INSTANCE) return class_is_model(object->class_) && !object->open;
  return object->harmless || object->kind == VALUE_NATIVE || value_is_constant(object);
}

// Stored settings have counts too, such as a solver's steps.
static bool holds_progress(const Value *stored, Name name) {
  Conventions named = conventions_of(name);
  return thing_named(&stored->thing, NAMES_SETTINGS) ? (named & NAMES_PROGRESS) != 0 : means_progress(named);
}

Value *opaque_member(Machine *m, Value *object, const void *key, Name name) {
  // These keep something else in their fields.
  if (object->kind == VALUE_DICT || object->kind == VALUE_LIST) return value_derive_from(m, object, NULL);
  Slot *slot = slot_in(m, &object->fields, key);
  if (slot->value) return choice_narrow(m, slot->value);
  // It stays the step where the program keeps it, or puts a wrapper in its place.
  if (name == m->names.step && object->kind == VALUE_OPAQUE && m->opaque_class &&
      thing_named(&object->thing, NAMES_OPTIMIZER)) {
    *slot =
        (Slot){value_method(m, class_member(m, m->opaque_class, name, NULL), object), GUARD_ALWAYS, .guessed = true};
    return slot->value;
  }
  Value *member = value_opaque(m, object->thing.depends);
  member->harmless = belongs_to_model(object);
  if (object->kind != VALUE_OPAQUE && !member->harmless) member->thing.depends |= DEPENDS_UNSEEN;
  member->origins = object->origins;
  member->form = object->form;
  member->ledger = object->ledger;
  member->is_gradient = object->is_gradient;
  if (name && object->kind == VALUE_OPAQUE) member->thing.preset = preset_of_member(m, object->thing.preset, name);
  if (name) override_member(m, object, name, member);
  // With a label of its own, `lora.rank` is given no meaning.
  if (name && conventions_of(name) & NAMES_RANK && thing_named(&object->thing, NAMES_LOW_RANK))
    member->thing.label = name;
  if (name) value_label(m, member, name);
  if (name && object->thing.depends & DEPENDS_STORED && !value_is_tensor(object) && holds_progress(object, name)) {
    member->thing.depends |= DEPENDS_RESUMED;
    record(m, (Event){.kind = EVENT_RESUME, .subject = &member->thing, .word = name});
  }
  if (object->kind == VALUE_OPAQUE || object->kind == VALUE_INSTANCE) value_hold(m, object, member, true);
  // A method of a loop's item leads back to the unseen list, as the item does.
  const Value *method = name && m->opaque_class && object->kind == VALUE_OPAQUE &&
                                object->thing.depends & DEPENDS_BATCH && !member->thing.holders
                            ? class_member(m, m->opaque_class, name, NULL)
                            : NULL;
  if (method && method->kind == VALUE_FUNCTION) member->thing.holders = object->thing.holders;
  *slot = (Slot){.value = member, .defined = GUARD_ALWAYS, .guessed = true};
  return member;
}

void note_bulk_write(Machine *m, const Value *object) {
  if (object->kind != VALUE_OPAQUE || !object->thing.preset) return;
  Fact fact = {name_of("overwritten"), .value = &object->thing, .guard = m->path, .place = m->place, .run = m->run};
  PUSH(m->arena, m->trace->given.facts, fact);
}

void lose_sight(Machine *m, const char *reason, bool over_budget) {
  if (!m->place.source || m->forward_depth || m->construction_depth) return;
  const char *start = m->place.source->text + m->place.span.start;
  if (map_get(&m->reported, start)) return;
  map_put(m->arena, &m->reported, start, m);
  PUSH(m->arena, m->trace->lost, ((LostSight){m->place, reason, over_budget}));
}

static void escape_within(Machine *m, Value *value, Value *keeper, unsigned depth);

// Whoever is given a callback may call it in any later call.
static void keep_for_later(Machine *m, Value *value) {
  if (!m->unseen_owner || m->is_watched) return;
  value_hold(m, m->unseen_owner, value, false);
  m->unseen_owner->keeps_callbacks = true;
}

typedef struct {
  Machine *machine;
  const Value *function;
  Value *keeper;
  unsigned depth;
  Map met;
} Closure;

// An imported module's globals are not looked at, since that would run the statements that bind them.
static Value *captured(const Closure *closure, Name name) {
  const Code *code = closure->function->closure.function->code(closure->function->closure.function);
  for (unsigned i = 0; i < code->parameter_count; i++)
    if (code->parameters[i].name == name) return NULL;
  for (const Scope *scope = closure->function->closure.scope; scope; scope = scope->parent) {
    const Slot *slot = scope->lazy_body ? NULL : map_get(&scope->slots, name);
    if (!slot) continue;
    if (!slot->value || slot->value->kind != VALUE_IMPORT || !slot->value->import.node->import.member)
      return slot->value;
    return import_resolve(closure->machine, slot->value);
  }
  return NULL;
}

// `self.sampler.set_epoch` in a closure hands over the sampler, and not all of `self`.
static Value *reached_by(const Closure *closure, const Node *node) {
  if (node->kind == NODE_NAME) return captured(closure, node->name);
  Value *owner = node->kind == NODE_ATTRIBUTE ? reached_by(closure, node->attribute.object) : NULL;
  const Slot *slot = owner && owner->kind == VALUE_INSTANCE ? map_get(&owner->fields, node->attribute.name) : NULL;
  return slot && slot->value && !slot->guessed ? slot->value : NULL;
}

static bool escape_captures(const Node *node, void *context) {
  Closure *closure = context;
  Machine *m = closure->machine;
  Value *value = reached_by(closure, node);
  if (node->kind == NODE_LAMBDA || node->kind == NODE_FUNCTION)
    return escape_captures(node->function->code(node->function)->body, closure);
  if (!value) return node_any_child(node, escape_captures, closure);
  if (value == closure->function || map_get(&closure->met, value)) return false;
  map_put(m->arena, &closure->met, value, value);
  bool was_handed_over = value->is_handed_over;
  escape_within(m, value, closure->keeper, closure->depth + 1);
  value->is_handed_over = was_handed_over;
  keep_for_later(m, value);
  return false;
}

// Unseen code may call the function, which works on what it has captured.
static void escape_closure(Machine *m, Value *function, Value *keeper, unsigned depth) {
  Function *definition = function->closure.function;
  if (function->closure.scope->lazy_body || m->construction_depth) return;
  escape_captures(definition->code(definition)->body, &(Closure){m, function, keeper, depth, {{0}, NULL, 0}});
}

Value *owner_of_method(Machine *m, const Value *member) {
  if (!member->thing.holders || !member->thing.label || !m->opaque_class) return NULL;
  // The name is tested first, since a value may have thousands of holders.
  const Value *method = class_member(m, m->opaque_class, member->thing.label, NULL);
  if (!method || method->kind != VALUE_FUNCTION) return NULL;
  for (const Holder *holder = member->thing.holders; holder; holder = holder->next) {
    Value *owner = (Value *)holder->thing;
    const Slot *slot =
        owner->kind == VALUE_OPAQUE && owner->thing.tracked ? map_get(&owner->fields, member->thing.label) : NULL;
    if (slot && slot->value == member) return owner;
  }
  return NULL;
}

// The unseen list that a loop took the item from, if one of its items is known to be more than data; or NULL.
static Value *list_of_models_around(const Value *item) {
  for (const Holder *holder = item->thing.holders; holder && item->thing.depends & DEPENDS_BATCH;
       holder = holder->next) {
    Value *list = (Value *)holder->thing;
    for (unsigned i = 0; !holder->sure && list->kind == VALUE_OPAQUE && i < list->fields.entries.count; i++) {
      const Value *other = ((Slot *)list->fields.entries.items[i].value)->value;
      if (other && other->thing.tracked && !thing_named(&list->thing, NAMES_LOADER)) return list;
    }
  }
  return NULL;
}

// Containers that share their parts, under many conditions, have more ways through them than can be walked.
static bool is_walked_often(Machine *m, Value *value) {
  enum { MOST_WALKS = 8 };
  if (value->last_walk != m->walks) value->last_walk = m->walks, value->times_walked = 0;
  if (value->times_walked == MOST_WALKS) return true;
  value->times_walked++;
  return false;
}

// Whether unseen code that gets it leaves no event.
static bool escapes_unnoticed(const Value *value, const void *unused) {
  (void)unused;
  if (value->kind != VALUE_OPAQUE) return value->kind < VALUE_OPAQUE;
  return !value->current && !value->thing.tracked && !value->may_be_model && !value->fields.entries.count &&
         !value->keeps_callbacks && !value->thing.product && !value_is_tensor(value) && !value->thing.holders;
}

// `keeper` is what the unseen code gives back, which may hold on to the value.
static void escape_within(Machine *m, Value *value, Value *keeper, unsigned depth) {
  // A forward pass's own helpers are taken to leave the model as it is.
  if (depth > DEEPEST_ESCAPE || m->forward_depth) return;
  if (!depth) m->walks++;
  if (value->kind != VALUE_OPAQUE && value->kind != VALUE_INSTANCE && is_walked_often(m, value)) return;
  value = choice_narrow(m, value);
  switch (value->kind) {
  case VALUE_CHOICE: {
    // What lies in a container is taken to escape on any path, which spares a guard for each way through it.
    for (unsigned i = 0; depth && i < value->items.count; i++)
      escape_within(m, value->items.items[i].value, keeper, depth);
    if (depth) return;
    Split split = split_begin(m, value);
    split.needs_no_path = escapes_unnoticed;
    while (split_next(&split)) escape_within(m, split.value, keeper, depth);
    split_end(&split);
    return;
  }
  case VALUE_LIST:
    for (unsigned i = 0; i < value->items.count; i++) escape_within(m, value->items.items[i].value, keeper, depth + 1);
    return;
  case VALUE_DICT: escape_within(m, dict_view(m, value, DICT_VALUES), keeper, depth); return;
  case VALUE_FUNCTION:
    value->is_handed_over |= !m->frame->function;
    escape_closure(m, value, keeper, depth);
    return;
  case VALUE_METHOD:
    escape_within(m, value->bound.receiver, keeper, depth + 1);
    keep_for_later(m, value->bound.receiver);
    return;
  case VALUE_GENERATOR: {
    const Map *slots = &value->generator->scope->slots;
    for (unsigned i = 0; i < slots->entries.count; i++) {
      const Slot *slot = slots->entries.items[i].value;
      if (slot->value) escape_within(m, slot->value, keeper, depth + 1);
    }
    return;
  }
  case VALUE_OPAQUE: {
    // It may be reduced in place.
    if (!m->is_watched) value->is_verdict = false;
    Value *owner = owner_of_method(m, value);
    if (owner) escape_within(m, owner, keeper, depth + 1);
    Value *list = list_of_models_around(value);
    if (list) escape_within(m, list, keeper, depth + 1);
    break;
  }
  case VALUE_INSTANCE: break;
  default: return;
  }
  if (value->thing.depends & (DEPENDS_OUTPUT | DEPENDS_PARAMETERS | DEPENDS_GRADIENT)) {
    if (m->is_watched) return;
    How how = value->thing.depends & DEPENDS_OUTPUT     ? HOW_OUTPUT
              : value->thing.depends & DEPENDS_GRADIENT ? HOW_GRADIENTS
                                                        : HOW_PARAMETERS;
    unsigned ruled_out = m->ruled_out;
    // Their norm, or a test of them, does not lead back to the gradients.
    if (value->thing.depends & (DEPENDS_NORM | DEPENDS_FINITE) && !value->is_gradient)
      m->ruled_out |= 1U << EFFECT_CLEAR | 1U << EFFECT_FILL | 1U << EFFECT_SCALE | 1U << EFFECT_UNSCALE;
    // Nor does an optimizer's step clear them, whatever kernel computes it.
    if (m->is_in_a_step) m->ruled_out |= 1U << EFFECT_CLEAR;
    record(m, (Event){.kind = EVENT_ESCAPE, .origins = value->origins, .how = how});
    m->ruled_out = ruled_out;
  } else if (value->thing.product && value->thing.depends & DEPENDS_WORLD) {
    record(m, (Event){.kind = EVENT_ESCAPE, .amount = &value->thing, .how = HOW_NUMBER});
  }
  if (!value_is_object(value)) return;
  if (keeper) value_hold(m, keeper, value, false);
  if (value->kind == VALUE_INSTANCE && m->construction_depth) value->open = true, value->has_unnamed_parts = false;
  if (value->kind != VALUE_INSTANCE && !value->thing.tracked && !value->may_be_model && !value->fields.entries.count &&
      !value->keeps_callbacks)
    return;
  const Event *last = value->escaped;
  bool is_news = !last || last->index < m->progress_event || last->run != m->run || !machine_must(m, last->guard) ||
                 last->ruled_out & ~m->ruled_out;
  // What got a network within a training loop is taken to leave its mode alone, unlike what gets it afterwards.
  is_news = is_news || (value->thing.is_network && !pass_within(m->pass, last->pass));
  if (is_news && m->is_watched)
    record(m, (Event){.kind = EVENT_WATCH, .subject = &value->thing});
  else if (is_news)
    value->escaped = record(m, (Event){.kind = EVENT_ESCAPE, .subject = &value->thing});
}

void escape(Machine *m, Value *value, Value *keeper) { escape_within(m, value, keeper, 0); }

void escape_arguments(Machine *m, const Arguments *arguments, Value *keeper) {
  for (unsigned i = 0; i < arguments->positional.count; i++)
    escape_within(m, arguments->positional.items[i], keeper, 0);
  for (unsigned i = 0; i < arguments->keywords.count; i++)
    escape_within(m, arguments->keywords.items[i].value, keeper, 0);
  if (arguments->spread) escape_within(m, arguments->spread, keeper, 0);
}

Value *unseen_from(Machine *m, Inputs inputs, const Arguments *arguments) {
  if (inputs.depends & DEPENDS_SHARD && !m->forward_depth && conventions_of_callee(m->node) & NAMES_REDUCTION)
    record(m, (Event){.kind = EVENT_HAZARD, .how = HOW_SUM});
  inputs.depends = (inputs.depends | DEPENDS_UNSEEN) &
                   ~(unsigned)(DEPENDS_PARAMETERS | DEPENDS_SHARD | DEPENDS_CLOCK | DEPENDS_UNEVEN);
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
