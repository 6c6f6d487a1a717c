#include "interp/core/core.h"
#include "ir/walk.h"

#include <ctype.h>
#include <string.h>

// Natives and stubs can call each other with no function of the user's in between.
enum { DEEPEST_NESTING = 300 };

Value *function_define(Machine *m, Function *function) {
  Value *value = value_new(m, VALUE_FUNCTION);
  value->closure.function = function;
  value->closure.scope = m->frame->scope;
  return value;
}

static bool is_model_function(const Value *function) { return function->closure.scope->module->source->is_model; }

static Value *run_body(Machine *m, Value *function, Scope *scope, Value *receiver, const Visitor *consumer,
                       Purpose purpose) {
  Frame *caller = m->frame;
  Frame frame = {.scope = scope,
                 .function = function,
                 .receiver = receiver,
                 .caller = caller,
                 .consumer = consumer,
                 .calls = caller->calls,
                 .called_at = m->place,
                 .call_node = m->node,
                 .entry = m->path,
                 .depth = caller->depth,
                 .things = m->things,
                 .forwards = m->trace->of_kind[EVENT_FORWARD].count,
                 .draws = m->trace->of_kind[EVENT_DRAW].count,
                 .step_limit = caller->step_limit};
  memcpy(frame.limits, caller->limits, sizeof frame.limits);
  Function *definition = function->closure.function;
  if (!is_model_function(function)) {
    frame.depth++;
    frame.calls =
        arena_copy(m->arena,
                   &(CallSite){m->place, m->node, caller->calls,
                               function->closure.decorator ? function->closure.decorator->thing.made_at : (Place){0}},
                   sizeof(CallSite));
    budget_grant(m, &frame, purpose);
    map_put(m->arena, &m->called, definition, function);
  }
  frame.first_step = m->steps;
  Guard entry = m->path;
  Guard ended = m->ended;
  m->frame = &frame;
  m->nesting++;
  execute(m, definition->code(definition)->body);
  m->nesting--;
  if (!is_model_function(function)) budget_charge(m, function, frame.first_step + frame.lent_steps);
  m->frame = caller;
  m->place = frame.called_at;
  m->node = frame.call_node;
  if (m->path != GUARD_NEVER) PUSH(m->arena, frame.results, ((Guarded){m->path, m->none}));
  // Every path has returned or raised, so the caller's goes on unless all have raised.
  if (frame.results.count && m->ended != ended) {
    PUSH(m->arena, m->trace->dead_ends, guard_and(m->guards, m->ended, entry));
    m->ended = ended;
  }
  m->path = frame.results.count && !frame.consumer_left ? entry : GUARD_NEVER;
  for (unsigned i = 0; frame.consumer_left && i < frame.results.count; i++)
    m->path = branch_join(m, entry, m->path, frame.results.items[i].guard);
  for (unsigned i = 0; frame.results.count > 1 && i < frame.results.count; i++)
    frame.results.items[i].guard = guard_simplify(m->guards, frame.results.items[i].guard, m->path);
  return choice_of(m, frame.results);
}

// A lookup that fails on every path is one in a registry that we have not seen filled.
static Value *run_to_result(Machine *m, Value *function, Scope *scope, Value *receiver, const Arguments *arguments,
                            Purpose purpose) {
  Guard path = m->path;
  Guard ended = m->ended;
  Value *result = run_body(m, function, scope, receiver, NULL, purpose);
  Function *definition = function->closure.function;
  declare(m, result, function->closure.scope, definition->code(definition)->annotation);
  if (m->path != GUARD_NEVER || path == GUARD_NEVER || is_model_function(function) || m->dialect.exits_by_calling ||
      !function_returns_value(definition))
    return result;
  m->path = path;
  m->ended = ended;
  return unseen_result(m, arguments);
}

// A method works through its object, and another file's function through its arguments.
static bool shares_names(const Machine *m, const Value *function) {
  const Scope *scope = function->closure.scope;
  return scope->kind == SCOPE_FUNCTION || (scope->kind == SCOPE_MODULE && scope->module == m->entry);
}

// A generator that is given a loader most likely passes its batches on.
static Value *source_of_items(Machine *m, const Value *function, const Arguments *arguments) {
  Function *definition = function->closure.function;
  for (unsigned i = 0; i < arguments->positional.count && definition->code(definition)->is_generator; i++) {
    Value *given = choice_narrow(m, arguments->positional.items[i]);
    bool is_loader = given->kind == VALUE_INSTANCE && class_is_model(given->class_) &&
                     class_member(m, given->class_, m->names.iter, NULL);
    if (is_loader || given->kind == VALUE_GENERATOR) return given;
  }
  return NULL;
}

// The call counts as unseen code, but we know more of it than of a library's.
static Value *refuse_call(Machine *m, Value *function, Value *receiver, const Arguments *arguments, const char *reason,
                          Purpose purpose) {
  if (receiver && function->closure.function->name == m->names.init) receiver->is_unbuilt = true;
  if (m->forward_depth || m->construction_depth > 1) {
    Value *result = unseen_result(m, arguments);
    result->may_be_model &= !m->forward_depth;
    return result;
  }
  bool was_watched = m->is_watched;
  bool trains = purpose != PURPOSE_HELP && summary_purpose(m, function, arguments) != PURPOSE_HELP &&
                !budget_found_idle(m, function);
  bool is_closed = !trains && (budget_found_idle(m, function) || !summary_calls_unseen(m, function));
  if (!is_closed) lose_sight(m, reason, true);
  summary_forget_writes(m, function, receiver);
  unsigned ruled_out = summary_rules_out(m, function);
  m->is_watched = (is_closed && ruled_out & 1U << EFFECT_RESEED) || (receiver && is_bystander(m, receiver, NULL));
  m->ruled_out = ruled_out;
  if (trains && shares_names(m, function) && !m->construction_depth)
    record(m, (Event){.kind = EVENT_ESCAPE, .how = HOW_ANYTHING});
  Value *result = unseen_result(m, arguments);
  m->ruled_out = 0;
  m->is_watched = was_watched;
  Value *source = source_of_items(m, function, arguments);
  if (!source) source = summary_returned_argument(function, arguments);
  return source ? source : result;
}

static void pass_through_decorator(Machine *m, const Value *decorator, const Arguments *arguments) {
  if (thing_named(&decorator->thing, NAMES_PLAIN_DECORATOR)) return;
  Place place = m->place;
  m->place = decorator->thing.made_at;
  bool was_watched = m->is_watched;
  m->is_watched = is_bystander(m, decorator, NULL);
  escape_arguments(m, arguments, NULL);
  m->is_watched = was_watched;
  m->place = place;
}

static Value *call_function(Machine *m, Value *function, Value *receiver, const Arguments *arguments) {
  if (!is_model_function(function) && budget_recipe_has_seen(m, function)) return m->none;
  Purpose purpose = budget_purpose(m, function, arguments);
  const char *reason = budget_refusal(m, function, receiver, purpose);
  if (reason) return refuse_call(m, function, receiver, arguments, reason, purpose);
  Function *definition = function->closure.function;
  const Code *code = definition->code(definition);
  // Where we have taken a base class for its subclass, the result is the subclass's and not None.
  if (!m->result_dropped && declared_without_body(definition)) return unseen_result(m, arguments);
  if (function->closure.decorator) pass_through_decorator(m, function->closure.decorator, arguments);
  if (receiver && !is_model_function(function)) registry_fill_section(m, function, arguments);
  Scope *scope = arguments_bind(m, function, code, arguments);
  if (!receiver && function->closure.scope->kind == SCOPE_CLASS) receiver = argument(arguments, 0, NULL);
  if (!code->is_generator) return run_to_result(m, function, scope, receiver, arguments, purpose);
  Value *generator = value_new(m, VALUE_GENERATOR);
  generator->pass = m->pass;
  generator->generator = NEW(m->arena, Generator);
  *generator->generator = (Generator){.function = function, .scope = scope, .receiver = receiver, .purpose = purpose};
  return generator;
}

typedef struct {
  Generator *generator;
  const Visitor *consumer;
} Delivery;

static void deliver(Machine *m, Value *item, void *context) {
  const Delivery *delivery = context;
  slot_write(m, &delivery->generator->taken, item);
  delivery->consumer->visit(m, item, delivery->consumer->context);
}

// The generator runs in one go, and its consumer's code runs inside each `yield`.
void generator_run(Machine *m, Value *generator, const Visitor *consumer) {
  Generator *state = generator->generator;
  state->started = guard_or(m->guards, state->started, m->path);
  if (budget_is_too_deep(m)) return;
  Visitor delivering = {deliver, &(Delivery){state, consumer}};
  run_body(m, state->function, state->scope, state->receiver, &delivering, state->purpose);
}

void generator_yield(Machine *m, Value *item) {
  Frame *frame = m->frame;
  if (!frame->consumer || m->path == GUARD_NEVER) return;
  frame->has_yielded = true;
  Place place = m->place;
  unsigned long steps = m->steps;
  Guard path = m->path;
  m->frame = frame->caller;
  m->place = frame->called_at;
  m->node = frame->call_node;
  frame->consumer->visit(m, item, frame->consumer->context);
  m->frame = frame;
  m->place = place;
  frame->consumer_left |= m->path != path;
  frame->step_limit += m->steps - steps;
  for (unsigned i = 0; i < COUNT_OF(frame->limits); i++) frame->limits[i] += frame->limits[i] ? m->steps - steps : 0;
  frame->lent_steps += m->steps - steps;
}

static Value *call_one(Machine *m, Value *callee, const Arguments *arguments) {
  switch (callee->kind) {
  case VALUE_FUNCTION: return call_function(m, callee, NULL, arguments);
  case VALUE_METHOD: {
    Arguments all = arguments_after(m, callee->bound.receiver, arguments);
    if (callee->bound.function->kind != VALUE_FUNCTION) return call(m, callee->bound.function, &all);
    return call_function(m, callee->bound.function, callee->bound.receiver, &all);
  }
  case VALUE_NATIVE: return callee->native ? callee->native->call(m, arguments, callee->native->variant) : m->absent;
  case VALUE_CLASS: return class_instantiate(m, callee, arguments);
  case VALUE_STATIC: return call(m, callee->inner, arguments);
  case VALUE_INSTANCE: {
    Value *method = attribute_of_class(m, callee, m->names.call);
    // A registry's result is often annotated with the base of the classes that it holds.
    if (!method && callee->is_declared) return class_instantiate(m, callee->class_, arguments);
    if (!method) return opaque_call(m, callee, arguments);
    // Where a network's own `__call__` is its forward pass, the framework's model is handed that method.
    Value *around = callee->thing.is_network ? attribute_of_class(m, callee, m->names.around_call) : NULL;
    if (!around) return call(m, method, arguments);
    Arguments all = arguments_after(m, method, arguments);
    return call(m, around, &all);
  }
  case VALUE_OPAQUE: {
    Value *owner = owner_of_method(m, callee);
    if (owner) return opaque_method_call(m, owner, callee->thing.label, arguments, m->result_dropped);
    Value *guess = declared_callable(m, callee);
    if (guess) return call(m, guess, arguments);
    Value *result = opaque_call(m, callee, arguments);
    if (result->kind == VALUE_OPAQUE && result != callee && !callee->harmless && result->may_be_model &&
        !result->thing.constructed) {
      Arguments kept = *arguments;
      kept.positional.items = arena_copy(m->arena, kept.positional.items, kept.positional.count * sizeof(Value *));
      result->made_with = arena_copy(m->arena, &kept, sizeof kept);
    }
    return result;
  }
  case VALUE_GENERATOR: return context_decorate(m, callee, argument(arguments, 0, NULL));
  case VALUE_NONE: return m->absent;
  default: return unseen_result(m, arguments);
  }
}

Value *call(Machine *m, Value *callee, const Arguments *arguments) {
  if (m->nesting > DEEPEST_NESTING) return unseen_result(m, arguments);
  m->nesting++;
  Value *result = NULL;
  if (callee->kind == VALUE_CHOICE) {
    Split split = split_begin(m, callee);
    while (split_next(&split)) {
      unsigned later = split.whole->kind == VALUE_CHOICE ? split.whole->items.count - split.next : 0;
      unsigned long reserve = budget_reserve(m, later);
      split_give(&split, call_one(m, split.value, arguments));
      m->frame->step_limit += reserve;
    }
    result = split_end(&split);
  } else {
    result = call_one(m, callee, arguments);
  }
  m->nesting--;
  return result;
}

Value *call_with(Machine *m, Value *callee, Value *first, Value *second) {
  Value *both[] = {first, second};
  unsigned count = (first != NULL) + (first && second);
  return call(m, callee, &(Arguments){.positional = {both, count, 2}});
}

static bool has_member(Machine *m, Value *object, Name name) {
  const Slot *slot = map_get(&object->fields, name);
  if (slot && slot->value && !slot->guessed) return true;
  if (object->kind == VALUE_OPAQUE)
    return object->declared &&
           (declared_member(m, object, name) || declared_callable(m, attribute_read(m, object, name)));
  return class_member(m, object->class_, name, NULL) || class_member(m, object->class_, m->names.getattr, NULL);
}

static bool is_a_method_of_texts(Name name) {
  static const char *const names[] = {"lower", "upper",   "split",      "rsplit",  "rpartition",
                                      "strip", "replace", "startswith", "endswith"};
  return strings_find(names, COUNT_OF(names), name) >= 0;
}

// A setting such as "package.module.Class" is taken apart to import it, and its default is the class to follow.
static bool takes_a_class_path_apart(const Value *setting, Name method) {
  Name text = preset_text(setting);
  const char *dot = text ? strrchr(text, '.') : NULL;
  return dot && isupper((unsigned char)dot[1]) && !strpbrk(text, "/ -") &&
         (strstr(method, "split") || strstr(method, "partition"));
}

static Value *call_method_of_one(Machine *m, Value *receiver, Name name, const Arguments *arguments, bool discarded) {
  if (receiver->thing.preset && is_a_method_of_texts(name))
    receiver =
        takes_a_class_path_apart(receiver, name) ? value_string(m, preset_text(receiver)) : side_road_text(m, receiver);
  // A sum of losses of which we saw none.
  if (receiver->kind == VALUE_NUMBER && m->statement && m->path == m->statement->path && strcmp(name, "backward") == 0)
    receiver = value_opaque(m, DEPENDS_UNSEEN);
  switch (receiver->kind) {
  case VALUE_LIST:
  case VALUE_DICT:
  case VALUE_STRING:
  case VALUE_NUMBER:
  case VALUE_BOOL: return builtin_method_call(m, receiver, name, arguments);
  case VALUE_NONE: return m->absent;
  case VALUE_GENERATOR:
    // A loader's iterator had this method until PyTorch 1.13.
    if (name == m->names.next || strcmp(name, "next") == 0) return iterator_next(m, receiver);
    break;
  case VALUE_OPAQUE:
  case VALUE_INSTANCE:
    if (has_member(m, receiver, name)) break;
    if (name == m->names.getattribute && arguments->positional.count == 1 &&
        arguments->positional.items[0]->kind == VALUE_STRING)
      return attribute_read(m, receiver, arguments->positional.items[0]->text);
    Value *named = receiver->is_some_module ? class_named(m, name) : NULL;
    if (named) return call(m, named, arguments);
    if (class_by_method(m, receiver, name, arguments)) return call_method(m, receiver, name, arguments, discarded);
    return opaque_method_call(m, receiver, name, arguments, discarded);
  case VALUE_CLASS:
  case VALUE_SUPER: {
    Value *class_ = receiver->kind == VALUE_CLASS ? receiver : receiver->bound.function;
    Value *self = receiver->kind == VALUE_CLASS ? receiver : receiver->bound.receiver;
    Value *start = self->kind == VALUE_INSTANCE ? self->class_ : class_;
    if (class_member(m, start, name, receiver->kind == VALUE_SUPER ? class_ : NULL)) break;
    if (class_->open) return opaque_method_call(m, self, name, arguments, discarded);
    Slot *root = name == m->names.new_ && m->builtins ? scope_find(m, m->builtins, name_of("object")) : NULL;
    // `object` lacks the method itself where the run was stopped inside its body.
    if (root && root->value != receiver) return call_method(m, root->value, name, arguments, discarded);
    return value_derive(m, inputs_of(m, arguments));
  }
  default: break;
  }
  Value *method = attribute_read(m, receiver, name);
  return m->path == GUARD_NEVER ? m->absent : call(m, method, arguments);
}

Value *call_method(Machine *m, Value *receiver, Name name, const Arguments *arguments, bool discarded) {
  receiver = choice_narrow(m, receiver);
  if (receiver->kind != VALUE_CHOICE) return call_method_of_one(m, receiver, name, arguments, discarded);
  Split split = split_begin(m, receiver);
  while (split_next(&split)) split_give(&split, call_method_of_one(m, split.value, name, arguments, discarded));
  return split_end(&split);
}

static bool is_callable(const Value *value) {
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (!is_callable(value->items.items[i].value)) return false;
  return value->kind >= VALUE_INSTANCE && value->kind != VALUE_LIST && value->kind != VALUE_DICT;
}

// The function still runs, but the decorator gets its arguments, and may let only some ranks through.
static void note_unseen_decorator(Machine *m, Value *function, const Value *decorator, const Node *node) {
  bool is_unseen = decorator->kind == VALUE_OPAQUE && !decorator->harmless && decorator->thing.depends & DEPENDS_UNSEEN;
  if (!is_unseen || function->kind != VALUE_FUNCTION || machine_in_model(m)) return;
  Value *noted = value_opaque(m, DEPENDS_UNSEEN);
  function->closure.decorator = noted;
  noted->thing.label = node_name(node->kind == NODE_CALL ? node->call.callee : node);
  noted->thing.made_at = (Place){m->frame->scope->module->source, node->span};
}

Value *decorate(Machine *m, Value *definition, Nodes decorators) {
  for (unsigned i = decorators.count; i--;) {
    const Node *node = decorators.items[i];
    Guard path = m->path;
    Guard ended = m->ended;
    // `@x.setter` gives back the property x.
    Value *decorator = evaluate(m, node);
    note_unseen_decorator(m, definition, decorator, node);
    Value *result = is_callable(decorator) ? call_with(m, decorator, definition, NULL) : decorator;
    if (result->kind == VALUE_FUNCTION && result != definition && m->frame->scope->kind != SCOPE_FUNCTION)
      result->closure.is_wrapper = result->closure.scope->kind == SCOPE_FUNCTION;
    if (is_callable(result) && (definition->kind != VALUE_CLASS || result->kind == VALUE_CLASS)) definition = result;
    m->path = path;
    m->ended = ended;
  }
  return definition;
}
