#include "rules/fixes.h"

#include <string.h>

// The expression in which the statement's loop, or a test in it, spells the number of passes.
static const char *passes_text(Arena *arena, const Statement *statement, const Thing *passes) {
  if (!passes->label) return passes->is_constant ? arena_format(arena, "%g", passes->constant) : NULL;
  while (statement && !statement_is_loop(statement)) statement = statement->outer;
  Place name = statement ? place_find(statement->place, passes->label) : (Place){0};
  if (!name.source) return NULL;
  while (name.span.start && strchr("._abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
                                   name.source->text[name.span.start - 1]))
    name.span.start--;
  char first = name.source->text[name.span.start], after = name.source->text[name.span.end];
  return first == '.' || after == '"' || after == '\'' ? NULL : place_text(arena, name);
}

// Divides as the loss goes into the backward pass, and leaves the value that is logged as it is.
void fix_accumulation(Repair repair, const Event *backward, const Thing *passes) {
  const char *divisor = passes ? passes_text(repair.out->arena, backward->statement, passes) : NULL;
  Place loss = differentiated_loss(backward);
  if (!divisor || !loss.source) return;
  Draft draft = draft_new(repair.out, false, (Intent){.rescales = true}, "divide the loss by the number of passes");
  draft_scale(&draft, loss, '/', divisor);
  draft_offer(&draft, repair.finding);
}
