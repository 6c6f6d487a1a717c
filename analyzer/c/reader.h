// libclang runs in a process of its own for each file, so that a crash or a hang in it costs that file alone, and so
// that ranklint itself never loads it.
#pragma once

#include "c/tree.h"

// The word on ranklint's command line that makes it such a process.
#define READER_COMMAND "--read-c"

// The descriptor, in each reader, of a scratch file that all the readers of a process share.
enum { READER_SHARED_FILE = 3 };

// Starts a reader and returns its reply. If it gives none, the reply's failure says why. Safe to call from any thread.
const Tree *reader_ask(Arena *arena, const Tree *request);

// The reader's side: a request on standard input, the reply on standard output. Returns the exit code.
int reader_main(void);
