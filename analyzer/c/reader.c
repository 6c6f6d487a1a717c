#include "c/reader.h"

#include "base/pool.h"
#include "base/system.h"
#include "c/lower.h"
#include "source/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SECONDS = 60, READER_STACK_SIZE = 64 * 1024 * 1024 };

static Tree *failure(Arena *arena, const char *reason) {
  return tree_add(arena, tree_new(arena, NODE_LIST, NULL), tree_new(arena, NODE_STRING, reason));
}

static FILE *shared_file; // kept for the life of the process

static void open_shared_file(void) { shared_file = system_scratch_file(); }

// Returns 0, or an errno.
static int run_reader(Arena *arena, FILE *in, FILE *out, int *status) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_shared_file);
  if (shared_file)
    posix_spawn_file_actions_adddup2(&actions, fileno(shared_file), READER_SHARED_FILE);
  else
    posix_spawn_file_actions_addopen(&actions, READER_SHARED_FILE, "/dev/null", O_RDONLY, 0);
  pid_t reader;
  int error = posix_spawn(&reader, system_program_to_start(arena), &actions, NULL,
                          (char *[]){"ranklint", READER_COMMAND, NULL}, system_environment());
  posix_spawn_file_actions_destroy(&actions);
  while (!error && waitpid(reader, status, 0) < 0 && errno == EINTR) continue;
  return error;
}

static const Tree *exchange(Arena *arena, const Tree *request, FILE *in, FILE *out) {
  tree_write(request, in);
  int status = 0;
  int error = fseek(in, 0, SEEK_SET) ? errno : run_reader(arena, in, out, &status);
  if (error) return failure(arena, arena_format(arena, "cannot start libclang: %s", file_problem(arena, error)));
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    return failure(arena, arena_format(arena, "libclang took more than %d seconds", MOST_SECONDS));
  const Tree *reply = status || fseek(out, 0, SEEK_SET) ? NULL : tree_read(arena, out);
  return reply && reply->children.count ? reply : failure(arena, "libclang crashed on it");
}

const Tree *reader_ask(Arena *arena, const Tree *request) {
  FILE *in = system_scratch_file(), *out = system_scratch_file();
  const Tree *reply = in && out ? exchange(arena, request, in, out) : failure(arena, file_problem(arena, errno));
  if (in) fclose(in);
  if (out) fclose(out);
  return reply;
}

// Our own standard library is tried first, since the real one takes ten times as long.
static Tree *reply_to(Arena *arena, const Tree *request) {
  Parse quick = {.arena = arena, .has_own_library = true}, full = {.arena = arena};
  Tree *reply = parse_request(&quick, request) ? NULL : lower_unit(&quick);
  if (reply) return reply;
  const char *problem = parse_request(&full, request);
  return problem ? failure(arena, problem) : lower_unit(&full);
}

static void answer(void *arena, unsigned index) {
  (void)index;
  const Tree *request = tree_read(arena, stdin);
  if (!request || request->children.count != REQUEST_PARTS) _exit(2);
  const char *problem = clang_load(arena);
  tree_write(problem ? failure(arena, problem) : reply_to(arena, request), stdout);
  // Freeing libclang's trees would only take time.
  _exit(fflush(stdout) ? 2 : 0);
}

int reader_main(void) {
  alarm(MOST_SECONDS);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  // libclang would otherwise parse on a small stack, and try to go on after a crash.
  setenv("LIBCLANG_NOTHREADS", "1", true);
  setenv("LIBCLANG_DISABLE_CRASH_RECOVERY", "1", true);
#ifdef __APPLE__
  setenv("SDKROOT", "/Library/Developer/CommandLineTools/SDKs/MacOSX.sdk", false); // it has the system's headers
#endif
  pool_run(1, READER_STACK_SIZE, answer, arena_new());
  return 2;
}
