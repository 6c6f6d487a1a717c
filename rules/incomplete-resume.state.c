#include "rules/incomplete-resume.h"
#include "trace/cycle.h"

static const char SCHEDULE_STARTS_AGAIN[] = "a resumed run starts its schedule again from step 0";

const Event *resume_making_of(const Trace *trace, const Thing *state) {
  EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
    if (made->subject == state) return made;
  }
  EACH_EVENT(made, trace, EVENT_SCHEDULE) {
    if (made->subject == state) return made;
  }
  return NULL;
}

// The same statement makes it under another setting. A function's parameters all stand in one place.
static bool is_twin(const Trace *trace, const Thing *restored, const Thing *used) {
  if (!place_same(restored->made_at, used->made_at) ||
      !(restored->constructed || used->constructed || restored->label == used->label))
    return false;
  const Event *one = resume_making_of(trace, restored), *other = resume_making_of(trace, used);
  if (!one || !other || one->run != other->run || event_same_site(one, other)) return true;
  // A second call of a factory makes one for another model, or one that takes the place of the restored one.
  bool replaces = other->index > one->index && guard_implies(trace->guards, other->guard, one->guard);
  return !replaces && !(one->guard == other->guard && restored->label != used->label);
}

// What is saved apart is loaded apart. Only a claim that rests on saved state asks this: one that rests on the weights
// would be made again at the load of each network.
static bool are_saved_apart(const Trace *trace, const Resumption *run, const Thing *one, const Thing *other) {
  return run->load == run->resume && resume_is_saved(trace, one) && resume_is_saved(trace, other);
}

// A network may keep its optimizer in a field.
static bool is_restored_with(const Trace *trace, const Resumption *run, const Thing *part, const Thing *whole) {
  return thing_within(part, whole, false) && !thing_named(whole, NAMES_SCHEDULE) &&
         (thing_named(whole, NAMES_OPTIMIZER) || !are_saved_apart(trace, run, part, whole));
}

// An engine surely holds the optimizer and the data, and of the rest only what it was given.
static bool is_restored(Trace *trace, const Resumption *run, const Thing *thing, bool is_optional) {
  Guard paths = guard_and(trace->guards, run->paths, run->step->guard);
  EACH_EVENT(restore, trace, EVENT_RESTORE) {
    if (restore->how == HOW_BROADCAST) continue;
    if (restore->subject ? restore->subject == thing || is_twin(trace, restore->subject, thing)
                         : !(is_optional && restore->how == HOW_ENGINE) &&
                               (restore->run != run->step->run || guard_meets(trace->guards, restore->guard, paths)))
      return true;
  }
  EACH_EVENT(load, trace, EVENT_LOAD) {
    const Thing *loaded = load->subject;
    if (loaded && (loaded == thing || is_twin(trace, loaded, thing) || is_restored_with(trace, run, thing, loaded)))
      return true;
  }
  return false;
}

// An engine reads the step where it reads the weights, and then the loop that starts from it says more.
static Place where_it_goes_on(const Resumption *run) {
  for (const Pass *pass = run->step->pass; pass && place_same(run->resume->place, run->load->place); pass = pass->outer)
    if (pass->loop->depends & DEPENDS_RESUMED) return pass->loop->place;
  return run->resume->place;
}

// The last event before the program turns to its checkpoint; or NULL. Unseen code restores nothing that early.
static const Event *end_of_set_up(Trace *trace, const Resumption *run) {
  Guard resuming = guard_or(trace->guards, run->load->guard, run->resume->guard);
  for (unsigned i = run->load->index < run->resume->index ? run->load->index : run->resume->index; i--;)
    if (!guard_implies(trace->guards, trace->events.items[i]->guard, resuming)) return trace->events.items[i];
  return NULL;
}

static void report(Trace *trace, Findings *out, const Resumption *run, const Event *made, const Thing *state,
                   Severity at_most, const char *harm) {
  if (is_restored(trace, run, state, made->kind == EVENT_SCHEDULE || thing_named(state, NAMES_AVERAGE))) return;
  Claim claim = {
      .paths = guard_and(trace->guards, run->paths, made->guard), .at_most = at_most, .cause = run->load->place};
  if (made->kind == EVENT_ADVANCE)
    claim_assume(trace, &claim, made->place, "assuming that this schedule counts its own steps, and is not constant");
  if (made->kind == EVENT_STEP) claim_assume(trace, &claim, made->place, "assuming that this optimizer has a state");
  claim_lacks(trace, &claim, (Question){EFFECT_RESUME, state, .after = end_of_set_up(trace, run), .before = run->step});
  Finding *finding = claim_report(trace, out, &claim, run->load->place, harm);
  if (!finding) return;
  finding->label = run->load != run->resume          ? "the weights are restored here"
                   : run->load->kind == EVENT_RESUME ? "the step is restored here"
                                                     : "other state is restored here";
  finding->help = made->kind == EVENT_SHUFFLE
                      ? "set the epoch from the step, and skip the batches that are done"
                      : arena_format(out->arena, "save the `state_dict()` of %s too, and load it here",
                                     thing_text(out->arena, state, "it"));
  findings_note(out, finding, where_it_goes_on(run), "training goes on from this point");
  findings_note(out, finding, state->made_at, "nothing restores this");
}

static bool may_be_the_same(const Trace *trace, const Resumption *run, const Thing *restored, const Thing *state,
                            Conventions kind) {
  return thing_named(restored, kind) &&
         (thing_related(restored, state) || !are_saved_apart(trace, run, restored, state));
}

// What we cannot see into may have been made from the checkpoint, or be the one of its kind that is restored.
static bool is_made_afresh(const Trace *trace, const Resumption *run, const Thing *state, Conventions kind) {
  EACH_EVENT(restore, trace, EVENT_RESTORE) {
    if (may_be_the_same(trace, run, restore->subject, state, kind)) return false;
  }
  EACH_EVENT(load, trace, EVENT_LOAD) {
    if (may_be_the_same(trace, run, load->subject, state, kind)) return false;
  }
  return thing_named(state, kind) && !(state->depends & (DEPENDS_STORED | DEPENDS_RESUMED));
}

static bool may_be_stateless(const Trace *trace, const Thing *optimizer) {
  EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
    if (made->subject == optimizer && made->how) return true;
  }
  return false;
}

static void check_optimizer(Trace *trace, Findings *out, const Resumption *run) {
  const Thing *optimizer = run->step->subject;
  if (!run->step->how) {
    if (is_made_afresh(trace, run, optimizer, NAMES_OPTIMIZER) && !may_be_stateless(trace, optimizer))
      report(trace, out, run, run->step, optimizer, SEVERITY_WARNING,
             "a resumed run starts with the optimizer's state at 0");
    return;
  }
  EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
    if (made->subject != run->step->subject || made->how) continue;
    report(trace, out, run, made, made->subject, SEVERITY_WARNING,
           run->step->how == HOW_SGD
               ? "a resumed run starts with no momentum, so its first steps are up to 10 times too small"
               : "a resumed run starts with the optimizer's moments at 0, so its first step moves every weight by the "
                 "full rate");
    return;
  }
}

// A setting picks one of several. One that is made after the load, under a setting, begins a new stage.
static bool is_an_alternative(const Trace *trace, const Event *step, const Resumption *run) {
  const Event *made = event_same_site(step, run->step) ? resume_making_of(trace, step->subject) : NULL;
  return made && made->index < run->load->index;
}

// One model may have two, as Muon for its matrices and Adam for the rest.
static void check_other_optimizers(Trace *trace, Findings *out, const Resumption *run) {
  const Event *first = run->step;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->index <= first->index || step->pass != first->pass || step->subject == first->subject || !step->how ||
        (step->guard != first->guard && !is_an_alternative(trace, step, run)) || !run->load->subject ||
        !things_related(trace_optimizer_models(trace, step->subject), run->load->subject))
      continue;
    Resumption other = *run;
    other.step = step;
    check_optimizer(trace, out, &other);
  }
}

// A schedule that is told its position, or is advanced to it before training, needs no state.
static bool counts_by_itself(const Trace *trace, const Thing *schedule, const Pass *made_in, const Event *step) {
  const Pass *outermost = pass_outermost(step->pass, made_in);
  bool advances = false;
  EACH_EVENT(advance, trace, EVENT_ADVANCE) {
    if (advance->subject != schedule) continue;
    if (advance->how || (advance->index < step->index && !pass_within(advance->pass, outermost))) return false;
    advances = true;
  }
  return advances;
}

bool resume_is_saved(const Trace *trace, const Thing *state) {
  EACH_EVENT(store, trace, EVENT_STORE) {
    if (store->subject == state) return true;
  }
  return false;
}

// After the load, one branch makes a schedule and restores it, and another makes this one.
static bool begins_a_new_stage(Trace *trace, const Resumption *run, const Event *schedule) {
  if (schedule->index < run->load->index) return false;
  EACH_EVENT(restore, trace, EVENT_RESTORE) {
    if (!restore->subject || guard_meets(trace->guards, restore->guard, schedule->guard) ||
        !guard_meets(trace->guards, restore->guard, run->paths))
      continue;
    const Event *other = resume_making_of(trace, restore->subject);
    if (other && other->kind == EVENT_SCHEDULE && other->other == schedule->other && other->index > run->load->index &&
        other->statement != restore->statement)
      return true;
  }
  return false;
}

void resume_check_schedules(Trace *trace, Findings *out, const Resumption *run, bool only_saved) {
  EACH_EVENT(schedule, trace, EVENT_SCHEDULE) {
    // An exponential decay goes on from the rate that the optimizer has stored.
    bool has_no_position =
        schedule->how == HOW_CONSTANT || schedule->how == HOW_PLATEAU || schedule->how == HOW_EXPONENTIAL;
    if (schedule->other == run->step->subject && !has_no_position &&
        (!only_saved || resume_is_saved(trace, schedule->subject)) &&
        counts_by_itself(trace, schedule->subject, schedule->pass, run->step) &&
        !begins_a_new_stage(trace, run, schedule))
      report(trace, out, run, schedule, schedule->subject, SEVERITY_WARNING, SCHEDULE_STARTS_AGAIN);
  }
}

static bool is_in_sight(const Trace *trace, const Thing *schedule) {
  EACH_EVENT(made, trace, EVENT_SCHEDULE) {
    if (made->subject == schedule) return true;
  }
  return schedule->constructed;
}

// A trainer is often handed its schedule, or builds it from its settings.
void resume_check_unseen_schedules(Trace *trace, Findings *out, const Resumption *run, bool only_saved) {
  EACH_EVENT(advance, trace, EVENT_ADVANCE) {
    if (advance->run != run->step->run || advance->index < run->step->index || !advance->subject ||
        (only_saved && !resume_is_saved(trace, advance->subject)) || is_in_sight(trace, advance->subject) ||
        !is_made_afresh(trace, run, advance->subject, NAMES_SCHEDULE))
      continue;
    if (counts_by_itself(trace, advance->subject, run->load->pass, run->step))
      report(trace, out, run, advance, advance->subject, SEVERITY_WARNING, SCHEDULE_STARTS_AGAIN);
  }
}

// The first use of its weights tells: before the loop, it may be set to the restored ones.
static bool is_first_used_in_training(const Trace *trace, const Resumption *run, const Event *use) {
  EACH_EVENT(earlier, trace, EVENT_PARAMETERS) {
    if (earlier->subject == use->subject && earlier->index > run->load->index) return earlier == use && use->pass;
  }
  return false;
}

static void check_averages(Trace *trace, Findings *out, const Resumption *run) {
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Event *use = trace->events.items[i];
    if ((use->kind != EVENT_STORE && use->kind != EVENT_PARAMETERS) || !thing_named(use->subject, NAMES_AVERAGE) ||
        (run->load->subject && thing_related(use->subject, run->load->subject)) ||
        use->subject->id > run->resume->subject->id)
      continue;
    if (use->kind == EVENT_STORE || is_first_used_in_training(trace, run, use))
      report(trace, out, run, use, use->subject, SEVERITY_WARNING,
             "a resumed run starts its moving average again, from weights that were never trained");
  }
}

// The load from the model's weights, or the new copy of them, that undoes this load before training; or NULL.
static const Event *replacement_of(Trace *trace, const Event *load, const Event *step) {
  const Event *found = NULL;
  for (unsigned i = load->index + 1; i < step->index; i++) {
    const Event *event = trace->events.items[i];
    if (!event->subject || event->subject->label != load->subject->label) continue;
    bool is_load = event->kind == EVENT_LOAD;
    if (is_load && event->depends & (DEPENDS_STORED | DEPENDS_UNSEEN)) return NULL;
    bool replaces = is_load ? event->subject == load->subject && event->depends & DEPENDS_PARAMETERS
                            : event->kind == EVENT_CAST && event->how == HOW_COPIED && event->other != load->subject;
    if (replaces && !event->pass && guard_implies(trace->guards, load->guard, event->guard)) found = event;
  }
  return found;
}

static void check_replaced_averages(Trace *trace, Findings *out, const Resumption *run) {
  EACH_EVENT(load, trace, EVENT_LOAD) {
    if (!thing_named(load->subject, NAMES_AVERAGE) || !(load->depends & DEPENDS_STORED) || load->run != run->step->run)
      continue;
    const Event *replacement = replacement_of(trace, load, run->step);
    if (!replacement) continue;
    Finding *finding = report_on(trace, out, guard_and(trace->guards, run->paths, load->guard), replacement->place,
                                 "a resumed run starts its moving average again, from the last weights");
    if (!finding) continue;
    finding->label = "this replaces what was restored";
    finding->help = "do this before the checkpoint is loaded";
    findings_note(out, finding, load->place, "the average is restored here");
  }
}

// As a critic, or a teacher that follows its student.
static void check_other_networks(Trace *trace, Findings *out, const Resumption *run) {
  EACH_EVENT(store, trace, EVENT_STORE) {
    const Thing *network = store->subject;
    if (!network || !network->is_network || !network->constructed || !store->pass || !run->load->subject ||
        network->id > run->resume->subject->id || thing_named(network, NAMES_AVERAGE))
      continue;
    bool is_loaded = false, changes = false;
    EACH_EVENT(load, trace, EVENT_LOAD) is_loaded |= !load->subject || thing_related(load->subject, network);
    EACH_EVENT(use, trace, EVENT_PARAMETERS)
    changes |= use->subject == network && use->pass == run->step->pass && use->statement != store->statement;
    if (!is_loaded && (changes || trace_step_of(trace, network, run->load)))
      report(trace, out, run, store, network, SEVERITY_WARNING,
             "a resumed run starts a network that it saves from weights that were never trained");
  }
}

static void check_scaler(Trace *trace, Findings *out, const Resumption *run) {
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (call->how != HOW_STEP || call->other != run->step->subject || !call->subject || !call->subject->constructed)
      continue;
    Resumption scaled = *run;
    scaled.paths = guard_and(trace->guards, run->paths, call->when);
    report(trace, out, &scaled, call, call->subject, SEVERITY_ADVICE,
           "a resumed run starts with a loss scale of 65,536, and skips steps until it has come down again");
    return;
  }
}

// A loop that skips batches, or starts from an epoch, knows where it was.
static bool finds_its_place(Trace *trace, const Event *shuffle) {
  for (unsigned i = 0; i < trace->branches.count; i++)
    if (!trace->branches.items[i].leaves_loop && trace->branches.items[i].pass &&
        guard_depends(trace->guards, trace->branches.items[i].test) & DEPENDS_RESUMED &&
        !guard_period(trace, trace->branches.items[i].test))
      return true;
  for (const Pass *pass = shuffle->pass; pass; pass = pass->outer)
    if (pass->loop->counted && pass->loop->depends & DEPENDS_RESUMED) return true;
  return !shuffle->amount || shuffle->amount->depends & (DEPENDS_RESUMED | DEPENDS_UNSEEN);
}

static bool is_for_validation(const Trace *trace, const Event *shuffle) {
  bool is_drawn = false;
  EACH_EVENT(draw, trace, EVENT_DRAW) {
    if (!thing_within(shuffle->subject, draw->subject, false)) continue;
    if (draw->used_in_training != GUARD_NEVER) return false;
    is_drawn = true;
  }
  return is_drawn;
}

static void check_data(Trace *trace, Findings *out, const Resumption *run) {
  EACH_EVENT(shuffle, trace, EVENT_SHUFFLE) {
    if (shuffle->index < run->resume->index || shuffle->index > run->step->index || !shuffle->subject ||
        !guard_meets(trace->guards, shuffle->guard, run->paths) || is_for_validation(trace, shuffle))
      continue;
    if (!finds_its_place(trace, shuffle))
      report(trace, out, run, shuffle, shuffle->subject, SEVERITY_ADVICE,
             "a resumed run starts again with the batches of step 0");
    return;
  }
}

void resume_check_optimizers(Trace *trace, Findings *out, const Resumption *run) {
  check_optimizer(trace, out, run);
  check_other_optimizers(trace, out, run);
}

void resume_check_the_rest(Trace *trace, Findings *out, const Resumption *run) {
  check_averages(trace, out, run);
  check_replaced_averages(trace, out, run);
  check_other_networks(trace, out, run);
  check_scaler(trace, out, run);
  check_data(trace, out, run);
}
