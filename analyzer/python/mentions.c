#include "python/mentions.h"

#include "base/map.h"
#include "python/lexical.h"
#include "python/module.h"
#include "python/sieve.h"

#include <pthread.h>

struct ModuleNames {
  PythonModule *module;
  TopStatement *statements;
  Map bindings; // by name
  Sieve bound;
  bool has_stars;
  pthread_mutex_t lock; // guards the arena, and the statements' mentions
  Arena *arena;
};

typedef struct {
  ModuleNames *names;
  TopStatement *statement;
  Map seen; // the dotted names among its mentions
} Search;

static Binding *add_binding(Search *search, Name name) {
  Arena *arena = search->names->arena;
  Binding *binding = map_get(&search->names->bindings, name);
  if (!binding) map_put(arena, &search->names->bindings, name, binding = NEW(arena, Binding));
  if (!binding->statements.count || binding->statements.items[binding->statements.count - 1] != search->statement)
    PUSH(arena, binding->statements, search->statement);
  return binding;
}

static void bind_target(Search *search, const Node *node) {
  switch (node->kind) {
  case NODE_NAME: add_binding(search, node->name); break;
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

static void bind_names(Search *search, const Node *node);

static void bind_all(Search *search, Nodes nodes) {
  for (unsigned i = 0; i < nodes.count; i++) bind_names(search, nodes.items[i]);
}

static void bind_names(Search *search, const Node *node) {
  if (!node) return;
  bool is_plain = node == search->statement->node;
  switch (node->kind) {
  case NODE_FUNCTION: add_binding(search, node->function->name)->is_certain |= is_plain; break;
  case NODE_CLASS: add_binding(search, node->class_.name)->is_certain |= is_plain; break;
  case NODE_IMPORT: {
    Binding *binding = add_binding(search, node->import.binds ? node->import.binds : node->import.member);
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
  case NODE_BLOCK: bind_all(search, node->items); break;
  case NODE_IF: bind_all(search, (Nodes){(const Node *[]){node->branch.then, node->branch.otherwise}, 2}); break;
  case NODE_WITH:
  case NODE_FOR:
  case NODE_WHILE:
    if (node->loop.target) bind_target(search, node->loop.target);
    bind_all(search, (Nodes){(const Node *[]){node->loop.body, node->loop.otherwise}, 2});
    break;
  case NODE_TRY:
    bind_all(search, (Nodes){(const Node *[]){node->attempt.body, node->attempt.otherwise, node->attempt.finally}, 3});
    bind_all(search, node->attempt.handlers);
    break;
  default: break;
  }
}

// Moves `line`, which is of the top level, on to the one whose block holds `offset`, or to its first decorator.
static uint32_t first_line_for(const Outline *outline, uint32_t line, uint32_t offset) {
  for (uint32_t at = line; outline->lines[at].next < outline->count;) {
    bool is_decorator = outline->lines[at].kind == LINE_DECORATOR;
    at = outline->lines[at].next;
    if (outline->lines[at].span.start > offset) break;
    if (!is_decorator) line = at;
  }
  return line;
}

ModuleNames *module_names_new(const Module *module) {
  Arena *arena = arena_new();
  Nodes body = module->body->items;
  ModuleNames *names = NEW(arena, ModuleNames);
  names->module = (PythonModule *)module;
  names->statements = NEW_ARRAY(arena, TopStatement, body.count);
  names->arena = arena;
  pthread_mutex_init(&names->lock, NULL);
  for (uint32_t i = 0, line = 0; i < body.count; i++) {
    line = first_line_for(&names->module->outline, line, body.items[i]->span.start);
    names->statements[i] = (TopStatement){.node = body.items[i], .first_line = line};
    bind_names(&(Search){.names = names, .statement = &names->statements[i]}, body.items[i]);
  }
  for (unsigned i = 0; i < names->bindings.entries.count; i++) {
    Name name = names->bindings.entries.items[i].key;
    sieve_add(&names->bound, word_key(name, strlen(name)));
  }
  names->has_stars = map_get(&names->bindings, name_of("*"));
  return names;
}

void module_names_free(ModuleNames *names) {
  pthread_mutex_destroy(&names->lock);
  arena_free(names->arena);
}

const Binding *module_names_binding(const ModuleNames *names, Name name) { return map_get(&names->bindings, name); }

TopStatement *module_names_statement(const ModuleNames *names, unsigned index) { return &names->statements[index]; }

// Returns the end of the dotted name at `at`.
static uint32_t scan_name(Search *search, uint32_t at) {
  ModuleNames *names = search->names;
  const char *text = names->module->module.source->text;
  uint32_t head_end = lexical_word_end(text, at), end = head_end;
  while (text[end] == '.' && lexical_is_word(text[end + 1])) end = lexical_word_end(text, end + 1);
  if (!names->has_stars && !sieve_admits(&names->bound, word_key(text + at, head_end - at))) return end;
  Name head = name_intern(text + at, head_end - at);
  Name whole = end == head_end ? head : name_intern(text + at, end - at);
  if (map_get(&search->seen, whole)) return end;
  map_put(names->arena, &search->seen, whole, search);
  uint32_t rest = head_end + (end > head_end);
  PUSH(names->arena, search->statement->mentions->names, ((Mention){head, name_intern(text + rest, end - rest)}));
  return end;
}

// In an f-string every word counts, since telling its fields from its text would take longer.
static void scan_words(Search *search, Span span, bool in_string) {
  const Source *source = search->names->module->module.source;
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
      const char *before = quote.content > 2 ? text + quote.content - 2 - (text[quote.content - 2] == ' ') : "";
      bool may_be_annotation = *before == ':' || *before == '>' || *before == '[';
      if (quote.is_format || may_be_annotation) scan_words(search, (Span){quote.content, at}, true);
    } else {
      at++;
    }
  }
}

// An import of the top level mentions nothing: it does nothing until the name that it binds is read.
static void find_mentions(Search *search) {
  const Outline *outline = &search->names->module->outline;
  const TopStatement *statement = search->statement;
  uint32_t definition_end = 0;
  for (uint32_t at = statement->first_line;
       at < outline->count && outline->lines[at].span.start < statement->node->span.end; at++) {
    const Line *line = &outline->lines[at];
    if ((line->kind == LINE_DEF || line->kind == LINE_CLASS) && at >= definition_end) definition_end = line->next;
    bool is_import = outline_is_import(outline, line);
    if (!is_import && line->kind != LINE_EMPTY) scan_words(search, line->span, false);
    Nodes nodes = is_import && at < definition_end ? python_module_lower_line(search->names->module, at) : (Nodes){0};
    for (unsigned i = 0; i < nodes.count; i++)
      if (nodes.items[i]->kind == NODE_IMPORT) PUSH(search->names->arena, statement->mentions->imports, nodes.items[i]);
  }
}

const Mentions *module_names_mentions(ModuleNames *names, TopStatement *statement) {
  pthread_mutex_lock(&names->lock);
  if (!statement->mentions) {
    statement->mentions = NEW(names->arena, Mentions);
    find_mentions(&(Search){.names = names, .statement = statement});
  }
  pthread_mutex_unlock(&names->lock);
  return statement->mentions;
}
