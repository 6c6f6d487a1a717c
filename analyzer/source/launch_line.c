#include "source/launch_line.h"

#include "source/path.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 1 << 24 };

typedef struct {
  const char *const *items;
  unsigned count;
} Words;

typedef struct {
  const LaunchScript *script;
  const char *folder; // of the script
  Words options;      // between the launcher and the program
  Words arguments;    // after the program
} Line;

// Launchers take "-" and "_" for the same. Returns what follows the name, or NULL.
static const char *after_name(const char *word, const char *name, size_t length) {
  if (!word) return NULL;
  for (size_t i = 0; i < length; i++)
    if (word[i] != name[i] && !(word[i] == '_' && name[i] == '-')) return NULL;
  return word + length;
}

// The last value of an option with one of these names, which "|" separates; "" if it has none; NULL if it is absent.
static const char *option(Words words, const char *names) {
  const char *value = NULL;
  for (unsigned i = 0; i < words.count; i++) {
    for (const char *name = names; *name;) {
      size_t length = strcspn(name, "|");
      const char *rest = after_name(words.items[i], name, length);
      if (rest && !*rest) value = i + 1 < words.count ? words.items[i + 1] : "";
      if (rest && *rest == '=') value = rest + 1;
      if (rest && length == 2 && *rest >= '0' && *rest <= '9') value = rest;
      name += length + (name[length] == '|');
    }
  }
  return value;
}

static Words directives_of(const Line *line) {
  return (Words){line->script->directives.items, line->script->directives.count};
}

static int number_in(const char *text) {
  char *end;
  long number = text ? strtol(text, &end, 10) : 0;
  return number > 0 && number < MOST_RANKS && !*end ? (int)number : COUNT_UNKNOWN;
}

static int count_in(const Line *line, const char *text) {
  if (text && (!strcmp(text, "$SLURM_NNODES") || !strcmp(text, "$SLURM_JOB_NUM_NODES")))
    text = option(directives_of(line), "--nodes|-N");
  return number_in(text);
}

// A variable that we do not know, and that is no option's value, may hold any option.
static bool may_hide_options(Words words) {
  for (unsigned i = 0; i < words.count; i++)
    if (words.items[i][0] == '$' && (!i || words.items[i - 1][0] != '-' || strchr(words.items[i - 1], '=') ||
                                     text_holds_any(words.items[i], "args|opt|flags")))
      return true;
  return false;
}

static int count_of(const Line *line, const char *names, int otherwise) {
  const char *text = option(line->options, names);
  return text ? count_in(line, text) : may_hide_options(line->options) ? COUNT_UNKNOWN : otherwise;
}

static int times(int a, int b) {
  if (a > 0 && b > 0 && a < MOST_RANKS / b) return a * b;
  return count_is_several(a) || count_is_several(b) ? COUNT_SEVERAL : COUNT_UNKNOWN;
}

// We do not know the working folder, so a path may start at the script's folder or at any above it.
static const char *find_file(const Line *line, const char *word) {
  Arena *arena = line->script->arena;
  const char *variable = word ? strrchr(word, '$') : NULL;
  if (variable) word = strchr(variable, '/') ? strchr(variable, '/') + 1 : NULL;
  if (!word || !*word) return NULL;
  const char *project = line->script->project;
  for (const char *folder = line->folder; folder && path_below(project, folder); folder = path_parent(arena, folder)) {
    const char *path = path_join(arena, folder, word), *below = path_below(project, path);
    if (below && *below && path_holds(arena, project, below)) return path;
  }
  return NULL;
}

static const Datum *settings_in(const Line *line, const char *word, DataFormat format) {
  const char *path = find_file(line, word);
  return path ? data_files_get(line->script->data, path, format).root : NULL;
}

static const char *setting(const Line *line, const Datum *table, const char *key) {
  return datum_spelling(line->script->arena, datum_member(table, name_of(key)));
}

static BackEnd deepspeed_at(const char *stage) { return number_in(stage) == 3 ? BACK_END_ZERO_3 : BACK_END_DEEPSPEED; }

static const char *stage_in(const Line *line, const char *word) {
  return setting(line, datum_member(settings_in(line, word, DATA_JSON), name_of("zero_optimization")), "stage");
}

static Launch by_torchrun(const Line *line) {
  int machines = option(line->options, "--standalone") ? 1 : count_of(line, "--nnodes", 1);
  return (Launch){.ranks = times(machines, count_of(line, "--nproc-per-node", 1)), .machines = machines};
}

static Launch by_accelerate(const Line *line) {
  const Datum *file = settings_in(line, option(line->options, "--config-file"), DATA_YAML);
  Launch launch = {.ranks = count_of(line, "--num-processes", number_in(setting(line, file, "num_processes"))),
                   .machines = count_of(line, "--num-machines", number_in(setting(line, file, "num_machines")))};
  if (!launch.ranks && option(line->options, "--multi-gpu")) launch.ranks = COUNT_SEVERAL;
  const char *kind = setting(line, file, "distributed_type");
  if (option(line->options, "--use-fsdp") || text_holds_any(kind, "FSDP")) launch.back_end = BACK_END_FSDP;
  if (option(line->options, "--use-deepspeed") || text_holds_any(kind, "DEEPSPEED")) {
    const Datum *own = datum_member(file, name_of("deepspeed_config"));
    const char *stage = option(line->options, "--zero-stage"), *json = option(line->options, "--deepspeed-config-file");
    if (!stage) stage = stage_in(line, json ? json : setting(line, own, "deepspeed_config_file"));
    launch.back_end = deepspeed_at(stage ? stage : setting(line, own, "zero_stage"));
  }
  return launch;
}

static Launch by_deepspeed(const Line *line) {
  int machines = count_of(line, "--num-nodes", option(line->options, "--hostfile|-H") ? COUNT_UNKNOWN : 1);
  return (Launch){.ranks = times(machines, count_of(line, "--num-gpus", COUNT_UNKNOWN)), .machines = machines};
}

static int slurm_count(const Line *line, const char *names) {
  return count_of(line, names, number_in(option(directives_of(line), names)));
}

static Launch by_srun(const Line *line) {
  int machines = slurm_count(line, "--nodes|-N"), ranks = slurm_count(line, "--ntasks|-n");
  return (Launch){.ranks = ranks ? ranks : times(machines, slurm_count(line, "--ntasks-per-node")),
                  .machines = machines};
}

static Launch by_mpirun(const Line *line) { return (Launch){.ranks = count_of(line, "-n|-np|--np", COUNT_UNKNOWN)}; }

typedef struct {
  const char *name;
  Launch (*read)(const Line *line);
} Launcher;

static const Launcher *launcher_named(const char *word) {
  static const Launcher launchers[] = {
      {"torchrun", by_torchrun},
      {"torch.distributed.run", by_torchrun},
      {"torch.distributed.launch", by_torchrun},
      {"accelerate", by_accelerate},
      {"accelerate.commands.launch", by_accelerate},
      {"deepspeed", by_deepspeed},
      {"srun", by_srun},
      {"mpirun", by_mpirun},
      {"mpiexec", by_mpirun},
      {"horovodrun", by_mpirun},
  };
  for (unsigned i = 0; i < COUNT_OF(launchers); i++)
    if (word[0] != '-' && !strcmp(path_name(word), launchers[i].name)) return &launchers[i];
  return NULL;
}

static const char *module_file(const Line *line, const char *module) {
  char *path = arena_string(line->script->arena, module, strlen(module));
  for (char *dot = path; (dot = strchr(dot, '.'));) *dot = '/';
  return find_file(line, arena_format(line->script->arena, "%s.py", path));
}

const char *launch_line_read(LaunchScript *script, const ShellCommand *command, Launch *launch) {
  Strings words = command->words;
  if (!strcmp(words.items[0], "#SBATCH")) {
    for (unsigned i = 1; i < words.count && words.items[i][0] != '#'; i++)
      PUSH(script->arena, script->directives, words.items[i]);
    return NULL;
  }
  if (!strcmp(words.items[0], "echo") || !strcmp(words.items[0], "printf")) return NULL;
  Line line = {.script = script, .folder = path_parent(script->arena, command->place.source->path)};
  const Launcher *launcher = NULL;
  // In `srun torchrun`, the inner one makes the ranks.
  for (unsigned i = 0, start = 0; i < words.count; i++) {
    const char *word = words.items[i];
    if (launcher_named(word)) {
      launcher = launcher_named(word);
      start = i + 1;
      continue;
    }
    bool is_module = launcher && (!strcmp(words.items[i - 1], "-m") || !strcmp(words.items[i - 1], "--module"));
    if (!launcher || word[0] == '-' || !(is_module || ends_with(word, ".py"))) continue;
    line.options = (Words){words.items + start, i - start};
    line.arguments = (Words){words.items + i + 1, words.count - i - 1};
    *launch = launcher->read(&line);
    launch->place = command->place;
    Strings arguments = {words.items + i + 1, line.arguments.count, line.arguments.count};
    launch->arguments = overrides_of_words(script->lasting, arguments, command->place);
    const char *stage = stage_in(&line, option(line.arguments, "--deepspeed-config"));
    if (!stage) stage = stage_in(&line, option(line.arguments, "--deepspeed"));
    if (stage) launch->back_end = deepspeed_at(stage);
    if (text_holds_any(option(line.arguments, "--fsdp"), "full_shard|hybrid_shard")) launch->back_end = BACK_END_FSDP;
    return is_module ? module_file(&line, word) : find_file(&line, word);
  }
  return NULL;
}
