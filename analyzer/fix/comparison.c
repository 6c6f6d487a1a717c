#include "fix/comparison_parts.h"

#include "fix/text.h"

void objection_raise(Objection *objection, Grade grade, const char *reason) {
  if (grade > objection->grade) *objection = (Objection){grade, reason};
}

const Intent *intent_of(const Comparison *c, const Change *change) {
  return c->revision->fixes.items[change->fixes.items[0]]->intent;
}

void object_to(Comparison *c, const Change *change, Grade grade, const char *reason) {
  for (unsigned i = 0; i < change->fixes.count; i++)
    objection_raise(&c->reviews[change->fixes.items[i]].objection, grade, reason);
}

static void object_to_all(Comparison *c, Grade grade, const char *reason) {
  for (unsigned i = 0; i < c->revision->fixes.count; i++) objection_raise(&c->reviews[i].objection, grade, reason);
}

// The last change to run before the event, or else the first; NULL if none ran.
static const Change *change_before(const Comparison *c, Version version, const Event *event) {
  Sightings seen = c->performances[version].probe.watched;
  unsigned low = 0;
  for (unsigned high = seen.count; low < high;) {
    unsigned middle = (low + high) / 2;
    if (seen.items[middle].events <= event->index)
      low = middle + 1;
    else
      high = middle;
  }
  for (unsigned i = low ? low : seen.count > 0; i--;)
    if (seen.items[i].kind == SIGHTING_RUN) return revision_change_at(c->revision, version, seen.items[i].place);
  return NULL;
}

void object_at(Comparison *c, Version version, const Event *event, Grade grade, const char *reason) {
  const EventNote *note = note_of(c, version, event);
  const Change *change = note->change ? note->change : change_before(c, version, event);
  if (!change && note->twin) change = change_before(c, version == BEFORE ? AFTER : BEFORE, note->twin);
  if (change)
    object_to(c, change, grade, reason);
  else
    object_to_all(c, grade, reason);
}

bool is_flagged(const Comparison *c, Version version, Place place) {
  return map_get(&c->flagged, hash_key(hash_with(0, revision_position(c->revision, version, place))));
}

// By the rule's name, which is one pointer, and by the path, since the finding may be of another entry point.
static const void *key_of(const Comparison *c, Version version, const Finding *finding) {
  Place place = finding->place;
  if (!place.source) return NULL;
  uint64_t position = revision_file(c->revision, place.source)
                          ? revision_position(c->revision, version, place)
                          : hash_with((uintptr_t)name_of(place.source->path), place.span.start);
  return hash_key(hash_with(hash_with(0, position), (uintptr_t)finding->rule));
}

static Map findings_by_key(const Comparison *c, Version version) {
  Map map = {0};
  const Findings *findings = &c->performances[version].findings;
  for (unsigned i = 0; i < findings->list.count; i++) {
    Finding *finding = findings->list.items[i];
    if (finding->place.source) map_put(c->arena, &map, key_of(c, version, finding), finding);
  }
  return map;
}

static void object_to_finding(Comparison *c, const Finding *finding) {
  const char *reason = arena_format(c->arena, "it would bring a finding of %s", finding->rule);
  for (unsigned i = 0; i < c->after->events.count; i++) {
    if (!place_same(c->after->events.items[i]->place, finding->place)) continue;
    object_at(c, AFTER, c->after->events.items[i], GRADE_WRONG, reason);
    return;
  }
  const RevisedFile *file = revision_file(c->revision, finding->place.source);
  if (file)
    object_to(c, revision_change_near(file, AFTER, finding->place.span.end), GRADE_WRONG, reason);
  else
    object_to_all(c, GRADE_WRONG, reason);
}

static void compare_findings(Comparison *c, const Finding *const *fixed) {
  Map old = findings_by_key(c, BEFORE), new = findings_by_key(c, AFTER), rules = {0};
  for (unsigned i = 0; i < c->revision->fixes.count; i++) {
    const void *key = key_of(c, BEFORE, fixed[i]);
    c->reviews[i].has_a_say |= map_get(&old, key) != NULL;
    c->reviews[i].removes_finding = c->reviews[i].is_run && map_get(&old, key) && !map_get(&new, key);
    map_put(c->arena, &rules, fixed[i]->rule, c);
  }
  for (unsigned i = 0; i < old.entries.count; i++) {
    const Finding *finding = old.entries.items[i].value;
    if (map_get(&rules, finding->rule))
      map_put(c->arena, &c->flagged, hash_key(hash_with(0, revision_position(c->revision, BEFORE, finding->place))), c);
  }
  for (unsigned i = 0; i < new.entries.count; i++) {
    const Finding *finding = new.entries.items[i].value;
    if (finding->severity > SEVERITY_ADVICE && !map_get(&old, new.entries.items[i].key)) object_to_finding(c, finding);
  }
}

static bool has_caller(const Sighting *sighting) {
  unsigned calls = 0;
  for (const Statement *around = sighting->statement; around->outer; around = around->outer)
    calls += around->outer->scope != around->scope;
  // In C the outermost call is the front end's own.
  return source_is_python(sighting->place.source) ? calls || !sighting->run : calls > 1;
}

static void note_callers(Comparison *c) {
  for (Version version = BEFORE; version < VERSION_COUNT; version++) {
    Sightings seen = c->performances[version].probe.watched;
    for (unsigned i = 0; i < seen.count; i++) {
      if (seen.items[i].kind != SIGHTING_RUN) continue;
      const Change *change = revision_change_at(c->revision, version, seen.items[i].place);
      for (unsigned j = 0; j < change->fixes.count; j++) {
        Review *review = &c->reviews[change->fixes.items[j]];
        review->is_run = true;
        review->has_a_say |= has_caller(&seen.items[i]);
      }
    }
  }
}

void compare_performances(Arena *arena, const Revision *revision, const Finding *const *findings,
                          Performance performances[VERSION_COUNT], Review *reviews) {
  Comparison c = {.arena = arena,
                  .revision = revision,
                  .performances = performances,
                  .before = performances[BEFORE].trace,
                  .after = performances[AFTER].trace,
                  .reviews = reviews};
  for (unsigned i = 0; i < revision->fixes.count; i++) {
    c.alters |= revision->fixes.items[i]->intent->alters;
    c.rescales |= revision->fixes.items[i]->intent->rescales;
  }
  note_callers(&c);
  if (c.after->incomplete && !c.before->incomplete) {
    for (unsigned i = 0; i < revision->fixes.count; i++)
      reviews[i] = (Review){{GRADE_WRONG, "the edited program could not be checked in full"}, .has_a_say = true};
    return;
  }
  pair_events(&c);
  compare_findings(&c, findings);
  compare_names(&c);
  compare_modes(&c);
  compare_gradients(&c);
  compare_scalers(&c);
  compare_callers(&c);
  compare_events(&c);
  if (c.before->incomplete || guards_exhausted(c.before->guards) || guards_exhausted(c.after->guards))
    object_to_all(&c, GRADE_UNSURE, "a program that uses the edited code is too long to compare");
}
