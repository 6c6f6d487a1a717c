// Interned strings: equal text gives an equal pointer, in every thread, until names_forget.
#pragma once

#include <stddef.h>

typedef const char *Name;

Name name_intern(const char *text, size_t length);
Name name_of(const char *text);

// The memory that they take. A process that goes on for days can start afresh, while no name is held and no other
// thread interns one.
size_t names_size(void);
void names_forget(void);
