// Blocks of one size, which arenas borrow and give back. They are cut from huge pages where the system has them, since
// the faults of small ones would take a tenth of a run. Safe to call from any thread.
#pragma once

#include <stddef.h>

enum { PAGES_BLOCK_SIZE = 64 * 1024, PAGES_HUGE_SIZE = 2 * 1024 * 1024 };

// NULL when memory has run out.
void *pages_borrow(void);
void pages_return(void *block);

// Zeroes, for a table that is reached at random: a large one gets huge pages, and goes back to the system when it is
// freed. Returns NULL if there is no room.
void *pages_new_table(size_t size);
void pages_free_table(void *table, size_t size);
