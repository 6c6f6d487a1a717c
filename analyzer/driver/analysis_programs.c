// Which entry points are training programs, and what the report says of their coverage.
#include "driver/analysis_parts.h"
#include "python/role.h"
#include "source/discover.h"
#include "source/notebook.h"
#include "source/path.h"

#include <string.h>

static bool is_script(const SurveyFile *file, const Coverage *coverage) {
  if (coverage->is_at_top || file->notebook) return true;
  if (is_c_path(file->path)) return coverage->purpose == PURPOSE_NONE && !is_c_header_path(file->path);
  return role_has_main_test(file->source) ||
         (coverage->purpose == PURPOSE_NONE && role_acts_at_top_level(file->source));
}

// A set of interned paths.
static Map files_that_scripts_train_in(const Check *check, const bool *scripts) {
  Map paths = {0};
  for (unsigned i = 0; i < check->entries.count; i++) {
    const Coverage *coverage = &check->outcomes[i]->coverage;
    for (unsigned j = 0; scripts[i] && j < coverage->trains_in.count; j++)
      map_put(check->report->arena, &paths, name_of(coverage->trains_in.items[j]->path), check->outcomes[i]);
  }
  return paths;
}

static void add_rules_that_need(Arena *arena, Selection selection, Loss *loss) {
  Strings all = {0};
  for (unsigned i = 0; i < selection.count; i++) {
    const Rule *rule = selection.items[i];
    if (strings_contain(&loss->rules, rule->name) || rule_needs(rule) & loss->hides) PUSH(arena, all, rule->name);
  }
  loss->rules = all;
}

static void add_program(const Check *check, const Source *source, Coverage coverage, const Recipe *recipe) {
  Arena *arena = check->report->arena;
  const Settings *settings = &check->analysis->workspace->settings;
  TrainingProgram program = {.source = source, .coverage = coverage, .recipe = recipe};
  program.must_be_whole = settings->requires_all_whole ||
                          (settings->whole && globs_cover(settings->whole, settings->folder, source_file(source)));
  // The outcome may be kept, so its list stays as it is.
  memset(&program.coverage.losses, 0, sizeof program.coverage.losses);
  for (unsigned i = 0; i < coverage.losses.count; i++) {
    Loss loss = coverage.losses.items[i];
    add_rules_that_need(arena, check->selection, &loss);
    if (loss.rules.count || loss.is_limit || (!i && !coverage.is_whole)) PUSH(arena, program.coverage.losses, loss);
  }
  PUSH(arena, check->report->programs, program);
}

static bool is_listed(const Report *report, const char *path) {
  for (unsigned i = 0; i < report->programs.count; i++)
    if (strcmp(source_file(report->programs.items[i].source), path) == 0) return true;
  return false;
}

// Or else a script would meet the requirement by going out of sight altogether.
static void add_required_files(const Check *check) {
  Arena *arena = check->report->arena;
  Strings paths = check->analysis->workspace->settings.whole_paths;
  for (unsigned i = 0; i < paths.count; i++) {
    if (!survey_checks(check->analysis->survey, paths.items[i]) || is_listed(check->report, paths.items[i])) continue;
    const Source *source = arena_copy(arena, &(Source){.path = paths.items[i], .text = ""}, sizeof(Source));
    add_program(check, source, coverage_of_nothing(source, arena), NULL);
  }
}

bool check_is_script(const Check *check, unsigned entry) {
  const SurveyFile *file = check->entries.items[entry];
  const Outcome *outcome = check->outcomes[entry];
  bool means_to_train = outcome->coverage.purpose != PURPOSE_NONE || file->is_named_for_training;
  return outcome->entry && means_to_train && is_script(file, &outcome->coverage);
}

void check_add_programs(const Check *check) {
  bool *scripts = NEW_ARRAY(check->report->arena, bool, check->entries.count);
  for (unsigned i = 0; i < check->entries.count; i++) scripts[i] = check_is_script(check, i);
  Map used = files_that_scripts_train_in(check, scripts);
  bool *listed = NEW_ARRAY(check->report->arena, bool, check->entries.count);
  // A named program is explained for its own sake, and a named library through the scripts that use it.
  bool wants_nearby = !check->what_if;
  for (unsigned i = 0; i < check->entries.count; i++) {
    const SurveyFile *file = check->entries.items[i];
    listed[i] = scripts[i] || (check->outcomes[i]->coverage.purpose == PURPOSE_TRAINS && file->origin != FILE_NEARBY &&
                               !map_get(&used, name_of(file->path)));
    wants_nearby |= file->origin == FILE_NAMED && !listed[i];
  }
  for (unsigned i = 0; i < check->entries.count; i++) {
    const SurveyFile *file = check->entries.items[i];
    if (listed[i] && (wants_nearby || file->origin != FILE_NEARBY))
      add_program(check, file->source, check->outcomes[i]->coverage, check->outcomes[i]->recipe);
  }
  if (!check->what_if) add_required_files(check);
}
