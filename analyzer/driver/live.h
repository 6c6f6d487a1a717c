// An analysis that keeps up with a project while it is edited. It knows which files there are, and which have changed.
#pragma once

#include "driver/analysis.h"
#include "source/stamp.h"

typedef struct Live Live;

// Unless it `searches` the project, it looks only at the open files and at what they import or include.
// `workspace` and `flags` must outlive it.
Live *live_new(const Workspace *workspace, const WorkspaceFlags *flags, bool searches);
void live_free(Live *live);

// Looks at the disk, and learns the paths of the open files. Returns whether earlier results are now void.
bool live_look(Live *live, Strings open);
// Call it when the overlay at `path` has changed. Earlier results are then void.
void live_forget(Live *live, const char *path);
// Whether `exclude` names the file, in the settings or in the flags.
bool live_excludes(const Live *live, Arena *arena, const char *path);
// What has made the latest results, for driver/judge.h.
Analysis *live_analysis(const Live *live);
// As analysis_check_again, for an open file. One that is excluded has no findings.
bool live_check(Live *live, const char *path, const atomic_bool *stop, Checked *checked);
