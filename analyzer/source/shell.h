// The commands of a shell script, as far as its text tells them. Nothing is run.
#pragma once

#include "base/text.h"
#include "source/source.h"

// Quotes are gone, and words are split at every blank, so that `bash -c "torchrun ..."` shows its inner command too.
// A variable is replaced if the script surely sets it. Any other stays as `$NAME`, so a word with a `$` is unknown.
typedef struct {
  Strings words;
  Place place;
} ShellCommand;

typedef VECTOR(ShellCommand) ShellCommands;

// In their order. A line of Slurm's directives is a command whose first word is "#SBATCH". One with a syntax error is
// left out.
ShellCommands shell_commands(Arena *arena, const Source *source);
