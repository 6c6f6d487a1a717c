// Completions for bash, zsh and fish.
#include "cli/generate.h"

#include <stdio.h>
#include <string.h>

// The inside of a word in single quotes. Each of `specials` gets a backslash.
static void write_quoted(const char *text, const char *specials) {
  for (; *text; text++) {
    if (strchr(specials, *text)) putchar('\\');
    if (*text == '\'')
      fputs("'\\''", stdout);
    else
      putchar(*text);
  }
}

static void write_bash_case(const char *command, const char *previous, Completion completion) {
  printf("    %s:%s) words='%s'%s ;;\n", command, previous, completion.words,
         completion.is_path ? "; compopt -o default 2>/dev/null" : "");
}

void write_bash_completions(const Manual *manual) {
  fputs(
      "_ranklint() {\n  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} head='' words=''\n"
      "  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n  [[ $word == = ]] && word=''\n"
      "  [[ $word == *,* ]] && head=${word%,*},\n  [[ $word == -* ]] && previous=-\n"
      "  case $COMP_CWORD:${COMP_WORDS[1]}:$previous in\n    1:*) words='--help --version",
      stdout);
  for (unsigned i = 0; i < manual->count; i++) printf(" %s", manual->items[i].name);
  puts("' ;;");
  for (unsigned i = 0; i < manual->count; i++) {
    const CommandManual *command = &manual->items[i];
    char pattern[64];
    snprintf(pattern, sizeof pattern, "*:%s", command->name);
    printf("    %s:-) words='", pattern);
    for (unsigned j = 0; j < command->flags.count; j++) printf(" %s", command->flags.items[j].flag.name);
    puts("' ;;");
    for (unsigned j = 0; j < command->flags.count; j++) {
      const FlagManual *entry = &command->flags.items[j];
      if (entry->flag.placeholder) write_bash_case(pattern, entry->flag.name, entry->value);
      if (entry->flag.placeholder && entry->flag.short_name)
        write_bash_case(pattern, entry->flag.short_name, entry->value);
    }
    write_bash_case(pattern, "*", command->operands);
  }
  puts("  esac\n  # shellcheck disable=SC2207\n  COMPREPLY=($(compgen -P \"$head\" -W \"$words\" -- "
       "\"${word##*,}\"))\n}\n"
       "complete -F _ranklint ranklint");
}

static void write_zsh_action(Completion completion) {
  if (*completion.words)
    printf("(%s)", completion.words);
  else
    fputs(completion.is_path ? "_files" : " ", stdout);
}

static void write_zsh_flag(const char *name, const FlagManual *entry) {
  const char *placeholder = entry->flag.placeholder;
  printf(" \\\n      '*%s%s[", name, placeholder && name[1] == '-' ? "=" : "");
  write_quoted(entry->flag.help, "[]:\\");
  putchar(']');
  if (placeholder) printf(":%s:", placeholder);
  if (placeholder) write_zsh_action(entry->value);
  putchar('\'');
}

void write_zsh_completions(const Manual *manual) {
  fputs("#compdef ranklint\nif (( CURRENT == 2 )); then\n  local -a subcommands=(", stdout);
  for (unsigned i = 0; i < manual->count; i++) {
    printf("\n    '%s:", manual->items[i].name);
    write_quoted(manual->items[i].summary, "");
    putchar('\'');
  }
  puts(")\n  _describe command subcommands\n  return\nfi\nshift words\n(( CURRENT-- ))\ncase $words[1] in");
  for (unsigned i = 0; i < manual->count; i++) {
    const CommandManual *command = &manual->items[i];
    printf("  %s)\n    _arguments", command->name);
    for (unsigned j = 0; j < command->flags.count; j++) {
      const FlagManual *entry = &command->flags.items[j];
      write_zsh_flag(entry->flag.name, entry);
      if (entry->flag.short_name) write_zsh_flag(entry->flag.short_name, entry);
    }
    fputs(" \\\n      '*: :", stdout);
    write_zsh_action(command->operands);
    puts("' ;;");
  }
  puts("esac");
}

static void end_fish_line(Completion completion, const char *description) {
  if (completion.is_path) fputs(" -F", stdout);
  if (*completion.words) printf(" -a '%s'", completion.words);
  if (description) {
    fputs(" -d '", stdout);
    write_quoted(description, "\\");
    putchar('\'');
  }
  putchar('\n');
}

void write_fish_completions(const Manual *manual) {
  puts("complete -c ranklint -f");
  for (unsigned i = 0; i < manual->count; i++) {
    const CommandManual *command = &manual->items[i];
    fputs("complete -c ranklint -n __fish_use_subcommand", stdout);
    end_fish_line((Completion){.words = command->name}, command->summary);
    printf("complete -c ranklint -n '__fish_seen_subcommand_from %s'", command->name);
    end_fish_line(command->operands, NULL);
    for (unsigned j = 0; j < command->flags.count; j++) {
      const FlagManual *entry = &command->flags.items[j];
      printf("complete -c ranklint -n '__fish_seen_subcommand_from %s' -l %s", command->name, entry->flag.name + 2);
      if (entry->flag.short_name) printf(" -s %s", entry->flag.short_name + 1);
      if (entry->flag.placeholder) fputs(entry->value.is_path ? " -r" : " -x", stdout);
      end_fish_line(entry->value, entry->flag.help);
    }
  }
}
