// What the compare_*.c files share.
#pragma once

#include "fix/comparison.h"
#include "fix/intent.h"
#include "trace/query.h"

// What is known of one event.
typedef struct {
  uint64_t site;        // its kind, its place and the calls that lead there; equal in both versions
  const Change *change; // that it stands in, or is called from; or NULL
  const Event *twin;    // the same event in the other version, or NULL
} EventNote;

typedef struct {
  Arena *arena;
  const Revision *revision;
  Performance *performances;
  Trace *before, *after;
  Review *reviews;
  EventNote *notes[VERSION_COUNT]; // by the events' indices
  Map sites[VERSION_COUNT];        // the Events at each site
  Map flagged;                     // a set: the positions of the findings that the fixes' rules had before
  EventKinds alters;               // of all the fixes
  bool rescales;                   // any of them
} Comparison;

// A key for a Map.
static inline const void *hash_key(uint64_t hash) {
  return (const void *)(uintptr_t)(hash | 1U); // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t hash_with(uint64_t hash, uint64_t more) {
  hash = (hash ^ more) * 0xC2B2AE3D27D4EB4FU;
  return (hash ^ hash >> 29) * 0x165667B19E3779F9U;
}

static inline EventNote *note_of(const Comparison *c, Version version, const Event *event) {
  return &c->notes[version][event->index];
}

// Whether a change has brought this event of the edited program.
static inline bool is_added(const Comparison *c, const Event *event) {
  return note_of(c, AFTER, event)->change && !note_of(c, AFTER, event)->twin;
}

// comparison.c

const Intent *intent_of(const Comparison *c, const Change *change);
// Objects to the fixes that have this change.
void object_to(Comparison *c, const Change *change, Grade grade, const char *reason);
// Objects to the change that is most likely to have caused what is seen at this event.
void object_at(Comparison *c, Version version, const Event *event, Grade grade, const char *reason);
// Whether one of the fixes' rules had a finding at this place.
bool is_flagged(const Comparison *c, Version version, Place place);

// compare_events.c

// Fills in the notes and the sites.
void pair_events(Comparison *c);
// Every event keeps its order, its guard, its objects and its number, and none comes or goes, unless that is meant.
void compare_events(Comparison *c);

// compare_names.c, compare_callers.c

// The edited code finds its names and its process group, and repeats no other fix.
void compare_names(Comparison *c);
// Each caller of the edited code is seen, and needs the edit.
void compare_callers(Comparison *c);

// compare_modes.c, compare_gradients.c, compare_scalers.c

// No forward pass changes its mode, other than to the one that it needs.
void compare_modes(Comparison *c);
// No gradient is lost, left over, or given a wrong scale.
void compare_gradients(Comparison *c);
// A loss scaler's protocol is broken nowhere anew, and no longer at the finding.
void compare_scalers(Comparison *c);
