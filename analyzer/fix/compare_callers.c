// An edit in a helper answers for all of the helper's callers.
#include "fix/comparison_parts.h"
#include "fix/text.h"

static const char NEEDLESS[] = "the edited code also runs for a caller that does not need the edit";

// One call of the function that holds a change.
static const void *visit_key(const Change *change, const Statement *statement) {
  return hash_key(hash_with(hash_with(0, change->fixes.items[0]), (uintptr_t)statement->scope));
}

static Map visits_that_add(const Comparison *c) {
  Map visits = {0};
  for (unsigned i = 0; i < c->after->events.count; i++) {
    const Event *event = c->after->events.items[i];
    const Change *change = note_of(c, AFTER, event)->change;
    if (!change || !(KIND(event->kind) & intent_of(c, change)->adds)) continue;
    for (const Statement *around = event->statement; around; around = around->outer)
      map_put(c->arena, &visits, visit_key(change, around), (void *)event);
  }
  return visits;
}

// The statements that lead to the function of this one. They are the same in each pass of a loop around the call.
static const void *caller_key(const Statement *statement) {
  const struct Scope *scope = statement->scope;
  while (statement && statement->scope == scope) statement = statement->outer;
  uint64_t hash = 0;
  for (; statement; statement = statement->outer)
    hash = hash_with(hash_with(hash, (uintptr_t)statement->place.source), statement->place.span.start);
  return hash_key(hash);
}

// The kinds of event that happen within a function, for each of its callers.
static Map kinds_by_caller(Arena *arena, const Trace *trace) {
  Map callers = {0};
  for (unsigned i = 0; i < trace->events.count; i++) {
    for (const Statement *around = trace->events.items[i]->statement; around; around = around->outer) {
      EventKinds *kinds = map_get(&callers, caller_key(around));
      if (!kinds) map_put(arena, &callers, caller_key(around), kinds = NEW(arena, EventKinds));
      *kinds |= KIND(trace->events.items[i]->kind);
    }
  }
  return callers;
}

// Code that goes is seen only before, and code that comes only after.
static void check_serves(Comparison *c, Version version) {
  Sightings seen = c->performances[version].probe.watched;
  Map callers = {0};
  for (unsigned i = 0; i < seen.count; i++) {
    if (seen.items[i].kind != SIGHTING_RUN) continue;
    const Change *change = revision_change_at(c->revision, version, seen.items[i].place);
    EventKinds serves = intent_of(c, change)->serves;
    if (!serves || (version == AFTER && !change_adds_lines(change))) continue;
    if (!callers.entries.count) callers = kinds_by_caller(c->arena, c->performances[version].trace);
    const EventKinds *kinds = map_get(&callers, caller_key(seen.items[i].statement));
    if (!kinds || !(*kinds & serves)) object_to(c, change, GRADE_WRONG, NEEDLESS);
  }
}

// A helper that a loop of its caller runs does a part of something, and another caller may want another part.
static bool is_in_a_helper(const Sighting *sighting) {
  const Statement *around = sighting->statement;
  for (; around && around->scope == sighting->statement->scope; around = around->outer)
    if (statement_is_loop(around)) return false;
  return around && sighting->pass && source_is_python(sighting->place.source);
}

static bool is_call_of_helper(Place name) {
  const char *text = name.source->text;
  Place before = {name.source, {source_line(name.source, name.span.start).start, name.span.start}};
  return text[name.span.end] == '(' && !place_ends_with(before, "def ") && !place_find(before, "#").source &&
         (!place_ends_with(before, ".") || place_ends_with(before, "self."));
}

static bool is_followed(const Comparison *c, const Change *change, Place name) {
  Sightings seen = c->performances[AFTER].probe.watched;
  for (unsigned i = 0; i < seen.count; i++) {
    for (const CallSite *call = seen.items[i].calls; call; call = call->caller)
      if (call->place.source == name.source && call->place.span.start <= name.span.start &&
          name.span.end <= call->place.span.end &&
          revision_change_at(c->revision, AFTER, seen.items[i].place) == change)
        return true;
  }
  return false;
}

// No run reaches a call in a function that nothing calls, or one that a limit cuts off, but the text shows it.
static void check_calls_in_text(Comparison *c, const Change *change, const Sighting *sighting) {
  const char *helper = text_function_around(c->arena, sighting->place);
  const Source *sources[] = {sighting->place.source, sighting->calls ? sighting->calls->place.source : NULL};
  for (unsigned i = 0; helper && i < COUNT_OF(sources) && sources[i] && (!i || sources[1] != sources[0]); i++) {
    for (Place rest = {sources[i], {0, sources[i]->length}}, name; (name = place_find(rest, helper)).source;) {
      rest.span.start = name.span.end;
      if (is_call_of_helper(name) && !is_followed(c, change, name))
        object_to(c, change, GRADE_UNSURE, arena_format(c->arena, "a call of `%s` was not followed", helper));
    }
  }
}

void compare_callers(Comparison *c) {
  check_serves(c, BEFORE);
  check_serves(c, AFTER);
  Map adding = visits_that_add(c), searched = {0};
  Sightings seen = c->performances[AFTER].probe.watched;
  for (unsigned i = 0; i < seen.count; i++) {
    const Sighting *sighting = &seen.items[i];
    if (sighting->kind != SIGHTING_RUN) continue;
    const Change *change = revision_change_at(c->revision, AFTER, sighting->place);
    const Intent *intent = intent_of(c, change);
    if (intent->adds && sighting->statement->kind == STATEMENT_SIMPLE &&
        !map_get(&adding, visit_key(change, sighting->statement)))
      object_to(c, change, GRADE_UNSURE, NEEDLESS);
    if (map_get(&searched, change) || !is_in_a_helper(sighting)) continue;
    map_put(c->arena, &searched, change, c);
    check_calls_in_text(c, change, sighting);
  }
}
