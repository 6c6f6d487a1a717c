#include "rules/claim.h"
#include "trace/cycle.h"
#include "trace/parting.h"

static const char SCHEDULE_STARTS_AGAIN[] = "a resumed run starts its schedule again from step 0";

// A run that goes on from a checkpoint.
typedef struct {
  const Event *load, *resume, *step;
  Guard paths;
} Resumption;

// A step that is only printed belongs to a warm start.
static bool steers_training(const Trace *trace, const Event *step) {
  for (const Pass *pass = step->pass; pass; pass = pass->outer)
    if (pass->loop->depends & DEPENDS_RESUMED) return true;
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->leaves_loop && pass_within(step->pass, branch->pass) && branch->pass &&
        guard_depends(trace->guards, branch->test) & DEPENDS_RESUMED)
      return true;
  }
  return false;
}

// Whoever counts on from the stored step, and saves the optimizer's state with that count, means to go on with both.
static bool is_saved_with_the_step(Trace *trace, const Event *step) {
  EACH_EVENT(save, trace, EVENT_SAVE) {
    if (!(save->depends & DEPENDS_RESUMED) && !(save->amount && save->amount->depends & DEPENDS_RESUMED)) continue;
    Events stores = trace_origins(trace, save->origins, EVENT_STORE, false);
    for (unsigned i = 0; i < stores.count; i++)
      if (stores.items[i]->subject == step->subject) return true;
  }
  return false;
}

// The same statement makes it under another setting. A function's parameters all stand in one place.
static bool is_twin(const Thing *a, const Thing *b) {
  return place_same(a->made_at, b->made_at) && (a->constructed || b->constructed || a->label == b->label);
}

// An engine surely holds the optimizer and the data, and of the rest only what it was given.
static bool is_restored(const Trace *trace, const Thing *thing, bool is_optional) {
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_RESTORE && event->how == HOW_BROADCAST) continue;
    if (event->kind == EVENT_RESTORE && !event->subject && !(is_optional && event->how == HOW_ENGINE)) return true;
    if ((event->kind == EVENT_RESTORE || event->kind == EVENT_LOAD) && event->subject &&
        (event->subject == thing || is_twin(event->subject, thing) ||
         (event->kind == EVENT_LOAD && thing_within(thing, event->subject, false) &&
          !thing_named(event->subject, NAMES_SCHEDULE))))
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
  if (is_restored(trace, state, made->kind == EVENT_SCHEDULE || thing_named(state, NAMES_AVERAGE))) return;
  Claim claim = {
      .paths = guard_and(trace->guards, run->paths, made->guard), .at_most = at_most, .cause = run->load->place};
  if (made->kind == EVENT_ADVANCE)
    claim_assume(trace, &claim, made->place, "assuming that this schedule counts its own steps, and is not constant");
  if (made->kind == EVENT_STEP) claim_assume(trace, &claim, made->place, "assuming that this optimizer has a state");
  claim_lacks(trace, &claim, (Question){EFFECT_RESUME, state, .after = end_of_set_up(trace, run), .before = run->step});
  Finding *finding = claim_report(trace, out, &claim, run->load->place, harm);
  if (!finding) return;
  finding->label = "the weights are restored here";
  finding->help = made->kind == EVENT_SHUFFLE
                      ? "set the epoch from the step, and skip the batches that are done"
                      : arena_format(out->arena, "save the `state_dict()` of %s too, and load it here",
                                     thing_text(out->arena, state, "it"));
  findings_note(out, finding, where_it_goes_on(run), "training goes on from this point");
  findings_note(out, finding, state->made_at, "nothing restores this");
}

// What we cannot see into may have been made from the checkpoint, or be the one of its kind that is restored.
static bool is_made_afresh(const Trace *trace, const Thing *state, Conventions kind) {
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if ((event->kind == EVENT_RESTORE || event->kind == EVENT_LOAD) && thing_named(event->subject, kind)) return false;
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
    if (is_made_afresh(trace, optimizer, NAMES_OPTIMIZER) && !may_be_stateless(trace, optimizer))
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

// One model may have two, as Muon for its matrices and Adam for the rest.
static void check_other_optimizers(Trace *trace, Findings *out, Resumption run) {
  const Event *first = run.step;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->index <= first->index || step->pass != first->pass || step->guard != first->guard || !step->how ||
        !run.load->subject || !things_related(trace_optimizer_models(trace, step->subject), run.load->subject))
      continue;
    run.step = step;
    if (step->subject != first->subject) check_optimizer(trace, out, &run);
  }
}

// A schedule that is told its position, or is advanced to it before training, needs no state.
static bool counts_by_itself(const Trace *trace, const Thing *schedule, const Pass *made_in, const Event *step) {
  const Pass *outermost = step->pass;
  while (outermost->outer != made_in && outermost->outer) outermost = outermost->outer;
  bool advances = false;
  EACH_EVENT(advance, trace, EVENT_ADVANCE) {
    if (advance->subject != schedule) continue;
    if (advance->how || (advance->index < step->index && !pass_within(advance->pass, outermost))) return false;
    advances = true;
  }
  return advances;
}

static bool is_saved(const Trace *trace, const Thing *state) {
  EACH_EVENT(store, trace, EVENT_STORE) {
    if (store->subject == state) return true;
  }
  return false;
}

static void check_schedules(Trace *trace, Findings *out, const Resumption *run, bool only_saved) {
  EACH_EVENT(schedule, trace, EVENT_SCHEDULE) {
    // An exponential decay goes on from the rate that the optimizer has stored.
    bool has_no_position =
        schedule->how == HOW_CONSTANT || schedule->how == HOW_PLATEAU || schedule->how == HOW_EXPONENTIAL;
    if (schedule->other == run->step->subject && !has_no_position &&
        (!only_saved || is_saved(trace, schedule->subject)) &&
        counts_by_itself(trace, schedule->subject, schedule->pass, run->step))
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
static void check_unseen_schedules(Trace *trace, Findings *out, const Resumption *run) {
  EACH_EVENT(advance, trace, EVENT_ADVANCE) {
    if (advance->run != run->step->run || advance->index < run->step->index || !advance->subject ||
        is_in_sight(trace, advance->subject) || !is_made_afresh(trace, advance->subject, NAMES_SCHEDULE))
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

// Weights that another option loads are a warm start.
static bool belongs_to(Trace *trace, const Event *load, const Event *resume) {
  // A second try, with other names for the weights, adds nothing to the first.
  if (guard_deny(trace->guards, load->guard, DEPENDS_RAISED) == GUARD_NEVER) return false;
  if (!(load->depends & DEPENDS_STORED) || load->run != resume->run || (!load->subject && load->how != HOW_ENGINE) ||
      !guard_meets(trace->guards, load->guard, resume->guard))
    return false;
  // A setting may pick the model's class, or whether it is loaded through its wrapper.
  Guard loaded = GUARD_NEVER;
  EACH_EVENT(other, trace, EVENT_LOAD) {
    bool is_other_branch = other->calls == load->calls && !guard_meets(trace->guards, other->guard, load->guard) &&
                           thing_related(other->subject, load->subject);
    if (other->depends & DEPENDS_STORED && (event_same_site(other, load) || is_other_branch))
      loaded = guard_or(trace->guards, loaded, other->guard);
  }
  return guard_implies(trace->guards, resume->guard, guard_forget(trace->guards, loaded, DEPENDS_UNSEEN));
}

// Pretrained weights, which a checkpoint replaces before the step.
static bool is_overwritten(Trace *trace, const Event *load, const Event *step) {
  EACH_EVENT(later, trace, EVENT_LOAD) {
    if (later->index <= load->index || later->index > step->index || later->subject != load->subject ||
        guard_implies(trace->guards, load->guard, later->guard) ||
        !guard_implies(trace->guards, later->guard, guard_forget(trace->guards, load->guard, DEPENDS_UNSEEN)))
      continue;
    EACH_EVENT(resume, trace, EVENT_RESUME) {
      if (resume->index < step->index && belongs_to(trace, later, resume)) return true;
    }
  }
  return false;
}

// A wrapper broadcasts the weights, and knows nothing of the optimizer.
static void check_every_rank(Trace *trace, Findings *out, const Event *step) {
  const Thing *optimizer = step->subject;
  const Event *restore = trace_loaded_by_some_ranks(trace, EVENT_RESTORE, (Things){&optimizer, 1, 1}, step);
  if (!restore || !step->how) return;
  Claim claim = claim_on(guard_and(trace->guards, restore->guard, step->guard));
  claim.needs_several_ranks = true;
  claim.cause = restore->place;
  if (!claim_lacks(trace, &claim,
                   (Question){EFFECT_RESUME, optimizer, .after = restore, .before = step, .paths = GUARD_ALWAYS}))
    return;
  Finding *finding =
      claim_report(trace, out, &claim, restore->place,
                   "only some ranks restore the optimizer, so the replicas drift apart from the first step");
  if (!finding) return;
  finding->label = "under a test of the rank";
  finding->help = "load its state on every rank: a wrapper broadcasts the weights alone";
  findings_note(out, finding, step->place, "the others step with their moments at 0");
}

static const Loop *resumed_loop_of(const Event *step) {
  for (const Pass *pass = step->pass; pass; pass = pass->outer)
    if (pass->loop->counted && pass->loop->count && pass->loop->depends & DEPENDS_RESUMED) return pass->loop;
  return NULL;
}

// Whether one rank sends something to the others between the two.
static bool is_shared_between(const Trace *trace, const Event *resume, const Event *step) {
  for (unsigned i = resume->index; i < step->index; i++) {
    const Event *event = trace->events.items[i];
    bool sends =
        event->kind == EVENT_COLLECTIVE && event->how != HOW_BARRIER && event->how != HOW_UNLISTED && !event->pass;
    if (sends || event->kind == EVENT_UNSEEN_CALL) return true;
  }
  return false;
}

static void check_own_start(Trace *trace, Findings *out, const Event *resume) {
  if (!resume->statement || ranks_left_out(trace, resume->statement->path, BY_RANK) == GUARD_NEVER) return;
  Guard others = ranks_left_out(trace, resume->guard, BY_RANK);
  EACH_EVENT(other, trace, EVENT_RESUME) {
    if (guard_meets(trace->guards, other->guard, others)) return;
  }
  EACH_EVENT(step, trace, EVENT_STEP) {
    const Loop *loop = step->index > resume->index && step->run == resume->run ? resumed_loop_of(step) : NULL;
    if (!loop || !guard_meets(trace->guards, step->guard, others) || is_shared_between(trace, resume, step)) continue;
    Claim claim = claim_on(guard_and(trace->guards, resume->guard, trace_trains_together(trace, step->run)));
    claim.needs_several_ranks = true;
    claim.cause = loop->place;
    Finding *finding = claim_report(trace, out, &claim, resume->place,
                                    "only some ranks go on from the stored step, so the others outlast them and hang");
    if (!finding) return;
    finding->label = "under a test of the rank";
    finding->help = "read it on every rank, or broadcast it";
    findings_note(out, finding, loop->place, "training goes on from this point");
    return;
  }
}

static void check_empty_state(Trace *trace, Findings *out, const Event *restore) {
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->subject != restore->subject || step->index < restore->index || !step->pass) continue;
    Claim claim = claim_on(guard_and(trace->guards, restore->guard, step->guard));
    claim_lacks(trace, &claim, (Question){EFFECT_FILL, restore->subject, .before = restore});
    Finding *finding = claim_report(trace, out, &claim, restore->place,
                                    "a resumed run starts with the optimizer's moments at 0: a distributed load fills "
                                    "only the state that is there, and a new optimizer has none");
    if (!finding) return;
    finding->label = "this state holds no moments";
    finding->help = "take the state with `get_optimizer_state_dict`, which makes the moments first";
    findings_note(out, finding, step->place, "the first step");
    return;
  }
}

// Of an optimizer that we cannot see into, the step comes after a backward pass through the model.
static const Event *step_for(Trace *trace, const Event *load) {
  EACH_EVENT(any, trace, EVENT_STEP) {
    if (!load->subject && event_precedes(load, any) && guard_meets(trace->guards, any->guard, load->guard)) return any;
  }
  const Event *step = load->subject ? trace_step_of(trace, load->subject, load) : NULL;
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; load->subject && !step && i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    if (cycle->models.count || !event_precedes(load, cycle->step) ||
        !guard_meets(trace->guards, cycle->step->guard, load->guard))
      continue;
    Things models = cycle_loss_models(trace, cycle);
    for (unsigned j = 0; j < models.count; j++)
      if (thing_related(models.items[j], load->subject)) return cycle->step;
  }
  return step;
}

// Whoever restores the optimizer, and saves its schedule, means to go on with both.
static void check_schedule_left_behind(Trace *trace, Findings *out, const Event *restore) {
  EACH_EVENT(load, trace, EVENT_LOAD) {
    if (!belongs_to(trace, load, restore)) continue;
    const Event *step = step_for(trace, load);
    if (!step || !step->pass || step->subject != restore->subject || step->index < restore->index) continue;
    Resumption run = {load, restore, step, guard_and(trace->guards, load->guard, restore->guard)};
    check_schedules(trace, out, &run, true);
  }
}

static void check(Trace *trace, Findings *out) {
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++)
    if (!cycles->list.items[i].previous) check_every_rank(trace, out, cycles->list.items[i].step);
  EACH_EVENT(restore, trace, EVENT_RESTORE) {
    if (restore->how == HOW_EMPTY) check_empty_state(trace, out, restore);
  }
  EACH_EVENT(resume, trace, EVENT_RESUME) {
    check_own_start(trace, out, resume);
    EACH_EVENT(load, trace, EVENT_LOAD) {
      if (!belongs_to(trace, load, resume)) continue;
      const Event *step = step_for(trace, load);
      if (!step || !step->pass || step->index < resume->index || is_overwritten(trace, load, step)) continue;
      bool goes_on = steers_training(trace, step);
      if (!goes_on && !is_saved_with_the_step(trace, step)) continue;
      Resumption run = {load, resume, step, guard_and(trace->guards, load->guard, resume->guard)};
      check_optimizer(trace, out, &run);
      check_other_optimizers(trace, out, run);
      if (!goes_on) continue;
      check_schedules(trace, out, &run, false);
      check_unseen_schedules(trace, out, &run);
      check_averages(trace, out, &run);
      check_other_networks(trace, out, &run);
      check_scaler(trace, out, &run);
      check_data(trace, out, &run);
    }
  }
  EACH_EVENT(restore, trace, EVENT_RESTORE) {
    if (restore->subject && !restore->how) check_schedule_left_behind(trace, out, restore);
  }
}

const Rule incomplete_resume = {
    .name = "incomplete-resume",
    .family = "checkpoint",
    .summary = "A run resumes with its weights and its step, but without other state",
    .severity = SEVERITY_WARNING,
    .check = check,
};
