// `ranklint generate`
#include "cli/generate.h"

#include "base/embedded.h"
#include "base/suggest.h"
#include "report/json_text.h"
#include "rules/rules.h"

#include <string.h>

enum { KIND_MAN, KIND_BASH, KIND_ZSH, KIND_FISH, KIND_SCHEMA, KIND_COUNT };
static const char *const KINDS[KIND_COUNT] = {"man", "bash", "zsh", "fish", "schema"};
static void (*const WRITERS[KIND_SCHEMA])(const Manual *) = {write_man_page, write_bash_completions,
                                                             write_zsh_completions, write_fish_completions};

static const char *with_word(Arena *arena, const char *words, const char *word) {
  return *words ? arena_format(arena, "%s %s", words, word) : word;
}

// From the placeholders in a command's help.
static Completion completion_of(Arena *arena, const char *placeholder) {
  Completion completion = {.words = ""};
  if (strchr(placeholder, '|')) {
    char *words = arena_format(arena, "%s", placeholder);
    for (char *bar = words; (bar = strchr(bar, '|'));) *bar = ' ';
    return (Completion){.words = words};
  }
  for (unsigned i = 0; strstr(placeholder, "RULE") && i < rule_count; i++)
    completion.words = with_word(arena, completion.words, rules[i]->name);
  for (unsigned i = 0; strstr(placeholder, "RULE") && i < rule_family_count; i++)
    completion.words = with_word(arena, completion.words, rule_families[i]);
  completion.is_path = strstr(placeholder, "PAT") || strstr(placeholder, "FILE") || strstr(placeholder, "DIR");
  return completion;
}

static void describe(Arena *arena, const Usage *usage, void *context) {
  CommandManual *command = context;
  const char *text = usage->introduction, *mark = arena_format(arena, "Usage: ranklint %s", command->name);
  const char *synopsis = strstr(text, mark);
  synopsis = synopsis ? synopsis + strlen(mark) + (synopsis[strlen(mark)] == ' ') : "";
  command->summary = arena_string(arena, text, strcspn(text, "\n"));
  command->synopsis = arena_string(arena, synopsis, strcspn(synopsis, "\n"));
  command->details = synopsis + strlen(command->synopsis) + strspn(synopsis + strlen(command->synopsis), "\n");
  command->operands = completion_of(arena, command->synopsis);
  for (unsigned i = 0; i <= usage->flag_count; i++) {
    const Flag *flag = usage_flag(usage, i);
    Completion value = completion_of(arena, flag->placeholder ? flag->placeholder : "");
    for (unsigned j = 0; j < flag->choice_count; j++) value.words = with_word(arena, value.words, flag->choices[j]);
    PUSH(arena, command->flags, ((FlagManual){*flag, value}));
  }
}

// The schema in the repository takes any rule's name, so that it need not change with the rules.
static void write_schema(void) {
  json_t *schema = json_loads(embedded_find("ranklint.schema.json")->text, 0, NULL), *names = json_array();
  for (unsigned i = 0; i < rule_count; i++) json_array_append_new(names, json_string(rules[i]->name));
  for (unsigned i = 0; i < rule_family_count; i++) json_array_append_new(names, json_string(rule_families[i]));
  json_object_set_new(json_object_get(json_object_get(schema, "definitions"), "rule"), "enum", names);
  write_document(schema, stdout);
}

ExitCode command_generate(Arena *arena, Strings words, const Command *commands, unsigned count) {
  const Usage usage = {.introduction =
                           "Print the manual page, a shell's completions, or the JSON schema of the settings.\n\n"
                           "Usage: ranklint generate man|bash|zsh|fish|schema\n"};
  Strings names = {0};
  ExitCode code;
  if (!arguments_read(arena, &usage, words, &names, &code)) return code;
  if (names.count != 1) return complain("generate takes one of man, bash, zsh, fish and schema");
  int kind = strings_find(KINDS, KIND_COUNT, names.items[0]);
  if (kind < 0) return complain(suggest_unknown(arena, "file", names.items[0], KINDS, KIND_COUNT));
  if (kind == KIND_SCHEMA) {
    write_schema();
    return EXIT_CLEAN;
  }
  Manual manual = {0};
  for (unsigned i = 0; i < count; i++) {
    CommandManual command = {.name = commands[i].name};
    arguments_describe(arena, &commands[i], describe, &command);
    if (command.summary) PUSH(arena, manual, command);
  }
  WRITERS[kind](&manual);
  return EXIT_CLEAN;
}
