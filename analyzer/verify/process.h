// Running another program, which may hang.
#pragma once

#include "base/text.h"

typedef struct {
  const char *problem; // why it could not be run; the rest is then empty
  const char *output, *errors;
  int exit_code; // 128 + the signal's number, if one ended it
  bool was_stopped;
} ProcessResult;

// Says for how many seconds a program may now stay silent, given its standard output so far.
typedef double Patience(const char *output, const void *context);

// `command` starts with the program's path. The program gets no input, and does not outlive this process.
ProcessResult process_run(Arena *arena, Strings command, Patience *patience, const void *context);
