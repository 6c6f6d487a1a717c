#include "c/project.h"

#include "c/files.h"
#include "c/replies.h"
#include "source/path.h"

#include <pthread.h>
#include <string.h>

enum { MOST_CANDIDATES = 4 };

// A file, and the translation unit that starts with it.
typedef struct {
  CFile file;
  pthread_mutex_t lock;
  Arena *arena; // NULL until the unit is read
  const char *failure, *gap;
  const Module *start;
  Map definitions; // the module for each link name
} Unit;

// The functions that one unit has from one file. A header thus has a module in each unit that includes it.
typedef struct {
  Module module;
  Unit *unit;
  Node body;
} CModule;

struct CProject {
  Program program;
  Program *models;
  CFileSet files;
  const CompileCommands *commands;
  Map units; // by their sources
};

static void add_text(Arena *arena, Tree *list, const char *text) {
  tree_add(arena, list, tree_new(arena, NODE_STRING, text));
}

static bool defines_macro(CFiles files, const char *macro) {
  for (unsigned i = 0; i < files.count; i++)
    if (strings_contain(&files.items[i]->outline.macros, macro)) return true;
  return false;
}

// With no command to go by, the build that we check is the distributed one.
static void turn_on_switches(Arena *arena, Tree *flags, CFiles files) {
  Strings seen = {0};
  for (unsigned i = 0; i < files.count; i++) {
    Strings switches = files.items[i]->outline.switches;
    for (unsigned j = 0; j < switches.count; j++) {
      if (strings_contain(&seen, switches.items[j])) continue;
      PUSH(arena, seen, switches.items[j]);
      if (!defines_macro(files, switches.items[j]))
        add_text(arena, flags, arena_format(arena, "-D%s=1", switches.items[j]));
    }
  }
}

static Tree *request_for(const CProject *project, Arena *arena, CFile *file, CFiles *files) {
  const CompileCommand *command = map_get(&project->commands->by_path, name_of(file->source->path));
  const CompileCommand *shared = &project->commands->shared;
  Strings folders = {0};
  for (unsigned i = 0; i < shared->folders.count; i++) PUSH(arena, folders, shared->folders.items[i]);
  for (unsigned i = 0; command && i < command->folders.count; i++) PUSH(arena, folders, command->folders.items[i]);
  *files = c_files_included(&project->files, arena, file, &folders);
  Tree *flags = tree_new(arena, NODE_LIST, NULL), *texts = tree_new(arena, NODE_LIST, NULL);
  for (unsigned i = 0; i < folders.count; i++) add_text(arena, flags, arena_format(arena, "-I%s", folders.items[i]));
  for (unsigned i = 0; command && i < command->flags.count; i++) add_text(arena, flags, command->flags.items[i]);
  if (!command) turn_on_switches(arena, flags, *files);
  for (unsigned i = 0; i < shared->flags.count; i++) add_text(arena, flags, shared->flags.items[i]);
  for (unsigned i = 0; i < files->count; i++) {
    const Source *source = files->items[i]->source;
    add_text(arena, texts, source->path);
    add_text(arena, texts->children.items[i], text_without_launches(arena, source->text, files->items[i]->code));
  }
  return tree_add(arena, tree_add(arena, tree_new(arena, NODE_LIST, NULL), flags), texts);
}

static CModule *module_new(Unit *unit, const Source *source, unsigned room) {
  CModule *made = NEW(unit->arena, CModule);
  *made = (CModule){.module = {.source = source, .body = &made->body}, .unit = unit, .body.kind = NODE_BLOCK};
  made->body.items.items = NEW_ARRAY(unit->arena, const Node *, room + 1);
  return made;
}

static void take_reply(Unit *unit, const Tree *reply, CFiles files) {
  Tree *const *parts = reply->children.items;
  const char *failure = parts[REPLY_FAILURE]->text;
  if (failure) {
    unit->failure = arena_format(unit->arena, "%s", failure);
    return;
  }
  if (parts[REPLY_GAP]->text) unit->gap = arena_format(unit->arena, "%s", parts[REPLY_GAP]->text);
  Trees functions = parts[REPLY_FUNCTIONS]->children;
  CModule **modules = NEW_ARRAY(unit->arena, CModule *, files.count);
  for (unsigned i = 0; i < functions.count; i++) {
    unsigned number = (unsigned)functions.items[i]->number;
    if (!modules[number]) modules[number] = module_new(unit, files.items[number]->source, functions.count);
    Nodes *body = &modules[number]->body.items;
    body->items[body->count++] = tree_to_node(unit->arena, functions.items[i]);
    map_put(unit->arena, &unit->definitions, name_of(functions.items[i]->text), modules[number]);
  }
  CModule *start = module_new(unit, unit->file.source, 0);
  start->module.body = tree_to_node(unit->arena, parts[REPLY_START]);
  unit->start = &start->module;
}

static Unit *read_unit(const CProject *project, Unit *unit) {
  pthread_mutex_lock(&unit->lock);
  if (!unit->arena) {
    unit->arena = arena_new();
    Arena *scratch = arena_new();
    CFiles files;
    const Tree *reply = replies_ask(scratch, request_for(project, scratch, &unit->file, &files));
    take_reply(unit, reply, files);
    arena_free(scratch);
  }
  pthread_mutex_unlock(&unit->lock);
  return unit;
}

// A link name is the name in the source, a blank, and what tells it from others of that name.
static const Module *find_definition(CProject *project, const Unit *entry, const Unit *user, Name link) {
  const Module *found = map_get(&user->definitions, link);
  if (!found) found = map_get(&entry->definitions, link);
  if (found) return found;
  Arena *scratch = arena_new();
  CFiles files = c_files_defining(&project->files, scratch, arena_string(scratch, link, strcspn(link, " ")),
                                  &user->file, &entry->file);
  for (unsigned i = 0; i < files.count && i < MOST_CANDIDATES && !found; i++)
    found = map_get(&read_unit(project, (Unit *)files.items[i])->definitions, link);
  arena_free(scratch);
  return found;
}

static const Module *import(Program *program, const Module *entry, const Module *importer, Name name, unsigned level) {
  CProject *project = (CProject *)program;
  if (importer->source->is_model) return project->models->import(project->models, NULL, importer, name, level);
  return find_definition(project, ((const CModule *)entry)->unit, ((const CModule *)importer)->unit, name);
}

static const Module *submodule(Program *program, const Module *package, Name name) {
  Program *models = ((CProject *)program)->models;
  return package->source->is_model ? models->submodule(models, package, name) : NULL;
}

static const Module *model(Program *program, Name name) {
  Program *models = ((CProject *)program)->models;
  return models->model(models, name);
}

CProject *c_project_new(Program *models, const CompileCommands *commands) {
  Arena *arena = arena_new();
  CProject *project = NEW(arena, CProject);
  *project = (CProject){.program = {.dialect = {.spells_out_training = true, .exits_by_calling = true},
                                    .import = import,
                                    .submodule = submodule,
                                    .model = model},
                        .models = models,
                        .commands = commands,
                        .files.arena = arena};
  return project;
}

void c_project_free(CProject *project) {
  for (unsigned i = 0; i < project->files.all.count; i++) arena_free(((Unit *)project->files.all.items[i])->arena);
  c_files_free(&project->files);
  arena_free(project->files.arena);
}

Program *c_project_program(CProject *project) { return &project->program; }

void c_project_add(CProject *project, const Source *source, bool has_trigger) {
  Arena *arena = project->files.arena;
  Unit *unit = NEW(arena, Unit);
  unit->file = (CFile){.source = source, .has_trigger = has_trigger};
  pthread_mutex_init(&unit->lock, NULL);
  PUSH(arena, project->files.all, &unit->file);
  map_put(arena, &project->units, source, unit);
}

CProject *c_project_revised(const CProject *project, Sources sources) {
  CProject *revised = c_project_new(project->models, project->commands);
  for (unsigned i = 0; i < project->files.all.count; i++) {
    const Source *source = project->files.all.items[i]->source;
    for (unsigned j = 0; j < sources.count; j++)
      if (strcmp(sources.items[j]->path, source->path) == 0) source = sources.items[j];
    c_project_add(revised, source, project->files.all.items[i]->has_trigger);
  }
  c_files_index(&revised->files);
  return revised;
}

static Sources sources_of(Arena *arena, CFiles files) {
  Sources sources = {0};
  for (unsigned i = 0; i < files.count; i++) PUSH(arena, sources, files.items[i]->source);
  return sources;
}

Sources c_project_entries(CProject *project, bool with_libraries) {
  c_files_index(&project->files);
  return sources_of(project->files.arena, c_files_entries(&project->files, project->files.arena, with_libraries));
}

Sources c_project_reached(CProject *project, Arena *arena, const Source *source) {
  CFile *file = map_get(&project->units, source);
  CFiles files = c_files_included(&project->files, arena, file, &(Strings){0}),
         called = c_files_called(&project->files, arena, file);
  // A program that another includes, as its tests do, is checked as itself.
  for (unsigned i = 1; i < files.count; i++)
    if (!files.items[i]->outline.has_main) PUSH(arena, called, files.items[i]);
  return sources_of(arena, called);
}

const Module *c_project_entry(CProject *project, const Source *source) {
  return read_unit(project, map_get(&project->units, source))->start;
}

void c_project_problems(CProject *project,
                        void (*visit)(void *context, const char *path, const char *reason, bool partly),
                        void *context) {
  for (unsigned i = 0; i < project->files.all.count; i++) {
    const Unit *unit = (const Unit *)project->files.all.items[i];
    if (unit->failure || unit->gap)
      visit(context, unit->file.source->path, unit->failure ? unit->failure : unit->gap, !unit->failure);
  }
}
