// What a project's shell and Slurm scripts say of how each program is started. Safe to call from any thread.
#pragma once

#include "source/globs.h"
#include "source/override.h"
#include "source/source.h"

// A count is a number, or one of these.
enum { COUNT_UNKNOWN = 0, COUNT_SEVERAL = -1 };

typedef enum { BACK_END_UNKNOWN, BACK_END_FSDP, BACK_END_DEEPSPEED, BACK_END_ZERO_3 } BackEnd;

typedef struct {
  int ranks, machines;
  BackEnd back_end;
  Overrides arguments; // of the program
  Place place;         // of the command; none if no script starts the program
} Launch;

static inline bool count_is_several(int count) { return count == COUNT_SEVERAL || count > 1; }

bool is_launch_script(const char *path);

typedef struct Launches Launches;

// Reads nothing until it is first asked. The arguments must outlive it.
Launches *launches_new(const char *project, const Globs *excludes);
// Ends the life of the places that it has given. `launches` may be NULL, here and below.
void launches_free(Launches *launches);

// What all the commands that start the file at `path` agree on.
Launch launches_of(Launches *launches, const char *path);
