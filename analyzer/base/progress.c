#include "base/progress.h"

#include <stdatomic.h>

static _Atomic(const char *) current_stage;
static atomic_uint done_count, total_count;

void progress_begin(const char *stage, unsigned total) {
  atomic_store(&done_count, 0);
  atomic_store(&total_count, total);
  atomic_store(&current_stage, stage);
}

void progress_advance(void) { atomic_fetch_add(&done_count, 1); }

Progress progress_now(void) {
  return (Progress){atomic_load(&current_stage), atomic_load(&done_count), atomic_load(&total_count)};
}
