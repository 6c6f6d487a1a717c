// Remembers what libclang said of the latest files, for a process that reads them again and again.
#pragma once

#include "c/tree.h"

// Drops what is remembered, and says whether to remember from now on. Call it while nothing is being analysed.
void replies_reset(bool remembers);
// As reader_ask. A request holds the flags and the project's texts, but not the system's headers.
const Tree *replies_ask(Arena *arena, const Tree *request);
