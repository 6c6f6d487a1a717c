// compile_commands.json: how a project's own build compiles each file.
#pragma once

#include "base/map.h"
#include "base/text.h"

typedef struct {
  Strings flags;   // the macros, the standard and the forced includes
  Strings folders; // in which headers are looked for; absolute
} CompileCommand;

typedef struct {
  Map by_path;           // from the database
  CompileCommand shared; // from the settings, for every file
} CompileCommands;

// Keeps what matters of a compiler's flags. Their paths start at `directory`.
CompileCommand database_command(Arena *arena, Strings words, const char *directory);

// Reads the database in `folder`, and maps each file's interned path to its CompileCommand. Returns the problem, or
// NULL.
const char *database_read(Arena *arena, const char *folder, Map *commands);
