#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_THREADS = 64 };

typedef struct {
  Job job;
  void *context;
  unsigned count;
  atomic_uint next;
} Queue;

static void *work(void *argument) {
  Queue *queue = argument;
  for (unsigned index; (index = atomic_fetch_add(&queue->next, 1)) < queue->count;) queue->job(queue->context, index);
  return NULL;
}

static long usable_cores(void) {
#ifdef CPU_COUNT
  cpu_set_t allowed; // a container or a batch job may have far fewer than the machine
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return sysconf(_SC_NPROCESSORS_ONLN);
}

// Under `ulimit -v`, stacks and heaps count although they are only reserved. They may take half.
static long affordable_threads(size_t stack_size) {
  enum { HEAP_OF_A_THREAD = 64 * 1024 * 1024 };
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return MOST_THREADS;
  return (long)(limit.rlim_cur / 2 / (stack_size + HEAP_OF_A_THREAD));
}

static unsigned thread_count(size_t stack_size) {
  const char *setting = getenv("RANKLINT_THREADS");
  long count = setting ? strtol(setting, NULL, 10) : 0, affordable = affordable_threads(stack_size);
  if (count < 1) count = usable_cores();
  if (count > affordable) count = affordable;
  return count < 1 ? 1 : count > MOST_THREADS ? MOST_THREADS : (unsigned)count;
}

void pool_run(unsigned count, size_t stack_size, Job job, void *context) {
  Queue queue = {.job = job, .context = context, .count = count};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_size) pthread_attr_setstacksize(&attributes, stack_size);

  pthread_t threads[MOST_THREADS];
  unsigned started = 0;
  for (unsigned wanted = thread_count(stack_size); started < wanted && started < count; started++) {
    int error = pthread_create(&threads[started], &attributes, work, &queue);
    if (!error) continue;
    if (started) break; // fewer threads do the same work
    fprintf(stderr, "ranklint: cannot start a thread: %s\n", strerror(error));
    _exit(2);
  }
  pthread_attr_destroy(&attributes);
  for (unsigned i = 0; i < started; i++) pthread_join(threads[i], NULL);
}
