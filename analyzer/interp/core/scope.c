#include "interp/core/core.h"

enum { DEEPEST_NESTING = 160 };

Scope *scope_new(Machine *m, ScopeKind kind, Scope *parent, const Module *module) {
  Scope *scope = NEW(m->arena, Scope);
  scope->kind = kind;
  scope->parent = parent;
  scope->module = module;
  return scope;
}

enum { WORD_BITS = 64, FILTER_WORDS = 16 };

// Bloom filters of the names that the statements of a lazy body shape, since most lookups are of other names.
struct Shaped {
  uint64_t by_any[FILTER_WORDS];
  uint64_t by_statement[]; // empty once it has run
};

static unsigned filter_position(Name name) {
  return (unsigned)((uint64_t)(uintptr_t)name * 0x9E3779B97F4A7C15U >> 32) % (FILTER_WORDS * WORD_BITS);
}

static uint64_t filter_bit(Name name) { return (uint64_t)1 << filter_position(name) % WORD_BITS; }

// One name; or, with `filters`, none, and those that are met go into them.
typedef struct {
  Name name;
  struct Shaped *filters;
  unsigned statement;
} Sought;

static bool is_sought(Sought *sought, Name name) {
  if (!sought->filters) return name == sought->name;
  sought->filters->by_any[filter_position(name) / WORD_BITS] |= filter_bit(name);
  sought->filters->by_statement[sought->statement] |= filter_bit(name);
  return false;
}

// Whether the expression is the sought `name`, or reaches into it as `name.a[b]` and `name.append(c)` do.
static bool is_rooted_in(const Node *node, Sought *sought) {
  switch (node->kind) {
  case NODE_NAME: return is_sought(sought, node->name);
  case NODE_ATTRIBUTE: return is_rooted_in(node->attribute.object, sought);
  case NODE_INDEX: return is_rooted_in(node->pair.left, sought);
  case NODE_STAR: return is_rooted_in(node->operand, sought);
  case NODE_TUPLE:
  case NODE_LIST:
    for (unsigned i = 0; i < node->items.count; i++)
      if (is_rooted_in(node->items.items[i], sought)) return true;
    return false;
  default: return false;
  }
}

static bool shapes(const Node *node, Sought *sought);

static bool any_shapes(Nodes nodes, Sought *sought) {
  for (unsigned i = 0; i < nodes.count; i++)
    if (shapes(nodes.items[i], sought)) return true;
  return false;
}

// Whether the statement binds the name or changes what it holds.
static bool shapes(const Node *node, Sought *sought) {
  if (!node) return false;
  switch (node->kind) {
  case NODE_FUNCTION: return is_sought(sought, node->function->name);
  case NODE_CLASS: return is_sought(sought, node->class_.name);
  case NODE_IMPORT: return is_sought(sought, node->import.binds ? node->import.binds : node->import.member);
  case NODE_ASSIGN:
    for (unsigned i = 0; i < node->assign.targets.count; i++)
      if (is_rooted_in(node->assign.targets.items[i], sought)) return true;
    return false;
  case NODE_DECLARE: return sought->filters && is_sought(sought, node->name); // nothing to run
  case NODE_UPDATE: return is_rooted_in(node->pair.left, sought);
  case NODE_CALL: return node->call.callee->kind == NODE_ATTRIBUTE && is_rooted_in(node->call.callee, sought);
  case NODE_BLOCK: return any_shapes(node->items, sought);
  case NODE_IF: return shapes(node->branch.then, sought) || shapes(node->branch.otherwise, sought);
  case NODE_WITH:
  case NODE_FOR:
  case NODE_WHILE:
    return (node->loop.target && is_rooted_in(node->loop.target, sought)) || shapes(node->loop.body, sought);
  case NODE_TRY:
    return shapes(node->attempt.body, sought) || shapes(node->attempt.otherwise, sought) ||
           any_shapes(node->attempt.handlers, sought);
  default: return false;
  }
}

static Value *run_earlier(Machine *m, Scope *scope, const Node *node, bool as_statement) {
  if (m->nesting > DEEPEST_NESTING) return value_opaque(m, DEPENDS_UNSEEN);
  enum { STEPS_FOR_A_DEFINITION = 20000 };
  Frame frame = {.scope = scope, .caller = m->frame, .step_limit = m->steps + STEPS_FOR_A_DEFINITION};
  Guard path = m->path;
  Guard ended = m->ended;
  Guard recording = m->recording;
  Place place = m->place;
  const Node *current = m->node;
  const Pass *pass = m->pass;
  const Event *forward = m->forward;
  m->path = m->recording = GUARD_ALWAYS;
  m->pass = NULL;
  m->forward = NULL;
  m->frame = &frame;
  m->nesting++;
  m->definition_depth++;
  Value *result = NULL;
  if (as_statement)
    execute(m, node);
  else
    result = evaluate(m, node);
  m->definition_depth--;
  m->nesting--;
  m->frame = frame.caller;
  m->path = path;
  m->ended = ended;
  m->recording = recording;
  m->place = place;
  m->node = current;
  m->pass = pass;
  m->forward = forward;
  return result;
}

Value *evaluate_earlier(Machine *m, Scope *scope, const Node *node) { return run_earlier(m, scope, node, false); }

bool scope_may_bind(Machine *m, Scope *scope, Name name) {
  if (!scope->shaped) {
    Nodes statements = scope->lazy_body->items;
    scope->shaped = arena_alloc(m->arena, sizeof *scope->shaped + statements.count * sizeof(uint64_t));
    for (unsigned i = 0; i < statements.count; i++)
      shapes(statements.items[i], &(Sought){.filters = scope->shaped, .statement = i});
  }
  return scope->shaped->by_any[filter_position(name) / WORD_BITS] & filter_bit(name);
}

static void force(Machine *m, Scope *scope, Name name) {
  map_put(m->arena, &scope->forced, name, scope);
  Nodes statements = scope->lazy_body->items;
  uint64_t *filters = scope->shaped->by_statement, bit = filter_bit(name);
  for (unsigned i = 0; i < statements.count; i++) {
    const Node *statement = statements.items[i];
    if (!(filters[i] & bit) || !shapes(statement, &(Sought){.name = name})) continue;
    // A call on an imported module, such as `logging.basicConfig()`, changes nothing that the name holds.
    const Slot *slot = map_get(&scope->slots, name);
    bool bound = slot && slot->value && slot->value->kind != VALUE_IMPORT;
    if (statement->kind == NODE_CALL && !bound) continue;
    filters[i] = 0;
    run_earlier(m, scope, statement, true);
  }
}

Slot *scope_find(Machine *m, Scope *scope, Name name) {
  bool may_wait = scope->lazy_body && scope_may_bind(m, scope, name);
  Slot *slot = map_get(&scope->slots, name);
  if (may_wait && !(slot && slot->is_settled)) {
    if (!map_get(&scope->forced, name)) force(m, scope, name);
    slot = map_get(&scope->slots, name);
    if (slot) slot->is_settled = true;
  }
  return slot && slot->value ? slot : NULL;
}

Value *scope_read(Machine *m, Scope *scope, Slot *slot) {
  Value *value = choice_narrow(m, slot->value);
  if (value->kind == VALUE_IMPORT) return choice_narrow(m, import_resolve(m, value));
  if (value->kind != VALUE_CHOICE) return value;
  if (budget_is_tight(m)) value = choice_of_settings(value);
  if (value->kind != VALUE_CHOICE) return value;
  bool has_import = false;
  for (unsigned i = 0; i < value->items.count; i++) has_import |= value->items.items[i].value->kind == VALUE_IMPORT;
  if (!has_import) return value;
  Split split = split_begin(m, value);
  while (split_next(&split)) split_give(&split, scope_read(m, scope, &(Slot){.value = split.value}));
  return split_end(&split);
}

static Scope *scope_for_writing(Machine *m, Name name) {
  Scope *scope = m->frame->scope;
  Scope *redirected = scope->redirects.entries.count ? map_get(&scope->redirects, name) : NULL;
  return redirected ? redirected : scope;
}

Value *name_find(Machine *m, Scope *start, Name name) {
  Scope *scope = start;
  for (;; scope = scope->parent) {
    // A class's body is visible to itself alone, not to its methods.
    Slot *slot = scope->kind != SCOPE_CLASS || scope == start ? scope_find(m, scope, name) : NULL;
    if (slot) return scope_read(m, scope, slot);
    if (!scope->parent) break;
  }
  Slot *builtin = m->builtins ? scope_find(m, m->builtins, name) : NULL;
  return builtin ? scope_read(m, m->builtins, builtin) : module_star_member(m, scope, name);
}

Value *name_read(Machine *m, Name name) {
  Scope *scope = scope_for_writing(m, name);
  Value *found = name_find(m, scope, name);
  if (found) return found;
  while (scope->parent) scope = scope->parent;
  // A global that some function sets, or that comes from a star import that we cannot see.
  Value *unknown = name_assume(m, scope, name);
  if (!unknown) unknown = value_opaque(m, DEPENDS_UNSEEN);
  value_label(m, unknown, name);
  *slot_in(m, &scope->slots, name) = (Slot){.value = unknown, .defined = GUARD_ALWAYS};
  return unknown;
}

void name_write(Machine *m, Name name, Value *value) {
  Scope *scope = scope_for_writing(m, name);
  if (scope != m->frame->scope) scope_find(m, scope, name);
  value = override_constant(m, name, value);
  if (!machine_in_model(m)) {
    value = resumed_progress(m, name, value);
    value_label(m, value, name);
  }
  slot_write(m, slot_in(m, &scope->slots, name), value);
}

void name_redirect(Machine *m, Name name, bool global) {
  Scope *scope = m->frame->scope;
  Scope *target = scope->parent;
  if (!target) return;
  while (target->parent && (global || target->kind != SCOPE_FUNCTION || !map_get(&target->slots, name)))
    target = target->parent;
  map_put(m->arena, &scope->redirects, name, target);
}

void forget_constants(Machine *m, Map *slots) {
  for (unsigned i = 0; i < slots->entries.count; i++) {
    Slot *slot = slots->entries.items[i].value;
    Name name = slots->entries.items[i].key;
    if (!slot->value || !value_is_constant(slot->value) || name == m->names.name) continue;
    slot->value = setting_new(m, preset_of(m, slot->value));
    if (!slot->key || slot->key->kind == VALUE_STRING) value_label(m, slot->value, name);
  }
}
