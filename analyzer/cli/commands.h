// The commands of the `ranklint` program.
#pragma once

#include "base/text.h"

typedef enum { EXIT_CLEAN, EXIT_FINDINGS, EXIT_TROUBLE } ExitCode;

typedef struct {
  const char *name;
  ExitCode (*run)(Arena *arena, Strings words);
} Command;

// Each takes the words that follow its name. What it puts in `arena` is freed for it.
ExitCode command_check(Arena *arena, Strings words);
ExitCode command_explain(Arena *arena, Strings words);
ExitCode command_rule(Arena *arena, Strings words);
ExitCode command_server(Arena *arena, Strings words);
ExitCode command_trace(Arena *arena, Strings words);
ExitCode command_verify(Arena *arena, Strings words);
