// The line "checkpoint": whose state is written, and whose is read back. Resuming is never the default, so it looks at
// all paths.
#include "recipe/facts.h"
#include "source/discover.h"

enum { OF_MODEL = 1, OF_OPTIMIZER = 2, OF_SCHEDULE = 4, OF_SCALER = 8, OF_ENGINE = 16, OF_OTHER = 32, KIND_COUNT = 6 };

static bool is_subject_of(const Trace *trace, EventKind kind, const Thing *thing) {
  EACH_EVENT(event, trace, kind) {
    if (event->subject == thing) return true;
  }
  return false;
}

// As an object that stands for the optimizers of all stages.
static bool is_container_of(const Trace *trace, EventKind kind, const Thing *thing, Conventions name) {
  EACH_EVENT(event, trace, kind) {
    if (thing_named(thing, name) && event->subject && thing_within(event->subject, thing, false)) return true;
  }
  return false;
}

static unsigned kind_of(Study *study, const Thing *thing) {
  if (!thing) return facts_about(study, "engine", NULL).count ? OF_ENGINE : OF_OTHER;
  if (is_subject_of(study->trace, EVENT_STEP, thing) || is_subject_of(study->trace, EVENT_OPTIMIZE, thing))
    return OF_OPTIMIZER;
  if (is_subject_of(study->trace, EVENT_SCHEDULE, thing) || is_subject_of(study->trace, EVENT_ADVANCE, thing))
    return OF_SCHEDULE;
  if (is_subject_of(study->trace, EVENT_LOSS_SCALE, thing)) return OF_SCALER;
  if (is_container_of(study->trace, EVENT_OPTIMIZE, thing, NAMES_OPTIMIZER)) return OF_OPTIMIZER;
  if (is_container_of(study->trace, EVENT_SCHEDULE, thing, NAMES_SCHEDULE)) return OF_SCHEDULE;
  // As the `module` of a model that may be a wrapper.
  for (unsigned i = 0; i < study->models.count && thing->label == name_of("module"); i++)
    if (thing_within(thing, study->models.items[i], true)) return OF_MODEL;
  return (thing->is_network || thing->tracked) && study_trains(study, thing) ? OF_MODEL : OF_OTHER;
}

static const char *kinds_text(Arena *arena, unsigned kinds) {
  static const char *const names[KIND_COUNT] = {"model",  "optimizer",          "schedule",
                                                "scaler", "the engine's state", "other state"};
  Strings parts = {0};
  for (unsigned i = 0; i < KIND_COUNT; i++)
    if (kinds >> i & 1) PUSH(arena, parts, names[i]);
  return texts_joined(arena, parts, ", ");
}

static bool counts(const Study *study, const Event *event) {
  return event->guard != GUARD_NEVER && (!event->run || event->run == study->run);
}

static bool has_state(const Fact *fact) {
  return !fact->constant && (fact->value->tracked || fact->value->is_network || fact->value->constructed);
}

typedef struct {
  unsigned written, taken; // `taken`: for something that we did not see written
  bool by_default, has_other_file;
  Place place;
} Saving;

static void note_written(Study *study, Saving *saving, const Event *store, const Event *at) {
  unsigned kind = kind_of(study, store->subject);
  bool is_first_by_default = kind && !saving->by_default && study_may(study, at);
  if (is_first_by_default || (kind && !saving->written)) saving->place = at->place;
  saving->written |= kind;
  saving->by_default |= is_first_by_default;
}

static Saving saving_of(Study *study) {
  Saving saving = {0};
  EACH_EVENT(save, study->trace, EVENT_SAVE) {
    if (!counts(study, save)) continue;
    Events stores = trace_origins(study->trace, save->origins, EVENT_STORE, false);
    for (unsigned i = 0; i < stores.count; i++) note_written(study, &saving, stores.items[i], save);
    saving.has_other_file |= !stores.count;
  }
  EACH_EVENT(store, study->trace, EVENT_STORE) {
    if (counts(study, store) && !store->subject) note_written(study, &saving, store, store);
    if (counts(study, store)) saving.taken |= kind_of(study, store->subject);
    if (!saving.place.source && saving.taken) saving.place = store->place;
  }
  for (unsigned i = 0; i < study->trace->given.facts.count; i++) {
    const Fact *fact = &study->trace->given.facts.items[i];
    saving.has_other_file |= fact->topic == name_of("writes");
    if (fact->topic != name_of("saves") || (fact->run && fact->run != study->run)) continue;
    if (!has_state(fact)) continue;
    Event store = {.subject = fact->value, .guard = fact->guard, .run = fact->run, .place = fact->place};
    note_written(study, &saving, &store, &store);
  }
  saving.taken &= ~saving.written;
  return saving;
}

// The state may have gone through code that we did not follow.
static bool is_in_a_resume(const Event *load) {
  for (const CallSite *call = load->calls; call; call = call->caller)
    if ((conventions_of_callee(call->node) & (NAMES_RESTORING | NAMES_SAVING)) == (NAMES_RESTORING | NAMES_SAVING))
      return true;
  return false;
}

// A fact then says more exactly what the call restores.
static bool is_told_in_detail(const Trace *trace, const Event *restore) {
  for (unsigned i = 0; i < trace->given.facts.count && !restore->subject; i++) {
    const Fact *fact = &trace->given.facts.items[i];
    if (fact->topic == name_of("restores") && place_same(fact->place, restore->place) && has_state(fact)) return true;
  }
  return false;
}

// A distributed load fills a dict in place, which the same function then hands to the model.
static bool follows_a_filling(const Trace *trace, const Event *load) {
  EACH_EVENT(filling, trace, EVENT_LOAD) {
    if (filling->subject || filling->how || filling->index > load->index || !is_told_in_detail(trace, filling))
      continue;
    for (const CallSite *call = load->calls; call; call = call->caller)
      if (call == filling->calls) return true;
  }
  return false;
}

static unsigned restored(Study *study) {
  unsigned kinds = 0;
  bool doubt = false;
  EACH_EVENT(restore, study->trace, EVENT_RESTORE) {
    // A schedule that is made with unknown arguments may only have been told where to start.
    bool is_plain = !restore->how || (restore->how == HOW_ENGINE && !restore->subject);
    if (counts(study, restore) && is_plain && !is_told_in_detail(study->trace, restore) &&
        !(restore->subject && place_same(restore->place, restore->subject->made_at)))
      kinds |= kind_of(study, restore->subject);
  }
  for (unsigned i = 0; i < study->trace->given.facts.count; i++) {
    const Fact *fact = &study->trace->given.facts.items[i];
    if (fact->topic == name_of("restores") && (!fact->run || fact->run == study->run) && has_state(fact))
      kinds |= kind_of(study, fact->value);
  }
  EACH_EVENT(load, study->trace, EVENT_LOAD) {
    if (counts(study, load) && load->subject &&
        (load->depends & DEPENDS_STORED || is_in_a_resume(load) || follows_a_filling(study->trace, load)))
      kinds |= kind_of(study, load->subject);
    else if (counts(study, load) && load->how == HOW_PLAIN && kinds && !(kinds & OF_ENGINE) &&
             !is_told_in_detail(study->trace, load))
      doubt = true;
  }
  return doubt ? kinds | OF_OTHER : kinds;
}

static bool resumes(const Study *study) {
  EACH_EVENT(resume, study->trace, EVENT_RESUME) {
    if (counts(study, resume)) return true;
  }
  return false;
}

// Unseen code, or a model's own method, may write or read one.
static bool may_hide_one(Study *study) {
  return !study->coverage->is_whole || study->run || study->has_silent_engine || !study->sees_models ||
         is_c_path(study->trace->program->path) || study_model_escape(study) || study_optimizer_escape(study);
}

static RecipeLine kept_by_engine(Study *study) {
  RecipeLine line = {.is_known = true, .place = facts_about(study, "keeps state", NULL).items[0]->place};
  Answer is_light = facts_switch(study, "weights only");
  bool has_schedule = facts_about(study, "schedule", NULL).count;
  EACH_EVENT(schedule, study->trace, EVENT_SCHEDULE) has_schedule |= study_may(study, schedule);
  const char *rest = has_schedule ? "optimizer, schedule, step" : "optimizer, step";
  if (is_light == ANSWER_YES)
    line_say(study, &line, "the engine saves the model alone");
  else
    line_say(study, &line, "the engine saves model, %s%s", is_light == ANSWER_NO ? "" : "perhaps ", rest);
  return line;
}

RecipeLine checkpoint_line(Study *study) {
  Arena *arena = study->arena;
  Saving saving = saving_of(study);
  unsigned read = restored(study);
  RecipeLine line = {.place = saving.place, .is_known = true};
  const char *step = resumes(study) ? ", step" : "";
  Answer by_engine = facts_switch(study, "keeps state");
  if (by_engine == ANSWER_YES) return kept_by_engine(study);
  unsigned lacking = ~(saving.written & read);
  bool may_be_more = (lacking & OF_OPTIMIZER && (study_optimizer_escape(study) || !study->steps.count)) ||
                     (lacking & OF_MODEL && (saving.written | read) & OF_OTHER);
  if (saving.written && saving.written == read && !saving.taken && saving.by_default && !may_be_more) {
    line_say(study, &line, "saves and restores %s%s", kinds_text(arena, read), step);
    return line;
  }
  const char *perhaps = saving.taken ? arena_format(arena, ", perhaps %s", kinds_text(arena, saving.taken)) : "";
  if (saving.written)
    line_say(study, &line, "%s %s%s", saving.by_default ? "saves" : "with other settings, saves",
             kinds_text(arena, saving.written), perhaps);
  else if (saving.taken)
    line_say(study, &line, "takes the state of %s, for an unknown use", kinds_text(arena, saving.taken));
  if (read) line_say(study, &line, "restores %s%s", kinds_text(arena, read), step);
  if (line.text) {
    line.is_known = saving.written && !may_be_more && !(saving.taken & (OF_MODEL | OF_OPTIMIZER));
    if (may_be_more) line_say(study, &line, "perhaps more");
    return line;
  }
  line.is_known = !saving.has_other_file && by_engine == ANSWER_NO && !may_hide_one(study);
  line_say(study, &line, "%s", line.is_known ? "none found" : "unknown: none was seen");
  return line;
}
