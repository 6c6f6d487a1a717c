#include "targets.h"

#include "base/utf8.h"
#include "driver/fixer.h"
#include "driver/outcome.h"
#include "lsp/rpc.h"
#include "python/code.h"
#include "python/project.h"
#include "python/role.h"
#include "report/baseline.h"
#include "source/compose.h"
#include "source/data_formats.h"
#include "source/launch_line.h"
#include "source/notebook.h"
#include "source/overlay.h"
#include "source/override.h"
#include "source/path.h"
#include "source/pins.h"
#include "source/prefilter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FOLDER "/nonexistent"

static void require(bool holds, const char *promise) {
  if (holds) return;
  fprintf(stderr, "broken promise: %s\n", promise);
  abort();
}

static void require_sound(const Source *source) {
  require(strlen(source->text) == source->length, "a text ends at its length");
  require(utf8_valid_length(source->text, source->length) == source->length, "a text is UTF-8");
  require(!strchr(source->text, '\r'), "a text has no CR");
  Position end = source_position(source, source->length);
  require(end.line && end.column, "a position counts from 1");
}

static const Source *decoded(Arena *arena, const char *path, const char *bytes, size_t size) {
  const char *problem = NULL;
  const Source *source = code_decode(arena, path, bytes, size, &problem);
  require(source || problem, "a refusal has a cause");
  if (source) require_sound(source);
  return source;
}

static void fuzz_decoding(const char *bytes, size_t size) {
  Arena *arena = arena_new();
  const Source *source = decoded(arena, FOLDER "/test_a.py", bytes, size);
  if (source) role_is_unit_test(source);
  decoded(arena, FOLDER "/a.c", bytes, size);
  arena_free(arena);
}

static void fuzz_notebook(const char *bytes, size_t size) {
  Arena *arena = arena_new();
  const Source *source = decoded(arena, FOLDER "/a.ipynb", bytes, size);
  for (unsigned i = 0; source && i < source->notebook->files.count; i++)
    require_sound(source->notebook->files.items[i]);
  arena_free(arena);
}

static void require_inside(Place place) {
  require(!place.source || (place.span.start <= place.span.end && place.span.end <= place.source->length),
          "a place lies in its source");
}

static void run_rules(Arena *arena, PythonProject *project, const Prefilter *prefilter, const Source *source) {
  Selection selection = {0};
  for (unsigned i = 0; i < rule_count; i++) PUSH(arena, selection, rules[i]);
  Settings settings = {0};
  InterpretOptions options = {.program = python_project_program(project),
                              .settings = &settings,
                              .worth_running = prefilter_matches,
                              .filter_context = prefilter};
  const Module *module = python_project_entry(project, source);
  Outcome *outcome = outcome_new();
  outcome_run(outcome, module, options, (Wanted){selection, .for_editor = true, .has_recipe = true});
  uint32_t offset;
  require(!python_syntax_error(module, &offset) || offset <= source->length, "a syntax error lies in its source");

  Report report = {.arena = arena, .working_folder = FOLDER};
  for (unsigned i = 0; i < outcome->findings.list.count; i++) {
    const Finding *finding = outcome->findings.list.items[i];
    require_inside(finding->place);
    for (unsigned j = 0; j < finding->notes.count; j++) require_inside(finding->notes.items[j].place);
    if (finding->place.source) PUSH(arena, report.findings, finding);
  }
  report_settle(&report);
  for (unsigned i = 0; i < report.findings.count; i++) known_finding(arena, report.findings.items[i]);
  outcome_free(outcome);
}

static void fuzz_program(const char *bytes, size_t size) {
  // As in the server, the project is kept, so that the models are parsed once.
  static PythonProject *project;
  static Prefilter *prefilter;
  if (!project) {
    project = python_project_new(NULL, 0);
    prefilter = prefilter_new("frameworks/triggers.txt");
  }
  Arena *arena = arena_new();
  const Source *source = decoded(arena, FOLDER "/train.py", bytes, size);
  if (source) {
    run_rules(arena, project, prefilter, source);
    python_project_forget(project, source->path);
  }
  arena_free(arena);
}

static void fuzz_settings(const char *bytes, size_t size) {
  static const char *const paths[] = {FOLDER "/ranklint.toml", FOLDER "/pyproject.toml"};
  Arena *arena = arena_new();
  Strings names = selectable_names(arena);
  for (unsigned i = 0; i < COUNT_OF(paths); i++) {
    overlay_set(paths[i], (FileContents){.data = arena_string(arena, bytes, size), .size = size});
    Settings settings = {0};
    const char *problem = settings_read(arena, paths[i], FOLDER, &names, &settings);
    require(!problem || strstr(problem, ".toml"), "a problem names the file");
    Selection selection = {0};
    if (!problem) require(!select_rules(arena, &settings, &(SelectionFlags){0}, &selection), "its rules are known");
    overlay_set(paths[i], (FileContents){0});
  }
  arena_free(arena);
}

static const Datum *same_config(void *context, const char *name) {
  (void)name;
  return context;
}

static void fuzz_data(const char *bytes, size_t size) {
  Arena *arena = arena_new();
  const Source *source = decoded(arena, FOLDER "/config", bytes, size);
  for (DataFormat format = 0; source && format < DATA_FORMAT_COUNT; format++) {
    const char *problem = NULL;
    const Datum *root = (format == DATA_YAML   ? data_of_yaml
                         : format == DATA_TOML ? data_of_toml
                                               : data_of_json)(arena, source, &problem);
    require(root || problem, "a refusal has a cause");
    if (!root) continue;
    require_inside(root->place);
    datum_spelling(arena, datum_interpolate(arena, datum_merge(arena, root, root)));
    compose_config(arena, "config", (ConfigFinder){.find = same_config, .context = (void *)root});
    Override override;
    const Datum *old;
    if (override_parse(arena, source->text, &override)) override_tree(arena, root, &override, &old);
  }
  arena_free(arena);
}

// Keeps the paths that an input names inside the folder that it is read from.
static char *without_slashes(Arena *arena, const char *bytes, size_t size) {
  char *copy = arena_string(arena, bytes, size);
  for (size_t i = 0; i < size; i++)
    if (copy[i] == '/') copy[i] = '_';
  return copy;
}

static void fuzz_launch(const char *bytes, size_t size) {
  Arena *arena = arena_new();
  LaunchScript script = {.arena = arena, .lasting = arena, .project = FOLDER, .data = data_files_new()};
  const Source *source = decoded(arena, FOLDER "/run.sh", without_slashes(arena, bytes, size), size);
  ShellCommands commands = source ? shell_commands(arena, source) : (ShellCommands){0};
  for (unsigned i = 0; i < commands.count; i++) {
    require_inside(commands.items[i].place);
    Launch launch;
    if (launch_line_read(&script, &commands.items[i], &launch))
      require(launch.ranks >= COUNT_SEVERAL && launch.machines >= COUNT_SEVERAL, "a count is not negative");
  }
  data_files_free(script.data);
  arena_free(arena);
}

static void fuzz_ignores(const char *bytes, size_t size) {
  Arena *arena = arena_new();
  const char *text = arena_string(arena, bytes, size);
  Globs *globs = globs_new(arena, FOLDER, NULL);
  globs_add(arena, globs, text);
  globs_add_pattern(arena, globs, text);
  globs_cover(globs, FOLDER, FOLDER "/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/a/a/a/a/a/a/a/a/a/a/a/a/build/train.py");
  arena_free(arena);
}

// Writes a file into a new folder, for the readers that list folders. Returns its path.
static const char *scratch_file(Arena *arena, const char *name, const char *bytes, size_t size) {
  char folder[] = "/tmp/ranklint-fuzz-XXXXXX";
  require(mkdtemp(folder), "there is room for a folder");
  const char *path = path_join(arena, folder, name);
  FILE *file = fopen(path, "wb");
  require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "there is room for a file");
  return path;
}

static void scratch_remove(Arena *arena, const char *path) {
  require(unlink(path) == 0 && rmdir(path_parent(arena, path)) == 0, "no other file is written");
}

static void fuzz_pins(const char *bytes, size_t size) {
  static const char *const names[] = {"requirements.txt", "uv.lock", "Pipfile.lock", "pyproject.toml"};
  const char *modelled[] = {"torch", "tensorflow", "keras"};
  Arena *arena = arena_new();
  for (unsigned i = 0; i < COUNT_OF(names); i++) {
    const char *path = scratch_file(arena, names[i], without_slashes(arena, bytes, size), size);
    const char *folder = path_parent(arena, path);
    Settings settings = {0};
    pins_complete(arena, folder, folder, &(Strings){.items = modelled, .count = COUNT_OF(modelled)}, &settings);
    for (unsigned j = 0; j < settings.versions.count; j++)
      require(settings.versions.items[j].major >= 0 && settings.versions.items[j].minor >= 0, "a pin is a version");
    scratch_remove(arena, path);
  }
  arena_free(arena);
}

static bool has_syntax_error(Arena *arena, const char *path, FileContents contents) {
  const Source *source = decoded(arena, path, contents.data, contents.size);
  if (!source) return true;
  PythonProject *project = python_project_new(NULL, 0);
  uint32_t offset;
  bool has_error = python_syntax_error(python_project_entry(project, source), &offset);
  python_project_free(project);
  return has_error;
}

static void fuzz_fixes(const char *bytes, size_t size) {
  Arena *arena = arena_new();
  const char *path = scratch_file(arena, size && *bytes == '{' ? "train.ipynb" : "train.py", bytes, size);
  WorkspaceFlags flags = {.isolated = true};
  PUSH(arena, flags.paths, path_parent(arena, path));
  Workspace workspace = {0};
  require(!workspace_open(arena, &flags, &workspace), "a folder can be checked");
  FixResult result = fixer_run(&workspace, &flags, selection_of_all(arena), &(OldFindings){0}, true);
  for (unsigned i = 0; i < result.files.count; i++) {
    const FixedFile *file = &result.files.items[i];
    require(!has_syntax_error(arena, file->path, file->after) || has_syntax_error(arena, file->path, file->before),
            "a fix leaves a file readable");
    overlay_set(file->path, (FileContents){0});
  }
  scratch_remove(arena, path);
  arena_free(arena);
}

static void fuzz_baseline(const char *bytes, size_t size) {
  Arena *arena = arena_new();
  FILE *file = tmpfile();
  require(file && fwrite(bytes, 1, size, file) == size && fflush(file) == 0, "there is room for a file");
  Baseline baseline = {0};
  if (!baseline_read(arena, arena_format(arena, "/dev/fd/%d", fileno(file)), &baseline)) {
    Report report = {.arena = arena, .working_folder = FOLDER};
    require(baseline_apply(&baseline, &report).count == baseline.count, "with no findings every entry is left over");
  }
  fclose(file);
  arena_free(arena);
}

// Returns a digest of the frames.
static size_t read_frames(const char *bytes, size_t size, size_t piece) {
  Framer framer = {0};
  size_t digest = 0;
  for (size_t at = 0; at < size; at += piece) {
    framer_feed(&framer, bytes + at, size - at < piece ? size - at : piece);
    for (Frame frame; (frame = framer_next(&framer)).kind != FRAME_PENDING;) {
      Message *message = message_read(frame);
      digest = (digest * 31 + frame.kind) * 31 + (frame.kind == FRAME_BODY ? frame.size : 0) * 4 + message->kind;
      message_free(message);
    }
  }
  framer_free(&framer);
  return digest;
}

static void fuzz_framing(const char *bytes, size_t size) {
  require(read_frames(bytes, size, size) == read_frames(bytes, size, 1 + size % 7),
          "frames do not depend on how the bytes arrive");
}

const FuzzTarget fuzz_targets[] = {{"decoding", fuzz_decoding}, {"program", fuzz_program}, {"notebook", fuzz_notebook},
                                   {"settings", fuzz_settings}, {"data", fuzz_data},       {"launch", fuzz_launch},
                                   {"ignores", fuzz_ignores},   {"pins", fuzz_pins},       {"fixes", fuzz_fixes},
                                   {"baseline", fuzz_baseline}, {"framing", fuzz_framing}, {0}};
