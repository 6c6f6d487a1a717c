#include "cli/progress_line.h"

#include "base/progress.h"
#include "report/terminal.h"

#include <pthread.h>
#include <time.h>

enum { FIRST_MILLISECONDS = 1000, NEXT_MILLISECONDS = 100, MILLION = 1000 * 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stopped = PTHREAD_COND_INITIALIZER;
static pthread_t painter;
static bool is_running;

// Returns false as soon as the line is stopped.
static bool runs_after(long milliseconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  long nanoseconds = deadline.tv_nsec + milliseconds * MILLION;
  deadline = (struct timespec){deadline.tv_sec + nanoseconds / (1000 * MILLION), nanoseconds % (1000 * MILLION)};
  while (is_running && pthread_cond_timedwait(&stopped, &lock, &deadline) == 0) continue;
  return is_running;
}

static void *paint(void *unused) {
  int width = 0;
  pthread_mutex_lock(&lock);
  for (long wait = FIRST_MILLISECONDS; runs_after(wait); wait = NEXT_MILLISECONDS) {
    Progress progress = progress_now();
    char line[80];
    const char *stage = progress.stage ? progress.stage : "Finding files";
    int length = progress.total ? snprintf(line, sizeof line, "%s: %u of %u", stage, progress.done, progress.total)
                                : snprintf(line, sizeof line, "%s...", stage);
    if (length > width) width = length;
    fprintf(stderr, "\r%-*s", width, line);
    fflush(stderr);
  }
  pthread_mutex_unlock(&lock);
  if (width) fprintf(stderr, "\r%*s\r", width, "");
  fflush(stderr);
  return unused;
}

void progress_line_start(void) {
  if (is_running || !terminal_is_capable(stderr)) return;
  is_running = true;
  if (pthread_create(&painter, NULL, paint, NULL) != 0) is_running = false;
}

void progress_line_stop(void) {
  if (!is_running) return;
  pthread_mutex_lock(&lock);
  is_running = false;
  pthread_cond_signal(&stopped);
  pthread_mutex_unlock(&lock);
  pthread_join(painter, NULL);
}
