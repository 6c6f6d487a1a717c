// Reading a command's flags, and printing its help from the same table.
#pragma once

#include "cli/commands.h"

// Exactly one of `is_set`, `text`, `list`, `repeated` and `choice` says where the flag's value goes.
typedef struct {
  const char *name;
  const char *short_name;  // may be NULL
  const char *placeholder; // for the help; NULL where the flag takes no value
  const char *help;
  bool *is_set;
  const char **text;
  Strings *list;     // from commas, and from repeats of the flag
  Strings *repeated; // from repeats alone
  int *choice;       // the value's position in `choices`
  const char *const *choices;
  unsigned choice_count;
} Flag;

typedef struct {
  const char *introduction; // the help's text above the flags
  const Flag *flags;
  unsigned flag_count;
} Usage;

// Every command has `--help` after its own flags, at `flag_count`.
const Flag *usage_flag(const Usage *usage, unsigned index);

typedef void (*UsageReader)(Arena *arena, const Usage *usage, void *context);
// Asks the command for its help, and hands that to `reader` in place of printing it.
void arguments_describe(Arena *arena, const Command *command, UsageReader reader, void *context);

// Stores each flag's value, and appends the other words to `operands`. Takes `--flag value`, `--flag=value` and `--`.
// Returns false if the command should end at once with `*code`: it printed the help, or a complaint.
bool arguments_read(Arena *arena, const Usage *usage, Strings words, Strings *operands, ExitCode *code);

// Prints "ranklint: PROBLEM" on standard error, and returns EXIT_TROUBLE.
ExitCode complain(const char *problem);
