// Recipes for programs. The fields are a contract.
#include "report/json_text.h"
#include "report/recipe_formats.h"

#include <math.h>

enum { FORMAT_VERSION = 1 };

static json_t *text_json(const Report *report, const char *text) {
  return json_string(well_formed(report->arena, text));
}

static json_t *place_json(const Report *report, Place place) {
  if (!place.source) return json_null();
  Position position = source_position(place.source, place.span.start);
  return json_pack("{so si so}", "path", text_json(report, report_path(report, source_file(place.source))), "line",
                   (int)position.line, "cell", position.cell ? json_integer(position.cell) : json_null());
}

static json_t *line_json(const Report *report, const RecipeLine *line) {
  static const char *const bases[] = {
      [BASIS_CODE] = "code", [BASIS_DEFAULT] = "default", [BASIS_LAUNCH] = "launch", [BASIS_OVERRIDE] = "set"};
  json_t *values = json_object();
  for (unsigned i = 0; i < line->figures.count; i++) {
    double value = line->figures.items[i].value;
    bool is_whole = value == floor(value) && fabs(value) < 1e15;
    json_object_set_new(values, line->figures.items[i].name,
                        is_whole ? json_integer((json_int_t)value) : json_real(value));
  }
  return json_pack("{so sb ss so so}", "text", text_json(report, line->text), "known", line->is_known, "basis",
                   bases[line->basis], "place", place_json(report, line->place), "values", values);
}

static json_t *entry_json(const Recipes *recipes, const RecipeEntry *entry) {
  const Report *report = recipes->report;
  const Recipe *recipe = entry->now ? entry->now : entry->before;
  json_t *lines = json_object(), *notes = json_array();
  for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
    if (!recipe_line_is_news(entry, topic)) continue;
    json_t *line = line_json(report, &recipe->lines[topic]);
    if (entry->before) json_object_set_new(line, "before", line_json(report, &entry->before->lines[topic]));
    json_object_set_new(lines, topic_name(topic), line);
  }
  for (unsigned i = 0; i < recipe->notes.count; i++)
    json_array_append_new(notes, text_json(report, recipe->notes.items[i]));
  json_t *object =
      json_pack("{so so so so so so}", "path", text_json(report, report_path(report, entry->path)), "setup",
                text_json(report, recipe->setup), "ranks", recipe->ranks ? json_integer(recipe->ranks) : json_null(),
                "launch", place_json(report, recipe->launch), "lines", lines, "notes", notes);
  if (recipes->since)
    json_object_set_new(object, "change",
                        text_json(report, !entry->now      ? "gone"
                                          : !entry->before ? "new"
                                                           : recipe_change_text(report->arena, entry)));
  return object;
}

void write_recipes_json(const Recipes *recipes, FILE *out) {
  const Report *report = recipes->report;
  json_t *list = json_array(), *skipped = json_array();
  for (unsigned i = 0; i < recipes->entries.count; i++)
    if (recipe_is_news(&recipes->entries.items[i]))
      json_array_append_new(list, entry_json(recipes, &recipes->entries.items[i]));
  for (unsigned i = 0; i < report->skipped.count; i++)
    json_array_append_new(skipped, json_pack("{so so}", "path",
                                             text_json(report, report_path(report, report->skipped.items[i].path)),
                                             "reason", text_json(report, report->skipped.items[i].reason)));
  write_document(json_pack("{si so so}", "version", FORMAT_VERSION, "recipes", list, "skipped", skipped), out);
}
