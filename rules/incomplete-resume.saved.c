// Whoever saves an optimizer or a schedule, and reads back the step or other such state, means to go on with all of it.
// That holds wherever the weights come from: another function, another test, or `from_pretrained`.
#include "rules/incomplete-resume.h"

typedef struct {
  Map saved; // by thing: the last event that takes its state
  Map used;  // by thing: its first step or advance in a loop
} States;

static void note_uses(Trace *trace, States *states, EventKind kind) {
  EACH_EVENT(use, trace, kind) {
    if (use->subject && use->pass && !map_get(&states->used, use->subject))
      map_put(trace->arena, &states->used, use->subject, (void *)use);
  }
}

static bool shares_a_loop(const Event *one, const Event *other, const Pass *within) {
  return one->pass && other->pass &&
         pass_outermost(one->pass, within)->loop == pass_outermost(other->pass, within)->loop;
}

// Whether it comes before the loop that trains, and not in it as a roll-back does.
static bool is_set_up(Trace *trace, const Event *event, const Event *step) {
  if (event->run != step->run || event->index > step->index || !guard_meets(trace->guards, event->guard, step->guard))
    return false;
  const Event *made = resume_making_of(trace, step->subject);
  return (made && made->pass == event->pass) || !shares_a_loop(event, step, NULL);
}

// State that was taken earlier in the run is put back after a trial, such as a search for the rate.
static bool is_put_back(const Trace *trace, const Event *restore) {
  EACH_EVENT(store, trace, EVENT_STORE) {
    if (store->subject == restore->subject) return store->index < restore->index;
  }
  return false;
}

static bool restores_a_companion(Trace *trace, const States *states, const Event *restore, const Event *step) {
  const Event *use = restore->subject ? map_get(&states->used, restore->subject) : NULL;
  if (!use || restore->how || !map_get(&states->saved, restore->subject) || !is_set_up(trace, restore, step) ||
      !shares_a_loop(use, step, restore->pass))
    return false;
  // A schedule that is only told its position has read no checkpoint.
  const Event *made = resume_making_of(trace, restore->subject);
  return !(made && made->statement == restore->statement) && !is_put_back(trace, restore);
}

// What shows that the training around this step goes on from a checkpoint; or NULL.
static const Event *sign_of_resuming(Trace *trace, const States *states, const Event *step) {
  const Event *last = NULL;
  EACH_EVENT(resume, trace, EVENT_RESUME) {
    if (is_set_up(trace, resume, step)) last = resume;
  }
  if (last && resume_steers(trace, step)) return last;
  EACH_EVENT(restore, trace, EVENT_RESTORE) {
    if (restores_a_companion(trace, states, restore, step)) return restore;
  }
  EACH_EVENT(load, trace, EVENT_LOAD) {
    if (load->depends & DEPENDS_STORED && restores_a_companion(trace, states, load, step)) return load;
  }
  return NULL;
}

// An optimizer that the loop makes, as for a probe, or that follows a restored one, is meant to start anew.
static bool begins_a_new_stage(Trace *trace, const Event *made, const Event *sign, const Event *step) {
  EACH_EVENT(restore, trace, EVENT_RESTORE) {
    if (restore->index < made->index && restore->run == made->run && restore->subject && !restore->how &&
        guard_meets(trace->guards, restore->guard, made->guard) && resume_making_of(trace, restore->subject))
      return true;
  }
  return made->pass != sign->pass && shares_a_loop(made, step, NULL);
}

// One statement saves it along with a thing that is restored. They are a list, and we may not see all of its loads.
static bool is_listed_with_a_restored_one(const Trace *trace, const States *states, const Thing *state) {
  const Event *own = map_get(&states->saved, state);
  const EventKind kinds[] = {EVENT_RESTORE, EVENT_LOAD};
  for (unsigned i = 0; own && i < 2; i++) {
    EACH_EVENT(load, trace, kinds[i]) {
      const Event *store = load->subject && load->subject != state ? map_get(&states->saved, load->subject) : NULL;
      if (store && event_same_site(store, own)) return true;
    }
  }
  return false;
}

static bool restores_a_list_of_schedules(const Trace *trace, const States *states) {
  EACH_EVENT(advance, trace, EVENT_ADVANCE) {
    if (advance->subject && map_get(&states->used, advance->subject) == advance &&
        is_listed_with_a_restored_one(trace, states, advance->subject))
      return true;
  }
  return false;
}

// What gets stored state, and is neither a network nor saved, may be any of the saved things under another name.
static bool loads_a_stranger(const Trace *trace, const States *states) {
  EACH_EVENT(load, trace, EVENT_LOAD) {
    const Thing *loaded = load->subject;
    if (loaded && !loaded->constructed && !loaded->is_network && !map_get(&states->saved, loaded)) return true;
  }
  return false;
}

// The same loss would be reported twice, at the load of the weights and here.
static bool has_warned(const Findings *out) {
  for (unsigned i = out->list.count; i-- && out->list.items[i]->rule == out->rule;)
    if (out->list.items[i]->severity > SEVERITY_ADVICE) return true;
  return false;
}

void resume_check_saved_state(Trace *trace, Findings *out) {
  States states = {0};
  EACH_EVENT(store, trace, EVENT_STORE) {
    if (store->subject) map_put(trace->arena, &states.saved, store->subject, (void *)store);
  }
  if (loads_a_stranger(trace, &states)) return;
  note_uses(trace, &states, EVENT_STEP);
  note_uses(trace, &states, EVENT_ADVANCE);
  bool has_a_list = restores_a_list_of_schedules(trace, &states);
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (has_warned(out)) return;
    if (!step->subject || map_get(&states.used, step->subject) != step) continue;
    const Event *sign = sign_of_resuming(trace, &states, step);
    const Event *made = sign ? resume_making_of(trace, step->subject) : NULL;
    if (!sign || (made && begins_a_new_stage(trace, made, sign, step))) continue;
    Resumption run = {sign, sign, step, guard_and(trace->guards, sign->guard, step->guard)};
    const Event *store = map_get(&states.saved, step->subject);
    if (store && store->index > sign->index && !is_listed_with_a_restored_one(trace, &states, step->subject))
      resume_check_optimizers(trace, out, &run);
    if (has_a_list) continue;
    resume_check_schedules(trace, out, &run, true);
    resume_check_unseen_schedules(trace, out, &run, true);
  }
}
