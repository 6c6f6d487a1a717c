// The workspace folders, and the editor's settings, which stand for the flags of `check`.
#include "base/suggest.h"
#include "lsp/state.h"
#include "lsp/uri.h"
#include "source/path.h"

#include <string.h>
#include <unistd.h>

static const char SECTION[] = "ranklint";

void configuration_add_folder(Server *server, const char *uri) {
  Arena *arena = arena_new();
  const char *path = uri ? uri_to_path(arena, uri) : NULL;
  if (path) json_object_set_new_nocheck(server->folders, path, json_string(uri));
  arena_free(arena);
}

void configuration_change_folders(Server *server, json_t *params) {
  Arena *arena = arena_new();
  json_t *removed = rpc_get(params, "event.removed"), *added = rpc_get(params, "event.added");
  for (size_t i = 0; i < json_array_size(removed); i++) {
    const char *uri = rpc_get_text(json_array_get(removed, i), "uri");
    json_object_del(server->folders, uri ? uri_to_path(arena, uri) : NULL);
  }
  for (size_t i = 0; i < json_array_size(added); i++)
    configuration_add_folder(server, rpc_get_text(json_array_get(added, i), "uri"));
  arena_free(arena);
  projects_reset(server);
  configuration_ask(server);
}

const char *configuration_folder_of(const Server *server, const char *path) {
  const char *deepest = NULL, *folder;
  json_t *uri;
  json_object_foreach(server->folders, folder, uri) {
    if (path_below(folder, path) && (!deepest || strlen(folder) > strlen(deepest))) deepest = folder;
  }
  return deepest;
}

void configuration_ask(Server *server) {
  if (!server->editor.has_configuration) return;
  json_decref(server->asked_folders);
  server->asked_folders = json_pack("[s]", "");
  json_t *items = json_pack("[{ss}]", "section", SECTION), *uri;
  const char *folder;
  json_object_foreach(server->folders, folder, uri) {
    json_array_append_new(server->asked_folders, json_string_nocheck(folder));
    json_array_append_new(items, json_pack("{sO ss}", "scopeUri", uri, "section", SECTION));
  }
  server->settings_id = channel_request(server->channel, "workspace/configuration", json_pack("{so}", "items", items));
}

// Takes over `changed`.
static void replace_settings(Server *server, json_t **settings, json_t *changed) {
  if (!json_equal(*settings, changed)) {
    json_object_clear(server->complaints);
    projects_reset(server);
  }
  json_decref(*settings);
  *settings = changed;
}

void configuration_receive(Server *server, const Message *response) {
  if (!server->asked_folders || json_integer_value(response->id) != server->settings_id) return;
  json_t *answers = json_object_get(response->json, "result"), *by_folder = json_object();
  for (size_t i = 0; i < json_array_size(server->asked_folders); i++)
    if (json_object_size(json_array_get(answers, i)))
      json_object_set_nocheck(by_folder, json_string_value(json_array_get(server->asked_folders, i)),
                              json_array_get(answers, i));
  replace_settings(server, &server->folder_settings, by_folder);
}

void configuration_change(Server *server, json_t *params) {
  json_t *sent = json_object_get(json_object_get(params, "settings"), SECTION);
  if (json_is_object(sent)) replace_settings(server, &server->sent_settings, json_incref(sent));
  configuration_ask(server);
}

typedef struct {
  const char *name;
  const char **path;
  Strings *list;
  bool *is_on;
} Setting;

// Returns what the value should have been, or NULL.
static const char *read_setting(Arena *arena, const Setting *setting, json_t *value, const char *folder) {
  if (setting->is_on) {
    if (!json_is_boolean(value)) return "true or false";
    *setting->is_on = json_is_true(value);
  } else if (setting->path) {
    if (!json_is_string(value)) return "a path";
    *setting->path = json_string_length(value) ? path_join(arena, folder, json_string_value(value)) : NULL;
  } else if (setting->list) {
    Strings list = {0};
    for (size_t i = 0; i < json_array_size(value) && json_is_string(json_array_get(value, i)); i++)
      PUSH(arena, list, arena_format(arena, "%s", json_string_value(json_array_get(value, i))));
    if (!json_is_array(value) || list.count < json_array_size(value)) return "a list of strings";
    *setting->list = list;
  }
  return NULL;
}

static void read_settings(Server *server, Project *project, json_t *object, const char *folder, SelectionFlags *rules) {
  Arena *arena = project->arena;
  const Setting settings[] = {
      {"configuration", .path = &project->flags.config},
      {"buildPath", .path = &project->flags.build_folder},
      {"select", .list = &rules->select},
      {"extendSelect", .list = &rules->extend_select},
      {"ignore", .list = &rules->ignore},
      {"exclude", .list = &project->flags.exclude},
      {"inlayHints", .is_on = &project->shows_hints},
      {"codeLens", .is_on = &project->shows_lenses},
      {.name = "path"}, // these two are an editor's own
      {.name = "trace"},
  };
  const char *names[COUNT_OF(settings)], *name;
  for (size_t i = 0; i < COUNT_OF(settings); i++) names[i] = settings[i].name;
  json_t *value;
  json_object_foreach(object, name, value) {
    int known = strings_find(names, COUNT_OF(names), name);
    if (known < 0) server_complain_once(server, suggest_unknown(arena, "editor setting", name, names, COUNT_OF(names)));
    const char *wanted = known < 0 || json_is_null(value) ? NULL : read_setting(arena, &settings[known], value, folder);
    if (wanted) server_complain_once(server, arena_format(arena, "the editor setting \"%s\" must be %s", name, wanted));
  }
}

// As `check` would in `folder`. What the editor was started in, or has since deleted, plays no part.
static const char *open_in(const char *folder, Project *project, const WorkspaceFlags *flags) {
  bool has_moved = chdir(folder) == 0 || chdir("/") == 0;
  const char *problem = workspace_open(project->arena, flags, &project->workspace);
  project->workspace.working_folder = folder; // as the editor spells it, with its links
  return has_moved ? problem : "cannot enter the workspace folder";
}

void configuration_apply(Server *server, Project *project, const char *folder) {
  Arena *arena = project->arena;
  const char *base = folder ? arena_string(arena, folder, strlen(folder)) : project->root;
  SelectionFlags rules = {0};
  project->shows_hints = project->shows_lenses = true;
  json_t *layers[] = {server->first_settings, server->sent_settings,
                      json_object_get(server->folder_settings, folder ? folder : "")};
  for (size_t i = 0; i < COUNT_OF(layers); i++) read_settings(server, project, layers[i], base, &rules);

  PUSH(arena, project->flags.paths, project->root);
  const char *problem = open_in(base, project, &project->flags);
  server_complain_once(server, problem);
  WorkspaceFlags fallback = project->flags;
  fallback.build_folder = NULL; // a project that has not been built yet still has its settings
  if (problem) server_complain_once(server, problem = open_in(base, project, &fallback));
  if (problem) open_in(base, project, &(WorkspaceFlags){.paths = fallback.paths, .isolated = true});

  const char *baseline = project->workspace.settings.baseline;
  if (baseline && (problem = baseline_read(arena, baseline, &project->baseline)))
    server_complain_once(server, arena_format(arena, "%s: %s", path_relative(arena, base, baseline), problem));

  server_complain_once(server,
                       problem = select_rules(arena, &project->workspace.settings, &rules, &project->selection));
  if (problem) select_rules(arena, &project->workspace.settings, &(SelectionFlags){0}, &project->selection);
}
