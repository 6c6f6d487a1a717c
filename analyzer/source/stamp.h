// Telling whether a file has changed on the disk, without reading it.
#pragma once

#include <stdint.h>

typedef uint64_t Stamp;

// A hash of the file's identity, size and times; 0 where there is no such file. Stamps may be added up.
Stamp stamp_of(const char *path);
// The same kind of hash, of a text.
Stamp stamp_of_text(const char *text);
