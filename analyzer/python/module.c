#include "python/module.h"

#include "python/lower.h"
#include "python/marimo.h"
#include "python/project.h"
#include "python/snippet.h"

#include <stdatomic.h>

typedef struct {
  Function function;
  PythonModule *module;
  uint32_t header;
  _Atomic(const Code *) code;
} LazyFunction;

void python_module_note_error(PythonModule *module, uint32_t offset) {
  if (offset < module->first_error) module->first_error = offset;
}

static void note_gaps(PythonModule *module, const ParsedScope *scope) {
  python_module_note_error(module, scope->first_error);
  excess_note(&module->excess, scope->excess);
}

// Two threads may both parse a function, which is cheaper than making one wait. Only the first lowers it.
static const Code *lazy_code(Function *function) {
  LazyFunction *lazy = (LazyFunction *)function;
  if (atomic_load(&lazy->code)) return atomic_load(&lazy->code);
  PythonModule *module = lazy->module;
  ParsedScope scope = syntax_parse_function(&module->outline, lazy->header);
  pthread_mutex_lock(&module->lock);
  if (!atomic_load(&lazy->code)) {
    note_gaps(module, &scope);
    atomic_store(&lazy->code, lower_function(module, &scope));
  }
  pthread_mutex_unlock(&module->lock);
  syntax_free(&scope);
  return atomic_load(&lazy->code);
}

Function *python_module_add_function(PythonModule *module, uint32_t header) {
  LazyFunction *lazy = NEW(module->arena, LazyFunction);
  lazy->function.code = lazy_code;
  lazy->module = module;
  lazy->header = header;
  PUSH(module->arena, module->functions, &lazy->function);
  return &lazy->function;
}

PythonModule *python_module_new(const Source *source) {
  Arena *arena = arena_new();
  PythonModule *module = NEW(arena, PythonModule);
  module->arena = arena;
  pthread_mutex_init(&module->lock, NULL);
  module->outline = outline_scan(source);
  module->first_error = module->outline.first_error;
  module->excess = module->outline.excess;
  module->module.source = source;
  module->module.is_snippet = snippet_is(&module->outline);

  ParsedScope scope = syntax_parse_module(&module->outline);
  note_gaps(module, &scope);
  module->module.body = lower_module(module, &scope);
  syntax_free(&scope);
  module->module.body = marimo_flatten(arena, module->module.body);
  return module;
}

void python_module_free(PythonModule *module) {
  if (!module) return;
  outline_free(&module->outline);
  pthread_mutex_destroy(&module->lock);
  arena_free(module->arena);
}

const Module *python_module_revised(const Module *original, const Source *source) {
  PythonModule *module = python_module_new(source);
  module->folder = ((const PythonModule *)original)->folder;
  module->is_package = ((const PythonModule *)original)->is_package;
  return &module->module;
}

void python_module_free_revised(const Module *module) { python_module_free((PythonModule *)module); }

Nodes python_module_lower_line(PythonModule *module, uint32_t index) {
  NodeList nodes = {0};
  ParsedScope scope = syntax_parse_line(&module->outline, index);
  pthread_mutex_lock(&module->lock);
  lower_lone_statement(module, &scope, &nodes);
  pthread_mutex_unlock(&module->lock);
  syntax_free(&scope);
  return (Nodes){nodes.items, nodes.count};
}

bool python_syntax_error(const Module *module, uint32_t *offset) {
  PythonModule *python = (PythonModule *)module;
  pthread_mutex_lock(&python->lock);
  for (unsigned i = 0; i < python->functions.count; i++) { // lowering one adds those inside it
    Function *function = python->functions.items[i];
    pthread_mutex_unlock(&python->lock);
    function->code(function);
    pthread_mutex_lock(&python->lock);
  }
  uint32_t first_error = python->first_error;
  pthread_mutex_unlock(&python->lock);
  if (first_error != NO_ERROR) *offset = first_error;
  return first_error != NO_ERROR;
}

const char *python_gap(const Module *module, uint32_t *offset) {
  bool has_error = python_syntax_error(module, offset); // after which nothing is left to lower
  Excess excess = ((const PythonModule *)module)->excess;
  if (!excess.reason || (has_error && *offset < excess.offset)) return has_error ? "syntax error" : NULL;
  *offset = excess.offset;
  return excess.reason;
}

bool python_passes_a_limit(const Module *module) { return ((const PythonModule *)module)->excess.reason; }

bool python_source_parses(const Source *source) {
  shape_prepare();
  PythonModule *module = python_module_new(source);
  uint32_t offset;
  bool parses = module->first_error == NO_ERROR && !python_syntax_error(&module->module, &offset);
  python_module_free(module);
  return parses;
}
