// Writing the recipes of a settled report, as docs/explain.md describes.
#pragma once

#include "recipe/recipe.h"
#include "report/report.h"

#include <stdio.h>

// A program's recipe now and before. Without `--since`, none has one before.
typedef struct {
  const char *path;           // absolute
  const Recipe *now, *before; // one of them may be NULL
} RecipeEntry;

typedef struct {
  const Report *report;
  VECTOR(RecipeEntry) entries;
  const char *since; // as typed; NULL where nothing is compared
} Recipes;

void write_recipes_text(const Recipes *recipes, FILE *out);
void write_recipes_json(const Recipes *recipes, FILE *out);
void write_recipes_markdown(const Recipes *recipes, FILE *out);

// Whether the line is to be shown: it is new, or it differs from the one before.
bool recipe_line_is_news(const RecipeEntry *entry, Topic topic);
bool recipe_is_news(const RecipeEntry *entry);
// "global batch 512 -> 1,024; rate unchanged", for an entry that has both recipes.
const char *recipe_change_text(Arena *arena, const RecipeEntry *entry);
// "conf/base.yaml:3 (default)"; "" for a line with no place.
const char *recipe_place_text(const Report *report, Place place, Basis basis);
// "PyTorch, DDP, 32 ranks (run.sbatch:14)"
const char *recipe_setup_text(const Report *report, const Recipe *recipe);
// What to say where no entry is news.
const char *recipes_none_text(const Recipes *recipes);
