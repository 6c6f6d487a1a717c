// Blocks of one size, which arenas borrow and give back. They are cut from huge pages where the system has them, since
// the faults of small ones would take a tenth of a run. Safe to call from any thread.
#pragma once

enum { PAGES_BLOCK_SIZE = 64 * 1024 };

// NULL when memory has run out.
void *pages_borrow(void);
void pages_return(void *block);
