// Library code: functions and classes that nothing has called are run on unknown arguments, callers first.
#include "interp/python/python.h"
#include "ir/spelling.h"

#include <ctype.h>
#include <string.h>

// A file whose runs come to nothing is a framework's own, in which each one repeats the same set-up.
enum { STEPS_FOR_A_RUN = 100000, STEPS_FOR_IDLE_RUNS = 20000, STEPS_FOR_A_LATE_RUN = 3000 };
enum { LONGEST_CALL_CHAIN = 4, MOST_CANDIDATES = 400 };

typedef struct {
  Value *definition; // a function or a class; NULL for a method
  const void *key;   // in `Machine.called`
  Name name;
  Node node; // its definition
  const char *spelling;
  bool worth_running, done;
} Candidate;

typedef VECTOR(Candidate) Candidates;

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool holds_name(const char *text, size_t size, Name name) {
  size_t length = strlen(name);
  // A definition with a syntax error may have no name.
  for (const char *at = text; length && (at = memmem(at, size - (size_t)(at - text), name, length)); at += length)
    if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[length])) return true;
  return false;
}

static const char *spelling_of(Machine *m, Candidate *candidate) {
  if (!candidate->spelling) candidate->spelling = spelling_of_node(m->arena, &candidate->node);
  return candidate->spelling;
}

// This and the next ask the source first, which spares lowering most definitions.
static bool mentions(Machine *m, Candidate *user, const Candidate *used) {
  Span span = user->node.span;
  if (user == used || (span.start <= used->node.span.start && used->node.span.end <= span.end)) return false;
  return holds_name(m->entry->source->text + span.start, span.end - span.start, used->name) &&
         holds_name(spelling_of(m, user), strlen(spelling_of(m, user)), used->name);
}

static bool holds_training_code(Machine *m, Candidate *candidate) {
  const InterpretOptions *options = m->options;
  Span span = candidate->node.span;
  Nodes decorators = candidate->node.kind == NODE_FUNCTION ? candidate->node.function->decorators : (Nodes){0};
  for (unsigned i = 0; i < decorators.count; i++) {
    const char *decorator = spelling_of_node(m->arena, decorators.items[i]);
    if (options->worth_running(options->filter_context, decorator, strlen(decorator))) return true;
  }
  return options->worth_running(options->filter_context, m->entry->source->text + span.start, span.end - span.start) &&
         options->worth_running(options->filter_context, spelling_of(m, candidate), strlen(spelling_of(m, candidate)));
}

static bool is_waiting(const Machine *m, const Candidate *candidate) {
  if (!candidate->worth_running || candidate->done) return false;
  // A class that was made may still have methods that only a framework calls.
  return (candidate->definition && candidate->definition->kind == VALUE_CLASS) || !map_get(&m->called, candidate->key);
}

// Worth running is what holds training code, and what names something that does.
static void choose(Machine *m, Candidates *candidates, Candidates beside) {
  VECTOR(Candidate *) chosen = {0};
  for (unsigned i = 0; i < beside.count; i++)
    if (is_waiting(m, &beside.items[i]) && beside.items[i].node.kind == NODE_FUNCTION)
      PUSH(m->arena, chosen, &beside.items[i]);
  for (unsigned i = 0; i < candidates->count; i++) {
    Candidate *candidate = &candidates->items[i];
    candidate->worth_running =
        (candidate->definition && candidate->definition->is_handed_over) || holds_training_code(m, candidate);
    if (candidate->worth_running) PUSH(m->arena, chosen, candidate);
  }
  for (unsigned round = 0, next = 0; round < LONGEST_CALL_CHAIN; round++) {
    for (unsigned end = chosen.count; next < end; next++) {
      for (unsigned i = 0; i < candidates->count; i++) {
        Candidate *user = &candidates->items[i];
        if (user->worth_running || !mentions(m, user, chosen.items[next])) continue;
        user->worth_running = true;
        PUSH(m->arena, chosen, user);
      }
    }
  }
}

static bool calls_as_its_own(Machine *m, Candidate *user, const Candidate *used) {
  return mentions(m, user, used) && strstr(spelling_of(m, user), arena_format(m->arena, "self.%s(", used->name));
}

static bool has_waiting_caller(Machine *m, Candidates *candidates, const Candidate *used,
                               bool (*calls)(Machine *, Candidate *, const Candidate *)) {
  for (unsigned i = 0; i < candidates->count; i++)
    if (is_waiting(m, &candidates->items[i]) && calls(m, &candidates->items[i], used)) return true;
  return false;
}

static Candidate *next_to_run(Machine *m, Candidates *candidates) {
  Candidate *fallback = NULL, *first = NULL;
  for (unsigned i = 0; i < candidates->count; i++) {
    Candidate *candidate = &candidates->items[i];
    if (!is_waiting(m, candidate)) continue;
    if (!has_waiting_caller(m, candidates, candidate, mentions)) return candidate;
    if (!first) first = candidate;
    // Names such as `train` and `step` mean other things too, so all may seem to call each other.
    if (!fallback && !has_waiting_caller(m, candidates, candidate, calls_as_its_own)) fallback = candidate;
  }
  return fallback ? fallback : first;
}

static Node node_of_function(Function *function) {
  return (Node){.kind = NODE_FUNCTION, .span = function->span, .function = function};
}

static void grant_steps(Machine *m) {
  m->frame->step_limit =
      m->steps + (m->steps < m->progress + STEPS_FOR_IDLE_RUNS ? STEPS_FOR_A_RUN : STEPS_FOR_A_LATE_RUN);
}

static void begin_run(Machine *m, Span span) {
  m->run++;
  m->path = m->recording = GUARD_ALWAYS;
  m->ended = GUARD_NEVER;
  m->place = (Place){m->entry->source, {span.start, span.start}};
  grant_steps(m);
}

static Arguments unknown_arguments(Machine *m) { return (Arguments){.spread = value_from_outside(m)}; }

// Each method gets an object of its own, since we do not know in what order they are called.
static void run_method(Machine *m, Value *class_, Name name, Span span) {
  begin_run(m, span);
  Arguments arguments = unknown_arguments(m);
  Value *instance = class_instantiate(m, class_, &arguments);
  m->made_up_instance = instance;
  arguments = unknown_arguments(m);
  // A trainer's set-up must not take the steps of its method.
  if (thing_named(&class_->thing, NAMES_TRAINER)) grant_steps(m);
  if (m->path != GUARD_NEVER && name != m->names.init) call_method(m, instance, name, &arguments, true);
}

static void run_class(Machine *m, Value *class_, Span span, Candidates beside) {
  Candidates methods = {0};
  Nodes body = class_->type.scope->lazy_body->items;
  if (body.count > MOST_CANDIDATES)
    trace_leave_out(m->trace, (Place){m->entry->source, body.items[MOST_CANDIDATES]->span},
                    "its class has too many methods to run those that nothing calls");
  for (unsigned i = 0; i < body.count && i < MOST_CANDIDATES; i++) {
    if (body.items[i]->kind != NODE_FUNCTION) continue;
    Function *function = body.items[i]->function;
    PUSH(m->arena, methods, ((Candidate){.key = function, .name = function->name, .node = node_of_function(function)}));
  }
  choose(m, &methods, beside);
  // A framework's base class knows how its hooks are called.
  Name hooks = name_of("_run_hooks");
  if (next_to_run(m, &methods) && class_member(m, class_, hooks, NULL)) run_method(m, class_, hooks, span);
  for (Candidate *method; (method = next_to_run(m, &methods));) {
    method->done = true;
    run_method(m, class_, method->name, method->node.span);
  }
}

static Candidates candidates_from(Machine *m, unsigned first, Map *seen) {
  Candidates candidates = {0};
  for (unsigned i = first; i < m->definitions.count && i < first + MOST_CANDIDATES; i++) {
    Value *definition = m->definitions.items[i];
    Function *function = definition->kind == VALUE_FUNCTION ? definition->closure.function : NULL;
    const void *key = function ? (const void *)function : definition->type.scope->lazy_body;
    if (map_get(seen, key)) continue;
    map_put(m->arena, seen, key, definition);
    Candidate candidate = {.definition = definition,
                           .key = key,
                           .name = function ? function->name : definition->thing.label,
                           .node = function ? node_of_function(function) : *definition->type.node};
    PUSH(m->arena, candidates, candidate);
  }
  return candidates;
}

void run_unreached(Machine *m) {
  Map seen = {0};
  // A run can define further functions, which its caller would have called.
  for (unsigned first = 0; first < m->definitions.count && !m->trace->incomplete;) {
    Candidates candidates = candidates_from(m, first, &seen);
    first = m->definitions.count < first + MOST_CANDIDATES ? m->definitions.count : first + MOST_CANDIDATES;
    choose(m, &candidates, (Candidates){0});
    for (Candidate *next; !m->trace->incomplete && (next = next_to_run(m, &candidates));) {
      next->done = true;
      if (next->definition->kind == VALUE_CLASS) {
        run_class(m, next->definition, next->node.span, candidates);
        continue;
      }
      begin_run(m, next->node.span);
      Arguments arguments = unknown_arguments(m);
      Value *start = next->definition->factory;
      Value *result = start ? call_with(m, start, NULL, NULL) : call(m, next->definition, &arguments);
      if (result->kind == VALUE_GENERATOR) iterator_next(m, result);
    }
  }
}
