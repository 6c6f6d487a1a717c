#include "base/suggest.h"
#include "base/version.h"
#include "c/reader.h"
#include "cli/generate.h"
#include "source/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static const char HELP[] = "ranklint finds bugs in distributed training code, without running it.\n"
                           "\n"
                           "Usage: ranklint COMMAND [OPTIONS]\n"
                           "\n"
                           "Commands:\n"
                           "  check [PATH...]    Check files and folders\n"
                           "  explain [PATH...]  Print what each training program will do\n"
                           "  rule [RULE]        List the rules, or explain one\n"
                           "  trace FILE         Show what was understood of a script\n"
                           "  verify [RULE...]   Run each rule's bug and its fix, and measure the harm\n"
                           "  server             Speak the Language Server Protocol, for editors\n"
                           "  generate KIND      Print the manual page, a shell's completions or the settings' schema\n"
                           "\n"
                           "Options:\n"
                           "  -h, --help         Show this help; after a command, that command's\n"
                           "  -V, --version      Show the version\n";

static ExitCode command_help(Arena *arena, Strings words);
static ExitCode run_generate(Arena *arena, Strings words);

static ExitCode command_version(Arena *arena, Strings words) {
  (void)arena;
  (void)words;
  printf("ranklint %s\n", ranklint_version);
  return EXIT_CLEAN;
}

static const Command COMMANDS[] = {
    {"check", command_check},   {"explain", command_explain}, {"rule", command_rule},
    {"trace", command_trace},   {"verify", command_verify},   {"server", command_server},
    {"generate", run_generate}, {"help", command_help},       {"version", command_version},
    {"--help", command_help},   {"-h", command_help},         {"--version", command_version},
    {"-V", command_version},
};

static ExitCode run_generate(Arena *arena, Strings words) {
  unsigned count = 0;
  while (COMMANDS[count].run != command_help) count++; // those from here on have no flags
  return command_generate(arena, words, COMMANDS, count);
}

static ExitCode run_command(Arena *arena, const char *name, Strings words) {
  bool is_flag = name[0] == '-';
  Strings known = {0};
  for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
    if (strcmp(COMMANDS[i].name, name) == 0) return COMMANDS[i].run(arena, words);
    if (is_flag ? starts_with(COMMANDS[i].name, "--") : COMMANDS[i].name[0] != '-')
      PUSH(arena, known, COMMANDS[i].name);
  }
  if (!is_flag && strpbrk(name, "./"))
    return complain(arena_format(arena, "unknown command \"%s\"; did you mean \"check %s\"?", name, name));
  return complain(suggest_unknown(arena, is_flag ? "flag" : "command", name, known.items, known.count));
}

static ExitCode command_help(Arena *arena, Strings words) {
  if (!words.count || words.items[0][0] == '-') {
    fputs(HELP, stdout);
    return EXIT_CLEAN;
  }
  Strings help = {0};
  PUSH(arena, help, "--help");
  return run_command(arena, words.items[0], help);
}

// Each entry point frees what the next one needs, and giving that back to the system in between doubles the page
// faults.
static void keep_freed_memory(void) {
#ifdef __GLIBC__
  enum { MEBIBYTE = 1024 * 1024 };
  mallopt(M_TRIM_THRESHOLD, 256 * MEBIBYTE);
  mallopt(M_MMAP_THRESHOLD, 32 * MEBIBYTE);
  mallopt(M_TOP_PAD, 4 * MEBIBYTE);
#endif
}

int main(int argc, char **argv) {
  keep_freed_memory();
  setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
  if (argc < 2) {
    fputs(HELP, stderr);
    return EXIT_TROUBLE;
  }
  if (strcmp(argv[1], READER_COMMAND) == 0) return reader_main();
  Arena *arena = arena_new();
  Strings words = {0};
  for (int i = 2; i < argc; i++) PUSH(arena, words, argv[i]);
  ExitCode code = run_command(arena, argv[1], words);
  if (fflush(stdout) != 0 || ferror(stdout))
    code = complain(arena_format(arena, "cannot write the output: %s", file_problem(arena, errno)));
  arena_free(arena);
  return (int)code;
}
