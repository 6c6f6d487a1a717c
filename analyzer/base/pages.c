#include "base/pages.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 * 1024 * 1024, REGION = 8 * HUGE_PAGE };

typedef struct Spare {
  struct Spare *next;
} Spare;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Spare *ruled_out;
static char *unused, *region_end;

static void map_region(void) {
  char *start = mmap(NULL, REGION, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return;
#ifdef MADV_HUGEPAGE
  madvise(start, REGION, MADV_HUGEPAGE);
#endif
  unused = start + -(uintptr_t)start % HUGE_PAGE;
  region_end = unused + REGION - HUGE_PAGE;
}

void *pages_borrow(void) {
  pthread_mutex_lock(&lock);
  void *block = ruled_out;
  if (ruled_out) {
    ruled_out = ruled_out->next;
  } else {
    if (unused == region_end) map_region();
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
