#include "recipe/study.h"

#include <stdarg.h>
#include <stdio.h>

void line_say(const Study *study, RecipeLine *line, const char *format, ...) {
  va_list arguments, again;
  va_start(arguments, format);
  va_copy(again, arguments);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  char *clause = arena_alloc(study->arena, size);
  vsnprintf(clause, size, format, again);
  va_end(again);
  va_end(arguments);
  line->text = line->text ? arena_format(study->arena, "%s; %s", line->text, clause) : clause;
}

void line_rests_on(RecipeLine *line, Number number) {
  if (number.is_lost || number.basis == BASIS_CODE) return;
  if (line->basis == BASIS_CODE && number.place.source && !number.place.source->is_model) line->place = number.place;
  if (number.basis > line->basis) line->basis = number.basis;
}

void line_figure(const Study *study, RecipeLine *line, const char *name, Number number) {
  line_rests_on(line, number);
  if (number_is_plain(number)) PUSH(study->arena, line->figures, ((Figure){name, number.coefficient}));
}

void texts_add(Arena *arena, Strings *texts, const char *text) {
  if (!strings_contain(texts, text)) PUSH(arena, *texts, text);
}

const char *texts_joined(Arena *arena, Strings texts, const char *separator) {
  const char *all = "";
  for (unsigned i = 0; i < texts.count; i++)
    all = arena_format(arena, "%s%s%s", all, i ? separator : "", texts.items[i]);
  return all;
}
