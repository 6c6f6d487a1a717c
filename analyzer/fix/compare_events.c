// Pairs the events of the two traces, and compares each with its twin.
#include "fix/comparison_parts.h"

// These record what the analysis noticed, and come and go with how much it has seen.
static const EventKinds INCIDENTAL = KIND(EVENT_WORLD) | KIND(EVENT_PARAMETERS) | KIND(EVENT_PRODUCT) |
                                     KIND(EVENT_SHOW) | KIND(EVENT_USE) | KIND(EVENT_STEER) | KIND(EVENT_SCORE) |
                                     KIND(EVENT_NORMALIZE) | KIND(EVENT_UNSEEN_CALL) | KIND(EVENT_WATCH) |
                                     KIND(EVENT_ESCAPE) | KIND(EVENT_STORE) | KIND(EVENT_BUFFER) | KIND(EVENT_SAMPLE) |
                                     KIND(EVENT_AUTOCAST) | KIND(EVENT_PROGRESS);

static Trace *trace_of(const Comparison *c, Version version) { return c->performances[version].trace; }

static EventNote describe(const Comparison *c, Version version, const Event *event) {
  EventNote note = {.site = hash_with(event->kind, revision_position(c->revision, version, event->place)),
                    .change = revision_change_at(c->revision, version, event->place)};
  for (const CallSite *call = event->calls; call; call = call->caller) {
    note.site = hash_with(note.site, revision_position(c->revision, version, call->place));
    if (!note.change) note.change = revision_change_at(c->revision, version, call->place);
  }
  return note;
}

static const void *moment_of(const Comparison *c, Version version, const Event *event) {
  uint64_t hash = note_of(c, version, event)->site;
  for (const Pass *pass = event->pass; pass; pass = pass->outer) hash = hash_with(hash, pass->number);
  return hash_key(hash);
}

static void file_under(Arena *arena, Map *map, const void *key, const Event *event) {
  Events *events = map_get(map, key);
  if (!events) map_put(arena, map, key, events = NEW(arena, Events));
  PUSH(arena, *events, event);
}

// An event in lines that come or go has no twin, even where the next statement has the same position.
static bool is_in_whole_lines(const Comparison *c, Version version, const Event *event) {
  const Change *change = note_of(c, version, event)->change;
  if (!change) return false;
  if (version == AFTER) return change_adds_lines(change);
  Span cut = change->spans[BEFORE];
  return cut.start <= event->place.span.start && event->place.span.end <= cut.end && !*change->text;
}

void pair_events(Comparison *c) {
  Map waiting = {0};
  for (Version version = BEFORE; version < VERSION_COUNT; version++) {
    const Trace *trace = trace_of(c, version);
    c->notes[version] = NEW_ARRAY(c->arena, EventNote, trace->events.count + 1);
    for (unsigned i = 0; i < trace->events.count; i++) {
      const Event *event = trace->events.items[i];
      c->notes[version][i] = describe(c, version, event);
      if (event->guard == GUARD_NEVER || is_in_whole_lines(c, version, event)) continue;
      file_under(c->arena, &c->sites[version], hash_key(c->notes[version][i].site), event);
      if (version == BEFORE) file_under(c->arena, &waiting, moment_of(c, BEFORE, event), event);
      Events *twins = version == AFTER ? map_get(&waiting, moment_of(c, AFTER, event)) : NULL;
      if (!twins || !twins->count) continue;
      const Event *twin = *twins->items++;
      twins->count--;
      note_of(c, AFTER, event)->twin = twin;
      note_of(c, BEFORE, twin)->twin = event;
    }
  }
}

// Each trace numbers its own atoms and things. These say which of the old one's stands for which of the new one's.
typedef struct {
  Comparison *comparison;
  Map atoms[VERSION_COUNT], things;
  Map equal_guards;
} Renaming;

static const void *number_key(uint64_t number) { return hash_key(number << 1); }

static bool rename_as(Renaming *renaming, Map *map, const void *from, const void *to) {
  const void *known = map_get(map, from);
  if (!known) map_put(renaming->comparison->arena, map, from, (void *)to);
  return !known || known == to;
}

static bool guards_agree(Renaming *renaming, Guard old, Guard new) {
  if (old <= GUARD_ALWAYS || new <= GUARD_ALWAYS) return old == new;
  if (map_get(&renaming->equal_guards, number_key(old)) == number_key(new)) return true;
  const Comparison *c = renaming->comparison;
  GuardCases a = guard_cases(c->before->guards, old), b = guard_cases(c->after->guards, new);
  if (!rename_as(renaming, &renaming->atoms[BEFORE], number_key(a.atom), number_key(b.atom)) ||
      !rename_as(renaming, &renaming->atoms[AFTER], number_key(b.atom), number_key(a.atom)) ||
      !guards_agree(renaming, a.then, b.then) || !guards_agree(renaming, a.otherwise, b.otherwise))
    return false;
  return rename_as(renaming, &renaming->equal_guards, number_key(old), number_key(new));
}

static bool objects_agree(Renaming *renaming, const Thing *old, const Thing *new) {
  if (!old || !new) return old == new;
  return !old->tracked || rename_as(renaming, &renaming->things, old, new);
}

static bool numbers_agree(const Thing *old, const Thing *new) {
  if (!old || !new) return old == new;
  Product a = product_of(old), b = product_of(new);
  return old->is_constant == new->is_constant && (!old->is_constant || old->constant == new->constant) &&
         product_world(&a) == product_world(&b) && !((old->depends ^ new->depends) & DEPENDS_RANK);
}

// How the event differs from its twin, or NULL.
static const char *difference(Renaming *renaming, const Event *old, const Event *new) {
  if (!guards_agree(renaming, old->guard, new->guard)) return "run on other paths";
  if (!objects_agree(renaming, old->subject, new->subject)) return "concern another object";
  if (old->how != new->how) return "be of another kind";
  return numbers_agree(old->amount, new->amount) ? NULL : "get another number";
}

static void object_to_event(Comparison *c, Version version, const Event *event, Grade grade, const char *fate) {
  const char *reason = arena_format(c->arena, "the event `%s` would %s", event_kind_name(event->kind), fate);
  object_at(c, version, event, grade, reason);
}

// New words can make a function that nothing calls worth a run, in one version alone.
static bool *runs_with_twins(const Comparison *c, Version version) {
  const Trace *trace = trace_of(c, version);
  unsigned last = trace->events.count ? trace->events.items[trace->events.count - 1]->run : 0;
  bool *paired = NEW_ARRAY(c->arena, bool, last + 1);
  for (unsigned i = 0; i < trace->events.count; i++)
    paired[trace->events.items[i]->run] |= c->notes[version][i].twin != NULL;
  return paired;
}

static const void *place_key(const Comparison *c, Version version, Place place) {
  return hash_key(hash_with(0, revision_position(c->revision, version, place)));
}

// An edit takes a few steps, so a limit on steps may cut off a call in one version alone.
static Map calls_cut_off(const Comparison *c, Version version) {
  Map calls = {0};
  const Trace *trace = trace_of(c, version);
  for (unsigned i = 0; i < trace->lost.count; i++)
    if (trace->lost.items[i].over_budget)
      map_put(c->arena, &calls, place_key(c, version, trace->lost.items[i].place), &trace->lost.items[i]);
  return calls;
}

static bool is_below_one_of(const Comparison *c, Version version, const Event *event, const Map *calls) {
  for (const CallSite *call = event->calls; call; call = call->caller)
    if (map_get(calls, place_key(c, version, call->place))) return true;
  return false;
}

static void check_lone_events(Comparison *c, Version version) {
  const Trace *trace = trace_of(c, version);
  const bool *is_paired = runs_with_twins(c, version);
  Version other = version == BEFORE ? AFTER : BEFORE;
  Map cut_off = calls_cut_off(c, other);
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    const EventNote *note = note_of(c, version, event);
    EventKinds meant = INCIDENTAL | c->alters | (note->change ? intent_of(c, note->change)->adds : 0);
    // `p.grad /= n` assigns as well as it scales.
    if (c->rescales && event->how == HOW_ASSIGNED) continue;
    if (note->twin || event->guard == GUARD_NEVER || KIND(event->kind) & meant || !is_paired[event->run]) continue;
    // A loop is run again only if something happened in it, so one version may have a pass more.
    if (map_get(&c->sites[other], hash_key(note->site)) || is_below_one_of(c, version, event, &cut_off)) continue;
    object_to_event(c, version, event, note->change ? GRADE_WRONG : GRADE_UNSURE,
                    version == BEFORE ? "be lost" : "be added");
  }
}

void compare_events(Comparison *c) {
  check_lone_events(c, BEFORE);
  check_lone_events(c, AFTER);
  Renaming renaming = {.comparison = c};
  const Event *latest = NULL;
  for (unsigned i = 0; i < c->after->events.count; i++) {
    const Event *event = c->after->events.items[i], *twin = c->notes[AFTER][i].twin;
    if (!twin || KIND(event->kind) & (INCIDENTAL | c->alters)) continue;
    bool is_late = latest && latest->run == twin->run && latest->index > twin->index;
    const char *fate = is_late ? "happen at another time" : difference(&renaming, twin, event);
    if (fate) object_to_event(c, AFTER, event, GRADE_UNSURE, fate);
    latest = twin;
  }
}
