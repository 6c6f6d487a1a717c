// Interned strings: equal text gives an equal pointer, in every thread, for the life of the process.
#pragma once

#include <stddef.h>

typedef const char *Name;

Name name_intern(const char *text, size_t length);
Name name_of(const char *text);
