#include "driver/live.h"

#include "c/text.h"
#include "source/discover.h"
#include "source/overlay.h"
#include "source/path.h"

struct Live {
  const Workspace *workspace;
  const WorkspaceFlags *flags;
  bool searches;

  // All of these are made anew when a file comes or goes, since any import may then resolve otherwise.
  Arena *arena;
  Analysis *analysis;
  Stamp listing;
  Map stamps; // by interned path: of each file that is listed, or that an entry point has used
};

Live *live_new(const Workspace *workspace, const WorkspaceFlags *flags, bool searches) {
  Live *live = NEW(workspace->arena, Live);
  *live = (Live){.workspace = workspace, .flags = flags, .searches = searches};
  return live;
}

void live_free(Live *live) {
  if (live->analysis) analysis_free(live->analysis);
  arena_free(live->arena);
}

// Adds the open C files' headers, as far as their paths from the including file lead to them.
static void list_headers(Arena *arena, Strings *paths) {
  for (unsigned i = 0; i < paths->count; i++) {
    const char *problem;
    const Source *source = is_c_path(paths->items[i]) ? source_read(arena, paths->items[i], &problem) : NULL;
    Strings includes = source ? text_outline(arena, text_code(arena, source->text)).includes : (Strings){0};
    for (unsigned j = 0; j < includes.count; j++) {
      const char *header = path_join(arena, path_parent(arena, paths->items[i]), includes.items[j]);
      if (is_c_path(header) && stamp_of(header) && !strings_contain(paths, header)) PUSH(arena, *paths, header);
    }
  }
}

// The files that `check` would look at if it were given the open ones.
static Strings list_files(const Live *live, Arena *arena, Strings open) {
  if (!live->searches) {
    list_headers(arena, &open);
    return open;
  }
  Workspace workspace = *live->workspace;
  workspace.arena = arena;
  workspace.targets.count = workspace.targets.capacity = 0;
  for (unsigned i = 0; i < open.count; i++)
    PUSH(arena, workspace.targets, ((Target){.path = open.items[i], .kind = TARGET_FILE}));
  Survey *survey = survey_new();
  workspace_survey_targets(&workspace, live->flags, survey);
  workspace_survey_nearby(&workspace, live->flags, survey);
  SurveyFiles files = survey_files(survey);
  Strings paths = {0};
  for (unsigned i = 0; i < files.count; i++) PUSH(arena, paths, files.items[i]->path); // they are interned
  survey_free(survey);
  return paths;
}

static void watch(void *context, const char *path) {
  Live *live = context;
  Name name = name_of(path);
  if (map_get(&live->stamps, name)) return;
  Stamp stamp = stamp_of(name);
  map_put(live->arena, &live->stamps, name, arena_copy(live->arena, &stamp, sizeof stamp));
}

static void start_over(Live *live, Strings paths, Stamp listing) {
  live_free(live);
  live->arena = arena_new();
  live->analysis = analysis_new(live->workspace);
  live->listing = listing;
  live->stamps = (Map){0};
  for (unsigned i = 0; i < paths.count; i++) {
    watch(live, paths.items[i]);
    analysis_include(live->analysis, paths.items[i]);
  }
}

bool live_look(Live *live, Strings open) {
  Arena *arena = arena_new();
  Strings paths = {0};
  for (unsigned i = 0; i < open.count; i++) PUSH(arena, paths, open.items[i]);
  paths = list_files(live, arena, paths);
  Stamp listing = 0;
  // With no search, only a folder's own stamp tells that a file has come into it.
  for (unsigned i = 0; i < paths.count; i++)
    listing += stamp_of_text(paths.items[i]) + (live->searches ? 0 : stamp_of(path_parent(arena, paths.items[i])));
  bool has_changed = !live->analysis || listing != live->listing;
  if (has_changed) start_over(live, paths, listing);
  arena_free(arena);
  if (has_changed) return true;

  for (unsigned i = 0; i < live->stamps.entries.count; i++) {
    const char *path = live->stamps.entries.items[i].key;
    Stamp *known = live->stamps.entries.items[i].value, now = stamp_of(path);
    if (now != *known && !overlay_peek(path).data) {
      analysis_forget(live->analysis, path);
      has_changed = true;
    }
    *known = now;
  }
  return has_changed;
}

void live_forget(Live *live, const char *path) {
  if (live->analysis) analysis_forget(live->analysis, path);
}

static bool is_among(Arena *arena, const char *path, const char *folder, const Strings *patterns) {
  if (!patterns->count) return false;
  Globs *globs = globs_new(arena, folder, NULL);
  for (unsigned i = 0; i < patterns->count; i++) globs_add_pattern(arena, globs, patterns->items[i]);
  return globs_cover(globs, folder, path);
}

bool live_excludes(const Live *live, Arena *arena, const char *path) {
  const Workspace *workspace = live->workspace;
  return is_among(arena, path, workspace->settings.folder, &workspace->settings.exclude) ||
         is_among(arena, path, workspace->working_folder, &live->flags->exclude);
}

Analysis *live_analysis(const Live *live) { return live->analysis; }

bool live_check(Live *live, const char *path, const atomic_bool *stop, Checked *checked) {
  return live_excludes(live, checked->report.arena, path) ||
         analysis_check_again(live->analysis, path, stop, checked, watch, live);
}
