#include "python/reach.h"

#include "base/map.h"
#include "python/mentions.h"

#include <pthread.h>
#include <string.h>

// Many star imports times many names would take longer than the run that the search is to save.
enum { MOST_LOOKUPS = 200 * 1000 };

struct Reach {
  Program *program;
  SourceFilter is_sought;
  const void *context;
  Name star;
  pthread_mutex_t lock; // guards the rest
  Arena *arena;
  Map names; // by module
};

// A module, as one search knows it.
typedef struct {
  const Module *module;
  ModuleNames *names;
  bool is_sought;
  Map statements; // that have been reached
  Map asked[2];   // by `Lookup.is_member`: for each head, a map of its rests
} Visited;

typedef struct {
  Visited *in;
  Mention name;
  bool is_member; // read from outside, as `module.name`
} Lookup;

typedef struct {
  Reach *reach;
  const Module *entry;
  Arena *arena;
  Map visited; // by module
  VECTOR(Lookup) lookups;
  bool arrives;
} Search;

Reach *reach_new(Program *program, SourceFilter is_sought, const void *context) {
  Arena *arena = arena_new();
  Reach *reach = NEW(arena, Reach);
  *reach = (Reach){program, is_sought, context, .star = name_of("*"), .arena = arena};
  pthread_mutex_init(&reach->lock, NULL);
  return reach;
}

void reach_free(Reach *reach) {
  for (unsigned i = 0; i < reach->names.entries.count; i++) module_names_free(reach->names.entries.items[i].value);
  pthread_mutex_destroy(&reach->lock);
  arena_free(reach->arena);
}

static Visited *visit(Search *search, const Module *module) {
  Visited *visited = map_get(&search->visited, module);
  if (visited) return visited;
  Reach *reach = search->reach;
  pthread_mutex_lock(&reach->lock);
  ModuleNames *names = map_get(&reach->names, module);
  if (!names) map_put(reach->arena, &reach->names, module, names = module_names_new(module));
  pthread_mutex_unlock(&reach->lock);
  visited = NEW(search->arena, Visited);
  *visited = (Visited){module, names, .is_sought = reach->is_sought(reach->context, module->source)};
  map_put(search->arena, &search->visited, module, visited);
  return visited;
}

// A framework's model imports nothing of the project.
static bool is_projects(const Module *module) { return module && !module->source->is_model; }

static void ask(Search *search, const Module *module, Mention name, bool is_member) {
  if (!is_projects(module)) return;
  Visited *in = visit(search, module);
  if (!is_member && !module_names_binding(in->names, name.head) &&
      !module_names_binding(in->names, search->reach->star))
    return;
  Map *rests = map_get(&in->asked[is_member], name.head);
  if (!rests) map_put(search->arena, &in->asked[is_member], name.head, rests = NEW(search->arena, Map));
  if (map_get(rests, name.rest)) return;
  map_put(search->arena, rests, name.rest, rests);
  PUSH(search->arena, search->lookups, ((Lookup){in, name, is_member}));
}

// A module that is used as a value may be asked for anything, anywhere.
static void enter(Search *search, const Module *module, Name dotted) {
  size_t length = strcspn(dotted, ".");
  if (length)
    ask(search, module, (Mention){name_intern(dotted, length), name_of(dotted + length + !!dotted[length])}, true);
  else
    search->arrives |= is_projects(module);
}

// Where `a.b` is no module, `b` may be a member of `a`.
static const Module *imported(Search *search, const Module *importer, Name name, unsigned level) {
  Program *program = search->reach->program;
  const Module *module = program->import(program, search->entry, importer, name, level);
  const char *dot = strrchr(name, '.');
  if (!module && dot)
    enter(search, imported(search, importer, name_intern(name, (size_t)(dot - name)), level), name_of(dot + 1));
  return module;
}

static void follow_import(Search *search, const Module *importer, const Node *node, Name rest) {
  Program *program = search->reach->program;
  Name member = node->import.member == search->reach->star ? NULL : node->import.member;
  const Module *module = imported(search, importer, node->import.binds_root ? node->import.binds : node->import.module,
                                  node->import.level);
  const Module *own_submodule = member && module == importer ? program->submodule(program, module, member) : NULL;
  if (member && !own_submodule)
    ask(search, module, (Mention){member, rest}, true);
  else
    enter(search, own_submodule ? own_submodule : module, rest);
}

static void run_statement(Search *search, Visited *in, TopStatement *statement) {
  if (statement->node->kind == NODE_IMPORT || map_get(&in->statements, statement)) return;
  map_put(search->arena, &in->statements, statement, in);
  search->arrives |= in->is_sought;
  if (search->arrives) return;
  const Mentions *mentions = module_names_mentions(in->names, statement);
  for (unsigned i = 0; i < mentions->names.count; i++) {
    Mention name = mentions->names.items[i];
    search->arrives |= strcmp(*name.rest ? name.rest : name.head, "import_module") == 0;
    ask(search, in->module, name, false);
  }
  for (unsigned i = 0; i < mentions->imports.count; i++)
    follow_import(search, in->module, mentions->imports.items[i], name_of(""));
}

static void run_binding(Search *search, Visited *in, const Binding *binding) {
  for (unsigned i = 0; i < binding->statements.count; i++) run_statement(search, in, binding->statements.items[i]);
}

static void look_in_stars(Search *search, Lookup lookup) {
  const Binding *stars = module_names_binding(lookup.in->names, search->reach->star);
  if (!stars || lookup.name.head[0] == '_') return;
  run_binding(search, lookup.in, stars);
  for (unsigned i = 0; i < stars->imports.count; i++) {
    const Node *star = stars->imports.items[i];
    ask(search, imported(search, lookup.in->module, star->import.module, star->import.level), lookup.name, false);
  }
}

// Inside a module, a name may be read before it is bound, and then comes from a star import after all.
static void look_up(Search *search, Lookup lookup) {
  Program *program = search->reach->program;
  const Module *module = lookup.in->module;
  const Binding *binding = module_names_binding(lookup.in->names, lookup.name.head);
  if (binding) {
    run_binding(search, lookup.in, binding);
    for (unsigned i = 0; i < binding->imports.count; i++)
      follow_import(search, module, binding->imports.items[i], lookup.name.rest);
    if (binding->is_certain && lookup.is_member) return;
  }
  const Module *submodule = lookup.is_member ? program->submodule(program, module, lookup.name.head) : NULL;
  if (submodule)
    enter(search, submodule, lookup.name.rest);
  else
    look_in_stars(search, lookup);
}

bool reach_from(Reach *reach, const Module *entry) {
  Search search = {.reach = reach, .entry = entry, .arena = arena_new()};
  Visited *start = visit(&search, entry);
  for (unsigned i = 0; i < entry->body->items.count; i++)
    run_statement(&search, start, module_names_statement(start->names, i));
  for (unsigned next = 0; next < search.lookups.count && !search.arrives; next++) {
    look_up(&search, search.lookups.items[next]);
    search.arrives |= search.lookups.count > MOST_LOOKUPS;
  }
  arena_free(search.arena);
  return search.arrives;
}
