// Places and edits as another program needs them, which sees a file's bytes and knows nothing of cells.
#pragma once

#include "report/patch.h"
#include "report/report.h"

// Lines and columns of the file itself: for a notebook, of its JSON.
typedef struct {
  Position start, end;
} FileRange;

FileRange file_range_of(Place place);

// The path from the folder that the variable names, where that is set and holds the file; else as report_path.
const char *path_from_variable(const Report *report, const char *variable, const char *path);

// "cell 3, line 2: MESSAGE" in a notebook, and else the message.
const char *message_in_cell(const Report *report, Place place, const char *message);
// The finding's notes and its help, each after a line end.
const char *finding_details(const Report *report, const Finding *finding);

// Remembers the bytes of the last file that was edited. All zeroes to start with.
typedef struct {
  const Source *source;
  FileContents bytes;
} EditedFile;

// Has no bytes where the file has changed since it was read, or where its encoding hides the place.
RawEdit locate_edit(const Report *report, EditedFile *file, const Edit *edit);
