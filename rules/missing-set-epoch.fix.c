#include "rules/fixes.h"

#include "base/text.h"

#include <string.h>

// The loop's counter, which it is given if it has none.
static const char *counter_of(Draft *draft, const Statement *loop) {
  const Source *source = loop->place.source;
  Place counter = {source, loop->counter};
  const char *name = place_text(draft->arena, counter);
  if (*name && strcmp(name, "_") != 0) return name;
  draft->fix.safe = *name != '\0';
  Place header = {source, source_line(source, loop->place.span.start)};
  Place endless = place_find(header, "while True");
  if (!*name && !endless.source) return NULL;
  const char *fresh = draft_new_name(draft, source, "epoch", "sampler_epoch");
  if (*name) {
    draft_replace(draft, counter, fresh);
  } else {
    const char *itertools = draft_import(draft, loop->place, "itertools", NULL);
    draft_replace(draft, endless, arena_format(draft->arena, "for %s in %s.count()", fresh, itertools));
  }
  return fresh;
}

// A factory may have other ways out than the one that made this sampler.
static bool is_made_optionally(const Trace *trace, const Thing *sampler, const Statement *use) {
  EACH_EVENT(shard, trace, EVENT_SHARD) {
    if (shard->subject != sampler || !shard->statement) continue;
    Place statement = shard->statement->place;
    bool is_returned = starts_with(statement.source->text + statement.span.start, "return") &&
                       place_ends_with(statement, place_text(trace->arena, shard->place));
    return is_returned || is_under_a_test(shard->statement, use);
  }
  return true;
}

void fix_epoch(Repair repair, const Event *first, const Event *again) {
  Trace *trace = repair.trace;
  const Statement *loop = statement_common_loop(again->statement, first->statement);
  const Statement *drawing = loop ? statement_below(loop, first->statement) : NULL;
  if (!drawing) return;
  Things sampler = {0};
  PUSH(trace->arena, sampler, first->subject);
  PUSH(trace->arena, sampler, again->subject);
  bool is_optional = is_made_optionally(trace, first->subject, drawing);
  // A variable of its own may not exist where the sampler does not, but the loader's field does.
  Naming name = trace->find_name(trace, drawing, sampler, is_optional);
  if (!name.text && is_optional) name = trace->find_name(trace, drawing, sampler, 0);
  if (!name.text) return;
  Draft draft = draft_new(repair.out, true, "call `set_epoch` in each epoch");
  const char *counter = counter_of(&draft, loop);
  // With no counter in sight the sampler's own will do, which we know of the framework's sampler alone.
  if (!counter && (!first->other || first->how)) return;
  if (!counter) counter = arena_format(draft.arena, "%s.epoch + 1", name.text);
  const char *condition = NULL;
  const char *dot = strrchr(name.text, '.');
  if (name.may_be_missing)
    condition = arena_format(draft.arena, "hasattr(getattr(%.*s, \"%s\", None), \"set_epoch\")", (int)(dot - name.text),
                             name.text, dot + 1);
  else if (name.may_be_other || name.may_be_none || is_optional)
    condition = arena_format(draft.arena, "hasattr(%s, \"set_epoch\")", name.text);
  draft_before(&draft, drawing->place,
               line_under(draft.arena, condition, arena_format(draft.arena, "%s.set_epoch(%s)", name.text, counter)));
  draft_offer(&draft, repair.finding);
}
