#include "driver/workspace.h"

#include "driver/own_models.h"
#include "driver/selection.h"
#include "python/code.h"
#include "python/role.h"
#include "source/discover.h"
#include "source/environment.h"
#include "source/file.h"
#include "source/git.h"
#include "source/notebook.h"
#include "source/overlay.h"
#include "source/path.h"
#include "source/pins.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// What looks like the project of a named file may be a whole home folder, or a data set.
enum { MOST_NEARBY_FOLDERS = 5000 };
const char WORKSPACE_SEARCH_CUT_SHORT[] = "only the first 5,000 folders of its project were searched for code that "
                                          "goes with it; add those with data to .gitignore";

static Target target_of(const Workspace *workspace, const char *word, const char *stdin_filename) {
  bool is_stdin = strcmp(word, "-") == 0;
  if (is_stdin && stdin_filename) word = stdin_filename;
  Target target = {.path = path_join(workspace->arena, workspace->working_folder, word), .kind = TARGET_STDIN};
  if (is_stdin) return target;
  struct stat status;
  if (stat(target.path, &status) == 0) {
    target.kind = S_ISDIR(status.st_mode) ? TARGET_FOLDER : TARGET_FILE;
  } else if (errno == EACCES) {
    target.kind = TARGET_FILE; // it may well be there, and reading it will say why it is skipped
  } else {
    target.kind = TARGET_MISSING;
    target.problem = file_problem(workspace->arena, errno);
  }
  return target;
}

static const char *folder_of(const Workspace *workspace, const Target *target) {
  return target->kind == TARGET_FOLDER ? target->path : path_join(workspace->arena, target->path, "..");
}

// Where nothing marks a project, it is the working folder if that holds `folder`, and else `folder` itself.
static const char *project_of(const Workspace *workspace, const char *folder) {
  const char *marked = discover_project(workspace->arena, folder), *working = workspace->working_folder;
  if (marked) return marked;
  return strcmp(working, "/") != 0 && path_below(working, folder) ? working : folder;
}

static void add_once(Arena *arena, Strings *list, const char *text) {
  if (!strings_contain(list, text)) PUSH(arena, *list, text);
}

static const char *read_settings(Workspace *workspace, const WorkspaceFlags *flags, const char *folder) {
  if (flags->isolated) return flags->config ? "--config and --isolated cannot be used together" : NULL;
  Arena *arena = workspace->arena;
  const char *working = workspace->working_folder;
  Strings names = selectable_names(arena);
  if (!flags->config) return settings_find(arena, folder, working, &names, &workspace->settings);
  return settings_read(arena, path_join(arena, working, flags->config), working, &names, &workspace->settings);
}

static const Globs *with_patterns(Arena *arena, const Globs *outer, const char *folder, const Strings *patterns) {
  if (!patterns->count) return outer;
  Globs *globs = globs_new(arena, folder, outer);
  for (unsigned i = 0; i < patterns->count; i++) globs_add_pattern(arena, globs, patterns->items[i]);
  return globs;
}

static const Globs *excludes_of(const Workspace *workspace, const WorkspaceFlags *flags) {
  const Globs *excludes =
      with_patterns(workspace->arena, NULL, workspace->settings.folder, &workspace->settings.exclude);
  return with_patterns(workspace->arena, excludes, workspace->working_folder, &flags->exclude);
}

// The folder from which the patterns of `exclude` apply to the folders above a file.
static const char *top_for(const Workspace *workspace, const char *path) {
  const char *folder = workspace->settings.folder;
  return folder && path_below(folder, path) ? folder : project_of(workspace, path_join(workspace->arena, path, ".."));
}

// Whether a search of the project would pass the target over.
static bool is_passed_over(const Workspace *workspace, const Target *target) {
  const char *top = top_for(workspace, target->path), *problem;
  if (globs_cover(workspace->excludes, top, target->path) || discover_skips(workspace->arena, top, target->path))
    return true;
  if (target->kind == TARGET_FOLDER)
    return strcmp(target->path, top) != 0 && globs_exclude(workspace->excludes, target->path, true);
  if (target->kind != TARGET_FILE || !is_python_path(target->path)) return false;
  Arena *scratch = arena_new();
  const Source *source = code_read(scratch, target->path, &problem);
  bool is_unit_test = source && role_is_unit_test(source);
  arena_free(scratch);
  return is_unit_test;
}

static bool target_covers(const Workspace *workspace, const Target *target, const char *path) {
  if (target->is_excluded || target->kind == TARGET_MISSING) return false;
  if (target->kind != TARGET_FOLDER) return strcmp(target->path, path) == 0;
  return path_below(target->path, path) && !globs_cover(workspace->excludes, target->path, path);
}

bool workspace_covers(const Workspace *workspace, const char *path) {
  for (unsigned i = 0; i < workspace->targets.count; i++)
    if (target_covers(workspace, &workspace->targets.items[i], path)) return true;
  return false;
}

bool workspace_excludes(const Workspace *workspace, const char *path) {
  return globs_cover(workspace->excludes, top_for(workspace, path), path) && !workspace_covers(workspace, path);
}

static void read_pins(Workspace *workspace) {
  Arena *arena = workspace->arena;
  const char *folder = workspace->common_folder, *repository = git_root(arena, folder);
  Strings frameworks = settings_frameworks(arena);
  pins_complete(arena, folder, repository ? repository : project_of(workspace, folder), &frameworks,
                &workspace->settings);
}

// An editable install of the project itself, or a package that the user asks us to check, is the user's code.
static bool is_users_folder(const Workspace *workspace, const char *folder, bool is_editable) {
  for (unsigned i = 0; i < workspace->targets.count; i++)
    if (path_below(folder, workspace->targets.items[i].path)) return true;
  for (unsigned i = 0; is_editable && i < workspace->roots.count; i++)
    if (path_below(workspace->roots.items[i], folder)) return true;
  return false;
}

static void find_environment(Workspace *workspace) {
  Arena *arena = workspace->arena;
  const char *folder = workspace->common_folder, *packages = workspace->settings.packages;
  const char *repository = git_root(arena, folder);
  if (!packages)
    packages = environment_find(arena, folder, repository ? repository : project_of(workspace, folder),
                                workspace->working_folder);
  Strings folders = packages ? environment_folders(arena, packages) : (Strings){0};
  for (unsigned i = 0; i < folders.count; i++)
    if (!is_users_folder(workspace, folders.items[i], i > 0)) PUSH(arena, workspace->installed, folders.items[i]);
}

static void apply_settings(Workspace *workspace, const WorkspaceFlags *flags) {
  Arena *arena = workspace->arena;
  const Settings *settings = &workspace->settings;
  Strings roots = {0};
  for (unsigned i = 0; i < settings->source_roots.count; i++) add_once(arena, &roots, settings->source_roots.items[i]);
  for (unsigned i = 0; i < workspace->roots.count; i++) add_once(arena, &roots, workspace->roots.items[i]);
  workspace->roots = roots;
  workspace->compile_commands.shared = database_command(arena, settings->c_flags, settings->folder);
  workspace->excludes = excludes_of(workspace, flags);
  for (unsigned i = 0; (flags->force_exclude || settings->force_exclude) && i < workspace->targets.count; i++)
    workspace->targets.items[i].is_excluded = is_passed_over(workspace, &workspace->targets.items[i]);
  if (!flags->isolated) read_pins(workspace);
  if (!flags->isolated) workspace->launch_folder = project_of(workspace, workspace->common_folder);
  if (!flags->isolated && !settings->reads_no_packages) find_environment(workspace);
}

const char *workspace_open(Arena *arena, const WorkspaceFlags *flags, Workspace *workspace) {
  char working[PATH_MAX];
  if (!getcwd(working, sizeof working))
    return arena_format(arena, "cannot find the working folder: %s", file_problem(arena, errno));
  *workspace = (Workspace){.arena = arena, .working_folder = path_join(arena, "/", working)};

  const char *common = NULL;
  for (unsigned i = 0; i < flags->paths.count; i++) {
    Target target = target_of(workspace, flags->paths.items[i], flags->stdin_filename);
    PUSH(arena, workspace->targets, target);
    if (target.kind == TARGET_MISSING) continue;
    const char *folder = folder_of(workspace, &target);
    common = common ? path_common(arena, common, folder) : folder;
    if (target.kind == TARGET_FOLDER) add_once(arena, &workspace->roots, folder);
    add_once(arena, &workspace->roots, project_of(workspace, folder));
  }
  const char *problem = flags->build_folder
                            ? database_read(arena, path_join(arena, workspace->working_folder, flags->build_folder),
                                            &workspace->compile_commands.by_path)
                            : NULL;
  workspace->common_folder = common ? common : workspace->working_folder;
  if (!problem) problem = read_settings(workspace, flags, workspace->common_folder);
  if (!problem) problem = own_models_problem(arena, &workspace->settings, workspace->working_folder);
  if (!problem) apply_settings(workspace, flags);
  return problem;
}

const Source *workspace_read(const Workspace *workspace, const Target *target, const char **problem) {
  if (target->kind != TARGET_STDIN) return code_read(workspace->arena, target->path, problem);
  FileContents input = overlay_peek(target->path);
  if (!input.data) overlay_set(target->path, input = file_read_stdin(workspace->arena, target->path));
  *problem = input.problem;
  return input.data ? code_decode(workspace->arena, target->path, input.data, input.size, problem) : NULL;
}

// Returns whether it came to the end.
static bool add_folder(Arena *arena, Survey *survey, const char *folder, const Globs *excludes, FileOrigin origin,
                       bool (*is_wanted)(const char *path)) {
  FoundList found = {0};
  bool is_complete =
      discover_files(arena, folder, excludes, origin == FILE_NEARBY ? MOST_NEARBY_FOLDERS : UINT_MAX, &found);
  for (unsigned i = 0; i < found.count; i++) {
    if (is_wanted && !is_wanted(found.items[i].path)) continue;
    SurveyFile *file = survey_add(survey, found.items[i].path, origin);
    if (!file->source && !file->problem) file->problem = found.items[i].problem;
  }
  return is_complete;
}

static bool may_import_python(const char *path) { return is_python_path(path) || is_notebook_path(path); }

static void add_project(const Workspace *workspace, Survey *survey, const char *project, const Globs *excludes,
                        bool (*is_wanted)(const char *path)) {
  if (add_folder(workspace->arena, survey, project, excludes, FILE_NEARBY, is_wanted)) return;
  for (unsigned i = 0; i < workspace->targets.count; i++) {
    const Target *target = &workspace->targets.items[i];
    bool needs_it = target->kind == TARGET_FOLDER ? is_wanted == is_c_path : is_wanted(target->path);
    if (needs_it && !target->is_excluded && target->kind != TARGET_MISSING && path_below(project, target->path))
      survey_cut_short_for(survey, target->path);
  }
}

const Source *workspace_survey_targets(const Workspace *workspace, const WorkspaceFlags *flags, Survey *survey) {
  Arena *arena = workspace->arena;
  const Globs *excludes = excludes_of(workspace, flags);
  SurveyFile *input = NULL;
  for (unsigned i = 0; i < workspace->targets.count; i++) {
    const Target *target = &workspace->targets.items[i];
    const char *problem;
    if (target->is_excluded && target->kind == TARGET_STDIN)
      workspace_read(workspace, target, &problem); // --fix echoes it
    if (target->is_excluded) continue;
    if (target->kind == TARGET_FOLDER) add_folder(arena, survey, target->path, excludes, FILE_DISCOVERED, NULL);
    if (target->kind == TARGET_FOLDER || target->kind == TARGET_MISSING) continue;

    SurveyFile *file = survey_add(survey, target->path, FILE_NAMED);
    if (target->kind == TARGET_STDIN && !input) {
      input = file;
      input->source = workspace_read(workspace, target, &input->problem);
    }
  }
  return input ? input->source : NULL;
}

void workspace_survey_nearby(const Workspace *workspace, const WorkspaceFlags *flags, Survey *survey) {
  Arena *arena = workspace->arena;
  const Globs *excludes = excludes_of(workspace, flags);
  Strings projects = {0}, c_projects = {0};
  for (unsigned i = 0; i < workspace->targets.count; i++) {
    const Target *target = &workspace->targets.items[i];
    if (target->is_excluded || target->kind == TARGET_FOLDER || target->kind == TARGET_MISSING) continue;
    if (ends_with(target->path, ".py")) // nothing else can be imported
      add_once(arena, &projects, project_of(workspace, folder_of(workspace, target)));
    if (is_c_path(target->path)) add_once(arena, &c_projects, project_of(workspace, folder_of(workspace, target)));
  }
  for (unsigned i = 0; i < projects.count; i++)
    add_project(workspace, survey, projects.items[i], excludes, may_import_python);
  // A folder's C files may include headers from anywhere in its project, and call into other folders.
  for (unsigned i = 0; i < workspace->targets.count && survey_has_c_files(survey); i++) {
    const Target *target = &workspace->targets.items[i];
    const char *project = target->kind == TARGET_FOLDER ? project_of(workspace, target->path) : target->path;
    if (strcmp(project, target->path) != 0) add_once(arena, &c_projects, project);
  }
  for (unsigned i = 0; i < c_projects.count; i++) add_project(workspace, survey, c_projects.items[i], NULL, is_c_path);
}

void workspace_survey_around(const Workspace *workspace, const char *path, Survey *survey) {
  const char *project = project_of(workspace, path_parent(workspace->arena, path));
  add_folder(workspace->arena, survey, project, NULL, FILE_NEARBY, is_c_path);
}
