// Finding the class of an object that unseen code made, or that a setting picks: from annotations, from registries,
// and from the project's subclasses.
#include "interp/python/python.h"
#include "ir/spelling.h"
#include "ir/walk.h"

#include <string.h>

enum { MOST_GUESSES = 3, FEW_REGISTERED = 3 };

struct Declared {
  Scope *scope;
  Name annotation;
  Value *class_;
  bool is_resolved;
  const Value *owner; // the class of which it is the field `field`; or NULL
  Name field;
  Name callee; // of a field that holds a class or a function: the default one; or NULL
};

static Value *user_class(Value *value) {
  for (unsigned i = 0; value && value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (user_class(value->items.items[i].value)) return value->items.items[i].value;
  return value && value->kind == VALUE_CLASS && !class_is_model(value) ? value : NULL;
}

static Value *look_up(Machine *m, Scope *scope, const char *dotted) {
  Guard path = m->path;
  m->path = GUARD_ALWAYS;
  size_t length = strcspn(dotted, ".");
  Value *value = name_find(m, scope, name_intern(dotted, length));
  while (value && dotted[length] && (value->kind == VALUE_MODULE || value->kind == VALUE_CLASS)) {
    dotted += length + 1;
    value = attribute_read(m, value, name_intern(dotted, length = strcspn(dotted, ".")));
  }
  m->path = path;
  return dotted[length] ? NULL : value;
}

static Value *resolve(Machine *m, Scope *scope, const char *dotted) { return user_class(look_up(m, scope, dotted)); }

Value *declared_class(Machine *m, const Value *object) {
  Declared *declared = object->kind == VALUE_OPAQUE ? object->declared : NULL;
  if (declared && !declared->is_resolved) {
    declared->is_resolved = true;
    declared->class_ = resolve(m, declared->scope, declared->annotation);
  }
  return declared ? declared->class_ : NULL;
}

static bool may_be_declared(const Value *value) {
  return value->kind == VALUE_OPAQUE && !value->open && !value->harmless && !value->thing.role &&
         !value_is_tensor(value);
}

void declare(Machine *m, Value *value, Scope *scope, Name annotation) {
  if (!annotation || scope->module->source->is_model) return;
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    declare(m, value->items.items[i].value, scope, annotation);
  if (!may_be_declared(value) || (value->declared && value->declared->annotation == annotation)) return;
  Value *known = declared_class(m, value), *class_ = known ? resolve(m, scope, annotation) : NULL;
  if (known && !(class_ && class_inherits(class_, known))) return;
  Declared declared = {.scope = scope, .annotation = annotation};
  if (value->declared) declared.owner = value->declared->owner, declared.field = value->declared->field;
  value->declared = arena_copy(m->arena, &declared, sizeof declared);
}

static bool assigns_field(const Node *statement, Name name) {
  const Node *target = statement->kind == NODE_ASSIGN ? statement->assign.targets.items[0] : NULL;
  return target && target->kind == NODE_NAME && target->name == name;
}

static Name annotation_of_field(const Node *statement, Name name) {
  if (statement->kind == NODE_DECLARE) return statement->name == name ? statement->annotation : NULL;
  return assigns_field(statement, name) ? statement->assign.annotation : NULL;
}

static Name dotted_name(Machine *m, const Node *node) {
  if (!node || (node->kind != NODE_NAME && node->kind != NODE_ATTRIBUTE)) return NULL;
  const char *text = spelling_of_node(m->arena, node);
  return name_intern(text, strcspn(text, " \n"));
}

// What `name: Type = field(...)` gives under this keyword; or NULL.
static const Node *option_of_field(const Node *statement, const char *keyword) {
  const Node *call = statement->kind == NODE_ASSIGN ? statement->assign.value : NULL;
  for (unsigned i = 0; call && call->kind == NODE_CALL && i < call->call.arguments.count; i++) {
    const Node *given = call->call.arguments.items[i];
    if (given->kind == NODE_KEYWORD && strcmp(given->attribute.name, keyword) == 0) return given->attribute.object;
  }
  return NULL;
}

static const Node *result_of_lambda(const Node *lambda) {
  if (!lambda || lambda->kind != NODE_LAMBDA) return NULL;
  const Node *body = lambda->function->code(lambda->function)->body;
  return body->kind == NODE_RETURN ? body->operand : NULL;
}

// The name in `= Trainer`, `= field(default=Trainer)` or `= field(default_factory=lambda: Trainer)`; or NULL.
static Name default_name_of(Machine *m, const Node *statement, Name field) {
  if (!assigns_field(statement, field)) return NULL;
  const Node *given = option_of_field(statement, "default");
  if (!given) given = result_of_lambda(option_of_field(statement, "default_factory"));
  return dotted_name(m, given ? given : statement->assign.value);
}

typedef VECTOR(const Node *) Statements;

// A class of settings has hundreds of fields, so its body is read once.
static Statements statements_of_field(Machine *m, const Node *body, Name name) {
  Map *fields = map_get(&m->fields, body);
  if (!fields) {
    map_put(m->arena, &m->fields, body, fields = NEW(m->arena, Map));
    for (unsigned i = 0; i < body->items.count; i++) {
      const Node *statement = body->items.items[i];
      const Node *target = statement->kind == NODE_ASSIGN ? statement->assign.targets.items[0] : statement;
      if (statement->kind != NODE_DECLARE && !(statement->kind == NODE_ASSIGN && target->kind == NODE_NAME)) continue;
      Statements *own = map_get(fields, target->name);
      if (!own) map_put(m->arena, fields, target->name, own = NEW(m->arena, Statements));
      PUSH(m->arena, *own, statement);
    }
  }
  const Statements *found = map_get(fields, name);
  return found ? *found : (Statements){0};
}

void declare_field(Machine *m, Value *value, const Value *class_, Name name) {
  for (unsigned i = 0; may_be_declared(value) && !value->declared && i < class_->type.order.count; i++) {
    const Value *ancestor = class_->type.order.items[i];
    if (class_is_model(ancestor) || !scope_may_bind(m, ancestor->type.scope, name)) continue;
    Statements body = statements_of_field(m, ancestor->type.scope->lazy_body, name);
    for (unsigned j = 0; j < body.count && !value->declared; j++) {
      Scope *scope = ancestor->type.scope;
      Name callee = default_name_of(m, body.items[j], name);
      declare(m, value, scope, annotation_of_field(body.items[j], name));
      if (!value->declared && callee)
        value->declared = arena_copy(m->arena, &(Declared){.scope = scope, .is_resolved = true}, sizeof(Declared));
      if (!value->declared) continue;
      if (declared_class(m, value))
        declare(m, value, scope, dotted_name(m, option_of_field(body.items[j], "default_factory")));
      value->declared->callee = callee;
      value->declared->owner = ancestor;
      value->declared->field = name;
    }
  }
}

static bool is_abstract_decorator(const Node *decorator) {
  return node_name(decorator) && strcmp(node_name(decorator), "abstractmethod") == 0;
}

static bool is_marked_abstract(const Function *function) {
  for (unsigned i = 0; i < function->decorators.count; i++)
    if (is_abstract_decorator(function->decorators.items[i])) return true;
  return false;
}

static bool waits_for_an_override(Function *function) {
  const Node *body = function->code(function)->body;
  return is_marked_abstract(function) || !body->items.count || (body->items.count == 1 && block_ends_in_raise(body));
}

bool declared_without_body(Function *function) {
  return is_marked_abstract(function) && !function->code(function)->body->items.count;
}

Value *declared_member(Machine *m, Value *object, Name name) {
  Value *class_ = declared_class(m, object);
  Value *member = class_ ? class_member(m, class_, name, NULL) : NULL;
  if (!member || member->kind == VALUE_CLASS) return user_class(member);
  bool wraps = member->kind == VALUE_PROPERTY || member->kind == VALUE_STATIC || member->kind == VALUE_CLASSWIDE;
  const Value *function = wraps ? member->inner : member;
  bool is_followed = function->kind == VALUE_FUNCTION && !function->closure.scope->module->source->is_model &&
                     !waits_for_an_override(function->closure.function);
  // The forward pass of a network that we did not see built shows no more than an opaque one.
  if (!is_followed || (value_is_object(object) && class_member(m, class_, m->names.mode_word, NULL))) return NULL;
  return member;
}

static bool is_trainer(Machine *m, Value *class_) {
  if (!class_ || class_->kind != VALUE_CLASS || !class_member(m, class_, m->names.init, NULL)) return false;
  if (class_is_model(class_)) return thing_named(&class_->thing, NAMES_TRAINER);
  return !class_member(m, class_, m->names.mode_word, NULL) && class_mentions(m, class_, "backward(");
}

Value *declared_instance(Machine *m, Value *value) {
  if (value->thing.tracked || !value->declared) return value;
  Value *class_ = declared_class(m, value);
  if (!class_ && value->declared->annotation) class_ = look_up(m, value->declared->scope, value->declared->annotation);
  if (!is_trainer(m, class_)) return value;
  Value *unknown = value_opaque(m, DEPENDS_CONFIG | DEPENDS_UNSEEN);
  unknown->may_be_model = true;
  Guard path = m->path, ended = m->ended;
  Value *instance = class_instantiate(m, class_, &(Arguments){.spread = unknown});
  if (m->path != GUARD_NEVER) {
    Split split = split_begin(m, instance);
    while (split_next(&split)) split.value->is_declared = split.value->kind == VALUE_INSTANCE;
    split_end(&split);
    return instance;
  }
  m->path = path;
  m->ended = ended;
  return value;
}

static Leads search(Machine *m, const Module *near, Query query) {
  Program *program = m->options->program;
  return program->search && !m->forward_depth ? program->search(program, near, query) : (Leads){0};
}

static Value *follow_lead(Machine *m, Lead lead) {
  Guard path = m->path;
  m->path = GUARD_ALWAYS;
  Value *found = module_member(m, module_value(m, lead.module), lead.name);
  m->path = path;
  return found;
}

static bool is_abstract(Machine *m, Value *class_) {
  for (unsigned i = 0; i < class_->type.order.count; i++) {
    const Value *ancestor = class_->type.order.items[i];
    Nodes body = ancestor->type.scope->lazy_body->items;
    for (unsigned j = 0; j < body.count && !class_is_model(ancestor); j++) {
      if (body.items[j]->kind != NODE_FUNCTION || !is_marked_abstract(body.items[j]->function)) continue;
      const Value *member = class_member(m, class_, body.items[j]->function->name, NULL);
      if (member && member->kind == VALUE_FUNCTION && member->closure.function == body.items[j]->function) return true;
    }
  }
  return false;
}

static void add_subclasses(Machine *m, GuardedValues *found, Value *base, unsigned depth) {
  Leads leads = search(m, base->type.scope->module, (Query){QUERY_SUBCLASS, base->thing.label, .most = ~0U});
  for (unsigned i = 0; i < leads.count && found->count < MOST_GUESSES - 1; i++) {
    Value *class_ = user_class(follow_lead(m, leads.items[i]));
    if (!class_ || class_ == base || !class_inherits(class_, base)) continue;
    if (!is_abstract(m, class_))
      PUSH(m->arena, *found, ((Guarded){GUARD_ALWAYS, class_}));
    else if (depth)
      add_subclasses(m, found, class_, depth - 1);
  }
}

Value *class_stand_ins(Machine *m, Value *class_, const Arguments *arguments) {
  // The library's runs make an instance of each class of their file in turn.
  bool is_library_run = !m->frame->function && arguments->spread;
  if (class_is_model(class_) || is_library_run || class_member(m, class_, m->names.mode_word, NULL)) return NULL;
  Value *known = map_get(&m->stand_ins, class_);
  if (!known) {
    GuardedValues found = {0};
    if (is_abstract(m, class_)) add_subclasses(m, &found, class_, 1);
    Guard path = m->path;
    m->path = GUARD_ALWAYS;
    map_put(m->arena, &m->stand_ins, class_, known = found.count ? choice_among(m, found) : m->none);
    m->path = path;
  }
  return known == m->none ? NULL : choice_narrow(m, known);
}

// A script in a folder of scripts has its classes in a package that it imports.
static Leads search_from_script(Machine *m, Query query) {
  const Scope *scope = m->frame->scope;
  Leads leads = search(m, scope->module, query);
  while (scope->parent && scope->kind != SCOPE_MODULE) scope = scope->parent;
  for (unsigned i = 0; scope->module == m->entry && !leads.total && i < scope->slots.entries.count; i++) {
    const Value *imported = name_find(m, (Scope *)scope, scope->slots.entries.items[i].key);
    if (imported && imported->kind == VALUE_MODULE && !imported->scope->module->source->is_model)
      leads = search(m, imported->scope->module, query);
  }
  return leads;
}

Value *class_named(Machine *m, Name name) {
  Leads leads = search_from_script(m, (Query){QUERY_CLASS, name, .most = 1});
  return leads.count ? user_class(follow_lead(m, leads.items[0])) : NULL;
}

// A setting picks one of the classes that fill in the base's hooks.
static void add_class_or_subclasses(Machine *m, GuardedValues *classes, Value *class_) {
  unsigned count = classes->count;
  add_subclasses(m, classes, class_, 1);
  if (classes->count == count) PUSH(m->arena, *classes, ((Guarded){GUARD_ALWAYS, class_}));
}

// The base has the loop, and leaves the step to them.
static void add_subclasses_that_train(Machine *m, GuardedValues *classes, Value *base) {
  GuardedValues subclasses = {0};
  if (!class_mentions(m, base, "backward(")) add_subclasses(m, &subclasses, base, 1);
  for (unsigned i = 0; i < subclasses.count; i++)
    if (is_trainer(m, subclasses.items[i].value)) PUSH(m->arena, *classes, subclasses.items[i]);
}

static GuardedValues classes_with_method(Machine *m, const Value *object, Name name, const Arguments *arguments) {
  GuardedValues classes = {0};
  bool is_common = m->opaque_class && class_member(m, m->opaque_class, name, NULL);
  bool is_a_trainer = thing_named(&object->thing, NAMES_TRAINER);
  bool gives_a_loader = !is_common && conventions_of(name) & NAMES_LOADER;
  if (!is_a_trainer && !gives_a_loader && (is_common || !(inputs_of(m, arguments).depends & DEPENDS_DATA)))
    return classes;
  Leads leads = search_from_script(m, (Query){QUERY_METHOD, name, .must_train = !gives_a_loader, .most = MOST_GUESSES});
  for (unsigned i = 0; i < leads.count; i++) {
    Value *class_ = user_class(follow_lead(m, leads.items[i]));
    Value *method = class_ ? class_member(m, class_, name, NULL) : NULL;
    if (!method || method->kind != VALUE_FUNCTION) continue;
    if (summary_purpose(m, method, arguments) == PURPOSE_TRAINING)
      add_class_or_subclasses(m, &classes, class_);
    else if (gives_a_loader && function_mentions(m, method, "DistributedSampler("))
      PUSH(m->arena, classes, ((Guarded){GUARD_ALWAYS, class_}));
    else if (is_a_trainer)
      add_subclasses_that_train(m, &classes, class_);
  }
  return classes;
}

bool class_by_method(Machine *m, Value *object, Name name, const Arguments *arguments) {
  const Arguments *made_with = object->made_with;
  if (!made_with || object->thing.tracked || machine_in_model(m)) return false;
  GuardedValues classes = classes_with_method(m, object, name, arguments);
  if (!classes.count) return false;
  object->made_with = NULL;
  Guard path = m->path, ended = m->ended;
  m->path = GUARD_ALWAYS;
  Value *instance = call(m, choice_among(m, classes), made_with);
  m->path = path;
  m->ended = ended;
  if (instance->kind != VALUE_ABSENT && instance != object) object->current = instance;
  return object->current;
}

// A package's `__init__.py` gathers its trainers, and so does a script that looks one up among its own names.
// One that loads them on demand lists them in a branch that only type checkers take.
static void add_imported_trainers(Machine *m, GuardedValues *classes, Scope *scope, Nodes statements) {
  for (unsigned i = 0; i < statements.count && classes->count < MOST_GUESSES; i++) {
    const Node *node = statements.items[i];
    if (node->kind == NODE_IF && node->branch.then->kind == NODE_BLOCK)
      add_imported_trainers(m, classes, scope, node->branch.then->items);
    if (node->kind != NODE_IMPORT || !node->import.binds || !(conventions_of(node->import.binds) & NAMES_TRAINER))
      continue;
    Value *class_ = user_class(import_resolve(m, import_new(m, node, scope)));
    if (is_trainer(m, class_) && !is_abstract(m, class_)) PUSH(m->arena, *classes, ((Guarded){GUARD_ALWAYS, class_}));
  }
}

// The same for the modules that a framework trains, whatever their names are.
static void add_imported_tasks(Machine *m, GuardedValues *classes, Scope *scope, Nodes statements) {
  enum { MOST_IMPORTS = 12 };
  for (unsigned i = 0; i < statements.count && i < MOST_IMPORTS && classes->count < MOST_GUESSES; i++) {
    const Node *node = statements.items[i];
    if (node->kind != NODE_IMPORT || !node->import.member) continue;
    Value *class_ = user_class(import_resolve(m, import_new(m, node, scope)));
    if (class_ && class_mentions(m, class_, "def training_step(") && !is_abstract(m, class_))
      PUSH(m->arena, *classes, ((Guarded){GUARD_ALWAYS, class_}));
  }
}

Value *module_guess(Machine *m, Value *module) {
  Value *offered = module_any_member(m, module);
  if (offered) return offered;
  const Module *file = module->scope->module;
  GuardedValues classes = {0};
  for (unsigned i = 0; i < file->body->items.count && !file->source->is_model && file != m->entry; i++) {
    const Node *node = file->body->items.items[i];
    if (node->kind != NODE_CLASS || !node_mentions(m, file->source, node, "backward(")) continue;
    Value *class_ = user_class(follow_lead(m, (Lead){file, node->class_.name}));
    if (!class_ || class_member(m, class_, m->names.mode_word, NULL) || class_->open) continue;
    unsigned count = classes.count;
    if (node_mentions(m, file->source, node, "NotImplementedError")) add_subclasses(m, &classes, class_, 1);
    if (classes.count == count && count < MOST_GUESSES) PUSH(m->arena, classes, ((Guarded){GUARD_ALWAYS, class_}));
  }
  if (!classes.count && !file->source->is_model) add_imported_trainers(m, &classes, module->scope, file->body->items);
  if (!classes.count && !file->source->is_model && file != m->entry && ends_with(file->source->path, "__init__.py"))
    add_imported_tasks(m, &classes, module->scope, file->body->items);
  return classes.count ? choice_among(m, classes) : NULL;
}

Value *declared_callable(Machine *m, const Value *field) {
  // What unseen code makes of one class, as in `with_hooks(Trainer)(model)`, builds that class's objects.
  const Arguments *given = field->kind == VALUE_OPAQUE ? field->made_with : NULL;
  if (given && given->positional.count == 1 && user_class(given->positional.items[0]))
    return choice_narrow(m, given->positional.items[0]);
  const Declared *declared = field->kind == VALUE_OPAQUE ? field->declared : NULL;
  if (!declared || !declared->owner || declared_class(m, field)) return NULL;
  Value *preset = declared->callee ? look_up(m, declared->scope, declared->callee) : NULL;
  if (preset && (preset->kind == VALUE_FUNCTION || preset->kind == VALUE_CLASS)) return preset;
  Leads leads = search(m, declared->scope->module, (Query){QUERY_KEYWORD, declared->field, .most = ~0U});
  for (unsigned i = 0; i < leads.count; i++) {
    Value *function = follow_lead(m, leads.items[i]);
    if (function && function->kind == VALUE_FUNCTION) return function;
  }
  return NULL;
}

struct Registry {
  Scope *module;
  Name name;
  bool is_plain; // a dict that functions fill, and no field of an object
  Map asked;
};

void registry_note(Machine *m, Value *dict) {
  const Frame *frame = m->frame;
  while (frame->function && frame->caller) frame = frame->caller;
  if (!frame->assigned || !frame->scope->lazy_body) return;
  Registry registry = {.module = frame->scope, .name = frame->assigned, .is_plain = frame == m->frame};
  while (registry.module->parent) registry.module = registry.module->parent;
  dict->registry = arena_copy(m->arena, &registry, sizeof registry);
}

static void run_registered(Machine *m, const Module *near, Name decorator, Name key) {
  Leads leads = key ? search(m, near, (Query){QUERY_DECORATED, decorator, key, .most = ~0U}) : (Leads){0};
  if (!leads.count) leads = search(m, near, (Query){QUERY_DECORATED, decorator, .most = FEW_REGISTERED});
  // Of many, only those that hold a training step are worth a guess.
  bool is_guess = !leads.count && !key;
  if (is_guess) leads = search(m, near, (Query){QUERY_DECORATED, decorator, .must_train = true, .most = ~0U});
  for (unsigned i = 0; i < leads.count && i < MOST_GUESSES; i++) follow_lead(m, leads.items[i]);
}

// As in `register(Trainer)` at the top level of the registry's own module.
static void run_plain_calls(Machine *m, Scope *module, Name function) {
  enum { MOST_CALLS = 12 };
  Nodes body = module->module->body->items;
  for (unsigned i = 0, calls = 0; i < body.count && calls < MOST_CALLS && module->lazy_body; i++) {
    const Node *callee = body.items[i]->kind == NODE_CALL ? body.items[i]->call.callee : NULL;
    if (!callee || callee->kind != NODE_NAME || callee->name != function) continue;
    evaluate_earlier(m, module, body.items[i]);
    calls++;
  }
}

void registry_fill(Machine *m, Value *dict, const Value *key) {
  Registry *registry = dict->registry;
  Name text = key->kind == VALUE_STRING ? key->text : NULL;
  if (m->definition_depth || map_get(&registry->asked, text ? text : m->names.star)) return;
  map_put(m->arena, &registry->asked, text ? text : m->names.star, registry);
  const Module *module = registry->module->module;
  if (!registry->is_plain) run_registered(m, module, registry->name, text);
  for (unsigned i = 0; registry->is_plain && i < module->body->items.count; i++) {
    const Node *node = module->body->items.items[i];
    Name name = node->kind == NODE_FUNCTION ? node->function->name
                : node->kind == NODE_CLASS  ? node->class_.name
                                            : NULL;
    if (!name || !node_mentions(m, module->source, node, registry->name)) continue;
    run_registered(m, module, name, text);
    if (registry->asked.entries.count == 1 && module != m->entry) run_plain_calls(m, registry->module, name);
  }
}

void registry_fill_section(Machine *m, const Value *getter, const Arguments *arguments) {
  Name name = getter->closure.function->name;
  Value *key = argument(arguments, 1, "name");
  if (!key || !name || !starts_with(name, "get_") || m->definition_depth || getter->closure.scope->kind != SCOPE_CLASS)
    return;
  int length = (int)(strlen(name) - strlen("get_") - (ends_with(name, "_class") ? strlen("_class") : 0));
  Name adder = name_of(arena_format(m->arena, "register_%.*s", length, name + strlen("get_")));
  if (class_member(m, getter->closure.scope->owner, adder, NULL))
    run_registered(m, getter->closure.scope->module, adder, preset_text(choice_narrow(m, key)));
}
