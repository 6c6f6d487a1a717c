// What a function may do, worked out from its IR and that of all it may call, with no run. A method of an object that
// we cannot name may be that of any class of which the run has made an instance.
#include "interp/core/core.h"
#include "ir/walk.h"
#include "trace/absence.h"

#include <string.h>

// A bit for each kind of event, and these.
typedef uint64_t Deeds;
#define DEED(kind) ((Deeds)1 << (kind))
enum { BUILDS_NETWORK = EVENT_KIND_COUNT, WRITES_ORDER, CALLS_UNSEEN, USES_ITS_ARGUMENTS, DEED_COUNT };
_Static_assert(DEED_COUNT <= 64, "a deed is a bit");

#define STEP_DEEDS                                                                                                     \
  (DEED(EVENT_SHARD) | DEED(EVENT_SHUFFLE) | DEED(EVENT_DRAW) | DEED(EVENT_MODE) | DEED(EVENT_FORWARD) |               \
   DEED(EVENT_BACKWARD) | DEED(EVENT_WRAP) | DEED(EVENT_OPTIMIZE) | DEED(EVENT_STEP) | DEED(EVENT_CLEAR) |             \
   DEED(EVENT_CLIP) | DEED(BUILDS_NETWORK))
#define TRAINING                                                                                                       \
  (STEP_DEEDS | DEED(EVENT_REDUCE) | DEED(EVENT_COLLECTIVE) | DEED(EVENT_WAIT) | DEED(EVENT_LOAD) | DEED(EVENT_SAVE) | \
   DEED(EVENT_SCHEDULE) | DEED(EVENT_ADVANCE) | DEED(EVENT_RESTORE))

// A search that meets more of the user's functions than this takes it that they may do anything.
enum { MOST_SEARCHED = 150 };

typedef VECTOR(Name) Names;

typedef struct {
  Name name;
  const Value *family; // the class that the receiver is known to inherit from; or NULL
} MethodCall;

typedef struct Summary {
  const Value *function;
  Deeds has, lacks;       // with its callees, as far as searches have shown
  unsigned classes_seen;  // `lacks` holds until an instance of another class is made
  unsigned search;        // the last to come here
  struct Summary *caller; // in that search
  bool dispatches;        // it calls something that it is given, or looks up
  Values callees;
  VECTOR(MethodCall) methods;
  Names fields, globals; // that it writes
} Summary;

typedef struct {
  Machine *machine;
  Summary *summary;
  Map locals; // to the import that binds one, or else to the summary
  Name self;
} Reading;

static bool note_target(const Node *node, void *context) {
  Reading *reading = context;
  Machine *m = reading->machine;
  if (node->kind == NODE_NAME) map_put(m->arena, &reading->locals, node->name, reading->summary);
  if (node->kind == NODE_ATTRIBUTE) {
    PUSH(m->arena, reading->summary->fields, node->attribute.name);
    if (conventions_of(node->attribute.name) & NAMES_ORDER) reading->summary->has |= DEED(WRITES_ORDER);
  }
  bool unpacks = node->kind == NODE_TUPLE || node->kind == NODE_LIST || node->kind == NODE_STAR;
  return unpacks && node_any_child(node, note_target, reading);
}

static void note_parameters(Reading *reading, const Code *code) {
  for (unsigned i = 0; i < code->parameter_count; i++)
    map_put(reading->machine->arena, &reading->locals, code->parameters[i].name, reading->summary);
}

static bool note_bindings(const Node *node, void *context) {
  Reading *reading = context;
  Machine *m = reading->machine;
  switch (node->kind) {
  case NODE_ASSIGN:
    for (unsigned i = 0; i < node->assign.targets.count; i++) note_target(node->assign.targets.items[i], reading);
    break;
  case NODE_UPDATE: note_target(node->pair.left, reading); break;
  case NODE_FOR:
  case NODE_WITH:
    if (node->loop.target) note_target(node->loop.target, reading);
    break;
  case NODE_GLOBAL: PUSH(m->arena, reading->summary->globals, node->name); break;
  case NODE_IMPORT:
    if (node->import.binds) map_put(m->arena, &reading->locals, node->import.binds, (void *)node);
    break;
  case NODE_FUNCTION:
  case NODE_LAMBDA:
    note_parameters(reading, node->function->code(node->function));
    return note_bindings(node->function->code(node->function)->body, reading);
  default: break;
  }
  return node_any_child(node, note_bindings, reading);
}

static Value *value_of_name(Reading *reading, Name name) {
  Machine *m = reading->machine;
  Scope *scope = reading->summary->function->closure.scope;
  const void *local = map_get(&reading->locals, name);
  if (local == reading->summary) return NULL;
  if (!local) return name_find(m, scope->kind == SCOPE_CLASS ? scope->parent : scope, name);
  Value *import = value_new(m, VALUE_IMPORT);
  import->import.node = local;
  import->import.scope = scope;
  return import_resolve(m, import);
}

// The module, class or function that a dotted name stands for; or NULL.
static Value *value_of(Reading *reading, const Node *node) {
  if (node->kind == NODE_NAME) return value_of_name(reading, node->name);
  Value *owner = node->kind == NODE_ATTRIBUTE ? value_of(reading, node->attribute.object) : NULL;
  if (!owner) return NULL;
  if (owner->kind == VALUE_MODULE || owner->kind == VALUE_NATIVE)
    return attribute_read(reading->machine, owner, node->attribute.name);
  if (owner->kind == VALUE_CLASS) return class_member(reading->machine, owner, node->attribute.name, NULL);
  return owner->kind == VALUE_OPAQUE && (owner->harmless || owner->open) ? owner : NULL;
}

static Deeds deeds_of_native(const Native *native) {
  for (int kind = 0; native && kind < EVENT_KIND_COUNT; kind++)
    if (strcmp(event_kind_name((EventKind)kind), native->name) == 0) return DEED(kind);
  return 0;
}

// Adds the functions that a call of `callee` runs, and returns what else it does.
static Deeds add_callees(Machine *m, Values *callees, Value *callee) {
  Deeds deeds = 0;
  switch (callee ? callee->kind : VALUE_NONE) {
  case VALUE_FUNCTION: PUSH(m->arena, *callees, callee); return 0;
  case VALUE_METHOD: return add_callees(m, callees, callee->bound.function);
  case VALUE_STATIC:
  case VALUE_CLASSWIDE: return add_callees(m, callees, callee->inner);
  case VALUE_NATIVE: return deeds_of_native(callee->native);
  case VALUE_INSTANCE: return add_callees(m, callees, class_member(m, callee->class_, m->names.call, NULL));
  case VALUE_OPAQUE: return callee->harmless ? 0 : DEED(CALLS_UNSEEN);
  case VALUE_CLASS:
    if (class_member(m, callee, m->names.mode_word, NULL)) return DEED(BUILDS_NETWORK);
    return add_callees(m, callees, class_member(m, callee, m->names.init, NULL)) |
           add_callees(m, callees, class_member(m, callee, m->names.post_init, NULL)) |
           add_callees(m, callees, class_member(m, callee, m->names.iter, NULL));
  case VALUE_CHOICE:
    for (unsigned i = 0; i < callee->items.count; i++) deeds |= add_callees(m, callees, callee->items.items[i].value);
    return deeds;
  default: return 0;
  }
}

static bool is_self(const Reading *reading, const Node *node) {
  if (node->kind == NODE_CALL) return node->call.callee->kind == NODE_NAME && !strcmp(node->call.callee->name, "super");
  return node->kind == NODE_NAME && node->name == reading->self;
}

static void note_call(Reading *reading, const Node *callee) {
  Machine *m = reading->machine;
  Summary *summary = reading->summary;
  const Scope *scope = summary->function->closure.scope;
  bool is_users = !scope->module->source->is_model;
  Value *known = value_of(reading, callee);
  if (known) {
    Deeds deeds = add_callees(m, &summary->callees, known);
    summary->has |= is_users ? deeds : deeds & ~DEED(CALLS_UNSEEN);
  } else if (callee->kind != NODE_ATTRIBUTE) {
    if (is_users) summary->has |= DEED(USES_ITS_ARGUMENTS);
    summary->dispatches = true;
  } else if (is_self(reading, callee->attribute.object) && scope->kind == SCOPE_CLASS) {
    Value *own = class_member(m, scope->owner, callee->attribute.name, NULL);
    summary->has |= add_callees(m, &summary->callees, own);
    if (callee->attribute.object->kind == NODE_CALL)
      add_callees(m, &summary->callees, class_member(m, scope->owner, callee->attribute.name, scope->owner));
    else if (is_users)
      PUSH(m->arena, summary->methods, ((MethodCall){callee->attribute.name, scope->owner}));
    bool is_set_later = !own || own->kind == VALUE_NONE;
    if (is_set_later && is_users) summary->has |= DEED(USES_ITS_ARGUMENTS);
    summary->dispatches |= is_set_later;
  } else if (is_users) {
    PUSH(m->arena, summary->methods, ((MethodCall){callee->attribute.name, NULL}));
  }
}

// A function that is passed, stored or returned will be called by someone.
static bool note_handed_on(const Node *node, void *context) {
  Reading *reading = context;
  if (node->kind == NODE_KEYWORD) node = node->attribute.object;
  Value *value = node->kind == NODE_NAME ? value_of_name(reading, node->name) : NULL;
  if (value && value->kind == VALUE_FUNCTION) PUSH(reading->machine->arena, reading->summary->callees, value);
  return false;
}

static bool note_calls(const Node *node, void *context) {
  Reading *reading = context;
  if (node->kind == NODE_FUNCTION || node->kind == NODE_LAMBDA)
    return note_calls(node->function->code(node->function)->body, reading);
  if (node->kind == NODE_RAISE) return false;
  if (node->kind == NODE_CALL) note_call(reading, node->call.callee);
  bool is_users = !reading->summary->function->closure.scope->module->source->is_model;
  if (is_users && (node->kind == NODE_CALL || node->kind == NODE_RETURN || node->kind == NODE_ASSIGN))
    node_any_child(node, note_handed_on, reading);
  if (is_users && node->kind == NODE_YIELD) reading->summary->has |= DEED(USES_ITS_ARGUMENTS);
  return node_any_child(node, note_calls, reading);
}

static Summary *summary_of(Machine *m, const Value *function) {
  Function *definition = function->closure.function;
  Summary *summary = map_get(&m->summaries, function_key(function));
  if (summary) return summary;
  map_put(m->arena, &m->summaries, function_key(function), summary = NEW(m->arena, Summary));
  summary->function = function;
  const Code *code = definition->code(definition);
  Reading reading = {m, summary, .self = code->parameter_count ? code->parameters[0].name : NULL};
  note_parameters(&reading, code);
  note_bindings(code->body, &reading);
  Guard path = m->path;
  m->path = GUARD_ALWAYS;
  note_calls(code->body, &reading);
  m->path = path;
  return summary;
}

typedef struct {
  Values classes; // that have the method
  unsigned searched;
} Owners;

static Values owners_of(Machine *m, Name method) {
  Owners *owners = map_get(&m->method_owners, method);
  if (!owners) map_put(m->arena, &m->method_owners, method, owners = NEW(m->arena, Owners));
  while (owners->searched < m->classes_in_use.count) {
    Value *class_ = m->classes_in_use.items[owners->searched++];
    if (class_member(m, class_, method, NULL)) PUSH(m->arena, owners->classes, class_);
  }
  return owners->classes;
}

static bool descends_from(const Value *class_, const Value *base) {
  for (unsigned i = 0; i < class_->type.order.count; i++)
    if (class_->type.order.items[i] == base) return true;
  return false;
}

static void add_methods(Machine *m, Values *callees, MethodCall call) {
  if (!call.family && m->opaque_class) add_callees(m, callees, class_member(m, m->opaque_class, call.name, NULL));
  Values owners = owners_of(m, call.name);
  for (unsigned i = 0; i < owners.count; i++)
    if (!call.family || descends_from(owners.items[i], call.family))
      add_callees(m, callees, class_member(m, owners.items[i], call.name, NULL));
}

static bool is_known_to_lack(const Machine *m, const Summary *summary, Deeds deeds) {
  return summary->classes_seen == m->classes_in_use.count && (summary->lacks & deeds) == deeds;
}

static bool found_in(Summary *summary, Deeds deeds) {
  for (; summary; summary = summary->caller) summary->has |= deeds;
  return true;
}

// Breadth first, so that few functions are parsed before the answer is yes.
static bool search(Machine *m, Summary *root, Deeds deeds) {
  VECTOR(Summary *) met = {0};
  Values callees = {0};
  unsigned number = ++m->searches, users = 0;
  root->search = number;
  root->caller = NULL;
  PUSH(m->arena, met, root);
  for (unsigned next = 0; next < met.count; next++) {
    Summary *summary = met.items[next];
    callees.count = 0;
    for (unsigned i = 0; i < summary->callees.count; i++) PUSH(m->arena, callees, summary->callees.items[i]);
    for (unsigned i = 0; i < summary->methods.count; i++) add_methods(m, &callees, summary->methods.items[i]);
    for (unsigned i = 0; i < callees.count; i++) {
      Summary *callee = summary_of(m, callees.items[i]);
      if (callee->has & deeds) return found_in(summary, callee->has & deeds);
      if (callee->search == number || is_known_to_lack(m, callee, deeds)) continue;
      users += !callee->function->closure.scope->module->source->is_model;
      if (users > (deeds == DEED(EVENT_BACKWARD) ? 4 : 1) * MOST_SEARCHED) return found_in(root, deeds);
      callee->search = number;
      callee->caller = summary;
      PUSH(m->arena, met, callee);
    }
  }
  for (unsigned i = 0; i < met.count; i++) {
    Summary *summary = met.items[i];
    summary->lacks = deeds | (summary->classes_seen == m->classes_in_use.count ? summary->lacks : 0);
    summary->classes_seen = m->classes_in_use.count;
  }
  return false;
}

static bool may_do(Machine *m, const Value *function, Deeds deeds) {
  // Reading a module's name runs its statements, and what they call is no part of the search that is under way.
  if (m->is_summarising) return false;
  m->is_summarising = true;
  Summary *summary = summary_of(m, function);
  bool may = summary->has & deeds || (!is_known_to_lack(m, summary, deeds) && search(m, summary, deeds));
  m->is_summarising = false;
  return may;
}

// Whether calling it, or looping over it, may be training.
static bool is_lively(Machine *m, const Value *value, unsigned depth) {
  if (value->thing.tracked || value->thing.is_network || value->kind == VALUE_GENERATOR) return true;
  if (value->kind == VALUE_OPAQUE) return value->thing.depends & (DEPENDS_DATA | DEPENDS_OUTPUT | DEPENDS_PARAMETERS);
  if (value->kind == VALUE_METHOD) value = value->bound.function;
  if (value->kind == VALUE_FUNCTION) return may_do(m, value, TRAINING);
  if (value->kind == VALUE_CLASS) return !depth;
  for (unsigned i = 0; (value->kind == VALUE_CHOICE || value->kind == VALUE_LIST) && i < value->items.count; i++)
    if (depth < 2 && is_lively(m, value->items.items[i].value, depth + (value->kind == VALUE_LIST))) return true;
  for (unsigned i = 0; value->kind == VALUE_INSTANCE && !depth && i < value->fields.entries.count; i++) {
    const Slot *field = value->fields.entries.items[i].value;
    if (field->value && is_lively(m, field->value, depth + 1)) return true;
  }
  return false;
}

Purpose summary_purpose(Machine *m, const Value *function, const Arguments *arguments) {
  if (may_do(m, function, TRAINING)) {
    if (!may_do(m, function, STEP_DEEDS)) return PURPOSE_ERRAND;
    return may_do(m, function, DEED(EVENT_BACKWARD)) ? PURPOSE_TRAINING : PURPOSE_PART;
  }
  bool is_given_some = false;
  for (unsigned i = 0; i < arguments->positional.count && !is_given_some; i++)
    is_given_some = is_lively(m, arguments->positional.items[i], 0);
  for (unsigned i = 0; i < arguments->keywords.count && !is_given_some; i++)
    is_given_some = is_lively(m, arguments->keywords.items[i].value, 0);
  return is_given_some && may_do(m, function, DEED(USES_ITS_ARGUMENTS)) ? PURPOSE_ERRAND : PURPOSE_HELP;
}

unsigned summary_rules_out(Machine *m, const Value *function) {
  static const Deeds signs[EFFECT_COUNT] = {
      [EFFECT_MODE] = DEED(EVENT_MODE),
      [EFFECT_CLEAR] = DEED(EVENT_CLEAR) | DEED(EVENT_SCALE),
      [EFFECT_RESEED] = DEED(WRITES_ORDER),
  };
  unsigned ruled_out = 0;
  for (Effect effect = 0; effect < EFFECT_COUNT; effect++)
    if (effect != EFFECT_RATE && effect != EFFECT_RESTORE)
      ruled_out |= (unsigned)!may_do(m, function, signs[effect] ? signs[effect] : TRAINING) << effect;
  return ruled_out;
}

bool summary_dispatches(const Machine *m, const Value *function) {
  const Summary *summary = map_get(&m->summaries, function_key(function));
  return summary && summary->dispatches;
}

bool summary_may_train(Machine *m, const Value *function) { return may_do(m, function, TRAINING); }

bool summary_may_record(Machine *m, const Value *function, EventKind kind) { return may_do(m, function, DEED(kind)); }

bool summary_calls_unseen(Machine *m, const Value *function) { return may_do(m, function, DEED(CALLS_UNSEEN)); }

static bool is_target(const Node *node, void *name) {
  if (node->kind == NODE_NAME) return node->name == name;
  return (node->kind == NODE_TUPLE || node->kind == NODE_LIST) && node_any_child(node, is_target, name);
}

// Whether the code rebinds the name, or returns anything else.
static bool strays_from(const Node *node, void *name) {
  if (node->kind == NODE_RETURN) return node->operand->kind != NODE_NAME || node->operand->name != name;
  for (unsigned i = 0; node->kind == NODE_ASSIGN && i < node->assign.targets.count; i++)
    if (is_target(node->assign.targets.items[i], name)) return true;
  if (node->kind == NODE_UPDATE && is_target(node->pair.left, name)) return true;
  bool has_target = (node->kind == NODE_FOR || node->kind == NODE_WITH) && node->loop.target;
  if (has_target && is_target(node->loop.target, name)) return true;
  return node->kind >= NODE_BLOCK && node->kind < NODE_FUNCTION && node_any_child(node, strays_from, name);
}

Value *summary_returned_argument(const Value *function, const Arguments *arguments) {
  const Code *code = function->closure.function->code(function->closure.function);
  Nodes body = code->body->items;
  const Node *last = body.count ? body.items[body.count - 1] : NULL;
  if (!last || last->kind != NODE_RETURN || last->operand->kind != NODE_NAME) return NULL;
  for (unsigned i = 0; i < code->parameter_count && code->parameters[i].kind == PARAMETER_PLAIN; i++)
    if (code->parameters[i].name == last->operand->name)
      return strays_from(code->body, (void *)last->operand->name) ? NULL : argument(arguments, i, last->operand->name);
  return NULL;
}

static void forget(Machine *m, Slot *slot, Name name) {
  Value *old = slot && slot->value ? choice_narrow(m, slot->value) : NULL;
  if (!old || !(value_is_constant(old) || old->kind == VALUE_NONE || old->kind == VALUE_BOOL)) return;
  Value *unknown = value_opaque(m, old->kind == VALUE_NONE ? DEPENDS_UNSEEN : DEPENDS_CONFIG);
  value_label(m, unknown, name);
  slot_write(m, slot, unknown);
}

static void forget_writes(Machine *m, const Summary *summary, Value *receiver, unsigned depth) {
  Scope *module = summary->function->closure.scope;
  while (module->parent) module = module->parent;
  for (unsigned i = 0; i < summary->globals.count; i++)
    forget(m, scope_find(m, module, summary->globals.items[i]), summary->globals.items[i]);
  for (unsigned i = 0; receiver && i < summary->fields.count; i++)
    forget(m, map_get(&receiver->fields, summary->fields.items[i]), summary->fields.items[i]);
  for (unsigned i = 0; depth && i < summary->callees.count; i++) {
    const Summary *callee = map_get(&m->summaries, function_key(summary->callees.items[i]));
    const Scope *scope = summary->callees.items[i]->closure.scope;
    if (callee && !scope->module->source->is_model)
      forget_writes(m, callee, scope->kind == SCOPE_CLASS ? receiver : NULL, depth - 1);
  }
}

void summary_forget_writes(Machine *m, const Value *function, Value *receiver) {
  enum { DEEPEST_WRITE = 2 };
  if (m->is_summarising) return;
  m->is_summarising = true;
  const Summary *summary = summary_of(m, function);
  m->is_summarising = false;
  forget_writes(m, summary, receiver && receiver->kind == VALUE_INSTANCE ? receiver : NULL, DEEPEST_WRITE);
}
