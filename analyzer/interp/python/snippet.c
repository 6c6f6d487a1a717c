// Pasted code: a conventional name that nothing binds is taken for what frameworks/_snippet.py says.
#include "interp/python/python.h"
#include "ir/walk.h"

static Value *ask_model(Machine *m, const char *function, Value *argument) {
  const Module *model = m->options->program->model(m->options->program, name_of("_snippet"));
  Value *callee = model ? module_member(m, module_value(m, model), name_of(function)) : NULL;
  if (!callee) return m->none;
  // What was cut off has run before, on every path.
  Guard path = m->path;
  const Pass *pass = m->pass;
  m->path = GUARD_ALWAYS;
  m->pass = NULL;
  Value *answer = call_with(m, callee, argument, NULL);
  m->path = path;
  m->pass = pass;
  return answer;
}

static bool is_target(const Node *node, void *name) {
  if (node->kind == NODE_NAME) return node->name == name;
  return (node->kind == NODE_TUPLE || node->kind == NODE_LIST) && node_any_child(node, is_target, name);
}

static bool binds(const Node *node, void *name) {
  if (node->kind == NODE_FUNCTION)
    return node->function->name == name || binds(node->function->code(node->function)->body, name);
  if ((node->kind == NODE_IMPORT && node->import.binds == name) ||
      (node->kind == NODE_CLASS && node->class_.name == name))
    return true;
  for (unsigned i = 0; node->kind == NODE_ASSIGN && i < node->assign.targets.count; i++)
    if (is_target(node->assign.targets.items[i], name)) return true;
  return node_any_child(node, binds, name);
}

Value *name_assume(Machine *m, const Scope *scope, Name name) {
  if (scope->module != m->entry || scope->stars.count || m->dialect.spells_out_training) return NULL;
  Value *meaning = ask_model(m, "meaning", value_string(m, name));
  // A statement that has not run, or not yet, may bind it.
  if (meaning->kind != VALUE_STRING || binds(m->entry->body, (void *)name)) return NULL;
  Place place = m->statement ? m->statement->place : m->place;
  place.span.end = place.span.start;
  if (*meaning->text) PUSH(m->arena, m->trace->given.assumptions, ((Assumption){name, meaning->text, place}));
  Value *value = ask_model(m, "value", value_string(m, name));
  return value->kind == VALUE_ABSENT ? NULL : value;
}

void execute_snippet(Machine *m) {
  // Like a function that nothing calls, it has a caller that may have done anything.
  m->run++;
  execute(m, m->entry->body);
  m->path = GUARD_ALWAYS;
  if (m->trace->of_kind[EVENT_BACKWARD].count) ask_model(m, "has_trained", NULL);
}

static bool reads(const Node *node, void *name) {
  if (node->kind == NODE_FUNCTION) return reads(node->function->code(node->function)->body, name);
  return node->kind == NODE_NAME ? node->name == name : node_any_child(node, reads, name);
}

FOR_EACH_ALTERNATIVE(uses_name) {
  return value_bool(m, first->kind == VALUE_STRING && reads(m->entry->body, (void *)first->text));
}

const Native snippet_natives[] = {{"uses_name", uses_name, 0}, {NULL, NULL, 0}};
