// Ending the whole job, with the cause.
#pragma once

#include <stddef.h>

enum { EXIT_RUNTIME_TROUBLE = 2 };

_Noreturn void runtime_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Zeroed memory on the host, to be freed with `free`. Never returns NULL.
void *runtime_alloc(size_t size);
