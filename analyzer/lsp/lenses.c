// The recipe in the editor: a code lens on the training loop, and the whole of it on hover.
#include "lsp/state.h"
#include "report/recipe_formats.h"

#include <stdlib.h>
#include <string.h>

// The first line of the loop; or, where that is in another file, of the program.
static bool anchor_of(const Question *question, const TrainingProgram *program, Range *range) {
  if (!program->recipe || !program->recipe->loop.source || !question->document->project->shows_lenses) return false;
  Place place = program->recipe->loop;
  if (strcmp(source_file(place.source), question->document->path) != 0) place = (Place){.source = program->source};
  place.span.end = source_line(place.source, place.span.start).end;
  return place_lies_in(question, place, range);
}

static const char *title_of(const Question *question, const TrainingProgram *program) {
  const Report *report = &question->document->result->report;
  const RecipeLine *batch = &program->recipe->lines[TOPIC_BATCH], *gradient = &program->recipe->lines[TOPIC_GRADIENT];
  const char *path = source_file(program->source);
  bool is_own = strcmp(path, question->document->path) == 0;
  return arena_format(question->arena, "%s%sglobal batch %s; gradient %s%s", is_own ? "" : report_path(report, path),
                      is_own ? "" : ": ", batch->brief ? batch->brief : "unknown",
                      gradient->brief ? gradient->brief : "scale unknown", gradient->brief ? " x the mean" : "");
}

json_t *lenses_json(const Question *question) {
  enum { MOST_LENSES = 4 };
  const Report *report = &question->document->result->report;
  json_t *lenses = json_array();
  Range range;
  for (unsigned i = 0; i < report->programs.count && json_array_size(lenses) < MOST_LENSES; i++) {
    if (!anchor_of(question, &report->programs.items[i], &range)) continue;
    // With no command, an editor shows it as plain text.
    json_array_append_new(lenses, json_pack("{so s{so ss}}", "range", range_json(range), "command", "title",
                                            rpc_text(title_of(question, &report->programs.items[i])), "command", ""));
  }
  return lenses;
}

Answer lenses_answer(const Question *question) { return (Answer){.result = lenses_json(question)}; }

const char *lenses_hover(const Question *question, Point point, Range *range) {
  enum { MOST_RECIPES = 4 };
  Report report = question->document->result->report;
  report.arena = question->arena;
  Recipes recipes = {.report = &report};
  Range own;
  for (unsigned i = 0; i < report.programs.count && recipes.entries.count < MOST_RECIPES; i++) {
    const TrainingProgram *program = &report.programs.items[i];
    if (!anchor_of(question, program, &own) || !ranges_meet(own, (Range){point, point})) continue;
    PUSH(question->arena, recipes.entries, ((RecipeEntry){source_file(program->source), .now = program->recipe}));
    *range = own;
  }
  char *text = NULL;
  size_t size = 0;
  FILE *memory = recipes.entries.count ? open_memstream(&text, &size) : NULL;
  if (!memory) return NULL;
  (question->server->editor.shows_markdown ? write_recipes_markdown : write_recipes_text)(&recipes, memory);
  fclose(memory);
  const char *kept = arena_string(question->arena, text, size);
  free(text);
  return kept;
}
