// Recipes for a job's summary, a merge request or an editor's hover.
#include "report/markdown.h"
#include "report/recipe_formats.h"

// GitHub drops a summary of more than 1 MiB.
enum { MOST_PROGRAMS = 100 };

static void write_table(const Report *report, const RecipeEntry *entry, FILE *out) {
  Arena *arena = report->arena;
  bool has_rows = false;
  for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
    if (!recipe_line_is_news(entry, topic)) continue;
    if (!has_rows)
      fputs(entry->before ? "\n| | Before | Now | From |\n|---|---|---|---|\n"
                          : "\n| | It will do | From |\n|---|---|---|\n",
            out);
    has_rows = true;
    const RecipeLine *line = &entry->now->lines[topic];
    fprintf(out, "| %s | ", topic_name(topic));
    if (entry->before) fprintf(out, "%s | ", markdown_code(arena, entry->before->lines[topic].text));
    fprintf(out, "%s | %s |\n", markdown_code(arena, line->text),
            markdown_code(arena, recipe_place_text(report, line->place, line->basis)));
  }
}

static void write_entry(const Recipes *recipes, const RecipeEntry *entry, FILE *out) {
  const Report *report = recipes->report;
  Arena *arena = report->arena;
  fprintf(out, "### %s\n\n", markdown_code(arena, report_path(report, entry->path)));
  if (!entry->now) {
    fputs("No longer a training program.\n", out);
    return;
  }
  fprintf(
      out, "%s%s\n", recipes->since && !entry->before ? "New: " : "",
      markdown_code(arena, entry->before ? recipe_change_text(arena, entry) : recipe_setup_text(report, entry->now)));
  write_table(report, entry, out);
  for (unsigned i = 0; !entry->before && i < entry->now->notes.count; i++)
    fprintf(out, "\nNote: %s\n", markdown_code(arena, entry->now->notes.items[i]));
}

void write_recipes_markdown(const Recipes *recipes, FILE *out) {
  unsigned count = 0;
  for (unsigned i = 0; i < recipes->entries.count; i++) {
    if (!recipe_is_news(&recipes->entries.items[i]) || count++ >= MOST_PROGRAMS) continue;
    if (count > 1) fputc('\n', out);
    write_entry(recipes, &recipes->entries.items[i], out);
  }
  if (count > MOST_PROGRAMS) fprintf(out, "\nAnd %u more.\n", count - MOST_PROGRAMS);
  if (!count) fprintf(out, "%s\n", recipes_none_text(recipes));
}
