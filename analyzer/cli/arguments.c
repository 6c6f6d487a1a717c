#include "cli/arguments.h"

#include "base/suggest.h"
#include "report/terminal.h"

#include <string.h>
#include <unistd.h>

static const Flag HELP = {.name = "--help", .short_name = "-h", .help = "Show this help"};

ExitCode complain(const char *problem) {
  terminal_line(stderr, "ranklint: %s", problem);
  return EXIT_TROUBLE;
}

const Flag *usage_flag(const Usage *usage, unsigned index) {
  return index < usage->flag_count ? &usage->flags[index] : &HELP;
}

static void print_help(Arena *arena, const Usage *usage, void *context) {
  (void)context;
  printf("%s\nOptions:\n", usage->introduction);
  for (unsigned i = 0; i <= usage->flag_count; i++) {
    const Flag *flag = usage_flag(usage, i);
    const char *form = arena_format(arena, "%s %s", flag->name, flag->placeholder ? flag->placeholder : "");
    printf("  %2s%s %-24s%s\n", flag->short_name ? flag->short_name : "", flag->short_name ? "," : " ", form,
           flag->help);
  }
}

static UsageReader help_reader = print_help;
static void *help_context;

void arguments_describe(Arena *arena, const Command *command, UsageReader reader, void *context) {
  Strings words = {0};
  PUSH(arena, words, HELP.name);
  help_reader = reader;
  help_context = context;
  command->run(arena, words);
  help_reader = print_help;
}

static const Flag *find_flag(const Usage *usage, const char *name) {
  for (unsigned i = 0; i <= usage->flag_count; i++) {
    const Flag *flag = usage_flag(usage, i);
    if (strcmp(flag->name, name) == 0 || (flag->short_name && strcmp(flag->short_name, name) == 0)) return flag;
  }
  return NULL;
}

static const char *unknown_flag(Arena *arena, const Usage *usage, const char *name) {
  Strings names = {0};
  for (unsigned i = 0; i <= usage->flag_count; i++) PUSH(arena, names, usage_flag(usage, i)->name);
  return suggest_unknown(arena, "flag", name, names.items, names.count);
}

// `value` is NULL where none was given. Returns the problem, or NULL.
static const char *store(Arena *arena, const Flag *flag, const char *value) {
  if (flag->is_set) {
    *flag->is_set = true;
    return value ? arena_format(arena, "%s takes no value", flag->name) : NULL;
  }
  if (!value || !value[strspn(value, ", ")]) return arena_format(arena, "%s needs a value", flag->name);
  if (flag->text) *flag->text = value;
  if (flag->list) strings_split(arena, flag->list, value, strlen(value));
  if (flag->repeated) PUSH(arena, *flag->repeated, value);
  if (!flag->choice) return NULL;
  *flag->choice = strings_find(flag->choices, flag->choice_count, value);
  if (*flag->choice >= 0) return NULL;
  return suggest_unknown(arena, arena_format(arena, "%s value", flag->name), value, flag->choices, flag->choice_count);
}

bool arguments_read(Arena *arena, const Usage *usage, Strings words, Strings *operands, ExitCode *code) {
  bool flags_ended = false;
  for (unsigned i = 0; i < words.count; i++) {
    const char *word = words.items[i];
    if (flags_ended || word[0] != '-' || !word[1]) {
      PUSH(arena, *operands, word);
      continue;
    }
    flags_ended = strcmp(word, "--") == 0;
    if (flags_ended) continue;

    size_t length = strcspn(word, "=");
    const char *name = arena_string(arena, word, length), *value = word[length] ? word + length + 1 : NULL;
    const Flag *flag = find_flag(usage, name);
    if (!flag && access(word, F_OK) == 0) { // a hook names a file such as "-old.py" with no "--" before it
      PUSH(arena, *operands, word);
      continue;
    }
    if (flag == &HELP) {
      help_reader(arena, usage, help_context);
      *code = EXIT_CLEAN;
      return false;
    }
    if (flag && !flag->is_set && !value && i + 1 < words.count && !starts_with(words.items[i + 1], "--"))
      value = words.items[++i];
    const char *problem = flag ? store(arena, flag, value) : unknown_flag(arena, usage, name);
    if (problem) {
      *code = complain(problem);
      return false;
    }
  }
  return true;
}
