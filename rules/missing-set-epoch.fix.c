#include "rules/fixes.h"

#include "base/text.h"

#include <string.h>

// Whether some `_` from the loop on is more than a target, as in `print(_)`.
static bool reads_placeholder(const Statement *loop) {
  static const char TARGETS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ \t,()*";
  const Source *source = loop->place.source;
  for (Place rest = {source, {loop->counter.end, source->length}}, found; (found = place_find(rest, "_")).source;) {
    rest.span.start = found.span.end;
    uint32_t start = source_line(source, found.span.start).start;
    uint32_t end = start + (uint32_t)strspn(source->text + start, TARGETS);
    bool is_assigned = end > found.span.start && source->text[end] == '=' && source->text[end + 1] != '=' &&
                       !memchr(source->text + start, '(', end - start);
    Place keyword = place_find((Place){source, {start, found.span.start}}, "for");
    bool is_looped = keyword.source && !place_find((Place){source, {keyword.span.end, found.span.start}}, "in").source;
    if (!is_assigned && !is_looped) return true;
  }
  return false;
}

// The loop's counter, which it is given if it has none.
static const char *counter_of(Draft *draft, const Statement *loop) {
  const Source *source = loop->place.source;
  Place counter = {source, loop->counter};
  const char *name = place_text(draft->arena, counter);
  if (*name && (strcmp(name, "_") != 0 || reads_placeholder(loop))) return name;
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

// The test that the sampler is there and has the method.
static const char *test_for(Arena *arena, Naming name) {
  const char *dot = strrchr(name.text, '.');
  if (!name.may_be_missing) return arena_format(arena, "hasattr(%s, \"set_epoch\")", name.text);
  return arena_format(arena, "hasattr(getattr(%.*s, \"%s\", None), \"set_epoch\")", (int)(dot - name.text), name.text,
                      dot + 1);
}

static void set_epoch_before(Repair repair, const Event *first, const Statement *loop, Place statement, Naming name) {
  Draft draft = draft_new(repair.out, true, (Intent){.alters = ORDER_KINDS}, "call `set_epoch` in each epoch");
  const char *counter = draft.intent.counter = counter_of(&draft, loop);
  const Source *source = loop->place.source;
  draft.intent.counted_loop =
      (Place){source, {loop->place.span.start, text_logical_line_end(source, loop->place.span.start)}};
  // With no counter in sight the sampler's own will do, which we know of the framework's sampler alone.
  if (!counter && (!first->other || first->how)) return;
  if (!counter) counter = arena_format(draft.arena, "%s.epoch + 1", name.text);
  bool needs_test = name.may_be_missing || name.may_be_other || name.may_be_none;
  draft_before(&draft, statement,
               line_under(draft.arena, needs_test ? test_for(draft.arena, name) : NULL,
                          arena_format(draft.arena, "%s.set_epoch(%s)", name.text, counter)));
  draft_offer(&draft, repair.finding);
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
  name.may_be_other |= is_optional;
  // The body may reuse the counter's name before it draws, and another caller may pass another sampler.
  for (int round = 0; round < 2; round++, name.may_be_other = true) {
    set_epoch_before(repair, first, loop, drawing->place, name);
    set_epoch_before(repair, first, loop, text_first_in_block(loop->place), name);
  }
}
