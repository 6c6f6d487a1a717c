#include "python/mentions.h"

#include "base/map.h"
#include "python/lexical.h"
#include "python/module.h"
#include "source/sieve.h"

#include <pthread.h>

struct ModuleNames {
  const Module *module;
  Map bindings; // by name
  Sieve bound;
  bool has_stars;
  pthread_mutex_t lock; // guards the rest
  Arena *arena;
  Map mentions; // by statement, once asked for
};

typedef struct {
  ModuleNames *names;
  const Node *statement; // of the top level
  Mentions *found;
  Map seen; // the dotted names in `found`
} Search;

typedef void (*Visit)(Search *search, const Node *node);

// Visits the blocks of a compound statement, or the statements of a block. Returns false for any other node.
static bool visit_inside(Search *search, const Node *node, Visit visit) {
  Nodes many = {0};
  const Node *few[3] = {0};
  switch (node->kind) {
  case NODE_BLOCK: many = node->items; break;
  case NODE_IF: few[0] = node->branch.then, few[1] = node->branch.otherwise; break;
  case NODE_WITH:
  case NODE_FOR:
  case NODE_WHILE: few[0] = node->loop.body, few[1] = node->loop.otherwise; break;
  case NODE_TRY:
    many = node->attempt.handlers;
    few[0] = node->attempt.body, few[1] = node->attempt.otherwise, few[2] = node->attempt.finally;
    break;
  default: return false;
  }
  for (unsigned i = 0; i < COUNT_OF(few); i++)
    if (few[i]) visit(search, few[i]);
  for (unsigned i = 0; i < many.count; i++) visit(search, many.items[i]);
  return true;
}

static bool has_loop_parts(const Node *node) {
  return node->kind == NODE_WITH || node->kind == NODE_FOR || node->kind == NODE_WHILE;
}

static Binding *bind(Search *search, Name name) {
  Arena *arena = search->names->arena;
  Binding *binding = map_get(&search->names->bindings, name);
  if (!binding) map_put(arena, &search->names->bindings, name, binding = NEW(arena, Binding));
  if (!binding->statements.count || binding->statements.items[binding->statements.count - 1] != search->statement)
    PUSH(arena, binding->statements, search->statement);
  return binding;
}

static void bind_target(Search *search, const Node *node) {
  switch (node->kind) {
  case NODE_NAME: bind(search, node->name); break;
  case NODE_ATTRIBUTE: bind_target(search, node->attribute.object); break;
  case NODE_INDEX: bind_target(search, node->pair.left); break;
  case NODE_STAR: bind_target(search, node->operand); break;
  case NODE_TUPLE:
  case NODE_LIST:
    for (unsigned i = 0; i < node->items.count; i++) bind_target(search, node->items.items[i]);
    break;
  default: break;
  }
}

static void bind_names(Search *search, const Node *node) {
  bool is_plain = node == search->statement;
  switch (node->kind) {
  case NODE_FUNCTION: bind(search, node->function->name)->is_certain |= is_plain; break;
  case NODE_CLASS: bind(search, node->class_.name)->is_certain |= is_plain; break;
  case NODE_IMPORT: {
    Binding *binding = bind(search, node->import.binds ? node->import.binds : node->import.member);
    binding->is_certain |= is_plain;
    PUSH(search->names->arena, binding->imports, node);
    break;
  }
  case NODE_ASSIGN:
    for (unsigned i = 0; i < node->assign.targets.count; i++) bind_target(search, node->assign.targets.items[i]);
    break;
  case NODE_UPDATE: bind_target(search, node->pair.left); break;
  case NODE_CALL:
    if (node->call.callee->kind == NODE_ATTRIBUTE) bind_target(search, node->call.callee);
    break;
  default:
    if (has_loop_parts(node) && node->loop.target) bind_target(search, node->loop.target);
    visit_inside(search, node, bind_names);
  }
}

ModuleNames *module_names_new(const Module *module) {
  Arena *arena = arena_new();
  ModuleNames *names = NEW(arena, ModuleNames);
  names->module = module;
  names->arena = arena;
  pthread_mutex_init(&names->lock, NULL);
  for (unsigned i = 0; i < module->body->items.count; i++) {
    const Node *statement = module->body->items.items[i];
    bind_names(&(Search){.names = names, .statement = statement}, statement);
  }
  for (unsigned i = 0; i < names->bindings.entries.count; i++)
    sieve_add(&names->bound, names->bindings.entries.items[i].key);
  names->has_stars = map_get(&names->bindings, name_of("*"));
  return names;
}

void module_names_free(ModuleNames *names) {
  pthread_mutex_destroy(&names->lock);
  arena_free(names->arena);
}

const Binding *module_names_binding(const ModuleNames *names, Name name) { return map_get(&names->bindings, name); }

// Returns the end of the dotted name at `at`.
static uint32_t scan_name(Search *search, uint32_t at) {
  ModuleNames *names = search->names;
  const char *text = names->module->source->text;
  uint32_t head_end = lexical_word_end(text, at), end = head_end;
  while (text[end] == '.' && lexical_is_word(text[end + 1])) end = lexical_word_end(text, end + 1);
  if (!names->has_stars && !sieve_admits(&names->bound, text + at, head_end - at)) return end;
  Name head = name_intern(text + at, head_end - at);
  Name whole = end == head_end ? head : name_intern(text + at, end - at);
  if (map_get(&search->seen, whole)) return end;
  map_put(names->arena, &search->seen, whole, search);
  uint32_t rest = head_end + (end > head_end);
  PUSH(names->arena, search->found->names, ((Mention){head, name_intern(text + rest, end - rest)}));
  return end;
}

// In an f-string every word counts, since telling its fields from its text would take longer.
static void scan_words(Search *search, Span span, bool in_string) {
  const Source *source = search->names->module->source;
  const char *text = source->text;
  for (uint32_t at = span.start; at < span.end;) {
    if (lexical_is_word(text[at])) {
      bool is_member = at && text[at - 1] == '.' && (at < 2 || text[at - 2] != '.');
      at = is_member || lexical_is_digit(text[at]) ? lexical_word_end(text, at) : scan_name(search, at);
    } else if (text[at] == '#' && !in_string) {
      at = lexical_line_end(source, at);
    } else if (lexical_is_quote(text[at]) && !in_string) {
      Quote quote = lexical_quote(text, at);
      int64_t end = lexical_string_end(source, quote);
      at = end == NOT_CLOSED ? lexical_line_end(source, at) : (uint32_t)end;
      if (quote.is_format) scan_words(search, (Span){quote.content, at}, true);
    } else {
      at++;
    }
  }
}

// An import of the top level mentions nothing: it does nothing until the name that it binds is read.
static void find_mentions(Search *search, const Node *node) {
  if (node->kind == NODE_IMPORT) return;
  if (node->kind == NODE_IF) scan_words(search, node->branch.test->span, false);
  if (has_loop_parts(node)) scan_words(search, node->loop.source->span, false);
  if (has_loop_parts(node) && node->loop.target) scan_words(search, node->loop.target->span, false);
  if (visit_inside(search, node, find_mentions)) return;
  scan_words(search, node->span, false);
  if (node->kind != NODE_FUNCTION && node->kind != NODE_CLASS) return;
  Nodes decorators = node->kind == NODE_FUNCTION ? node->function->decorators : node->class_.decorators;
  for (unsigned i = 0; i < decorators.count; i++) scan_words(search, decorators.items[i]->span, false);
  Nodes imports = python_module_imports_in((PythonModule *)search->names->module, node->span);
  for (unsigned i = 0; i < imports.count; i++)
    if (imports.items[i]->kind == NODE_IMPORT) PUSH(search->names->arena, search->found->imports, imports.items[i]);
}

const Mentions *module_names_mentions(ModuleNames *names, const Node *statement) {
  pthread_mutex_lock(&names->lock);
  Mentions *found = map_get(&names->mentions, statement);
  if (!found) {
    map_put(names->arena, &names->mentions, statement, found = NEW(names->arena, Mentions));
    find_mentions(&(Search){.names = names, .statement = statement, .found = found}, statement);
  }
  pthread_mutex_unlock(&names->lock);
  return found;
}
