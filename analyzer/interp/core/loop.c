#include "interp/core/core.h"

#include <string.h>

// Beyond these, a list is looped over as if its length were unknown, and a loop gets one pass.
enum { LONGEST_UNROLLED = 12, DEEPEST_REPEATED = 4, MOST_ITERATED_APART = 3 };

typedef struct {
  Machine *machine;
  Loop *loop;
  const Pass *outer;
  unsigned passes, next, milestones, optimizer_steps, draws;
  bool began_without_step;
} Repetition;

static Repetition repetition_begin(Machine *m, unsigned passes) {
  Loop *loop = NEW(m->arena, Loop);
  *loop = (Loop){.place = m->place, .node = m->node, .is_eager = m->runs_eagerly};
  unsigned depth = 0;
  for (const Pass *pass = m->pass; pass; pass = pass->outer) {
    depth++;
    // A later pass is there to meet what the earlier one left, which the first pass of each loop in it does.
    if (pass->number && !m->dialect.spells_out_training) passes = 1;
  }
  return (Repetition){.machine = m,
                      .loop = loop,
                      .outer = m->pass,
                      .passes = depth < DEEPEST_REPEATED ? passes : 1,
                      .milestones = m->milestones,
                      .draws = m->trace->of_kind[EVENT_DRAW].count,
                      .optimizer_steps = m->trace->of_kind[EVENT_STEP].count};
}

// A prefetcher keeps its first batch back, and yields it when it has drawn the second.
static bool holds_a_batch_back(const Repetition *repetition) {
  const Machine *m = repetition->machine;
  const Frame *frame = machine_user_frame(m);
  return repetition->next == 1 && frame->consumer && !frame->has_yielded &&
         m->trace->of_kind[EVENT_DRAW].count != repetition->draws;
}

// A loop in which nothing happened that a rule looks at needs no second pass.
static bool repetition_next(Repetition *repetition) {
  Machine *m = repetition->machine;
  m->pass = repetition->outer;
  // A counter that starts from a constant may allow no step in the first pass, and the rules compare two.
  unsigned steps = m->trace->of_kind[EVENT_STEP].count;
  if (repetition->next == 1) repetition->began_without_step = steps == repetition->optimizer_steps;
  if (repetition->next == 2 && repetition->began_without_step && steps != repetition->optimizer_steps)
    repetition->passes = 3;
  bool is_owed = holds_a_batch_back(repetition);
  if (is_owed) repetition->passes = 2;
  if (repetition->next == repetition->passes || m->path == GUARD_NEVER) return false;
  if (repetition->next && !is_owed && m->milestones == repetition->milestones) return false;
  Pass *pass = NEW(m->arena, Pass);
  *pass = (Pass){repetition->loop, repetition->next++, repetition->outer, m->path, m->things, GUARD_NEVER};
  m->pass = pass;
  m->place = repetition->loop->place;
  return true;
}

void counter_ticks(Machine *m, Value *counter) {
  counter->thing.tick = arena_copy(m->arena, &(Tick){m->pass, m->path}, sizeof(Tick));
}

// One item stands for all of them in every loop, so that its steps follow each other.
static bool holds_optimizers(const Value *iterable) {
  return iterable->kind == VALUE_OPAQUE && !value_is_tensor(iterable) && iterable->thing.depends & DEPENDS_UNSEEN &&
         thing_named(&iterable->thing, NAMES_OPTIMIZER) && !thing_named(&iterable->thing, NAMES_LOADER);
}

static Value *opaque_item(Machine *m, Value *iterable) {
  unsigned depends = iterable->thing.depends;
  if (depends & (DEPENDS_PARAMETERS | DEPENDS_GRADIENT) && !(depends & DEPENDS_OUTPUT && !iterable->ledger))
    return tensor_copy(m, iterable);
  if (value_is_tensor(iterable)) {
    Value *piece = tensor_copy(m, iterable);
    piece->thing.depends = (depends & ~(unsigned)DEPENDS_BATCH) | DEPENDS_PIECE | DEPENDS_LOOP;
    return piece;
  }
  if (holds_optimizers(iterable)) return opaque_member(m, iterable, &iterable->thing, NULL);
  if (iterable->harmless || !(depends & DEPENDS_UNSEEN)) {
    Value *item = value_derive_from(m, iterable, NULL);
    item->thing.depends = (item->thing.depends | DEPENDS_LOOP) & ~(unsigned)DEPENDS_UNEVEN;
    return item;
  }
  if (iterable->lists_settings) return value_opaque(m, depends | DEPENDS_LOOP);
  Event *draw = record(m, (Event){.kind = EVENT_DRAW, .subject = &iterable->thing, .how = HOW_UNSEEN});
  // Weights that a loop renames are still those of their checkpoint.
  Value *batch = record_result(m, draw, DEPENDS_DATA | DEPENDS_BATCH | DEPENDS_LOOP | (depends & DEPENDS_STORED));
  // It may as well be one of a list of models.
  batch->thing.holders = NULL;
  thing_add_holder(m->arena, &batch->thing, &iterable->thing, false);
  return batch;
}

static Value *unknown_item(Machine *m, Value *iterable) {
  switch (iterable->kind) {
  case VALUE_OPAQUE: return opaque_item(m, iterable);
  case VALUE_LIST: return iterable->items.count ? choice_among(m, iterable->items) : value_opaque(m, DEPENDS_UNSEEN);
  case VALUE_GENERATOR:
    if (iterable->generator->taken.value) return choice_narrow(m, iterable->generator->taken.value);
    return value_opaque(m, DEPENDS_UNSEEN);
  case VALUE_INSTANCE: return index_read(m, iterable, value_opaque(m, DEPENDS_LOOP));
  case VALUE_RANGE: return value_opaque(m, DEPENDS_LOOP | (iterable->thing.depends & DEPENDS_RANK_SLICE));
  default: return value_opaque(m, DEPENDS_LOOP | DEPENDS_UNSEEN);
  }
}

static void repeat(Machine *m, Value *iterable, const Visitor *visitor) {
  // One pass stands for all of a model's parameters: a second would scale their gradients twice.
  bool once = iterable->kind == VALUE_OPAQUE && iterable->thing.depends & (DEPENDS_PARAMETERS | DEPENDS_GRADIENT);
  Repetition repetition = repetition_begin(m, once || holds_optimizers(iterable) ? 1 : 2);
  repetition.loop->counted = iterable->kind == VALUE_RANGE;
  Inputs length = {.depends = iterable->thing.depends};
  if (iterable->kind == VALUE_RANGE) {
    repetition.loop->count = &iterable->inner->thing;
    repetition.loop->end = iterable->factory ? &iterable->factory->thing : NULL;
    inputs_add(m, &length, iterable->inner);
  }
  repetition.loop->depends = length.depends;
  for (Value *previous = NULL; repetition_next(&repetition);) {
    Value *item = unknown_item(m, iterable);
    if (iterable->kind == VALUE_OPAQUE && item->kind == VALUE_OPAQUE) item->previous_item = previous;
    if (iterable->kind == VALUE_RANGE) counter_ticks(m, item);
    previous = item;
    visitor->visit(m, item, visitor->context);
  }
}

// The items that are left go to unseen code. Plain ones would have gone through the same statements as those before.
static void cut_short(Machine *m, Value *list, unsigned first_event) {
  unsigned ruled_out = m->ruled_out, lacking = 1U << EFFECT_CLEAR | 1U << EFFECT_MODE;
  for (unsigned i = 0; i < list->items.count; i++) {
    ValueKind kind = list->items.items[i].value->kind;
    if (kind != VALUE_DICT && kind != VALUE_LIST && kind > VALUE_OPAQUE) lacking = 0;
  }
  for (unsigned i = first_event; i < m->trace->events.count && lacking; i++)
    if (m->trace->events.items[i]->kind == EVENT_CLEAR || m->trace->events.items[i]->kind == EVENT_MODE) lacking = 0;
  m->ruled_out |= lacking;
  escape(m, list, NULL);
  m->ruled_out = ruled_out;
}

// A text with spaces is a prompt or a message, and no name of a phase. The second of them shows all that the rest
// would.
static bool is_a_further_sentence(GuardedValues items, unsigned index) {
  for (unsigned i = 0; i <= index; i++)
    if (items.items[i].value->kind != VALUE_STRING || !strchr(items.items[i].value->text, ' ')) return false;
  return index >= 2;
}

static void unroll(Machine *m, Value *list, const Visitor *visitor) {
  GuardedValues items = list->items;
  unsigned first_event = m->trace->events.count;
  Place place = m->place;
  for (unsigned i = 0; i < items.count && m->path != GUARD_NEVER; i++) {
    if (i && !machine_in_model(m) && budget_cuts_loops(m)) {
      cut_short(m, list, first_event);
      return;
    }
    if (m->options->takes_defaults && is_a_further_sentence(items, i)) continue;
    Guard present = branch_condition(m, items.items[i].guard);
    Guard skipped = guard_without(m->guards, m->path, present);
    Guard entry = m->path;
    Guard taken = m->path = guard_and(m->guards, m->path, present);
    m->place = place;
    if (m->path != GUARD_NEVER) visitor->visit(m, choice_narrow(m, items.items[i].value), visitor->context);
    m->path = m->path == taken ? entry : branch_join(m, entry, m->path, skipped);
  }
}

static void iterate_list(Machine *m, Value *list, const Visitor *visitor) {
  if (list->items.count > LONGEST_UNROLLED || (list->open && !list->items.count)) {
    repeat(m, list, visitor);
  } else if (list->open) {
    Repetition repetition = repetition_begin(m, 1);
    repetition.loop->depends = list->thing.depends;
    while (repetition_next(&repetition)) unroll(m, list, visitor);
  } else {
    unroll(m, list, visitor);
  }
}

static void iterate_one(Machine *m, Value *iterable, const Visitor *visitor) {
  switch (iterable->kind) {
  case VALUE_LIST: iterate_list(m, iterable, visitor); return;
  case VALUE_DICT: iterate_list(m, dict_view(m, iterable, DICT_KEYS), visitor); return;
  case VALUE_NONE: return;
  case VALUE_CLASS: {
    Value *members = class_hook(m, iterable, "_class_iter");
    if (!members) break;
    iterate(m, call_with(m, members, NULL, NULL), visitor);
    return;
  }
  case VALUE_GENERATOR:
    if (machine_can(m, iterable->generator->started)) break;
    generator_run(m, iterable, visitor);
    return;
  case VALUE_INSTANCE: {
    Value *iterator = iterator_of(m, iterable);
    Value *next = iterator == iterable ? attribute_of_class(m, iterable, m->names.next) : NULL;
    if (iterator != iterable && m->nesting < 200) {
      m->nesting++;
      iterate(m, iterator, visitor);
      m->nesting--;
      return;
    }
    if (!next) break;
    Repetition repetition = repetition_begin(m, 2);
    while (repetition_next(&repetition)) {
      Value *item = call_with(m, next, NULL, NULL);
      if (m->path != GUARD_NEVER) visitor->visit(m, item, visitor->context);
    }
    return;
  }
  default: break;
  }
  repeat(m, iterable, visitor);
}

Value *iterator_of(Machine *m, Value *iterable) {
  Split split = split_begin(m, iterable);
  while (split_next(&split)) {
    Value *value = split.value;
    Value *method = value->kind == VALUE_INSTANCE ? attribute_of_class(m, value, m->names.iter) : NULL;
    split_give(&split, method ? call_with(m, method, NULL, NULL) : value);
  }
  return split_end(&split);
}

static void ignore_item(Machine *m, Value *item, void *context) { (void)m, (void)item, (void)context; }

static Value *next_of_one(Machine *m, Value *iterator) {
  if (iterator->kind == VALUE_GENERATOR && !machine_can(m, iterator->generator->started)) {
    bool runs_eagerly = m->runs_eagerly;
    Guard path = m->path;
    Guard ended = m->ended;
    m->runs_eagerly = true;
    generator_run(m, iterator, &(Visitor){ignore_item, NULL});
    m->runs_eagerly = runs_eagerly;
    m->path = path;
    m->ended = ended;
  }
  if (iterator->kind == VALUE_DICT) iterator = dict_view(m, iterator, DICT_KEYS);
  Value *next = iterator->kind == VALUE_INSTANCE ? attribute_of_class(m, iterator, m->names.next) : NULL;
  return next ? call_with(m, next, NULL, NULL) : unknown_item(m, iterator);
}

Value *iterator_next(Machine *m, Value *iterator) {
  Split split = split_begin(m, iterator);
  while (split_next(&split)) split_give(&split, next_of_one(m, split.value));
  return split_end(&split);
}

// Running a loop's body once for each of many possible loaders would cost too much, so their items are merged.
static bool iterate_merged(Machine *m, Value *choice, const Visitor *visitor) {
  unsigned lazy = 0;
  for (unsigned i = 0; i < choice->items.count; i++) {
    ValueKind kind = choice->items.items[i].value->kind;
    lazy += kind == VALUE_INSTANCE || kind == VALUE_GENERATOR || kind == VALUE_OPAQUE;
  }
  if (lazy <= MOST_ITERATED_APART) return false;
  Value *item = iterator_next(m, iterator_of(m, choice));
  Repetition repetition = repetition_begin(m, 2);
  while (repetition_next(&repetition)) visitor->visit(m, item, visitor->context);
  return true;
}

// `tqdm(loader) if rank == 0 else loader` is one loop for all ranks, and not one for each.
static Value *without_progress_bars(Machine *m, Value *iterable) {
  if (iterable->kind != VALUE_CHOICE) return iterable;
  GuardedValues bare = {0};
  bool has_bar = false;
  for (unsigned i = 0; i < iterable->items.count; i++) {
    Guarded item = iterable->items.items[i];
    bool is_bar = item.value->kind == VALUE_INSTANCE && class_is_model(item.value->class_);
    Value *inner = is_bar ? attribute_of_class(m, item.value, name_of("_iterates_as")) : NULL;
    PUSH(m->arena, bare, ((Guarded){item.guard, inner ? inner : item.value}));
    has_bar |= inner != NULL;
  }
  return has_bar ? choice_of(m, bare) : iterable;
}

void iterate(Machine *m, Value *iterable, const Visitor *visitor) {
  Place place = m->place;
  const Node *node = m->node;
  Split split = split_begin(m, without_progress_bars(m, iterable));
  if (split.whole->kind == VALUE_CHOICE && iterate_merged(m, split.whole, visitor)) return;
  while (split_next(&split)) {
    m->place = place;
    m->node = node;
    iterate_one(m, split.value, visitor);
  }
  split_end(&split);
}

Value *iterable_to_list(Machine *m, Value *iterable) {
  Value *list = list_new(m);
  list_extend(m, list, iterable);
  return list;
}

static void run_body(Machine *m, const Node *body, LoopExits *exits) {
  Frame *frame = m->frame;
  LoopExits *outer = frame->loop;
  Guard entry = m->path;
  Guard ended = m->ended;
  Guard broken = exits->broken;
  unsigned returns = frame->results.count;
  frame->loop = exits;
  exits->continued = GUARD_NEVER;
  // A generator that feeds the loop is not around its body.
  Statement *statement = m->statement;
  if (!machine_in_model(m)) m->statement = exits->statement;
  execute(m, body);
  m->statement = statement;
  bool all_go_on =
      frame->results.count == returns && exits->broken == broken && m->ended == ended && !frame->consumer_left;
  m->path = all_go_on ? entry : branch_join(m, entry, m->path, exits->continued);
  frame->loop = outer;
}

// The passes stand for many, so a path that neither of them ended may still have left by `break`.
static void finish_loop(Machine *m, const Node *node, const LoopExits *exits, unsigned returns) {
  if (node->loop.otherwise) execute(m, node->loop.otherwise);
  bool all_go_on = m->frame->results.count == returns && m->ended == GUARD_NEVER && !node->loop.otherwise &&
                   !m->frame->consumer_left;
  m->path = all_go_on ? exits->entry : branch_join(m, exits->entry, m->path, exits->broken);
}

typedef struct {
  const Node *node;
  LoopExits exits;
} ForLoop;

static void run_for_body(Machine *m, Value *item, void *context) {
  ForLoop *loop = context;
  const Node *target = loop->node->loop.target;
  bool counts =
      item->kind == VALUE_OPAQUE && item->thing.depends == DEPENDS_LOOP && target && target->kind == NODE_NAME;
  Statement *own = loop->exits.statement;
  if (counts && own && !machine_in_model(m) && own->place.span.start == loop->node->span.start)
    own->counter = target->span;
  if (target) assign(m, target, item);
  run_body(m, loop->node->loop.body, &loop->exits);
}

static void enter_header(Machine *m, const Node *loop) {
  machine_at(m, loop);
  if (!machine_in_model(m)) m->place.span.end = loop->loop.source->span.end;
}

// In `for model in models`, over a list that we cannot see, what happens to each happens to all of it.
static Value *as_one_model(Machine *m, Value *iterable, const Node *target) {
  if (!target || target->kind != NODE_NAME || !(conventions_of(target->name) & NAMES_NETWORK)) return iterable;
  Split split = split_begin(m, iterable);
  while (split_next(&split)) {
    Value *models = split.value;
    if (models->kind == VALUE_OPAQUE && models->may_be_model && thing_named(&models->thing, NAMES_NETWORK)) {
      models->thing.tracked = true;
      models = list_new(m);
      list_append(m, models, split.value);
    }
    split_give(&split, models);
  }
  return split_end(&split);
}

void execute_for(Machine *m, const Node *node) {
  Value *iterable = as_one_model(m, evaluate(m, node->loop.source), node->loop.target);
  enter_header(m, node);
  ForLoop loop = {.node = node, .exits = {.entry = m->path, .statement = m->statement}};
  unsigned returns = m->frame->results.count;
  iterate(m, iterable, &(Visitor){run_for_body, &loop});
  finish_loop(m, node, &loop.exits, returns);
}

// A loop that can be entered is taken to be entered: a training run of no steps has no bugs to find.
void execute_while(Machine *m, const Node *node) {
  enter_header(m, node);
  LoopExits exits = {.entry = m->path, .statement = m->statement};
  unsigned returns = m->frame->results.count;
  Guard done = GUARD_NEVER;
  Repetition repetition = repetition_begin(m, 2);
  while (repetition_next(&repetition)) {
    Guard test = truth_of(m, evaluate(m, node->loop.source));
    repetition.loop->test = test;
    repetition.loop->depends |= guard_depends(m->guards, test);
    if (!machine_can(m, test)) {
      done = m->path;
      m->path = GUARD_NEVER;
    }
    run_body(m, node->loop.body, &exits);
  }
  // `while True` with a `return` inside is left by no other way.
  bool endless = node->loop.source->kind == NODE_BOOL && m->frame->results.count != returns;
  if (endless && exits.broken == GUARD_NEVER && !m->frame->consumer) end_path(m);
  m->path = guard_or(m->guards, m->path, done);
  finish_loop(m, node, &exits, returns);
}
