// Recipes for a terminal, and the wording that the other formats share.
#include "report/formats.h"
#include "report/recipe_formats.h"
#include "report/terminal.h"

#include <string.h>

enum { TOPIC_WIDTH = 12, WIDEST_ALIGNED = 64 };

bool recipe_line_is_news(const RecipeEntry *entry, Topic topic) {
  return entry->now && (!entry->before || strcmp(entry->now->lines[topic].text, entry->before->lines[topic].text) != 0);
}

static bool has_new_setup(const RecipeEntry *entry) { return strcmp(entry->now->setup, entry->before->setup) != 0; }

bool recipe_is_news(const RecipeEntry *entry) {
  if (!entry->now || !entry->before || has_new_setup(entry)) return true;
  for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
    if (recipe_line_is_news(entry, topic)) return true;
  return false;
}

static const char *line_change(Arena *arena, const RecipeEntry *entry, Topic topic) {
  const RecipeLine *now = &entry->now->lines[topic], *before = &entry->before->lines[topic];
  const char *name = topic == TOPIC_BATCH      ? "global batch"
                     : topic == TOPIC_GRADIENT ? "gradient scale"
                                               : topic_name(topic);
  bool has_values = now->brief && before->brief;
  if (has_values && strcmp(now->brief, before->brief) != 0)
    return arena_format(arena, "%s %s -> %s", name, before->brief, now->brief);
  // These two belong together, so a reader wants to hear of both.
  if (has_values && now->is_known && (topic == TOPIC_BATCH || topic == TOPIC_RATE))
    return arena_format(arena, "%s unchanged", name);
  return recipe_line_is_news(entry, topic) ? arena_format(arena, "%s changed", topic_name(topic)) : NULL;
}

const char *recipe_change_text(Arena *arena, const RecipeEntry *entry) {
  const char *text =
      has_new_setup(entry) ? arena_format(arena, "%s -> %s", entry->before->setup, entry->now->setup) : "";
  for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
    const char *change = line_change(arena, entry, topic);
    if (change) text = arena_format(arena, "%s%s%s", text, *text ? "; " : "", change);
  }
  return text;
}

const char *recipe_place_text(const Report *report, Place place, Basis basis) {
  static const char *const remarks[] = {
      [BASIS_CODE] = "", [BASIS_DEFAULT] = " (default)", [BASIS_LAUNCH] = " (launch)", [BASIS_OVERRIDE] = " (--set)"};
  return place.source ? arena_format(report->arena, "%s%s", report_line(report, place), remarks[basis]) : "";
}

const char *recipe_setup_text(const Report *report, const Recipe *recipe) {
  if (!recipe->launch.source) return recipe->setup;
  return arena_format(report->arena, "%s (%s)", recipe->setup, report_line(report, recipe->launch));
}

const char *recipes_none_text(const Recipes *recipes) {
  unsigned count = recipes->entries.count;
  if (!count) return "Saw no training program.";
  return arena_format(recipes->report->arena, "No recipe has changed, in %u training program%s.", count,
                      count == 1 ? "" : "s");
}

static unsigned write_styled(const Report *report, FILE *out, Style style, const char *text) {
  terminal_style(out, report->has_color, style);
  unsigned width = terminal_write(out, text, strlen(text));
  terminal_style(out, report->has_color, STYLE_PLAIN);
  return width;
}

static unsigned column_width(const RecipeEntry *entry) {
  unsigned widest = 0;
  for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
    const char *text = entry->now->lines[topic].text;
    unsigned width = terminal_write(NULL, text, strlen(text));
    if (recipe_line_is_news(entry, topic) && width > widest && width <= WIDEST_ALIGNED) widest = width;
  }
  return widest;
}

static void write_line(const Report *report, const char *mark, Topic topic, const RecipeLine *line, unsigned column,
                       FILE *out) {
  Style style = *mark == '-' ? STYLE_RED : *mark == '+' ? STYLE_GREEN : line->is_known ? STYLE_PLAIN : STYLE_YELLOW;
  fprintf(out, "%s ", mark);
  fprintf(out, "%*s", TOPIC_WIDTH - (int)write_styled(report, out, STYLE_BOLD, topic_name(topic)), "");
  unsigned width = write_styled(report, out, style, line->text);
  if (line->place.source) {
    fprintf(out, "%*s", width < column ? (int)(column - width) + 2 : 2, "");
    write_styled(report, out, STYLE_BLUE, recipe_place_text(report, line->place, line->basis));
  }
  fputc('\n', out);
}

static void write_entry(const Recipes *recipes, const RecipeEntry *entry, FILE *out) {
  const Report *report = recipes->report;
  write_styled(report, out, STYLE_BOLD, report_path(report, entry->path));
  if (!entry->now) {
    terminal_line(out, ": no longer a training program");
    return;
  }
  terminal_line(out, ": %s%s",
                entry->before ? recipe_change_text(report->arena, entry) : recipe_setup_text(report, entry->now),
                recipes->since && !entry->before ? "; new" : "");
  unsigned column = column_width(entry);
  for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
    if (!recipe_line_is_news(entry, topic)) continue;
    if (entry->before) write_line(report, "-", topic, &entry->before->lines[topic], column, out);
    write_line(report, entry->before ? "+" : " ", topic, &entry->now->lines[topic], column, out);
  }
  for (unsigned i = 0; !entry->before && i < entry->now->notes.count; i++)
    terminal_line(out, "note: %s", entry->now->notes.items[i]);
}

void write_recipes_text(const Recipes *recipes, FILE *out) {
  unsigned written = 0;
  for (unsigned i = 0; i < recipes->entries.count; i++) {
    if (!recipe_is_news(&recipes->entries.items[i])) continue;
    if (written++) fputc('\n', out);
    write_entry(recipes, &recipes->entries.items[i], out);
  }
  if (!written) terminal_line(out, "%s", recipes_none_text(recipes));
}
