// `ranklint-launch RANKS PROGRAM...` starts the ranks of one machine as torchrun does, and leaves no process behind.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_RANKS = 256, EXIT_TROUBLE = 2, EXIT_CANNOT_RUN = 127, EXIT_BY_SIGNAL = 128 };

typedef struct {
  int size, running;
  pid_t ranks[MOST_RANKS]; // 0 once it has ended; each leads a process group, which holds what it starts
  bool is_ending;
  int exit_code;
} Job;

static void complain(const char *action, const char *subject) {
  fprintf(stderr, "ranklint-launch: cannot %s %s: %s\n", action, subject, strerror(errno));
}

static void set_number(const char *name, int value) {
  char text[16];
  snprintf(text, sizeof text, "%d", value);
  setenv(name, text, 1);
}

static _Noreturn void become_rank(int rank, char **command, pid_t launcher, const sigset_t *usual_mask) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL); // for when the launcher is itself killed
  if (getppid() != launcher) _exit(EXIT_TROUBLE);
  sigprocmask(SIG_SETMASK, usual_mask, NULL);
  int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing >= 0) dup2(nothing, STDIN_FILENO);
  set_number("RANK", rank);
  set_number("LOCAL_RANK", rank);
  execvp(command[0], command);
  complain("run", command[0]);
  _exit(EXIT_CANNOT_RUN);
}

// A rank that waits in a collective has nothing to save, so it is not asked first.
static void end_job(Job *job, int exit_code) {
  if (!job->is_ending) job->exit_code = exit_code;
  job->is_ending = true;
  for (int rank = 0; rank < job->size; rank++)
    if (job->ranks[rank]) kill(-job->ranks[rank], SIGKILL);
}

static void note_end(Job *job, int rank, int status) {
  bool was_signalled = WIFSIGNALED(status);
  if (status == 0 || (job->is_ending && was_signalled && WTERMSIG(status) == SIGKILL)) return;
  if (was_signalled)
    fprintf(stderr, "ranklint-launch: rank %d was ended by signal %d (%s)\n", rank, WTERMSIG(status),
            strsignal(WTERMSIG(status)));
  else
    fprintf(stderr, "ranklint-launch: rank %d ended with exit code %d\n", rank, WEXITSTATUS(status));
  end_job(job, was_signalled ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status));
}

static void collect_ended_ranks(Job *job) {
  for (int rank = 0; rank < job->size; rank++) {
    pid_t id = job->ranks[rank];
    siginfo_t ended = {0};
    if (!id || waitid(P_PID, id, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || !ended.si_pid) continue;
    int status = 0;
    kill(-id, SIGKILL); // what it left running; its number is not reused before it is collected
    waitpid(id, &status, 0);
    while (waitpid(-id, NULL, 0) > 0) continue;
    job->ranks[rank] = 0;
    job->running--;
    note_end(job, rank, status);
  }
}

static int run_job(int size, char **command) {
  Job job = {.size = size};
  sigset_t awaited, usual_mask;
  sigemptyset(&awaited);
  const int signals[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) sigaddset(&awaited, signals[i]);
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &usual_mask);
  prctl(PR_SET_CHILD_SUBREAPER, 1); // so that a rank's orphans can be waited for

  pid_t launcher = getpid();
  for (int rank = 0; rank < size; rank++) {
    pid_t id = fork();
    if (id == 0) become_rank(rank, command, launcher, &usual_mask);
    if (id < 0) {
      complain("start", command[0]);
      end_job(&job, EXIT_TROUBLE);
      break;
    }
    setpgid(id, id); // here too, since the child may not have got that far
    job.ranks[rank] = id;
    job.running++;
  }
  while (job.running) {
    int received = sigwaitinfo(&awaited, NULL);
    if (received > 0 && received != SIGCHLD) end_job(&job, EXIT_BY_SIGNAL + received);
    collect_ended_ranks(&job);
  }
  return job.exit_code;
}

int main(int argc, char **argv) {
  char *end = NULL;
  long size = argc > 2 ? strtol(argv[1], &end, 10) : 0;
  if (size < 1 || size > MOST_RANKS || *end) {
    fprintf(stderr, "Usage: ranklint-launch RANKS PROGRAM [ARGUMENT...]\nRANKS is a whole number from 1 to %d.\n",
            MOST_RANKS);
    return EXIT_TROUBLE;
  }
  const char *folder = getenv("TMPDIR");
  if (!folder || !*folder) folder = "/tmp";
  char *id_file;
  int file = asprintf(&id_file, "%s/ranklint-id-XXXXXX", folder) < 0 ? -1 : mkstemp(id_file);
  if (file < 0) {
    complain("make a file in", folder);
    return EXIT_TROUBLE;
  }
  close(file); // it only holds the name, until rank 0 replaces it
  setenv("RANKLINT_ID_FILE", id_file, 1);
  set_number("WORLD_SIZE", (int)size);
  set_number("LOCAL_WORLD_SIZE", (int)size);

  int exit_code = run_job((int)size, argv + 2);
  unlink(id_file);
  free(id_file);
  return exit_code;
}
