#include "interp/python/python.h"

#include <string.h>

Value *module_value(Machine *m, const Module *module) {
  Value *value = map_get(&m->modules, module);
  if (value) return value;
  value = value_new(m, VALUE_MODULE);
  value->scope = scope_new(m, SCOPE_MODULE, NULL, module);
  value->scope->owner = value;
  if (module != m->entry) value->scope->lazy_body = module->body;
  Name name = name_of(module == m->entry ? "__main__" : "imported");
  *slot_in(m, &value->scope->slots, m->names.name) = (Slot){.value = value_string(m, name), .defined = GUARD_ALWAYS};
  if (!module->source->is_model) {
    Value *file = value_opaque(m, 0);
    file->harmless = true;
    file->thing.preset = datum_text(m->arena, DATUM_TEXT, source_file(module->source), (Place){module->source, {0, 0}});
    *slot_in(m, &value->scope->slots, name_of("__file__")) = (Slot){.value = file, .defined = GUARD_ALWAYS};
  }
  map_put(m->arena, &m->modules, module, value);
  return value;
}

// Whether a list of builtins.py names the library.
static bool is_listed(Machine *m, const char *list, Name root) {
  Slot *slot = m->builtins ? scope_find(m, m->builtins, name_of(list)) : NULL;
  for (unsigned i = 0; slot && slot->value->kind == VALUE_LIST && i < slot->value->items.count; i++)
    if (slot->value->items.items[i].value->text == root) return true;
  return false;
}

static Value *unseen_module(Machine *m, Name root, unsigned level) {
  Value *library = level ? NULL : map_get(&m->libraries, root);
  if (library) return library;
  bool harmless = !level && is_listed(m, "_HARMLESS_LIBRARIES", root);
  library = value_opaque(m, harmless ? 0 : DEPENDS_UNSEEN);
  library->harmless = harmless;
  library->open = true;
  library->thing.label = root;
  if (!level) map_put(m->arena, &m->libraries, root, library);
  return library;
}

static const Module *small_model(Machine *m, Name root) {
  return m->options->program->model(m->options->program, name_of(arena_format(m->arena, "_installed.%s", root)));
}

static const Module *installed_module(Machine *m, const Module *importer, Name name) {
  Program *program = m->options->program;
  Name root = name_intern(name, strcspn(name, "."));
  if (!program->installed || importer->source->is_model || is_listed(m, "_HARMLESS_LIBRARIES", root) ||
      is_listed(m, "_GUESSED_LIBRARIES", root) || small_model(m, root))
    return NULL;
  // The project's own package hides all of an installed namesake.
  return root != name && program->import(program, m->entry, importer, root, 0) ? NULL
                                                                               : program->installed(program, name);
}

static Value *module_named(Machine *m, const Module *importer, Name name, unsigned level) {
  Program *program = m->options->program;
  if (importer->source->is_model && strcmp(name, INTRINSICS_MODULE) == 0) return value_new(m, VALUE_NATIVE);
  const Module *module = program->import(program, m->entry, importer, name, level);
  if (!module && !level) module = installed_module(m, importer, name);
  if (module) return module_value(m, module);
  const char *dot = strrchr(name, '.');
  if (!dot) {
    module = level ? NULL : small_model(m, name);
    return module ? module_value(m, module) : unseen_module(m, name, level);
  }
  // A model may keep a whole submodule as a member of its parent.
  Value *parent = module_named(m, importer, name_intern(name, (size_t)(dot - name)), level);
  return attribute_read(m, parent, name_of(dot + 1));
}

static const Module *users_module(const Machine *m) {
  for (const Frame *frame = m->frame; frame; frame = frame->caller)
    if (!frame->scope->module->source->is_model) return frame->scope->module;
  return m->entry;
}

Value *import_by_name(Machine *m, Name dotted) {
  enum { MOST_PARTS = 32 };
  unsigned level = (unsigned)strspn(dotted, "."), parts = 1;
  for (const char *at = dotted; *at; at++) parts += *at == '.';
  if (!*dotted || parts > MOST_PARTS || strpbrk(dotted, "/ ")) return value_opaque(m, DEPENDS_UNSEEN);
  Guard path = m->path;
  m->path = GUARD_ALWAYS;
  Value *found = module_named(m, users_module(m), name_of(dotted + level), level);
  m->path = path;
  return found->kind == VALUE_ABSENT ? value_opaque(m, DEPENDS_UNSEEN) : choice_narrow(m, found);
}

FOR_EACH_ALTERNATIVE(imported) {
  if (preset_text(first)) return import_by_name(m, preset_text(first));
  Value *module = value_opaque(m, DEPENDS_UNSEEN);
  module->is_some_module = true;
  return module;
}

const Native import_natives[] = {{"imported", imported, 0}, {NULL, NULL, 0}};

Value *import_new(Machine *m, const Node *node, Scope *scope) {
  Value *import = value_new(m, VALUE_IMPORT);
  import->import.node = node;
  import->import.scope = scope;
  return import;
}

void import_bind(Machine *m, const Node *node) {
  Scope *scope = m->frame->scope;
  Value *import = import_new(m, node, scope);
  if (node->import.binds) {
    name_write(m, node->import.binds, import);
    return;
  }
  while (scope->parent) scope = scope->parent;
  PUSH(m->arena, scope->stars, import);
}

// A model has a class where its package offers it, and programs may take it from the submodule that defines it.
static Value *class_of_a_package_above(Machine *m, const Module *importer, Name module, Name member) {
  for (const char *dot; (dot = strrchr(module, '.'));) {
    module = name_intern(module, (size_t)(dot - module));
    Value *package = module_named(m, importer, module, 0);
    if (package->kind != VALUE_MODULE || !package->scope->module->source->is_model) continue;
    Slot *slot = scope_find(m, package->scope, member);
    Value *found = slot ? scope_read(m, package->scope, slot) : NULL;
    if (found && found->kind == VALUE_CLASS) return found;
  }
  return NULL;
}

static Value *resolve(Machine *m, const Node *node, Scope *scope) {
  const Module *importer = scope->module;
  Name name = node->import.module;
  if (node->import.binds_root) return module_named(m, importer, node->import.binds, 0);
  Value *module = module_named(m, importer, name, node->import.level);
  if (!node->import.member || node->import.member == m->names.star) return module;
  if (module->kind == VALUE_MODULE && module->scope == scope) {
    // `from . import x` in a package's own file names the submodule, not the binding that it makes.
    const Module *submodule = m->options->program->submodule(m->options->program, importer, node->import.member);
    if (submodule) return module_value(m, submodule);
  }
  Value *member = attribute_read(m, module, node->import.member);
  bool may_lie_above = member->kind == VALUE_OPAQUE && !node->import.level && !importer->source->is_model;
  Value *class_ = may_lie_above ? class_of_a_package_above(m, importer, name, node->import.member) : NULL;
  return class_ ? class_ : member;
}

Value *import_resolve(Machine *m, Value *import) {
  if (import->import.resolved) return import->import.resolved;
  const Node *node = import->import.node;
  Value *known = map_get(&m->import_results, node);
  if (known) return known;
  enum { DEEPEST_IMPORT = 200 };
  // An import that leads back to itself finds this.
  Value *unseen = value_opaque(m, DEPENDS_UNSEEN);
  map_put(m->arena, &m->import_results, node, unseen);
  if (m->nesting > DEEPEST_IMPORT) return unseen;
  Guard path = m->path;
  m->path = GUARD_ALWAYS;
  m->nesting++;
  Value *result = resolve(m, node, import->import.scope);
  m->nesting--;
  m->path = path;
  if (result->kind == VALUE_ABSENT) result = unseen;
  map_put(m->arena, &m->import_results, node, result);
  return import->import.resolved = result;
}

static Value *own_member(Machine *m, Scope *scope, Name name) {
  Slot *slot = scope_find(m, scope, name);
  return slot ? scope_read(m, scope, slot) : NULL;
}

static bool is_searching(const Scope *scope, Name name) { return map_get(&scope->redirects, name) != NULL; }

Value *module_star_member(Machine *m, Scope *scope, Name name) {
  if (name[0] == '_' || is_searching(scope, name)) return NULL;
  scope_find(m, scope, m->names.star);
  if (!scope->stars.count) return NULL;
  // A module has no redirects of its own, so they can mark a search that a cycle of star imports would repeat.
  map_put(m->arena, &scope->redirects, name, scope);
  Value *found = NULL;
  for (unsigned i = scope->stars.count; i-- && !found;) {
    Value *module = import_resolve(m, scope->stars.items[i]);
    if (module->kind != VALUE_MODULE) continue;
    found = own_member(m, module->scope, name);
    if (!found) found = module_star_member(m, module->scope, name);
  }
  map_put(m->arena, &scope->redirects, name, NULL);
  return found;
}

Value *module_any_member(Machine *m, Value *module) {
  return module->scope->module->source->is_model ? own_member(m, module->scope, name_of("_AnyMember")) : NULL;
}

// A package may import what it exports only when that is asked for. Where it raises instead, the caller goes on.
static Value *lazy_member(Machine *m, Scope *scope, Name name) {
  Value *hook = name[0] == '_' && name[1] == '_' ? NULL : own_member(m, scope, m->names.getattr);
  if (!hook || hook->kind != VALUE_FUNCTION || map_get(&scope->redirects, m->names.getattr)) return NULL;
  Guard path = m->path, ended = m->ended;
  unsigned dead_ends = m->trace->dead_ends.count;
  map_put(m->arena, &scope->redirects, m->names.getattr, scope);
  m->path = GUARD_ALWAYS;
  Value *member = call_with(m, hook, value_string(m, name), NULL);
  bool has_returned = m->path != GUARD_NEVER;
  map_put(m->arena, &scope->redirects, m->names.getattr, NULL);
  m->path = path;
  m->ended = ended;
  m->trace->dead_ends.count = dead_ends;
  if (!has_returned || member->kind == VALUE_OPAQUE) return NULL;
  // Anything else may be another value the next time.
  if (member->kind == VALUE_CLASS || member->kind == VALUE_FUNCTION || member->kind == VALUE_MODULE)
    *slot_in(m, &scope->slots, name) = (Slot){.value = member, .defined = GUARD_ALWAYS};
  return member;
}

Value *module_member(Machine *m, Value *module, Name name) {
  Scope *scope = module->scope;
  Value *member = own_member(m, scope, name);
  if (member) return member;
  const Module *submodule = m->options->program->submodule(m->options->program, scope->module, name);
  member = submodule ? module_value(m, submodule) : module_star_member(m, scope, name);
  if (!member && !scope->module->source->is_model) return lazy_member(m, scope, name);
  if (!member) {
    Value *fallback = own_member(m, scope, m->names.getattr);
    Guard path = m->path;
    m->path = GUARD_ALWAYS;
    if (fallback) member = call_with(m, fallback, value_string(m, name), NULL);
    m->path = path;
  }
  if (member && (submodule || scope->module->source->is_model))
    *slot_in(m, &scope->slots, name) = (Slot){.value = member, .defined = GUARD_ALWAYS};
  return member;
}
