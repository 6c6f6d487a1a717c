// What the formats that are JSON share.
#pragma once

#include "base/arena.h"

#include <jansson.h>
#include <stdio.h>

// JSON holds only UTF-8, while a file's name may be any bytes: those that are malformed become U+FFFD.
const char *well_formed(Arena *arena, const char *text);

// Writes the document in ASCII, so that no character steers a terminal, and frees it.
void write_document(json_t *document, FILE *out);
