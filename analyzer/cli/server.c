// `ranklint server`
#include "lsp/server.h"
#include "cli/arguments.h"
#include "source/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

ExitCode command_server(Arena *arena, Strings words) {
  bool is_stdio = false;
  const char *editor_process = NULL;
  const Flag flags[] = {
      {"--stdio", NULL, NULL, "Accepted, since many editors pass it", .is_set = &is_stdio},
      {"--clientProcessId", NULL, "N", "Likewise; the server ends when its input does", .text = &editor_process},
  };
  const Usage usage = {"Speak the Language Server Protocol on standard input and output.\n\n"
                       "Usage: ranklint server\n",
                       flags, COUNT_OF(flags)};
  Strings operands = {0};
  ExitCode code;
  if (!arguments_read(arena, &usage, words, &operands, &code)) return code;
  if (operands.count) return complain("server takes no paths: the editor names the files");

  // The protocol gets a descriptor of its own, so that neither a child process nor a stray print can write into it.
  int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (output < 0) return complain(arena_format(arena, "cannot write the output: %s", file_problem(arena, errno)));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  signal(SIGPIPE, SIG_IGN);
  return (ExitCode)server_run(STDIN_FILENO, output);
}
