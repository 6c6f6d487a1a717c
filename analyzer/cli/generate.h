// `ranklint generate`: the manual page, shell completions and the settings' schema, made from the tables that the
// commands and the rules themselves use.
#pragma once

#include "cli/arguments.h"

// What a word on the command line may be.
typedef struct {
  bool is_path;
  const char *words; // separated by spaces; "" for none in particular
} Completion;

typedef struct {
  Flag flag; // its pointers to values are not to be followed
  Completion value;
} FlagManual;

typedef struct {
  const char *name, *summary;
  const char *synopsis, *details; // what follows the name in its usage line, and the text below that
  Completion operands;
  VECTOR(FlagManual) flags;
} CommandManual;

typedef VECTOR(CommandManual) Manual;

// `commands` are those to describe.
ExitCode command_generate(Arena *arena, Strings words, const Command *commands, unsigned count);

// These print on standard output.
void write_man_page(const Manual *manual);
void write_bash_completions(const Manual *manual);
void write_zsh_completions(const Manual *manual);
void write_fish_completions(const Manual *manual);
