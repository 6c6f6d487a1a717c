#include "verify/process.h"

#include "source/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

enum { OUTPUT, ERRORS, STREAMS };
enum { GRACE_SECONDS = 10, EXIT_CANNOT_RUN = 127, EXIT_BY_SIGNAL = 128, EXIT_POLL_MILLISECONDS = 2 };

typedef struct {
  pid_t id;
  int pipes[STREAMS]; // -1 once closed
  FILE *copies[STREAMS];
  char *texts[STREAMS];
  size_t sizes[STREAMS];
  int status;
} Child;

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static _Noreturn void become(Arena *arena, Strings command, const int write_ends[STREAMS]) {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGTERM); // hung ranks would otherwise spin for ever
#endif
  int nothing = open("/dev/null", O_RDONLY);
  if (nothing >= 0) dup2(nothing, STDIN_FILENO);
  dup2(write_ends[OUTPUT], STDOUT_FILENO);
  dup2(write_ends[ERRORS], STDERR_FILENO);
  char **words = NEW_ARRAY(arena, char *, command.count + 1);
  for (unsigned i = 0; i < command.count; i++) words[i] = (char *)command.items[i];
  execv(command.items[0], words);
  dprintf(STDERR_FILENO, "cannot run %s: %s\n", words[0], file_problem(arena, errno));
  _exit(EXIT_CANNOT_RUN);
}

// macOS has no pipe2. No other thread forks, so the flag can be set afterwards.
static bool open_pipe(int ends[2]) {
  return pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

// Returns an `errno`, or 0.
static int start(Arena *arena, Strings command, Child *child) {
  int error = 0, write_ends[STREAMS];
  for (int i = 0; i < STREAMS; i++) {
    int ends[2] = {-1, -1};
    child->copies[i] = open_memstream(&child->texts[i], &child->sizes[i]);
    if (!child->copies[i] || fflush(child->copies[i]) != 0 || !open_pipe(ends)) error = errno;
    child->pipes[i] = ends[0];
    write_ends[i] = ends[1];
  }
  if (!error) {
    child->id = fork();
    if (child->id == 0) become(arena, command, write_ends);
    if (child->id < 0) error = errno;
  }
  for (int i = 0; i < STREAMS; i++)
    if (write_ends[i] >= 0) close(write_ends[i]);
  return error;
}

static void copy_available(Child *child, int stream) {
  char chunk[4096];
  ssize_t size = read(child->pipes[stream], chunk, sizeof chunk);
  if (size > 0) {
    fwrite(chunk, 1, size, child->copies[stream]);
    fflush(child->copies[stream]);
  } else if (size == 0 || errno != EINTR) {
    close(child->pipes[stream]);
    child->pipes[stream] = -1;
  }
}

// Collects the output until the child has ended. Returns false if the patience runs out first.
static bool follow(Child *child, Patience *patience, const void *context) {
  double last_heard = seconds_now();
  for (;;) {
    bool is_open = child->pipes[OUTPUT] >= 0 || child->pipes[ERRORS] >= 0;
    if (!is_open && waitpid(child->id, &child->status, WNOHANG) != 0) return true;
    double left = last_heard + patience(child->texts[OUTPUT], context) - seconds_now();
    int milliseconds = !is_open ? EXIT_POLL_MILLISECONDS : left > 0 ? (int)(left * 1000) + 1 : 0;
    struct pollfd watched[STREAMS] = {{child->pipes[OUTPUT], POLLIN, 0}, {child->pipes[ERRORS], POLLIN, 0}};
    bool is_ready = poll(watched, STREAMS, milliseconds) > 0;
    if (is_ready && watched[ERRORS].revents) copy_available(child, ERRORS);
    if (is_ready && watched[OUTPUT].revents) {
      copy_available(child, OUTPUT);
      last_heard = seconds_now();
    } else if (left <= 0) {
      return false;
    }
  }
}

static double grace_period(const char *output, const void *context) {
  (void)output;
  (void)context;
  return GRACE_SECONDS;
}

// Asks first, since a launcher then takes its ranks with it.
static void stop(Child *child) {
  kill(child->id, SIGTERM);
  if (follow(child, grace_period, NULL)) return;
  kill(child->id, SIGKILL);
  waitpid(child->id, &child->status, 0);
}

static const char *take_text(Arena *arena, Child *child, int stream) {
  if (child->pipes[stream] >= 0) close(child->pipes[stream]);
  if (!child->copies[stream]) return "";
  fclose(child->copies[stream]);
  const char *text = arena_string(arena, child->texts[stream], child->sizes[stream]);
  free(child->texts[stream]);
  return text;
}

ProcessResult process_run(Arena *arena, Strings command, Patience *patience, const void *context) {
  ProcessResult result = {0};
  Child child = {0};
  int error = start(arena, command, &child);
  if (error) {
    result.problem = arena_format(arena, "cannot run %s: %s", command.items[0], file_problem(arena, error));
  } else if (!follow(&child, patience, context)) {
    result.was_stopped = true;
    stop(&child);
  }
  result.exit_code = WIFSIGNALED(child.status) ? EXIT_BY_SIGNAL + WTERMSIG(child.status) : WEXITSTATUS(child.status);
  result.output = take_text(arena, &child, OUTPUT);
  result.errors = take_text(arena, &child, ERRORS);
  return result;
}
