#include "driver/since.h"

#include "base/name.h"
#include "base/progress.h"
#include "report/json_text.h"
#include "source/file.h"
#include "source/git.h"
#include "source/path.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  Arena *arena;
  const char *from, *to;
} Move;

static const char *moved(Move move, const char *path) {
  const char *below = path ? path_below(move.from, path) : NULL;
  return below ? path_join(move.arena, move.to, below) : path;
}

static Strings all_moved(Move move, Strings paths) {
  Strings result = {0};
  for (unsigned i = 0; i < paths.count; i++) PUSH(move.arena, result, moved(move, paths.items[i]));
  return result;
}

static CompileCommands commands_moved(Move move, const CompileCommands *commands) {
  CompileCommands result = {.shared = {commands->shared.flags, all_moved(move, commands->shared.folders)}};
  for (unsigned i = 0; i < commands->by_path.entries.count; i++) {
    MapEntry entry = commands->by_path.entries.items[i];
    CompileCommand *command = arena_copy(move.arena, entry.value, sizeof *command);
    command->folders = all_moved(move, command->folders);
    map_put(move.arena, &result.by_path, name_of(moved(move, entry.key)), command);
  }
  return result;
}

static Workspace workspace_moved(Move move, const Workspace *workspace) {
  Workspace old = *workspace;
  old.working_folder = moved(move, old.working_folder);
  old.settings.folder = moved(move, old.settings.folder);
  old.launch_folder = moved(move, old.launch_folder);
  old.roots = all_moved(move, old.roots);
  old.compile_commands = commands_moved(move, &old.compile_commands);
  memset(&old.targets, 0, sizeof old.targets);
  bool has_new_target = false;
  for (unsigned i = 0; i < workspace->targets.count; i++) {
    Target target = workspace->targets.items[i];
    if (target.kind == TARGET_MISSING || target.is_excluded) continue;
    target.path = moved(move, target.path);
    if (target.kind == TARGET_STDIN) target.kind = TARGET_FILE;
    if (access(target.path, F_OK) == 0)
      PUSH(move.arena, old.targets, target);
    else
      has_new_target = true;
  }
  // It may have had another name.
  if (has_new_target) PUSH(move.arena, old.targets, ((Target){.path = move.to, .kind = TARGET_FOLDER}));
  return old;
}

// What is asked of the older commit: its findings, or else its recipes.
typedef struct {
  const Workspace *workspace;
  const WorkspaceFlags *flags;
  Selection selection;
  Baseline *known;
  const WhatIf *what_if;
  Recipes *recipes;
} Errand;

static void check_copy(Move move, Analysis *analysis, const Errand *errand, Report report) {
  Arena *arena = move.arena;
  analysis_check(analysis, errand->flags, errand->selection, &report);
  for (unsigned i = 0; i < report.elsewhere->findings.count; i++)
    PUSH(arena, report.findings, report.elsewhere->findings.items[i]);
  for (unsigned i = 0; i < report.findings.count; i++) {
    const Finding *finding = report.findings.items[i];
    KnownFinding entry = known_finding(arena, finding);
    const char *path = moved((Move){arena, move.to, move.from}, source_file(finding->place.source));
    entry.may_have_moved = access(path, F_OK) != 0;
    entry.path = well_formed(arena, arena_format(arena, "%s", path));
    PUSH(arena, *errand->known, entry);
  }
}

static void explain_copy(Move move, Analysis *analysis, const Errand *errand, Report report) {
  Recipes *recipes = errand->recipes;
  analysis_explain(analysis, errand->flags, errand->what_if, &report);
  for (unsigned i = 0; i < report.programs.count; i++) {
    const TrainingProgram *program = &report.programs.items[i];
    const char *path = moved((Move){move.arena, move.to, move.from}, source_file(program->source));
    RecipeEntry gone = {arena_format(move.arena, "%s", path),
                        .before = recipe_without_places(move.arena, program->recipe)};
    unsigned at = 0;
    while (at < recipes->entries.count && strcmp(recipes->entries.items[at].path, path) != 0) at++;
    if (at < recipes->entries.count)
      recipes->entries.items[at].before = gone.before;
    else if (workspace_covers(errand->workspace, path))
      PUSH(move.arena, recipes->entries, gone);
  }
}

static void look_at_copy(Move move, const Errand *errand) {
  mkdir(path_join(move.arena, move.to, ".git"), S_IRWXU); // marks the top of the project
  Workspace old = workspace_moved(move, errand->workspace);
  Analysis *analysis = analysis_new(&old);
  Report report = {.arena = move.arena, .working_folder = old.working_folder};
  if (errand->recipes) explain_copy(move, analysis, errand, report);
  if (errand->known) check_copy(move, analysis, errand, report);
  analysis_free(analysis);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

static const char *look_at_commit(const char *ref, const Errand *errand) {
  enum { MOST_OPEN_FOLDERS = 16 };
  const Workspace *workspace = errand->workspace;
  Arena *arena = workspace->arena;
  const char *root = git_root(arena, workspace->common_folder), *commit;
  if (!root) return "the paths are not in one Git repository";
  progress_begin("Reading the older commit", 0);
  const char *problem = git_fork_point(arena, root, ref, &commit);
  if (problem) return problem;

  const char *temporary = path_join(arena, workspace->working_folder, path_temporary());
  char *folder = arena_format(arena, "%s", path_join(arena, temporary, "ranklint-XXXXXX"));
  if (!mkdtemp(folder))
    return arena_format(arena, "cannot make a folder in %s: %s", temporary, file_problem(arena, errno));
  Strings scripts = {0}; // they are checked only when they are named
  for (unsigned i = 0; i < workspace->targets.count; i++) {
    const char *below = path_below(root, workspace->targets.items[i].path);
    if (below && !strchr(path_name(below), '.')) PUSH(arena, scripts, below);
  }
  problem = git_export(arena, root, commit, &scripts, folder);
  if (!problem) look_at_copy((Move){arena, root, folder}, errand);
  nftw(folder, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
  return problem;
}

const char *since_findings(const Workspace *workspace, const WorkspaceFlags *flags, Selection selection,
                           const char *ref, Baseline *known) {
  return look_at_commit(ref, &(Errand){workspace, flags, selection, .known = known});
}

const char *since_recipes(const Workspace *workspace, const WorkspaceFlags *flags, const WhatIf *what_if,
                          const char *ref, Recipes *recipes) {
  return look_at_commit(ref, &(Errand){workspace, flags, .what_if = what_if, .recipes = recipes});
}
