// Applies fixes in memory, round after round, as far as driver/judge.h allows them.
#pragma once

#include "driver/old_findings.h"
#include "source/file.h"

typedef struct {
  const char *path;
  FileContents before, after;
} FixedFile;

typedef struct {
  const char *path, *edited_path; // of the finding, and of the edits
  Position position;
  const char *rule, *message;
  const char *refusal; // why the fix was not kept, or NULL
} FixRecord;

typedef struct {
  VECTOR(FixedFile) files;
  VECTOR(FixRecord) records;
} FixResult;

// Old findings are left as they are. Leaves an overlay with the new bytes for each of the files.
FixResult fixer_run(const Workspace *workspace, const WorkspaceFlags *flags, Selection selection,
                    const OldFindings *old, bool unsafe_too);
