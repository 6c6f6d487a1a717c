// `with` and `try`.
#include "interp/core/core.h"

// Runs `finish` on every path that entered, however it left, and then goes on with those that fell through.
static void run_on_the_way_out(Machine *m, Guard entry, void (*finish)(Machine *, const void *), const void *context) {
  Guard fell_through = m->path;
  m->path = guard_without(m->guards, entry, m->ended);
  if (m->path != GUARD_NEVER) finish(m, context);
  m->path = guard_and(m->guards, m->path, fell_through);
}

static void call_exit(Machine *m, const void *manager) {
  Arguments no_exception = {0};
  for (int i = 0; i < 3; i++) PUSH(m->arena, no_exception.positional, m->none);
  Split split = split_begin(m, (Value *)manager);
  while (split_next(&split)) {
    Value *exit = split.value->kind == VALUE_INSTANCE ? attribute_of_class(m, split.value, m->names.exit) : NULL;
    if (exit) call(m, exit, &no_exception);
  }
  split_end(&split);
}

// Some ranks wait as they enter, and the others answer as they exit, in a call that the budget may have refused.
static void note_other_half(Machine *m, const Event *waiting) {
  Guard path = m->path;
  m->path = guard_without(m->guards, path, guard_keep(m->guards, waiting->guard, DEPENDS_DIVERGES));
  if (m->path != GUARD_NEVER && m->path != path) record_unseen_call(m);
  m->path = path;
}

static void with_objects(Machine *m, const Node *node, Value *manager) {
  const Events *collectives = &m->trace->of_kind[EVENT_COLLECTIVE];
  unsigned before = collectives->count;
  Split split = split_begin(m, manager);
  while (split_next(&split)) {
    Value *enter = split.value->kind == VALUE_INSTANCE ? attribute_of_class(m, split.value, m->names.enter) : NULL;
    split_give(&split, enter ? call_with(m, enter, NULL, NULL) : split.value);
  }
  Value *entered = split_end(&split);
  Guard entry = m->path;
  Place place = m->place;
  const Event *waiting = collectives->count > before ? collectives->items[before] : NULL;
  if (node->loop.target) assign(m, node->loop.target, entered);
  execute(m, node->loop.body);
  m->place = place;
  before = collectives->count;
  run_on_the_way_out(m, entry, call_exit, manager);
  if (waiting && collectives->count == before && budget_is_tight(m)) note_other_half(m, waiting);
  // An unseen manager may undo, as it exits, whatever it was given.
  if (manager->kind != VALUE_OPAQUE || manager->harmless) return;
  // If it is made on the spot, the call that made it has shown whose gradients it can reach.
  unsigned ruled_out = m->ruled_out;
  if (node->loop.source->kind == NODE_CALL) m->ruled_out |= 1U << EFFECT_CLEAR;
  escape(m, manager, NULL);
  m->ruled_out = ruled_out;
}

typedef struct {
  const Node *node;
  Guard entry, entered, left_early;
  bool may_take_turns; // with a barrier in between
} GeneratorBlock;

static void run_block_at_yield(Machine *m, Value *item, void *context) {
  GeneratorBlock *block = context;
  Guard entry = m->path;
  // Where ranks take different ways to a `yield`, they still run one block together.
  bool ranks_part = !block->may_take_turns &&
                    guard_depends(m->guards, guard_simplify(m->guards, entry, block->entry)) & DEPENDS_DIVERGES;
  m->path = guard_without(m->guards, ranks_part ? block->entry : entry, block->entered);
  Guard begun = m->path;
  block->entered = guard_or(m->guards, block->entered, begun);
  if (block->node->loop.target) assign(m, block->node->loop.target, item);
  execute(m, block->node->loop.body);
  block->left_early = guard_or(m->guards, block->left_early, guard_without(m->guards, begun, m->path));
  m->path = guard_without(m->guards, entry, m->ended);
}

static void with_generator(Machine *m, const Node *node, Value *generator) {
  GeneratorBlock block = {.node = node, .entry = m->path};
  block.may_take_turns = generator->generator->purpose != PURPOSE_HELP &&
                         summary_purpose(m, generator->generator->function, &(Arguments){0}) != PURPOSE_HELP;
  generator_run(m, generator, &(Visitor){run_block_at_yield, &block});
  if (block.entered == GUARD_NEVER) run_block_at_yield(m, value_opaque(m, DEPENDS_UNSEEN), &block);
  m->path = guard_without(m->guards, m->path, block.left_early);
}

// It may be an autocast.
static void note_if_unseen(Machine *m, const Value *manager, Guard guard) {
  for (unsigned i = 0; manager->kind == VALUE_CHOICE && i < manager->items.count; i++)
    note_if_unseen(m, manager->items.items[i].value, manager->items.items[i].guard);
  if (manager->kind != VALUE_OPAQUE || manager->harmless || !m->statement || m->forward_depth) return;
  Fact fact = {name_of("unseen context"), .value = &manager->thing, .guard = guard, .place = m->statement->place,
               .run = m->run};
  PUSH(m->arena, m->trace->given.facts, fact);
}

// A timer, a profiler's range or a logger's scope.
static bool only_observes(Machine *m, const Value *generator) {
  const Value *function = generator->generator->function;
  return !function->closure.scope->module->source->is_model &&
         !function_mentions(m, function,
                            "grad|autocast|sync|eval|train|inference|stream|seed|rng|dtype|rank|barrier") &&
         !summary_may_train(m, function);
}

// The block runs once for each generator and each of its `yield`s, and so all that it calls does. Those that only
// observe are run to their end beforehand.
static Value *without_observers(Machine *m, Value *manager) {
  Split split = split_begin(m, manager);
  while (split_next(&split)) {
    bool observes = split.value->kind == VALUE_GENERATOR && only_observes(m, split.value);
    Value *entered = observes ? iterator_next(m, split.value) : NULL;
    Slot *stand_in = entered && m->builtins ? scope_find(m, m->builtins, name_of("_Entered")) : NULL;
    split_give(&split, stand_in ? call_with(m, stand_in->value, entered, NULL) : split.value);
  }
  return split_end(&split);
}

void execute_with(Machine *m, const Node *node) {
  Value *manager = evaluate(m, node->loop.source);
  machine_at(m, node->loop.source);
  note_if_unseen(m, manager, m->path);
  if (budget_is_tight(m)) manager = without_observers(m, manager);
  bool has_generator = manager->kind == VALUE_GENERATOR;
  for (unsigned i = 0; manager->kind == VALUE_CHOICE && i < manager->items.count; i++)
    has_generator |= manager->items.items[i].value->kind == VALUE_GENERATOR;
  if (!has_generator) {
    with_objects(m, node, manager);
    return;
  }
  Split split = split_begin(m, manager);
  while (split_next(&split)) {
    if (split.value->kind == VALUE_GENERATOR)
      with_generator(m, node, split.value);
    else
      with_objects(m, node, split.value);
  }
  split_end(&split);
}

Value *context_decorate(Machine *m, Value *manager, Value *function) {
  if (!function) return m->absent;
  Slot *wrap = m->builtins ? scope_find(m, m->builtins, name_of("_run_within")) : NULL;
  return wrap ? call_with(m, wrap->value, manager, function) : function;
}

// Whether the block only imports modules that have a model, which the program is taken to have installed.
static bool imports_only_models(Machine *m, const Node *attempt) {
  const Node *body = attempt->attempt.body;
  bool imports = false;
  for (unsigned i = 0; i < body->items.count; i++) {
    const Node *node = body->items.items[i];
    if (node->kind == NODE_ASSIGN && node->assign.value->kind == NODE_BOOL) continue;
    if (node->kind != NODE_IMPORT && attempt->attempt.only_for_imports) continue;
    if (node->kind != NODE_IMPORT || node->import.level) return false;
    if (!m->options->program->model(m->options->program, node->import.module)) return false;
    imports = true;
  }
  return imports;
}

static void run_finally(Machine *m, const void *block) { execute(m, block); }

// An iterator's handler that passes `StopIteration` on has run once in each epoch, which is no accident.
static void end_an_epoch(Machine *m, const Node *handler) {
  const Value *function = m->frame->function;
  if (!function || function->closure.function->name != m->names.next || handler->items.count < 2) return;
  Guard entry = m->path, has_ended = guard_atom(m->guards, DEPENDS_UNSEEN | DEPENDS_LOOP);
  m->path = guard_and(m->guards, entry, has_ended);
  for (unsigned i = 0; i + 1 < handler->items.count; i++) execute(m, handler->items.items[i]);
  m->path = entry;
}

// We do not know where an exception is raised, so either the body runs whole or one handler runs in its place.
void execute_try(Machine *m, const Node *node) {
  Guard entry = m->path;
  Guard unfailing = entry;
  Nodes handlers = node->attempt.handlers;
  if (imports_only_models(m, node)) handlers.count = 0;
  Guard *caught = NEW_ARRAY(m->arena, Guard, handlers.count + 1);
  for (unsigned i = 0; i < handlers.count; i++) {
    if (block_ends_in_raise(handlers.items[i])) {
      end_an_epoch(m, handlers.items[i]);
      continue;
    }
    caught[i] = guard_and(m->guards, unfailing, guard_atom(m->guards, DEPENDS_UNSEEN | DEPENDS_RAISED));
    unfailing = guard_without(m->guards, unfailing, caught[i]);
  }
  m->path = unfailing;
  unsigned first = m->trace->events.count;
  execute(m, node->attempt.body);
  unsigned last = m->trace->events.count;
  if (node->attempt.otherwise) execute(m, node->attempt.otherwise);
  Guard exit = m->path;
  for (unsigned i = 0; i < handlers.count; i++) {
    m->path = caught[i];
    Guard continued = m->frame->loop ? m->frame->loop->continued : GUARD_NEVER;
    unsigned returns = m->frame->results.count;
    execute(m, handlers.items[i]);
    bool goes_on = m->path != GUARD_NEVER ||
                   (m->frame->loop ? m->frame->loop->continued != continued : m->frame->results.count != returns);
    if (goes_on && last > first && m->pass && !machine_in_model(m)) {
      Place place = {m->frame->scope->module->source, handlers.items[i]->span};
      PUSH(m->arena, m->trace->handlers, ((Handler){caught[i], place, first, last, m->trace->events.count, m->pass}));
    }
    exit = guard_or(m->guards, exit, m->path);
  }
  m->path = exit;
  if (!node->attempt.finally) return;
  // The paths that have raised run it too.
  Guard ended = m->ended;
  m->ended = GUARD_NEVER;
  run_on_the_way_out(m, entry, run_finally, node->attempt.finally);
  m->ended = guard_or(m->guards, m->ended, ended);
}
