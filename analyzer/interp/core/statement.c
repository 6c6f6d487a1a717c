#include "interp/core/core.h"
#include "ir/walk.h"

#include <string.h>

enum { MOST_STEPS = 3 * 1000 * 1000, GUARD_WORK_PER_STEP = 4 };

void end_path(Machine *m) {
  m->ended = guard_or(m->guards, m->ended, m->path);
  m->path = GUARD_NEVER;
}

bool block_ends_in_raise(const Node *block) {
  return block->kind == NODE_BLOCK && block->items.count &&
         block->items.items[block->items.count - 1]->kind == NODE_RAISE;
}

// An `exit()` under a test of a count ends the training as a `break` does. Under any other test it reports a failure.
static bool ends_loop(const Node *block, bool tests_a_count) {
  if (!block || block->kind != NODE_BLOCK || !block->items.count) return false;
  const Node *last = block->items.items[block->items.count - 1];
  return last->kind == NODE_BREAK || last->kind == NODE_RETURN ||
         (tests_a_count && last->kind == NODE_CALL && node_name(last->call.callee) == name_of("exit"));
}

static size_t past_blanks_and_comments(const Source *source, size_t at, size_t end) {
  for (bool in_comment = false; at < end; at++) {
    char letter = source->text[at];
    in_comment = letter == '#' || (in_comment && letter != '\n');
    if (!in_comment && !strchr(" \t\r\n\\", letter)) break;
  }
  return at;
}

static bool are_spelt_alike(const Source *source, const Node *a, const Node *b) {
  for (size_t i = a->span.start, j = b->span.start;; i++, j++) {
    i = past_blanks_and_comments(source, i, a->span.end);
    j = past_blanks_and_comments(source, j, b->span.end);
    if (i == a->span.end || j == b->span.end) return i == a->span.end && j == b->span.end;
    if (source->text[i] != source->text[j]) return false;
  }
}

// `at + stride < stop` fails in the last pass of `for at in range(start, stop, stride)`, and `at + 1 == stop` holds.
// This goes by the text, since each `x.size(0)` is a value of its own.
static void note_last_pass(Machine *m, const Node *test, Guard holds) {
  const Source *source = m->frame->scope->module->source;
  const Loop *loop = m->pass ? m->pass->loop : NULL;
  if (!loop || !loop->counted || loop->place.source != source || !loop->node || loop->node->kind != NODE_FOR ||
      test->kind != NODE_BINARY || (test->op != OP_LESS && test->op != OP_EQUAL && test->op != OP_GREATER_EQUAL))
    return;
  const Node *range = loop->node->loop.source, *counter = loop->node->loop.target, *next = test->pair.left;
  if (!counter || !range || range->kind != NODE_CALL || !range->call.arguments.count || next->kind != NODE_BINARY ||
      next->op != OP_ADD || !are_spelt_alike(source, next->pair.left, counter) ||
      !are_spelt_alike(source, test->pair.right, range->call.arguments.items[range->call.arguments.count > 1]))
    return;
  ((Pass *)m->pass)->is_last = test->op == OP_LESS ? guard_not(holds) : holds;
}

static void note_branch(Machine *m, const Node *node, Guard test) {
  bool counts = (guard_depends(m->guards, test) & (DEPENDS_LOOP | DEPENDS_DATA | DEPENDS_OUTPUT)) == DEPENDS_LOOP;
  Branch branch = {.test = test,
                   .place = {m->frame->scope->module->source, node->branch.test->span},
                   .scope = m->frame->scope,
                   .events = m->trace->events.count,
                   .pass = m->pass,
                   .path = m->path,
                   .has_two_sides = node->branch.otherwise != NULL,
                   .leaves_loop = m->frame->loop &&
                                  (ends_loop(node->branch.then, counts) || ends_loop(node->branch.otherwise, counts))};
  PUSH(m->arena, m->trace->branches, branch);
  note_last_pass(m, node->branch.test, test);
}

static void note_repeated_test(Machine *m, const Node *node, bool holds) {
  const Source *source = m->frame->scope->module->source;
  RepeatedTest repeated = {{source, node->span}, {source, node->branch.test->span}, m->path, holds};
  PUSH(m->arena, m->trace->repeated_tests, repeated);
}

// `world_size != 1` and `world_size > 1` do always hold for us. A program that refuses several ranks altogether may
// still have the bugs of one process.
static bool asks_for_several_ranks(const Machine *m, const Node *test) {
  if (m->path == GUARD_ALWAYS) return false;
  if (test->kind != NODE_BINARY || (test->op != OP_NOT_EQUAL && test->op != OP_GREATER)) return false;
  return test->pair.right->kind == NODE_NUMBER && test->pair.right->number == 1 &&
         conventions_in(test->pair.left) & NAMES_HOLDS_WORLD_SIZE;
}

static void execute_if(Machine *m, const Node *node) {
  bool was_open = m->keeps_test_open;
  m->keeps_test_open = side_road_matters(m, node);
  Guard truth = side_road_decide(m, truth_of(m, evaluate(m, node->branch.test))), test = branch_condition(m, truth);
  m->keeps_test_open = was_open;
  // Programs work, so a check that always fails is one that we have misjudged.
  if (truth == GUARD_ALWAYS && !node->branch.otherwise && block_ends_in_raise(node->branch.then) &&
      !machine_in_model(m) && !asks_for_several_ranks(m, node->branch.test))
    return;
  if (test > GUARD_ALWAYS && !machine_in_model(m)) note_branch(m, node, test);
  if (test <= GUARD_ALWAYS && guard_depends(m->guards, truth) & DEPENDS_RANK && !machine_in_model(m))
    note_repeated_test(m, node, test == GUARD_ALWAYS);
  Guard entry = m->path;
  Guard then_entry = m->path = guard_and(m->guards, entry, test);
  unsigned exits = m->frame->exits;
  Guard ended = m->ended;
  execute_branch(m, test, node->branch.then);
  if (m->dialect.exits_by_calling && then_entry == entry && m->path == GUARD_NEVER && m->frame->exits == exits &&
      !machine_in_model(m) && !m->trace->incomplete) {
    m->path = entry;
    m->ended = ended;
    return;
  }
  Guard then_exit = m->path;
  Guard otherwise_entry = m->path = guard_without(m->guards, entry, test);
  if (node->branch.otherwise) execute_branch(m, guard_not(test), node->branch.otherwise);
  m->path = then_exit == then_entry && m->path == otherwise_entry ? entry : branch_join(m, entry, then_exit, m->path);
}

static void note_exit(Machine *m, const Node *node) {
  const Guard entry = m->frame->loop ? m->frame->loop->entry : m->frame->entry;
  if (!(guard_depends(m->guards, m->path) & DEPENDS_DIVERGES) || machine_in_model(m) || m->path == entry) return;
  Exit exit = {.guard = m->path,
               .before = m->statement && m->statement->outer ? m->statement->outer->path : entry,
               .place = {m->frame->scope->module->source, node->span},
               .events = m->trace->events.count,
               .run = m->run,
               .pass = m->pass,
               .calls = m->frame->calls,
               .is_break = node->kind == NODE_BREAK};
  PUSH(m->arena, m->trace->exits, exit);
}

static void leave_with(Machine *m, Value *result) {
  if (m->path == GUARD_NEVER) return;
  PUSH(m->arena, m->frame->results, ((Guarded){m->path, result}));
  m->frame->exits++;
  m->path = GUARD_NEVER;
}

static void leave_to_unseen_code(Machine *m) {
  Arguments received = {0};
  const Map *slots = &m->frame->scope->slots;
  for (unsigned i = 0; i < slots->entries.count; i++) {
    const Slot *slot = slots->entries.items[i].value;
    if (slot->value) PUSH(m->arena, received.positional, slot->value);
  }
  leave_with(m, unseen_result(m, &received));
}

// An abstract method stands for an override that we do not see, so the program goes on after it.
static void execute_raise(Machine *m, const Node *exception) {
  if (exception->kind == NODE_CALL) exception = exception->call.callee;
  const Frame *frame = m->frame;
  bool is_abstract = exception->kind == NODE_NAME && strcmp(exception->name, "NotImplementedError") == 0 &&
                     frame->receiver && frame->function;
  if (is_abstract) {
    Function *function = frame->function->closure.function;
    const Node *body = function->code(function)->body;
    is_abstract = body->items.count == 1 && block_ends_in_raise(body);
  }
  if (is_abstract)
    leave_to_unseen_code(m);
  else
    end_path(m);
}

static void leave_loop(Machine *m, bool for_good) {
  LoopExits *loop = m->frame->loop;
  if (!loop) return;
  m->frame->exits++;
  Guard *exit = for_good ? &loop->broken : &loop->continued;
  *exit = branch_join(m, loop->entry, *exit, m->path);
  m->path = GUARD_NEVER;
}

static void define(Machine *m, Name name, Value *definition, Nodes decorators) {
  if (m->frame->scope->module == m->entry && m->frame->scope->kind != SCOPE_CLASS)
    PUSH(m->arena, m->definitions, definition);
  name_write(m, name, decorate(m, definition, decorators));
}

// Leaving out the paths that raised would make every later guard a list of all the program's checks. So they run on
// with the others, and the trace keeps them aside for the rules to exclude.
static void take_back_ended_paths(Machine *m, Guard entry, bool only_exit) {
  PUSH(m->arena, m->trace->dead_ends, m->ended);
  m->path = only_exit ? entry : branch_join(m, entry, m->path, m->ended);
  m->ended = GUARD_NEVER;
}

static void execute_by_kind(Machine *m, const Node *node) {
  switch (node->kind) {
  case NODE_BLOCK:
    for (unsigned i = 0; i < node->items.count && m->path != GUARD_NEVER; i++) execute(m, node->items.items[i]);
    break;
  case NODE_ASSIGN: execute_assignment(m, node); break;
  case NODE_DELETE: execute_deletion(m, node->operand); break;
  case NODE_UPDATE: execute_update(m, node); break;
  case NODE_IF: execute_if(m, node); break;
  case NODE_FOR: execute_for(m, node); break;
  case NODE_WHILE: execute_while(m, node); break;
  case NODE_WITH: execute_with(m, node); break;
  case NODE_TRY: execute_try(m, node); break;
  case NODE_RETURN: {
    Value *result = evaluate(m, node->operand);
    note_exit(m, node);
    leave_with(m, result);
    break;
  }
  case NODE_RAISE: execute_raise(m, node->operand); break;
  case NODE_BREAK:
  case NODE_CONTINUE:
    note_exit(m, node);
    leave_loop(m, node->kind == NODE_BREAK);
    break;
  case NODE_GLOBAL:
  case NODE_NONLOCAL: name_redirect(m, node->name, node->kind == NODE_GLOBAL); break;
  case NODE_IMPORT: import_bind(m, node); break;
  case NODE_FUNCTION:
    define(m, node->function->name, function_define(m, node->function), node->function->decorators);
    break;
  case NODE_CLASS: define(m, node->class_.name, class_define(m, node), node->class_.decorators); break;
  case NODE_DECLARE:
    if (node->annotation && !m->frame->scope->lazy_body)
      slot_in(m, &m->frame->scope->slots, node->name)->annotation = node->annotation;
    break;
  default:
    m->discarded = node;
    tensor_drop(evaluate(m, node), node);
    break;
  }
}

static StatementKind kind_of(const Node *node) {
  switch (node->kind) {
  case NODE_FOR: return STATEMENT_FOR;
  case NODE_WHILE: return STATEMENT_WHILE;
  case NODE_TRY: return STATEMENT_TRY;
  case NODE_IF:
  case NODE_WITH: return STATEMENT_COMPOUND;
  default: return STATEMENT_SIMPLE;
  }
}

static Statement *statement_new(Machine *m, const Node *node) {
  Statement statement = {.kind = kind_of(node),
                         .place = {m->frame->scope->module->source, node->span},
                         .path = m->path,
                         .step = m->steps,
                         .scope = m->frame->scope,
                         .outer = m->statement};
  return arena_copy(m->arena, &statement, sizeof statement);
}

void execute(Machine *m, const Node *node) {
  unsigned work = guards_work(m->guards) / GUARD_WORK_PER_STEP;
  m->steps += 1 + work - m->counted_work;
  m->counted_work = work;
  if (m->steps > MOST_STEPS || guards_exhausted(m->guards) || (m->options->stop && atomic_load(m->options->stop))) {
    m->trace->incomplete = "it is too long to follow to its end";
    m->path = GUARD_NEVER;
  }
  if (m->path != GUARD_NEVER && !m->frame->collection && budget_abandons(m)) {
    lose_sight(m, "its function has taken too many steps", true);
    leave_to_unseen_code(m);
  }
  if (m->path == GUARD_NEVER) return;
  Guard ended_earlier = m->ended;
  m->ended = GUARD_NEVER;
  Guard entry = m->path;
  unsigned exits = m->frame->exits;
  Statement *outer = m->statement;
  // The loops of a comprehension are no statements.
  if (node->kind != NODE_BLOCK && !machine_in_model(m) && !m->frame->collection) m->statement = statement_new(m, node);
  execute_by_kind(m, node);
  m->statement = outer;
  if (m->ended != GUARD_NEVER && m->path != GUARD_NEVER) take_back_ended_paths(m, entry, m->frame->exits == exits);
  m->ended = guard_or(m->guards, m->ended, ended_earlier);
}
