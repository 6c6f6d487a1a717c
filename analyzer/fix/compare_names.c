// The names, the objects and the process group that the edited code uses.
#include "fix/comparison_parts.h"
#include "fix/text.h"

#include <string.h>

static Sightings sightings(const Comparison *c) { return c->performances[AFTER].probe.watched; }

// The change that has written the name, unless it only kept it; or NULL.
static const Change *author_of(const Comparison *c, const Sighting *sighting) {
  const Change *change = revision_change_at(c->revision, AFTER, (Place){sighting->place.source, sighting->spelling});
  if (!change || sighting->spelling.start < change->spans[AFTER].start ||
      sighting->spelling.end > change->spans[AFTER].end)
    return NULL;
  Place old = {revision_file(c->revision, sighting->place.source)->sources[BEFORE], change->spans[BEFORE]};
  return place_find(old, sighting->name).source ? NULL : change;
}

// Leaves out the paths on which the program fails for want of the same name, as after an `if` with no `else`.
static Guard without_own_failures(const Comparison *c, const Sighting *sighting) {
  Guards *guards = c->after->guards;
  Guard rest = sighting->missing;
  const char *text = place_text(c->arena, sighting->place);
  Sightings failures = c->performances[AFTER].probe.failures;
  for (unsigned i = 0; i < failures.count && rest != GUARD_NEVER; i++) {
    const Sighting *failure = &failures.items[i];
    if (failure->run == sighting->run &&
        (failure->kind == SIGHTING_VARIABLE) == (sighting->kind == SIGHTING_VARIABLE) && place_is(failure->place, text))
      rest = guard_without(guards, rest, guard_forget(guards, failure->missing, DEPENDS_LOOP | DEPENDS_DATA));
  }
  return rest;
}

// The objects that the program's own code is seen to train with.
static Map objects_in_use(const Comparison *c) {
  Map objects = {0};
  for (unsigned i = 0; i < c->after->events.count; i++) {
    const Event *event = c->after->events.items[i];
    if (is_added(c, event) || event->kind == EVENT_ESCAPE || event->kind == EVENT_WATCH) continue;
    if (event->subject) map_put(c->arena, &objects, event->subject, (void *)event);
    if (event->other) map_put(c->arena, &objects, event->other, (void *)event);
  }
  return objects;
}

static void check_counter(Comparison *c, const Change *change, const Sighting *sighting) {
  const Intent *intent = intent_of(c, change);
  if (!intent->counter || sighting->kind != SIGHTING_VARIABLE || strcmp(intent->counter, sighting->name) != 0) return;
  uint64_t made_at = revision_position(c->revision, AFTER, sighting->thing->made_at);
  uint64_t start = revision_position(c->revision, BEFORE, intent->counted_loop);
  if (made_at < start || made_at >= revision_position(c->revision, BEFORE, place_end(intent->counted_loop)))
    object_to(c, change, GRADE_WRONG, arena_format(c->arena, "`%s` is not the loop's counter there", sighting->name));
}

static void check_name(Comparison *c, const Map *in_use, const Sighting *sighting) {
  const Change *change = author_of(c, sighting);
  if (!change) return;
  check_counter(c, change, sighting);
  bool is_variable = sighting->kind == SIGHTING_VARIABLE;
  bool is_missing = sighting->missing != GUARD_NEVER && trace_is_feasible(c->after, without_own_failures(c, sighting));
  bool is_unknown = sighting->unknown != GUARD_NEVER &&
                    (is_variable || (sighting->kind == SIGHTING_METHOD && !map_get(in_use, sighting->thing)));
  if (!is_missing && !is_unknown) return;
  const char *text = place_text(c->arena, sighting->place);
  object_to(c, change, is_missing ? GRADE_WRONG : GRADE_UNSURE,
            is_variable ? arena_format(c->arena, "`%s` may not be set there", text)
                        : arena_format(c->arena, "`%s` may have no `%s` there", text, sighting->name));
}

static void check_group(Comparison *c, const Change *change, const Sighting *sighting) {
  Guards *guards = c->after->guards;
  Guard started = GUARD_NEVER, ended = GUARD_NEVER, starts_later = GUARD_NEVER;
  unsigned last_start = 0;
  EACH_EVENT(world, c->after, EVENT_WORLD) {
    if (world->how != HOW_GROUP || (world->run && world->run != sighting->run)) continue;
    Guard *guard = world->index < sighting->events ? &started : &starts_later;
    *guard = guard_or(guards, *guard, world->guard);
    if (world->index < sighting->events) last_start = world->index;
  }
  EACH_EVENT(end, c->after, EVENT_DISBAND) {
    if (end->run == sighting->run && end->index >= last_start && end->index < sighting->events)
      ended = guard_or(guards, ended, end->guard);
  }
  Guard early = guard_without(guards, guard_and(guards, sighting->path, starts_later), started);
  if (trace_is_feasible(c->after, guard_and(guards, sighting->path, ended)))
    object_to(c, change, GRADE_WRONG, "the process group is gone by then");
  if (trace_is_feasible(c->after, early)) object_to(c, change, GRADE_WRONG, "the process group does not exist yet");
  // A collective of the program's own shows that somebody has started the group.
  EACH_EVENT(collective, c->after, EVENT_COLLECTIVE) {
    if (collective->run == sighting->run && collective->index < sighting->events && !is_added(c, collective) &&
        !guard_implies(guards, sighting->path, started))
      started = guard_or(guards, started, collective->guard);
  }
  if (intent_of(c, change)->group == GROUP_NEEDED &&
      trace_is_feasible(c->after, guard_without(guards, sighting->path, started)))
    object_to(c, change, GRADE_UNSURE, "there may be no process group");
}

// Two findings with one cause would each bring the same call.
static void check_repeat(Comparison *c, Map *calls, const Sighting *sighting) {
  const Change *change = sighting->kind == SIGHTING_METHOD ? author_of(c, sighting) : NULL;
  if (!change || !change_adds_lines(change) || intent_of(c, change)->restores_mode || !sighting->thing->tracked) return;
  const Pass *pass = sighting->pass;
  while (pass && pass->outer) pass = pass->outer;
  const void *key = hash_key(hash_with(hash_with((uintptr_t)sighting->thing, (uintptr_t)sighting->name),
                                       hash_with((uintptr_t)pass, sighting->run)));
  const Sighting *first = map_get(calls, key);
  if (!first) map_put(c->arena, calls, key, (void *)sighting);
  if (first && author_of(c, first)->fixes.items[0] != change->fixes.items[0] &&
      guard_meets(c->after->guards, first->path, sighting->path))
    object_to(c, change, GRADE_WRONG, "another fix makes the same call");
}

static void check_added_event(Comparison *c, const Map *in_use, const Event *event) {
  const Change *change = note_of(c, AFTER, event)->change;
  if (!(KIND(event->kind) & intent_of(c, change)->adds) || !source_is_python(event->place.source)) return;
  bool is_stranger = event->other && !event->other->constructed && !map_get(in_use, event->other);
  if (is_stranger) object_to(c, change, GRADE_UNSURE, "it may be given another object than the one that is meant");
  const Event *launch = event->kind == EVENT_WAIT && event->subject ? map_get(in_use, event->subject) : NULL;
  // One pass stands for all those over a model's parameters.
  if (launch && launch->kind == EVENT_LAUNCH && !pass_within(event->pass, launch->pass))
    object_to(c, change, GRADE_WRONG, "it would wait only for the last collective of a loop");
}

void compare_names(Comparison *c) {
  Map in_use = objects_in_use(c), calls = {0};
  for (unsigned i = 0; i < sightings(c).count; i++) {
    const Sighting *sighting = &sightings(c).items[i];
    if (sighting->kind == SIGHTING_RUN) {
      const Change *change = revision_change_at(c->revision, AFTER, sighting->place);
      if (intent_of(c, change)->group) check_group(c, change, sighting);
    } else {
      check_name(c, &in_use, sighting);
      check_repeat(c, &calls, sighting);
    }
  }
  for (unsigned i = 0; i < c->after->events.count; i++)
    if (is_added(c, c->after->events.items[i])) check_added_event(c, &in_use, c->after->events.items[i]);
}
