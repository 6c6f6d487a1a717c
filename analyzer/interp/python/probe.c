// Fills in a probe. Nothing here may change what the program goes on to do.
#include "trace/probe.h"

#include "interp/python/python.h"

#include <string.h>

static Place place_of(const Machine *m, const Node *node) {
  return (Place){m->frame->scope->module->source, node->span};
}

static Sighting sighting_of(const Machine *m, SightingKind kind, const Node *node) {
  return (Sighting){.kind = kind,
                    .place = place_of(m, node),
                    .spelling = node->span,
                    .path = m->path,
                    .run = m->run,
                    .events = m->trace->events.count,
                    .statement = m->statement,
                    .calls = m->frame->calls,
                    .pass = m->pass};
}

static GuardedValues alternatives_of(Machine *m, Value *value) {
  if (value->kind == VALUE_CHOICE) return value->items;
  GuardedValues one = {0};
  PUSH(m->arena, one, ((Guarded){GUARD_ALWAYS, value}));
  return one;
}

// NULL for a built-in name, and for one that a star import gives.
static const Slot *slot_of(const Machine *m, Name name) {
  for (const Scope *scope = m->frame->scope; scope; scope = scope->parent) {
    const Slot *slot = scope->kind != SCOPE_CLASS || scope == m->frame->scope ? map_get(&scope->slots, name) : NULL;
    if (slot && slot->value) return slot;
  }
  return NULL;
}

// Reading a name that nothing has written makes a slot for it among the globals.
static bool is_made_up(const Machine *m, Name name, const Slot *slot) {
  const Scope *globals = m->frame->scope;
  while (globals->parent) globals = globals->parent;
  return !slot->since && slot->value->kind == VALUE_OPAQUE && map_get(&globals->slots, name) == slot;
}

static void probe_variable(Machine *m, const Node *node, Value *value, bool is_watched) {
  const Slot *slot = slot_of(m, node->name);
  if (!is_watched && (!slot || slot->defined == GUARD_ALWAYS || machine_must(m, slot->defined))) return;
  Sighting sighting = sighting_of(m, SIGHTING_VARIABLE, node);
  sighting.name = node->name;
  if (slot) sighting.missing = guard_without(m->guards, m->path, slot->defined);
  if (slot && is_made_up(m, node->name, slot)) sighting.unknown = m->path;
  Probe *probe = m->options->probe;
  if (!is_watched) PUSH(m->arena, probe->failures, sighting);
  GuardedValues values = alternatives_of(m, value);
  for (unsigned i = 0; is_watched && i < values.count; i++) {
    sighting.thing = &values.items[i].value->thing;
    PUSH(m->arena, probe->watched, sighting);
  }
}

static void look_for_member(Machine *m, Sighting *sighting, Value *object) {
  if (object->kind == VALUE_NONE) sighting->missing = sighting->path;
  bool is_sequence = object->kind == VALUE_LIST || object->kind == VALUE_RANGE || object->kind == VALUE_GENERATOR;
  if (object->kind != VALUE_INSTANCE && object->kind != VALUE_OPAQUE && !is_sequence) return;
  Guard exists = attribute_exists(m, object, sighting->name);
  bool is_closed =
      object->kind == VALUE_INSTANCE && !object->open && !class_member(m, object->class_, m->names.getattr, NULL);
  // A framework's model lists the methods that a fix calls, but not every field.
  bool is_sure = is_closed && (sighting->kind == SIGHTING_METHOD || !class_is_model(object->class_));
  *(is_sure ? &sighting->missing : &sighting->unknown) = guard_without(m->guards, sighting->path, exists);
}

static void probe_member(Machine *m, SightingKind kind, const Node *member, bool is_watched) {
  Probe *probe = m->options->probe;
  Value *object = map_get(&probe->values, member->attribute.object);
  if (!object || (!is_watched && object->kind != VALUE_CHOICE)) return;
  GuardedValues objects = alternatives_of(m, object);
  for (unsigned i = 0; i < objects.count; i++) {
    Guarded one = objects.items[i];
    if ((!is_watched && one.value->kind != VALUE_NONE) || !machine_can(m, one.guard)) continue;
    Sighting sighting = sighting_of(m, kind, member->attribute.object);
    sighting.name = member->attribute.name;
    sighting.spelling = (Span){member->span.end - (uint32_t)strlen(sighting.name), member->span.end};
    sighting.thing = &one.value->thing;
    sighting.path = guard_and(m->guards, m->path, one.guard);
    look_for_member(m, &sighting, one.value);
    PUSH(m->arena, *(is_watched ? &probe->watched : &probe->failures), sighting);
  }
}

static void probe_gradients(Machine *m, const Node *member, const Value *value) {
  Probe *probe = m->options->probe;
  const Value *object = map_get(&probe->values, member->attribute.object);
  if (object && value->is_gradient && !object->is_gradient)
    PUSH(m->arena, probe->gradient_reads, sighting_of(m, SIGHTING_FIELD, member));
}

// The expression that makes a function spans code that does not run yet.
static bool is_part_of_statement(const Machine *m, const Node *node) {
  if (node->kind == NODE_LAMBDA || !m->statement) return false;
  Place statement = m->statement->place;
  // What C's front end adds to a function has the function's span.
  if (m->dialect.spells_out_training && node->span.end && place_of(m, node).source->text[node->span.end - 1] == '}')
    return false;
  return statement.source == place_of(m, node).source && statement.span.start <= node->span.start &&
         node->span.end <= statement.span.end;
}

Value *probe_evaluation(Machine *m, const Node *node, Value *value) {
  if (machine_in_model(m)) return value;
  Probe *probe = m->options->probe;
  bool is_watched = is_part_of_statement(m, node) && probe->watches(probe->context, place_of(m, node));
  if (is_watched) PUSH(m->arena, probe->watched, sighting_of(m, SIGHTING_RUN, node));
  // A compiler has checked the names.
  if (m->dialect.spells_out_training) return value;
  map_put(m->arena, &probe->values, node, value);
  if (node->kind == NODE_NAME) probe_variable(m, node, value, is_watched);
  if (node->kind == NODE_ATTRIBUTE) {
    probe_member(m, SIGHTING_FIELD, node, is_watched);
    probe_gradients(m, node, value);
  }
  if (node->kind == NODE_CALL && node->call.callee->kind == NODE_ATTRIBUTE)
    probe_member(m, SIGHTING_METHOD, node->call.callee, is_watched);
  return value;
}
