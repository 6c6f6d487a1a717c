// The command lines of the launchers: torchrun, accelerate, deepspeed, srun, mpirun and horovodrun.
#pragma once

#include "source/data_file.h"
#include "source/launch.h"
#include "source/shell.h"

// One script, read from top to bottom.
typedef struct {
  Arena *arena;
  Arena *lasting; // for what a launch keeps
  const char *project;
  DataFiles *data;
  Strings directives; // the words of its #SBATCH lines so far
} LaunchScript;

// Returns the path of the Python file that the command launches, and fills `launch`; or returns NULL.
const char *launch_line_read(LaunchScript *script, const ShellCommand *command, Launch *launch);
