// What the paths on a command line stand for: the files, the settings that apply, and the project around them.
#pragma once

#include "c/database.h"
#include "driver/survey.h"
#include "source/settings.h"

typedef struct {
  Strings paths;              // as typed; "-" is standard input
  const char *stdin_filename; // may be NULL
  const char *config;         // may be NULL
  const char *build_folder;   // that holds compile_commands.json; may be NULL
  bool isolated, force_exclude;
  Strings exclude;
} WorkspaceFlags;

typedef enum { TARGET_FILE, TARGET_FOLDER, TARGET_STDIN, TARGET_MISSING } TargetKind;

typedef struct {
  const char *path; // absolute
  TargetKind kind;
  const char *problem; // why it is missing
  bool is_excluded;    // by --force-exclude
} Target;

typedef struct {
  Arena *arena;
  const char *working_folder;
  const char *common_folder; // the deepest that holds all the targets
  VECTOR(Target) targets;
  const char *launch_folder; // where launch scripts are looked for; NULL if they are not
  const Globs *excludes;
  Settings settings;
  CompileCommands compile_commands;
  Strings roots;     // where imports are looked for last
  Strings installed; // the folders of the environment's packages
} Workspace;

// Finds the targets, their projects and the settings. Returns the problem, or NULL. A missing target is none.
const char *workspace_open(Arena *arena, const WorkspaceFlags *flags, Workspace *workspace);

// Whether the targets stand for the file at `path`, which need not exist.
bool workspace_covers(const Workspace *workspace, const char *path);
// Whether `exclude` names the file, and no target overrules that.
bool workspace_excludes(const Workspace *workspace, const char *path);

// Reads a file or standard input. On failure returns NULL and sets `*problem`.
const Source *workspace_read(const Workspace *workspace, const Target *target, const char **problem);

// What to tell of a target that the survey lists as cut short.
extern const char WORKSPACE_SEARCH_CUT_SHORT[];

// Adds the targets' files to `survey`. Returns the source that came from standard input, or NULL.
const Source *workspace_survey_targets(const Workspace *workspace, const WorkspaceFlags *flags, Survey *survey);
// Then adds the files near those that were named.
void workspace_survey_nearby(const Workspace *workspace, const WorkspaceFlags *flags, Survey *survey);
// Adds the C, C++ and CUDA files of the project that holds the file at `path`.
void workspace_survey_around(const Workspace *workspace, const char *path, Survey *survey);
