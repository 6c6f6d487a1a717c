// Sources with some fixes made in them, and the way from a place in one version to the same place in the other.
#pragma once

#include "report/finding.h"

typedef enum { BEFORE, AFTER, VERSION_COUNT } Version;

// An edit, and the fixes that have it.
typedef struct {
  Span spans[VERSION_COUNT];
  const char *text, *replaced;
  VECTOR(unsigned) fixes; // indices in `Revision.fixes`
} Change;

typedef struct {
  const Source *sources[VERSION_COUNT];
  VECTOR(Change) changes; // in order
} RevisedFile;

typedef VECTOR(const Fix *) Fixes;

typedef struct {
  Fixes fixes;
  VECTOR(RevisedFile) files;
} Revision;

// Whether the two cannot both be made.
bool fixes_clash(const Fix *a, const Fix *b);
// None of the fixes may clash with another.
Revision revision_new(Arena *arena, Fixes fixes);

// The file with the source's path, or NULL if no fix edits it.
const RevisedFile *revision_file(const Revision *revision, const Source *source);
// The first change that has a part in the code at this place, or NULL.
const Change *revision_change_at(const Revision *revision, Version version, Place place);
// The last change that starts by `offset`, or else the first.
const Change *revision_change_near(const RevisedFile *file, Version version, uint32_t offset);
// A number for the start of the place, equal in both versions. All that starts within one change has the same.
uint64_t revision_position(const Revision *revision, Version version, Place place);

// Whether it adds whole lines, and leaves the others as they are.
bool change_adds_lines(const Change *change);
