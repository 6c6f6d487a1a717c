#include "base/pages.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = PAGES_HUGE_SIZE, REGION = 8 * HUGE_PAGE };

typedef struct Spare {
  struct Spare *next;
} Spare;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Spare *ruled_out;
static char *unused, *region_end;

// A mapping that does not start at a huge page gets none.
static void *map_huge(size_t size) {
  char *start = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return NULL;
  size_t before = -(uintptr_t)start % HUGE_PAGE;
  if (before) munmap(start, before);
  munmap(start + before + size, HUGE_PAGE - before);
#ifdef MADV_HUGEPAGE
  madvise(start + before, size, MADV_HUGEPAGE);
#endif
  return start + before;
}

static size_t in_huge_pages(size_t size) { return (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE; }

void *pages_new_table(size_t size) { return size < HUGE_PAGE ? calloc(1, size) : map_huge(in_huge_pages(size)); }

void pages_free_table(void *table, size_t size) {
  if (size < HUGE_PAGE)
    free(table);
  else
    munmap(table, in_huge_pages(size));
}

void *pages_borrow(void) {
  pthread_mutex_lock(&lock);
  void *block = ruled_out;
  if (ruled_out) {
    ruled_out = ruled_out->next;
  } else {
    if (unused == region_end) {
      unused = map_huge(REGION);
      region_end = unused ? unused + REGION : NULL;
    }
    if (unused != region_end) block = unused, unused += PAGES_BLOCK_SIZE;
  }
  pthread_mutex_unlock(&lock);
  return block;
}

void pages_return(void *block) {
  pthread_mutex_lock(&lock);
  ((Spare *)block)->next = ruled_out;
  ruled_out = block;
  pthread_mutex_unlock(&lock);
}
