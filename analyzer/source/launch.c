#include "source/launch.h"

#include "source/discover.h"
#include "source/file.h"
#include "source/launch_line.h"

#include <pthread.h>
#include <string.h>

enum { MOST_FOLDERS = 5000, LARGEST_SCRIPT = 64 * 1024 };

struct Launches {
  Arena *arena;
  const char *project;
  const Globs *excludes;
  pthread_mutex_t lock;
  bool is_searched;
  DataFiles *data;
  Map by_program; // of Launch, by the interned path
};

Launches *launches_new(const char *project, const Globs *excludes) {
  Arena *arena = arena_new();
  Launches *launches = NEW(arena, Launches);
  *launches = (Launches){.arena = arena, .project = project, .excludes = excludes, .data = data_files_new()};
  pthread_mutex_init(&launches->lock, NULL);
  return launches;
}

void launches_free(Launches *launches) {
  if (!launches) return;
  pthread_mutex_destroy(&launches->lock);
  data_files_free(launches->data);
  arena_free(launches->arena);
}

bool is_launch_script(const char *path) {
  return ends_with(path, ".sh") || ends_with(path, ".bash") || ends_with(path, ".sbatch") || ends_with(path, ".slurm");
}

static int common_count(int a, int b) {
  return a == b ? a : count_is_several(a) && count_is_several(b) ? COUNT_SEVERAL : COUNT_UNKNOWN;
}

static const char *spelling_in(Arena *arena, Overrides arguments, Name name) {
  for (unsigned i = arguments.count; i--;)
    if (arguments.items[i].name == name) return datum_spelling(arena, arguments.items[i].value);
  return NULL;
}

static void keep_common(Arena *arena, Overrides *known, Overrides other) {
  Overrides common = {0};
  for (unsigned i = 0; i < known->count; i++) {
    const char *own = spelling_in(arena, *known, known->items[i].name),
               *theirs = spelling_in(arena, other, known->items[i].name);
    if (own && theirs && strcmp(own, theirs) == 0) PUSH(arena, common, known->items[i]);
  }
  *known = common;
}

static void add_launch(Launches *launches, const char *program, Launch launch) {
  Launch *known = map_get(&launches->by_program, name_of(program));
  if (!known) {
    map_put(launches->arena, &launches->by_program, name_of(program),
            arena_copy(launches->arena, &launch, sizeof launch));
    return;
  }
  keep_common(launches->arena, &known->arguments, launch.arguments);
  known->ranks = common_count(known->ranks, launch.ranks);
  known->machines = common_count(known->machines, launch.machines);
  if (known->back_end == launch.back_end) return;
  bool are_deepspeed = known->back_end >= BACK_END_DEEPSPEED && launch.back_end >= BACK_END_DEEPSPEED;
  known->back_end = are_deepspeed ? BACK_END_DEEPSPEED : BACK_END_UNKNOWN;
}

static void read_script(Launches *launches, const Source *source) {
  LaunchScript script = {
      .arena = arena_new(), .lasting = launches->arena, .project = launches->project, .data = launches->data};
  ShellCommands commands = shell_commands(script.arena, source);
  for (unsigned i = 0; i < commands.count; i++) {
    Launch launch;
    const char *program = launch_line_read(&script, &commands.items[i], &launch);
    if (program) add_launch(launches, program, launch);
  }
  arena_free(script.arena);
}

static void read_scripts(Launches *launches) {
  Arena *arena = launches->arena;
  FoundList found = {0};
  // A script that we do not see might disagree.
  if (!discover_matching(arena, launches->project, launches->excludes, MOST_FOLDERS, is_launch_script, &found)) return;
  for (unsigned i = 0; i < found.count; i++) {
    const char *path = found.items[i].path, *problem;
    FileContents file = found.items[i].problem ? (FileContents){0} : file_read_up_to(arena, path, LARGEST_SCRIPT);
    if (!text_holds_any(file.data, "torchrun|torch.distributed.|accelerate|deepspeed|srun|mpirun|mpiexec|horovodrun"))
      continue;
    const Source *source = source_decode(arena, path, file.data, file.size, &problem);
    if (source) read_script(launches, source);
  }
}

Launch launches_of(Launches *launches, const char *path) {
  if (!launches) return (Launch){0};
  pthread_mutex_lock(&launches->lock);
  if (!launches->is_searched) {
    launches->is_searched = true;
    read_scripts(launches);
  }
  const Launch *launch = map_get(&launches->by_program, name_of(path));
  pthread_mutex_unlock(&launches->lock);
  return launch ? *launch : (Launch){0};
}
