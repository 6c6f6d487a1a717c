// Between `file:` URIs and absolute, normalised paths.
#pragma once

#include "base/arena.h"

// NULL for another scheme, another host, or an escaped NUL.
const char *uri_to_path(Arena *arena, const char *uri);
const char *uri_of_path(Arena *arena, const char *path);
