#include "c/database.h"

#include "base/name.h"
#include "source/path.h"

#include <jansson.h>
#include <string.h>

static Strings split_command(Arena *arena, const char *command) {
  Strings words = {0};
  char *out = arena_alloc(arena, strlen(command) + 1);
  while (*(command += strspn(command, " \t"))) {
    PUSH(arena, words, out);
    for (char quote = 0; *command && (quote || !strchr(" \t", *command)); command++) {
      if (*command == '\\' && quote != '\'' && command[1])
        *out++ = *++command;
      else if (quote ? *command == quote : *command == '"' || *command == '\'')
        quote = (char)(quote ? 0 : *command);
      else
        *out++ = *command;
    }
    out++;
  }
  return words;
}

static Strings words_of(Arena *arena, const json_t *entry) {
  const char *command = json_string_value(json_object_get(entry, "command"));
  if (command) return split_command(arena, command);
  Strings words = {0};
  const json_t *list = json_object_get(entry, "arguments");
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *word = json_string_value(json_array_get(list, i));
    if (word) PUSH(arena, words, arena_string(arena, word, strlen(word)));
  }
  return words;
}

// The value of the option at `*at`, joined to it or in the next word; NULL if it is another option.
static const char *value_of(Strings words, unsigned *at, const char *option) {
  if (!starts_with(words.items[*at], option)) return NULL;
  const char *joined = words.items[*at] + strlen(option);
  if (*joined) return joined + (*joined == '=');
  return *at + 1 < words.count ? words.items[++*at] : NULL;
}

// All other flags are left out: they are another compiler's, or write files, or load plug-ins.
CompileCommand database_command(Arena *arena, Strings words, const char *directory) {
  CompileCommand command = {0};
  for (unsigned i = 0; i < words.count; i++) {
    const char *value = value_of(words, &i, "-I");
    if (!value) value = value_of(words, &i, "-isystem");
    if (!value) value = value_of(words, &i, "-iquote");
    if (value) {
      PUSH(arena, command.folders, path_join(arena, directory, value));
      continue;
    }
    static const char *const kept[] = {"-D", "-U", "-std="};
    for (unsigned j = 0; j < COUNT_OF(kept) && !value; j++) {
      value = value_of(words, &i, kept[j]);
      if (value) PUSH(arena, command.flags, arena_format(arena, "%s%s", kept[j], value));
    }
    value = !value && strcmp(words.items[i], "-include") == 0 ? value_of(words, &i, "-include") : NULL;
    if (value) PUSH(arena, command.flags, arena_format(arena, "-include%s", path_join(arena, directory, value)));
  }
  return command;
}

const char *database_read(Arena *arena, const char *folder, Map *commands) {
  const char *path = path_join(arena, folder, "compile_commands.json");
  if (!path_holds(arena, folder, "compile_commands.json")) return arena_format(arena, "%s: no such file", path);
  json_error_t error;
  json_t *entries = json_load_file(path, 0, &error);
  if (!entries) return arena_format(arena, "%s:%d: %s", path, error.line, error.text);
  const char *problem = json_is_array(entries) ? NULL : arena_format(arena, "%s: not a list of commands", path);
  for (size_t i = 0; i < json_array_size(entries) && !problem; i++) {
    const json_t *entry = json_array_get(entries, i);
    const char *file = json_string_value(json_object_get(entry, "file"));
    const char *directory = json_string_value(json_object_get(entry, "directory"));
    if (!file || !directory) {
      problem = arena_format(arena, "%s: command %zu lacks \"file\" or \"directory\"", path, i + 1);
      break;
    }
    directory = path_join(arena, folder, directory);
    CompileCommand command = database_command(arena, words_of(arena, entry), directory);
    map_put(arena, commands, name_of(path_join(arena, directory, file)), arena_copy(arena, &command, sizeof command));
  }
  json_decref(entries);
  return problem;
}
