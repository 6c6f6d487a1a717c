// A probe watches the expressions in some stretches of source while a trace is recorded. Events tell what edited code
// does; the probe tells when it runs, and whether its names are there.
#pragma once

#include "base/map.h"
#include "trace/trace.h"

typedef enum {
  SIGHTING_RUN,      // an expression ran
  SIGHTING_VARIABLE, // the variable `name` held `thing`
  SIGHTING_FIELD,    // the member `name` of `thing` was read
  SIGHTING_METHOD,   // the method `name` of `thing` was called
} SightingKind;

// A value with several alternatives gives one for each.
typedef struct {
  SightingKind kind;
  Place place;   // of the variable, or of the object whose member is wanted
  Span spelling; // where `name` stands
  Name name;
  const Thing *thing;
  Guard path;
  Guard missing, unknown; // where the name is not there, and where we cannot tell
  unsigned run, events;   // `events`: how many had happened
  const Statement *statement;
  const CallSite *calls;
  const Pass *pass;
} Sighting;

typedef VECTOR(Sighting) Sightings;

// Set the first two. The rest lives in the trace's arena.
typedef struct Probe {
  bool (*watches)(const void *context, Place place);
  const void *context;
  Sightings watched;
  // Outside the watched stretches:
  Sightings failures;       // a variable that some paths have not set, or a member of what some leave None
  Sightings gradient_reads; // `p.grad`
  Map values;               // the latest of each expression, by its node
} Probe;
