// Which analysis a document belongs to, and telling the analyses what has changed.
#include "c/replies.h"
#include "lsp/state.h"
#include "source/discover.h"
#include "source/overlay.h"
#include "source/path.h"

#include <string.h>

static void drop_results(Server *server) {
  for (Document *document = server->documents; document; document = document->next) document_drop_result(document);
}

// It covers the folders above the root too, where a settings file or the mark of a project may come and go.
static Stamp settings_stamp(const Project *project) {
  Arena *arena = arena_new();
  Stamp stamp = project->flags.config ? stamp_of(project->flags.config) : 0;
  if (project->workspace.settings.baseline) stamp += stamp_of(project->workspace.settings.baseline);
  if (project->flags.build_folder)
    stamp += stamp_of(path_join(arena, project->flags.build_folder, "compile_commands.json"));
  for (const char *folder = project->root; folder; folder = path_parent(arena, folder))
    stamp += stamp_of(path_join(arena, folder, "ranklint.toml")) + stamp_of(path_join(arena, folder, "pyproject.toml"));
  arena_free(arena);
  return stamp;
}

// The project of `ranklint check FILE`, when that is run in the file's workspace folder.
static const char *root_of(Arena *arena, const char *path, const char *folder) {
  const char *parent = path_parent(arena, path), *marked = discover_project(arena, parent);
  if (marked) return marked;
  return folder && strcmp(folder, "/") != 0 ? arena_string(arena, folder, strlen(folder)) : parent;
}

static Project *project_for(Server *server, const char *path) {
  Arena *arena = arena_new();
  const char *folder = configuration_folder_of(server, path), *root = root_of(arena, path, folder);
  for (Project *project = server->projects; project; project = project->next) {
    if (strcmp(project->root, root) != 0 || project->is_alone != !folder ||
        (folder && strcmp(project->workspace.working_folder, folder) != 0))
      continue;
    arena_free(arena);
    return project;
  }
  Project *project = NEW(arena, Project);
  *project = (Project){.arena = arena, .root = root, .is_alone = !folder, .next = server->projects};
  configuration_apply(server, project, folder);
  project->settings_stamp = settings_stamp(project);
  project->live = live_new(&project->workspace, &project->flags, !project->is_alone);
  return server->projects = project;
}

static void free_project(Project **link) {
  Project *project = *link;
  *link = project->next;
  live_free(project->live);
  arena_free(project->arena);
}

void projects_reset(Server *server) {
  drop_results(server);
  for (Document *document = server->documents; document; document = document->next) document->project = NULL;
  while (server->projects) free_project(&server->projects);
  replies_reset(true);
  server->disk_may_differ = true;
}

// The document's own project stays, since the next file to be opened is probably a neighbour.
void projects_close(Server *server, const Document *document) {
  projects_show(server, document->path, (FileContents){0});
  server->disk_may_differ = true;
  for (Project **link = &server->projects; *link;) {
    const Document *user = server->documents;
    while (user && user->project != *link) user = user->next;
    if (user || *link == document->project)
      link = &(*link)->next;
    else
      free_project(link);
  }
}

static bool settings_have_changed(const Server *server) {
  for (const Project *project = server->projects; project; project = project->next)
    if (settings_stamp(project) != project->settings_stamp) return true;
  return false;
}

void projects_look_at_disk(Server *server) {
  if (!server->disk_may_differ) return;
  if (settings_have_changed(server)) {
    json_object_clear(server->complaints);
    projects_reset(server);
  }
  server->disk_may_differ = false;
  bool has_changed = false;
  for (Document *document = server->documents; document; document = document->next) {
    Project *project = project_for(server, document->path);
    has_changed |= project != document->project;
    document->project = project;
  }
  Arena *arena = arena_new();
  for (Project *project = server->projects; project; project = project->next) {
    Strings open = {0};
    for (const Document *document = server->documents; document; document = document->next)
      if (document->project == project) PUSH(arena, open, document->path);
    if (open.count) has_changed |= live_look(project->live, open);
  }
  arena_free(arena);
  if (has_changed) drop_results(server);
}

void projects_show(Server *server, const char *path, FileContents contents) {
  drop_results(server);
  overlay_set(path, contents);
  for (Project *project = server->projects; project; project = project->next) live_forget(project->live, path);
}

// The result itself keeps every finding, so that a fix cannot bring in one that would be hidden.
static void choose_findings(Document *document) {
  const Project *project = document->project;
  Report news = document->result->report;
  baseline_apply(&project->baseline, &news);
  document->shown_findings = (Map){0};
  for (unsigned i = 0; i < news.findings.count; i++)
    for (unsigned j = 0; j < project->selection.count; j++)
      if (strcmp(project->selection.items[j]->name, news.findings.items[i]->rule) == 0)
        map_put(news.arena, &document->shown_findings, news.findings.items[i], document);
}

bool projects_check(Server *server, Document *document) {
  const atomic_bool *news = channel_news(server->channel);
  if (!document->result && !atomic_load(news)) {
    Arena *arena = arena_new();
    document->result = NEW(arena, Checked);
    document->result->report = (Report){.arena = arena, .working_folder = document->project->root};
    if (live_check(document->project->live, document->path, news, document->result))
      choose_findings(document);
    else
      document_drop_result(document);
  }
  return document->result && !atomic_load(news);
}
