// Library code: functions and classes that nothing has called are run on unknown arguments, callers first.
#include "interp/machine.h"

#include <ctype.h>
#include <string.h>

// A file whose runs come to nothing is a framework's own, in which each one repeats the same set-up.
enum { STEPS_FOR_A_RUN = 100000, STEPS_FOR_IDLE_RUNS = 20000, STEPS_FOR_A_LATE_RUN = 3000 };
enum { LONGEST_CALL_CHAIN = 4, MOST_CANDIDATES = 400 };

typedef struct {
  Value *definition; // a function or a class; NULL for a method
  const void *key;   // in `Machine.called`
  Name name;
  Span span;
  bool worth_running, done;
} Candidate;

typedef VECTOR(Candidate) Candidates;

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool mentions(const Machine *m, const Candidate *user, const Candidate *used) {
  if (user == used || (user->span.start <= used->span.start && used->span.end <= user->span.end)) return false;
  const char *text = m->entry->source->text;
  const char *end = text + user->span.end;
  size_t length = strlen(used->name);
  // A definition with a syntax error may have no name.
  if (!length) return false;
  for (const char *at = text + user->span.start; (at = memmem(at, (size_t)(end - at), used->name, length));
       at += length)
    if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[length])) return true;
  return false;
}

// Worth running is what holds training code, and what names something that does.
static void choose(Machine *m, Candidates *candidates) {
  const InterpretOptions *options = m->options;
  VECTOR(Candidate *) chosen = {0};
  for (unsigned i = 0; i < candidates->count; i++) {
    Candidate *candidate = &candidates->items[i];
    const char *text = m->entry->source->text + candidate->span.start;
    candidate->worth_running =
        (candidate->definition && candidate->definition->is_handed_over) ||
        options->worth_running(options->filter_context, text, candidate->span.end - candidate->span.start);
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

static bool is_waiting(const Machine *m, const Candidate *candidate) {
  if (!candidate->worth_running || candidate->done) return false;
  // A class that was made may still have methods that only a framework calls.
  return (candidate->definition && candidate->definition->kind == VALUE_CLASS) || !map_get(&m->called, candidate->key);
}

static Candidate *next_to_run(Machine *m, Candidates *candidates) {
  Candidate *fallback = NULL;
  for (unsigned i = 0; i < candidates->count; i++) {
    Candidate *candidate = &candidates->items[i];
    if (!is_waiting(m, candidate)) continue;
    bool has_caller = false;
    for (unsigned j = 0; j < candidates->count && !has_caller; j++)
      has_caller = is_waiting(m, &candidates->items[j]) && mentions(m, &candidates->items[j], candidate);
    if (!has_caller) return candidate;
    if (!fallback) fallback = candidate;
  }
  return fallback;
}

static void begin_run(Machine *m, Span span) {
  m->run++;
  m->path = m->recording = GUARD_ALWAYS;
  m->ended = GUARD_NEVER;
  m->place = (Place){m->entry->source, {span.start, span.start}};
  m->frame->step_limit =
      m->steps + (m->steps < m->progress + STEPS_FOR_IDLE_RUNS ? STEPS_FOR_A_RUN : STEPS_FOR_A_LATE_RUN);
}

static Arguments unknown_arguments(Machine *m) {
  Value *unknown = value_opaque(m, DEPENDS_CONFIG | DEPENDS_UNSEEN);
  unknown->may_be_model = true;
  return (Arguments){.spread = unknown};
}

// Each method gets an object of its own, since we do not know in what order they are called.
static void run_method(Machine *m, Value *class_, Name name, Span span) {
  begin_run(m, span);
  Arguments arguments = unknown_arguments(m);
  Value *instance = class_instantiate(m, class_, &arguments);
  arguments = unknown_arguments(m);
  if (m->path != GUARD_NEVER && name != m->names.init) call_method(m, instance, name, &arguments, true);
}

static void run_class(Machine *m, Value *class_, Span span) {
  Candidates methods = {0};
  Nodes body = class_->type.scope->lazy_body->items;
  for (unsigned i = 0; i < body.count && i < MOST_CANDIDATES; i++) {
    if (body.items[i]->kind != NODE_FUNCTION) continue;
    Function *function = body.items[i]->function;
    PUSH(m->arena, methods, ((Candidate){.key = function, .name = function->name, .span = function->span}));
  }
  choose(m, &methods);
  // A framework's base class knows how its hooks are called.
  Name hooks = name_of("_run_hooks");
  if (next_to_run(m, &methods) && class_member(m, class_, hooks, NULL)) run_method(m, class_, hooks, span);
  for (Candidate *method; (method = next_to_run(m, &methods));) {
    method->done = true;
    run_method(m, class_, method->name, method->span);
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
                           .span = function ? function->span : definition->thing.made_at.span};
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
    choose(m, &candidates);
    for (Candidate *next; !m->trace->incomplete && (next = next_to_run(m, &candidates));) {
      next->done = true;
      if (next->definition->kind == VALUE_CLASS) {
        run_class(m, next->definition, next->span);
        continue;
      }
      begin_run(m, next->span);
      Arguments arguments = unknown_arguments(m);
      Value *result = call(m, next->definition, &arguments);
      if (result->kind == VALUE_GENERATOR) iterator_next(m, result);
    }
  }
}
