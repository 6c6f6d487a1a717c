// Applying edits, which are made for decoded text, to a file's own bytes.
#pragma once

#include "report/finding.h"
#include "source/file.h"

// An edit as it is made in the file.
typedef struct {
  size_t start, end;
  const char *bytes; // NULL where the edit cannot be made
} RawEdit;

// Whether `bytes` could be read, and still decode to the source.
bool patch_fits(Arena *arena, FileContents bytes, const Source *source);

// `bytes` are those of the edit's file. A notebook needs none.
RawEdit patch_locate(Arena *arena, FileContents bytes, const Edit *edit);

// The edits concern one file, which `bytes` decode to, and do not overlap. Every other byte stays as it is, and new
// lines end as their neighbours do. On failure the result has a problem and no data.
FileContents patch_apply(Arena *arena, FileContents bytes, const Edit *edits, unsigned count);

// Whether two edits cannot both be made. The same edit twice can: it is made once.
bool edits_clash(const Edit *a, const Edit *b);
