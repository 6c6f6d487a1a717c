// What a fix is meant to do to the trace. The comparison of traces objects to anything else that it does.
#pragma once

#include "trace/trace.h"

typedef uint64_t EventKinds;
#define KIND(kind) ((EventKinds)1 << (kind))
_Static_assert(EVENT_KIND_COUNT <= 64, "EventKinds has a bit for each kind");

typedef enum {
  GROUP_UNUSED,
  GROUP_IF_ANY, // it asks for the rank or the size unless the program runs alone
  GROUP_NEEDED, // it fails where there is no process group
} GroupUse;

// All zeroes is a fix that changes nothing.
typedef struct Intent {
  EventKinds adds;    // whenever the edited code runs, it brings one of these
  EventKinds alters;  // these may come, go, or get another guard or number
  EventKinds serves;  // the function that holds the edit must have one of these, whoever calls it
  bool rescales;      // it makes a gradient's scale right
  bool restores_mode; // it leaves train mode for a while, so the model must have been in it
  GroupUse group;
  // The variable that it takes for the counter of the loop with this header; NULL for none.
  const char *counter;
  Place counted_loop;
} Intent;
